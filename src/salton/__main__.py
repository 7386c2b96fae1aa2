"""`python -m salton` is the `salton` command."""

import sys

from salton.cli import main

if __name__ == "__main__":
    sys.exit(main())
