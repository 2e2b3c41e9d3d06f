"""A tally for each class, and their merging. The device compares the scores themselves, turned so that they rise."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from rocsolid.inputs.sample import Direction
from rocsolid.inputs.tensors import widened

# Selecting rows takes 8 bytes for each, so it is done for this many at a time.
ROWS_AT_ONCE = 1 << 24


@dataclass(frozen=True)
class Tensors:
    """The rows in use, on one device. Weights and counts are float64."""

    is_positive: Tensor
    scores: Tensor
    weight: Tensor | None = None
    count: Tensor | None = None
    direction: Direction = "higher"

    @property
    def mass(self) -> Tensor | None:
        """Each row's weight times its count, or None if all are 1."""
        if self.weight is None or self.count is None:
            return self.count if self.weight is None else self.weight
        return self.weight * self.count

    def between(self, start: int, stop: int) -> "Tensors":
        """Some of the rows, as views."""
        own = slice(start, stop)
        weight, count = (None if values is None else values[own] for values in (self.weight, self.count))
        return Tensors(self.is_positive[own], self.scores[own], weight, count, self.direction)


class Run(NamedTuple):
    """The distinct scores of one class, rising, with the rows or the weight at each."""

    scores: Tensor
    weights: Tensor
    squares: Tensor | None = None
    """None where the weights are counts."""

    def between(self, start: int, stop: int) -> "Run":
        """Some of the entries, as views."""
        own = slice(start, stop)
        return Run(self.scores[own], self.weights[own], None if self.squares is None else self.squares[own])


class Merged(NamedTuple):
    """Entries, with a tensor of float64 sums for each class."""

    scores: Tensor
    weights: list[Tensor]
    squares: list[Tensor]


def rising(scores: Tensor, direction: Direction) -> Tensor:
    """Scores that rise from the first row flagged to the last, or the reverse. Nothing overflows or ties anew."""
    wide: Tensor = widened(scores)
    return wide if direction == "lower" else -wide if wide.is_floating_point() else ~wide


def selected(values: Tensor, chosen: Tensor) -> Tensor:
    """The values that are chosen."""
    parts = [
        own[flags] for own, flags in zip(*(torch.split(each, ROWS_AT_ONCE) for each in (values, chosen)), strict=True)
    ]
    return parts[0] if len(parts) == 1 else torch.cat(parts)


def run_of(rows: Tensors, chosen: Tensor) -> Run:
    """The tally of the rows of one class. `torch.unique` takes half the time of a sort, which carries indices."""
    mass = rows.mass
    if mass is None:
        scores, *sums = torch.unique(selected(rows.scores, chosen), return_counts=True)
    else:
        scores, entries = torch.unique(selected(rows.scores, chosen), return_inverse=True)
        amounts = [mass] if rows.weight is None else [mass, mass * rows.weight]
        sums = [mass.new_zeros(len(scores)).index_add_(0, entries, selected(amount, chosen)) for amount in amounts]
    # Either way is a copy, which gives back the room that `unique` took for every row.
    turned = [values.clone() if rows.direction == "lower" else values.flip(0) for values in (scores, *sums)]
    return Run(rising(turned[0], rows.direction), *turned[1:])


def joined(runs: list[Run]) -> Run:
    """The entries of several runs, one run after another."""
    return Run(*(torch.cat(parts) for parts in zip(*runs, strict=True) if parts[0] is not None))


def added(runs: list[Run]) -> Run:
    """One run from several of the same class."""
    scores, *amounts = (field for field in joined(runs) if field is not None)
    scores, entries = torch.unique(scores, return_inverse=True)
    return Run(scores, *(amount.new_zeros(len(scores)).index_add_(0, entries, amount) for amount in amounts))


def merged(scores: Tensor, runs: list[Run]) -> Merged:
    """The entries at these scores, among which are all those of the runs."""
    places = [torch.searchsorted(scores, run.scores) for run in runs]

    def spread(sums: Tensor, at: Tensor) -> Tensor:
        return scores.new_zeros(len(scores), dtype=torch.float64).index_copy_(0, at, sums.double())

    weights = [spread(run.weights, at) for run, at in zip(runs, places, strict=True)]
    squares = [spread(run.squares, at) for run, at in zip(runs, places, strict=True) if run.squares is not None]
    return Merged(scores, weights, squares or weights)
