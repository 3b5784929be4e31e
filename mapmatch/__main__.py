"""`python -m mapmatch`."""

from mapmatch.cli import main

if __name__ == "__main__":
    main()
