"""Each class is tallied alone, and the two are then merged. The device compares scores, turned so that they rise."""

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
        """The product of each row's weight and count, or None if all are 1."""
        if self.weight is None or self.count is None:
            return self.count if self.weight is None else self.weight
        return self.weight * self.count

    def between(self, start: int, stop: int) -> "Tensors":
        """Returns some of the rows, as views."""
        own = slice(start, stop)
        weight, count = (None if values is None else values[own] for values in (self.weight, self.count))
        return Tensors(self.is_positive[own], self.scores[own], weight, count, self.direction)


class ClassRun(NamedTuple):
    """The distinct scores of one class, rising, with the rows or the weight at each."""

    scores: Tensor
    weights: Tensor
    squares: Tensor | None = None
    """Holds the sums of squared weights. It is None where the weights are counts."""

    def between(self, start: int, stop: int) -> "ClassRun":
        """Returns some of the entries, as views."""
        own = slice(start, stop)
        return ClassRun(self.scores[own], self.weights[own], None if self.squares is None else self.squares[own])


class Merged(NamedTuple):
    """The entries of both classes, with a tensor of float64 sums for each class."""

    scores: Tensor
    weights: list[Tensor]
    squares: list[Tensor]


def rising(scores: Tensor, direction: Direction) -> Tensor:
    """Turns scores so that they rise from the first row flagged to the last, or back, with no overflow or new tie."""
    wide: Tensor = widened(scores)
    return wide if direction == "lower" else -wide if wide.is_floating_point() else ~wide


def selected(values: Tensor, chosen: Tensor) -> Tensor:
    """Returns the chosen values, which it selects a stretch at a time to save memory."""
    parts = [
        own[flags] for own, flags in zip(*(torch.split(each, ROWS_AT_ONCE) for each in (values, chosen)), strict=True)
    ]
    return parts[0] if len(parts) == 1 else torch.cat(parts)


def run_of(rows: Tensors, chosen: Tensor) -> ClassRun:
    """Tallies the rows of one class. `torch.unique` takes half the time of a sort, which carries indices."""
    mass = rows.mass
    if mass is None:
        scores, *sums = torch.unique(selected(rows.scores, chosen), return_counts=True)
    else:
        scores, entries = torch.unique(selected(rows.scores, chosen), return_inverse=True)
        amounts = [mass] if rows.weight is None else [mass, mass * rows.weight]
        sums = [mass.new_zeros(len(scores)).index_add_(0, entries, selected(amount, chosen)) for amount in amounts]
    # Either way is a copy, which gives back the room that `unique` took for every row.
    turned = [values.clone() if rows.direction == "lower" else values.flip(0) for values in (scores, *sums)]
    return ClassRun(rising(turned[0], rows.direction), *turned[1:])


def joined(runs: list[ClassRun]) -> ClassRun:
    """Concatenates the entries of several runs."""
    return ClassRun(*(torch.cat(parts) for parts in zip(*runs, strict=True) if parts[0] is not None))


def added(runs: list[ClassRun]) -> ClassRun:
    """Merges several runs of the same class into one."""
    scores, *amounts = (field for field in joined(runs) if field is not None)
    scores, entries = torch.unique(scores, return_inverse=True)
    return ClassRun(scores, *(amount.new_zeros(len(scores)).index_add_(0, entries, amount) for amount in amounts))


def merged(scores: Tensor, runs: list[ClassRun]) -> Merged:
    """Returns the entries at these scores, among which are all the scores of the runs."""
    places = [torch.searchsorted(scores, run.scores) for run in runs]

    def spread(sums: Tensor, at: Tensor) -> Tensor:
        return scores.new_zeros(len(scores), dtype=torch.float64).index_copy_(0, at, sums.double())

    weights = [spread(run.weights, at) for run, at in zip(runs, places, strict=True)]
    squares = [spread(run.squares, at) for run, at in zip(runs, places, strict=True) if run.squares is not None]
    return Merged(scores, weights, squares or weights)
