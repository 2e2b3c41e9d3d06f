"""One pool of threads runs the work that releases the GIL. It survives a fork, and may be used from any thread."""

import os
from _thread import LockType, allocate_lock
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import ContextVar
from functools import cache, partial
from itertools import pairwise
from typing import Any, TypeVar

from rocsolid.runtime import limits

T = TypeVar("T")
R = TypeVar("R")

# Waking a thread costs about as much as one pass over this many rows.
_LEAST_SHARE = 100_000
_STRETCH = 1 << 17

_is_busy = ContextVar("is_busy", default=False)


def available() -> int:
    """Returns how many threads a job may use: the processors of this process, capped by `OMP_NUM_THREADS`."""
    if _is_busy.get():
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


def stretches(rows: int, length: int = _STRETCH) -> list[slice]:
    """Cuts this many rows into slices that stay in the cache through several passes."""
    return [slice(start, start + length) for start in range(0, max(rows, 1), length)]


class _Pool:
    """Threads that wait for tasks. `concurrent.futures` takes as long to import as a million rows take to sort."""

    def __init__(self) -> None:
        import threading

        self._tasks: deque[Callable[[], None]] = deque()
        self._waiting, self._n_threads = threading.Semaphore(0), 0
        self._new_thread = partial(threading.Thread, target=self._serve, name="rocsolid", daemon=True)

    def run(self, task: Callable[[], None], times: int) -> None:
        """Has this many threads start a task, which must not raise, as soon as they are free."""
        self._tasks.extend([task] * times)
        self._waiting.release(times)
        # A process that is ending, or at its limit, gets no more threads. The caller then does the work itself.
        with suppress(RuntimeError):
            while self._n_threads < times:
                self._new_thread().start()
                self._n_threads += 1

    def _serve(self) -> None:
        while self._waiting.acquire():
            self._tasks.popleft()()


_pool = cache(_Pool)

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def parallel_map(work: Callable[[T], R], items: Sequence[T], *, rows: int | None = None) -> list[R]:
    """Returns `work` of each item, in order. The calling thread and the pool do the work together.

    `rows` is the size of the whole job, where it may be too small to be worth waking a thread.
    """
    if len(items) == 1:
        return [work(items[0])]
    if (helpers := min(available() if rows is None else len(shares(rows)), len(items)) - 1) <= 0:
        return [work(item) for item in items]
    results: list[Any] = [None] * len(items)
    waiting, errors, busy = iter(range(len(items))), list[BaseException](), list[LockType]()

    def drain() -> None:
        with (lock := allocate_lock()):
            busy.append(lock)
            was_busy = _is_busy.set(True)
            try:
                for index in waiting:
                    results[index] = work(items[index])
            except BaseException as error:
                errors.append(error)
            finally:
                _is_busy.reset(was_busy)
                for _ in waiting:  # After an error or Ctrl-C, the others find nothing left to start.
                    pass

    _pool().run(drain, helpers)
    drain()
    for lock in busy:
        with lock:
            pass
    if errors:
        raise errors.pop(0)
    return results
