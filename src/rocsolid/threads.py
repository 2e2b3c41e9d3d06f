"""One pool of threads runs the work that releases the GIL. It survives a fork, and may be used from any thread."""

import os
import threading
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeVar

from rocsolid import limits

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

T = TypeVar("T")
R = TypeVar("R")

# Waking a thread costs about as much as one pass over this many rows.
_LEAST_SHARE = 100_000
_STRETCH = 1 << 17

_this_thread = threading.local()


def available() -> int:
    """Returns how many threads a job may use: the processors of this process, capped by `OMP_NUM_THREADS`."""
    if getattr(_this_thread, "busy", False):
        return 1
    cpus = limits.processors()
    cap = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(cpus, int(cap)) if cap.isdecimal() and int(cap) else cpus


def shares(rows: int, least: int = _LEAST_SHARE) -> list[slice]:
    """Cuts this many rows into one slice for each thread that they can keep busy."""
    if rows < 2 * least:
        return [slice(0, rows)]
    parts = min(available(), rows // least)
    return [slice(*ends) for ends in pairwise(rows * part // parts for part in range(parts + 1))]


def stretches(rows: int) -> list[slice]:
    """Cuts this many rows into slices that stay in the cache through several passes."""
    return [slice(start, start + _STRETCH) for start in range(0, max(rows, 1), _STRETCH)]


@cache
def _pool() -> "ThreadPoolExecutor":
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="rocsolid")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def spread(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Returns `work` of each item, in order. The calling thread and the pool do the work together."""
    if len(items) == 1:
        return [work(items[0])]
    if (helpers := min(available(), len(items)) - 1) <= 0:
        return [work(item) for item in items]
    results: list[Any] = [None] * len(items)
    waiting = iter(range(len(items)))

    def drain() -> None:
        _this_thread.busy = True
        try:
            for index in waiting:
                results[index] = work(items[index])
        finally:
            _this_thread.busy = False
            for _ in waiting:  # After an error or Ctrl-C, the others find nothing left to start.
                pass

    futures = [_pool().submit(drain) for _ in range(helpers)]
    drain()
    for future in futures:
        if not future.cancel():
            future.result()
    return results
