"""A progress bar is shown on standard error, but only in a terminal and only once a job has proved long."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

_PATIENCE_SECONDS = 1.0


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with each amount of work done, out of `total` if that is known."""
    due = time.monotonic() + _PATIENCE_SECONDS
    done = 0.0
    show: Callable[[float], None] | None = None

    def advance(amount: float) -> None:
        nonlocal done, show
        done += amount
        if show is None and time.monotonic() >= due and sys.stderr is not None and sys.stderr.isatty():
            show = stack.enter_context(_bar(description, total))
        if show is not None:
            show(done)

    with ExitStack() as stack:
        yield advance


@contextmanager
def waiting(description: str) -> Iterator[None]:
    """Shows a moving bar and the time, while work that reports no amounts goes on elsewhere."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield
        return
    with progress(description) as advance:
        timer = threading.Timer(_PATIENCE_SECONDS, advance, [0])
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()


@contextmanager
def _bar(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    from rich.console import Console
    from rich.progress import (
        BarColumn,
        Progress,
        TaskProgressColumn,
        TextColumn,
        TimeElapsedColumn,
        TimeRemainingColumn,
    )

    clock = TimeElapsedColumn() if total is None else TimeRemainingColumn()
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), clock
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total)
        yield lambda done: bar.update(task, completed=done)
