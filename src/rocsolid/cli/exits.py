"""How every command ends: its exit status, and a message in place of a traceback."""

import os
import signal
import sys
import threading
from collections.abc import Callable
from enum import IntEnum

from cyclopts import CycloptsError

from rocsolid.cli.printing import tell
from rocsolid.errors import InputError, command_line
from rocsolid.runtime.outputs import NO_ROOM


class Exit(IntEnum):
    """The exit statuses. The last two are those that a shell gives for the same signals."""

    DONE = 0
    FAILED = 1
    BAD_INPUT = 2
    INCONCLUSIVE = 3
    FAULT = 4
    INTERRUPTED = 130
    BROKEN_PIPE = 141


class _Signalled(KeyboardInterrupt):
    """A request to stop, whose argument is the number of the signal."""


def unwind_on_signals() -> None:
    """Turns every request to stop into an exception, so that drafts and the copy of a pipe are removed."""
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), _stop)


def _stop(number: int, _: object) -> None:
    sys.unraisablehook = _stop_again
    raise _Signalled(number)


def _stop_again(lost: "sys.UnraisableHookArgs") -> None:
    """Python swallows an exception in a finalizer. Objects that were left half made have nothing useful to say."""
    if isinstance(lost.exc_value, _Signalled):
        again = threading.Timer(0.05, os.kill, (os.getpid(), *lost.exc_value.args))
        again.daemon = True
        again.start()


def exit_status(command: Callable[[], int | None]) -> int:
    """Runs a command. No error may end in status 1, which says that a gate was shown to fail."""
    try:
        with command_line():
            status = command()
        sys.stdout.flush()
    except InputError as error:
        return _report(Exit.BAD_INPUT, str(error))
    except CycloptsError as error:
        ours = error.__cause__ if isinstance(error.__cause__, InputError) else None
        return _report(Exit.BAD_INPUT, str(ours or f"{str(error).strip()} See --help."))
    except _Signalled as stop:
        return 128 + int(stop.args[0])
    except KeyboardInterrupt:
        return Exit.INTERRUPTED
    except BrokenPipeError:
        _discard_output()
        return Exit.BROKEN_PIPE
    except SystemExit as request:
        # Cyclopts ends so when it is the one to meet a closed pipe.
        return Exit.DONE if not request.code else Exit.BROKEN_PIPE
    except BaseException as error:  # A panic in Polars is not an Exception.
        if os.environ.get("ROCSOLID_TRACEBACK"):
            import traceback

            traceback.print_exc()
        _discard_output()
        if isinstance(error, OSError) and error.errno in NO_ROOM:
            return _report(Exit.BAD_INPUT, _lack_of_room(error))
        return _report(Exit.FAULT, _fault(error))
    return status or Exit.DONE


def _lack_of_room(error: OSError) -> str:
    """Our outputs word their own lack of room. The system's bare words come from standard output or a copied pipe."""
    if error.strerror != os.strerror(error.errno or 0):
        return str(error.strerror)
    return f"There is no room for the output or a temporary file: {error.strerror.lower()}. Free some room."


def _fault(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "There is not enough memory for this job."
    if isinstance(error, OSError):
        return f"The system refused: {error}"
    return (
        f"A fault in rocsolid, not in your data ({type(error).__name__}: {error}). "
        "Please report it, with the output of a run with ROCSOLID_TRACEBACK=1."
    )


def _report(status: Exit, message: str) -> Exit:
    tell(f"Error: {message}")
    return status


def _discard_output() -> None:
    """Keeps Python from failing again when it flushes standard output on its way out."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
