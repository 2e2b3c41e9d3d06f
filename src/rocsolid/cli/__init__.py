"""The command line: options in, a result printed. Each command is a module, loaded only when it is wanted."""

import gc
import sys
from collections.abc import Sequence

from cyclopts import App, Parameter

from rocsolid.cli.exits import exit_status

# A command is the function `command` of its module. It returns its exit status, or None for 0.
_COMMANDS = {
    "eval": "evaluate",
}


def _version() -> str:
    from importlib.metadata import version

    return version("rocsolid")


def _app() -> App:
    app = App(
        name="rocsolid",
        help="How well a classifier ranks, how sure that figure is, and what to do about it.",
        help_epilogue="Exit status: 0 done, 2 bad input or usage, 4 a fault in rocsolid or its surroundings.",
        version=_version,
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        exit_on_error=False,
        print_error=False,
        suppress_keyboard_interrupt=False,
    )
    for name, module in _COMMANDS.items():
        app.command(f"rocsolid.cli.{module}:command", name=name)
    return app


def run(arguments: Sequence[str]) -> int:
    """Run one command and return its exit status."""
    return exit_status(lambda: _app()(list(arguments)))


def main() -> None:
    """The `rocsolid` program."""
    # Searching the libraries' objects for garbage, as they load and again at exit, is a good part of a short run.
    gc.set_threshold(100_000)
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
