"""``python -m hpcrun``."""

from hpcrun.cli import main

if __name__ == "__main__":
    main()
