"""`python -m copista.clients.cli`, for where the `copista` script is not on the path."""

from copista.clients.cli import main

if __name__ == "__main__":
    main()
