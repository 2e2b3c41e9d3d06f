"""Polars' threads do not survive a fork, and whatever needs them then waits for ever."""

import multiprocessing
import os
import threading
from functools import cache
from pathlib import Path

from rocsolid.errors import InputError

# Linux sets this bit among the flags of a process that was forked and has not run another program since.
_FORKED_WITHOUT_EXEC = 0x40
_SECONDS_TO_ANSWER = 2


def may_be_forked() -> bool:
    """Says whether this process may be a copy of its parent, without the parent's threads."""
    try:
        flags = Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[6]
    except OSError:
        return multiprocessing.parent_process() is not None
    return bool(int(flags) & _FORKED_WITHOUT_EXEC)


def require_polars_threads(purpose: str) -> None:
    """Refuses a purpose that would hang, because this process was forked after Polars had started its threads."""
    if may_be_forked() and not _polars_answers(os.getpid()):
        raise InputError(
            f"{purpose} needs Polars' threads, which this process lost when it was forked. Start the workers with "
            'multiprocessing.get_context("spawn") or "forkserver", or leave files to the parent. Arrays and '
            "accumulators can be passed between processes."
        )


@cache
def _polars_answers(process: int) -> bool:
    """Gives Polars' threads a tiny job, since Polars has no way to ask whether they are alive."""
    import polars as pl

    probe = threading.Thread(target=pl.Series([2, 1, 3]).arg_sort, name=f"rocsolid-probe-{process}", daemon=True)
    probe.start()
    probe.join(_SECONDS_TO_ANSWER)
    return not probe.is_alive()
