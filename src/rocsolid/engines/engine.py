"""An engine keeps the runs and the ranges of rows that come in parts, and limits what the driver may gather."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, Self, TypeVar

from rocsolid.counting.cells import Cells
from rocsolid.engines.dealing import Deal
from rocsolid.engines.job import TooManySegmentsError
from rocsolid.engines.ranges import Plan
from rocsolid.engines.reading import Reading
from rocsolid.engines.runs import Run, RunSummary
from rocsolid.errors import InputError, option
from rocsolid.inputs.batch_stats import BatchStats

R = TypeVar("R")

# So few cells are brought to the driver, where any analysis is quicker than a round trip.
_FEW_CELLS = 1 << 18
_CELLS_PER_RANGE = 1 << 22
# A table of every threshold, with the arrays that it is made from.
BYTES_PER_GATHERED_ENTRY = 160
# A segment's row in the driver's tables, and the figures that are made from it.
_BYTES_PER_SEGMENT = 1000
# So much may be gathered whatever the budget.
_ALWAYS_GATHERED = BYTES_PER_GATHERED_ENTRY << 20


class Engine(ABC):
    """The keeper of the runs and the ranges of one count. Only runs that have cells are numbered.

    As a context, it frees what it keeps if the count fails or is interrupted.
    """

    place: str
    """Says where the counts are, for use in a message."""
    budget: int
    """This process may gather this many bytes."""

    def has_few(self, n_cells: int) -> bool:
        """Says whether runs with this many cells in all are few enough to `gather`, in place of a `sort`."""
        return n_cells <= _FEW_CELLS

    def n_ranges(self, n_cells: int, n_runs: int) -> int:
        """Returns enough ranges that each fits a worker's memory, and that as many workers are busy as had a run."""
        return max(math.ceil(n_cells / _CELLS_PER_RANGE), min(n_runs, math.ceil(n_cells / _FEW_CELLS)))

    @abstractmethod
    def gather(self) -> list[Cells]:
        """Returns the cells of each run. It is called in place of `sort`."""

    @abstractmethod
    def sort(self, plan: Plan | Deal) -> list[Any]:
        """Makes the ranges or the shards, lets go of the runs, and returns the summary of each that it made."""

    @abstractmethod
    def apply(self, tasks: Mapping[int, Callable[[Any], R]]) -> list[R]:
        """Runs each task on the range of its number or, before a `sort`, on that run. Returns the results."""

    @abstractmethod
    def sibling(self) -> Self:
        """Returns a new engine in the same place, which keeps nothing yet."""

    @abstractmethod
    def derive(self, other: Self, tasks: Mapping[int, Callable[[Any], Run]]) -> list[RunSummary]:
        """Keeps, as this engine's runs, what `other.apply` would bring to the driver. Returns their summaries."""

    @abstractmethod
    def release(self) -> None:
        """Frees all that is kept. The same happens when the engine is collected."""

    def may_gather(self, n_rows: int, bytes_each: int = BYTES_PER_GATHERED_ENTRY) -> bool:
        """Says whether this process has room for a table of this length."""
        return n_rows * bytes_each <= max(_ALWAYS_GATHERED, self.budget)

    def check_keys(self, n_keys: int) -> None:
        """Refuses to gather the runs' lists of segments, if this process has no room for them."""
        if not self.may_gather(n_keys):
            raise too_many_segments(f"{n_keys:,} so far, counted in each part of the data")

    def check_segments(self, n_segments: int, bytes_each: int = _BYTES_PER_SEGMENT) -> None:
        """Refuses more segments than this process has room to give figures for."""
        if not self.may_gather(n_segments, bytes_each):
            raise too_many_segments(f"{n_segments:,}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is not None:
            self.release()


def too_many_segments(how_many: str) -> InputError:
    """Returns the error for segments whose table does not fit in memory."""
    return TooManySegmentsError(
        f"There are too many segments to hold in memory: {how_many}. "
        f"Use fewer and larger ones, or raise {option('max_memory')}."
    )


class RowEngine(Engine):
    """An engine that makes its runs from rows."""

    @abstractmethod
    def read(self, reading: Reading) -> tuple[list[RunSummary], BatchStats, Any]:
        """Makes the runs. Returns their summaries, the statistics of all rows, and the positive label as read."""
