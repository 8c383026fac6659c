"""`python -m molxlate` is the `molxlate` command."""

from molxlate.cli.app import app

if __name__ == "__main__":
    app(prog_name="molxlate")
