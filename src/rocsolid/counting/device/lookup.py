"""Rows are looked up among the sorted scores of rare positives, as in `counting.positive_keys`."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from rocsolid.counting.device import runs
from rocsolid.counting.device.runs import ClassRun, Tensors, rising, selected
from rocsolid.inputs.sample import Direction

# Positives are rare with at most this share of the rows, if their scores also fit the GPU's cache.
_RARE_SHARE, _MOST_POSITIVES = 1 / 32, 1 << 21
# A good model puts most negatives in a few places. Adding to one address is serial, so each place gets several.
_MOST_LANES, _MOST_ADDRESSES = 32, 1 << 24


def last_of(scores: Tensor) -> float:
    """Returns the highest score that this tensor's type can hold."""
    return torch.inf if scores.is_floating_point() else torch.iinfo(scores.dtype).max


class Lookup(NamedTuple):
    """Columns of scores and of classes, with the distinct scores of each column's positives."""

    scores: Tensor
    is_positive: Tensor
    direction: Direction
    positive_keys: Tensor
    """Holds a row of rising scores for each column, filled up with the highest score there is."""
    starts: Tensor
    """Holds, in a row for each column, how many positive keys the earlier columns have."""
    n_keys: int

    def places(self) -> Iterator[tuple[slice, Tensor]]:
        """Yields some rows at a time, with the place of each of their cells."""
        step = max(runs.ROWS_AT_ONCE // len(self.scores), 1)
        for start in range(0, self.scores.shape[1], step):
            rows = slice(start, start + step)
            own = rising(self.scores[:, rows], self.direction).contiguous()
            found = torch.searchsorted(self.positive_keys, own)
            is_tied = self.positive_keys.gather(1, found) == own
            yield rows, found.add_(self.starts).mul_(4).add_(is_tied, alpha=2).add_(self.is_positive[:, rows])

    def weights(self, mass: Tensor | None) -> Tensor:
        """Returns the number of rows, or their weight, for each entry and class."""
        n_places = 4 * self.n_keys
        lanes = min(max(_MOST_ADDRESSES // n_places, 1), _MOST_LANES)
        sums = (self.starts if mass is None else mass).new_zeros(n_places * lanes)
        for rows, places in self.places():
            lane = torch.arange(places.shape[1], device=places.device) % lanes
            amounts = sums.new_ones(()) if mass is None else mass[rows]
            sums.index_add_(0, places.add_(lane, alpha=n_places).ravel(), amounts.expand(places.shape).reshape(-1))
        return sums.reshape(lanes, -1, 2).sum(dim=0)


def runs_by_lookup(rows: Tensors) -> list[ClassRun] | None:
    """Returns the reduced tally if positives are rare, or else None. Its scores are the numbers of its entries.

    Half precision has so few distinct scores that tallying each class is faster.
    """
    most = min(_RARE_SHARE * len(rows.scores), _MOST_POSITIVES)
    if rows.scores.element_size() < 4 or int(rows.is_positive.count_nonzero()) > most:
        return None
    positive_keys = torch.unique(rising(selected(rows.scores, rows.is_positive), rows.direction))
    positive_keys = torch.cat([positive_keys, positive_keys.new_full((1,), last_of(positive_keys))])
    starts = positive_keys.new_zeros((1, 1), dtype=torch.int64)
    lookup = Lookup(
        rows.scores[None], rows.is_positive[None], rows.direction, positive_keys[None], starts, len(positive_keys)
    )
    numbers = torch.arange(2 * len(positive_keys), dtype=torch.int32, device=positive_keys.device)
    return [ClassRun(numbers, weights) for weights in lookup.weights(rows.mass).unbind(dim=1)]
