"""`python -m rocsolid.cli`, for where the `rocsolid` program is not on the path."""

from rocsolid.cli import main

main()
