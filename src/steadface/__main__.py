"""Lets ``python -m steadface`` stand in for the command."""

from steadface.cli._main import main

if __name__ == "__main__":
    main()
