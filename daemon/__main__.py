"""`python -m copista.daemon`: the daemon without the command line, as commands start it."""

import argparse
import sys

from copista.daemon.server import serve, serve_commands
from copista.proto.errors import Unavailable

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m copista.daemon")
    parser.add_argument("state")
    parser.add_argument("--subscribe", action="append", default=[], metavar="ENDPOINT")
    parser.add_argument("--temporary", action="store_true", help="stop when no command is left")
    arguments = parser.parse_args()
    try:
        if arguments.temporary:
            serve_commands(arguments.state)
        else:
            serve(arguments.state, arguments.subscribe)
    except Unavailable as error:
        sys.exit(str(error))
