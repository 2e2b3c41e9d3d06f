"""A `DeviceTally` keeps its entries on their device."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
import torch

from rocsolid.arrays import Floats
from rocsolid.counting.device.folds import DeviceBlock
from rocsolid.counting.device.lookup import runs_by_lookup
from rocsolid.counting.device.runs import ClassRun, Tensors, added, joined, merged, rising, run_of
from rocsolid.counting.keys import Order
from rocsolid.counting.tally import Block, Entries, HeldTally, Pieces, Tally
from rocsolid.inputs.sample import Direction
from rocsolid.inputs.tensors import fetched

R = TypeVar("R")

# A block has at most this many entries of each class: enough to fill a GPU, and the most that a fold's memory follows.
ENTRIES_PER_BLOCK = 1 << 22
# Up to this many entries, one copy to the host costs less than the calls of a fold on the device.
FEW_ENTRIES = 1 << 15
# On CUDA, `torch.unique` takes fewer than 2**31 values, so at most this many rows are sorted at a time.
MOST_SORTED = 1 << 30


def _in_blocks(runs: list[ClassRun]) -> list[list[ClassRun]]:
    """Cuts the runs into blocks, all at the same scores."""
    if all(len(run.scores) <= ENTRIES_PER_BLOCK for run in runs):
        return [runs]
    cuts = torch.unique(torch.cat([run.scores[ENTRIES_PER_BLOCK::ENTRIES_PER_BLOCK] for run in runs]))
    edges = ([0, *torch.searchsorted(run.scores, cuts).tolist(), len(run.scores)] for run in runs)
    parts = ([run.between(*ends) for ends in pairwise(own)] for run, own in zip(runs, edges, strict=True))
    return [list(of_block) for of_block in zip(*parts, strict=True)]


def _run_of_class(rows: Tensors, *, positive: bool) -> ClassRun:
    """Tallies one class, in parts if there are too many rows for one sort."""
    parts = (rows.between(start, start + MOST_SORTED) for start in range(0, len(rows.scores), MOST_SORTED))
    runs = [run_of(part, part.is_positive if positive else ~part.is_positive) for part in parts]
    return runs[0] if len(runs) == 1 else joined([added(block) for block in _in_blocks(runs)])


def _totals(blocks: list[list[ClassRun]], field: str) -> Floats:
    sums = torch.stack([getattr(run, field).sum() for runs in blocks for run in runs])
    return sums.double().numpy(force=True).reshape(-1, 2)


class DeviceTally(Tally):
    """A tally kept as a run for each class, which takes half the memory. They are merged when a block is read."""

    def __init__(self, runs: list[ClassRun], direction: Direction, rows: Floats | None) -> None:
        self._runs = blocks = _in_blocks(runs)
        self._scores = [torch.unique(torch.cat([run.scores for run in own])) for own in blocks]
        firsts = fetched(rising(torch.stack([scores[0] for scores in self._scores]), direction))
        order, weights = Order(firsts.dtype, direction), _totals(blocks, "weights")
        squares = weights if runs[0].squares is None else _totals(blocks, "squares")
        group, entries = np.zeros(len(blocks), np.int64), np.array([len(scores) for scores in self._scores])
        pieces = Pieces(group, entries, order.keys(firsts), weights, squares)
        super().__init__(order, pieces, np.arange(len(blocks) + 1), rows)

    def map(self, work: Callable[[Block], R], blocks: Sequence[int] | None = None) -> list[R]:
        """Returns `work` of a copy on the host of each block, or of those listed."""
        return self.fold(lambda block: work(block.on_host(self.order)), blocks)

    def fold(
        self, work: Callable[[Any], R], blocks: Sequence[int] | None = None, merges: tuple[int, ...] = ()
    ) -> list[R]:
        """Returns `work` of each block on the device, done one after another."""
        return [work(DeviceBlock(merged(self._scores[at], self._runs[at]), at)) for at in self.listed(blocks)]

    def _held(self) -> tuple[Order, Entries, Floats]:
        return self.order, Entries(*self.whole()[:3]), self.rows

    def on_host(self) -> Tally:
        """Returns a copy of the whole tally on the host."""
        return HeldTally(*self._held())

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds arrays, so that it can be read where there is no GPU."""
        return HeldTally, self._held()


def _rows_of(rows: Tensors) -> Floats:
    sides = (~rows.is_positive, rows.is_positive)
    sums = [side.sum() if rows.count is None else rows.count.where(side, 0).sum() for side in sides]
    return torch.stack(sums).double().numpy(force=True)[None]


def tally_of(rows: Tensors, *, areas_only: bool = False) -> Tally:
    """Returns the tally of some rows. With `areas_only`, it may be a reduced tally."""
    if areas_only and (runs := runs_by_lookup(rows)) is not None:
        tally = DeviceTally(runs, "lower", None)
    else:
        runs = [_run_of_class(rows, positive=False), _run_of_class(rows, positive=True)]
        n_rows = None if rows.weight is None else _rows_of(rows)
        tally = DeviceTally(runs, rows.direction, n_rows)
    return tally.on_host() if tally.entry_starts[-1] <= FEW_ENTRIES else tally
