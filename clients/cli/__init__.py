"""The `copista` command."""


def main() -> None:
    # Each process that a command spawns imports this package, and needs none of the rest.
    from copista.clients.cli.program import run

    run()
