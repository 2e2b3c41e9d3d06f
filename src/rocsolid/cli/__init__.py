"""The command line: options in, a result printed. Each command is a module, loaded only when it is wanted."""

import gc
import os
import sys
from collections.abc import Sequence

from cyclopts import App, Parameter

import rocsolid
from rocsolid.cli.exits import exit_status, unwind_on_signals

# A command is the function `command` of its module. It returns its exit status, or None for 0.
_COMMANDS = {
    "eval": ("evaluate", "Evaluate a model: AUC, thresholds, segments, calibration."),
    "compare": ("compare", "Test whether one model is better than another."),
    "leaderboard": ("leaderboard", "Rank many models, over folds, seeds and data sets."),
    "table": ("table", "Tabulate markers at their cut-offs, as for a manuscript."),
    "gate": ("gate", "Pass or fail a model on the evidence, as in CI."),
    "monitor": ("monitor", "Follow a model over time, with alerts."),
    "merge": ("merge", "Evaluate the saved counts of many runs together."),
    "explain": ("explain", "Write a page that teaches what the AUC is."),
    "sample-size": ("sample_size", "Plan how many rows a study needs."),
}
_LARGEST_KEPT = 31 << 20


def _app(arguments: Sequence[str]) -> App:
    app = App(
        name="rocsolid",
        help="How well a classifier ranks, how sure that figure is, and what to do about it.",
        help_epilogue="Exit status: 0 done, 2 bad input or usage, 4 a fault in rocsolid or its surroundings. "
        "A gate gives 0 if passed, 1 if failed, and 3 if the data cannot tell; so does monitor --fail-on.",
        version=lambda: rocsolid.__version__,
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        exit_on_error=False,
        print_error=False,
        suppress_keyboard_interrupt=False,
    )
    for place, (name, (module, purpose)) in enumerate(_COMMANDS.items()):
        # The list of commands loads none of them. The one that is named has its docstring for help.
        listing = {} if name in arguments[:1] else {"help": purpose}
        app.command(f"rocsolid.cli.{module}:command", name=name, sort_key=place, **listing)
    return app


def run(arguments: Sequence[str]) -> int:
    """Runs one command and returns its exit status."""
    return exit_status(lambda: _app(arguments)(list(arguments)))


def main() -> None:
    """Runs the `rocsolid` program."""
    # Searching the libraries' objects for garbage, as they load and again at exit, is a good part of a short run.
    gc.set_threshold(100_000)
    # Until it has freed a large block, glibc returns each temporary array to the system, and faults in the next anew.
    bytes(_LARGEST_KEPT)
    # By default OpenBLAS's threads spin for a tenth of a second after NumPy's import, on cores that the count needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    unwind_on_signals()
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
