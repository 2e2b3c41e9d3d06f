"""The columns of a matrix are counted in one batch. Only the positives' scores and the reduced tally reach the host."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from rocsolid.arrays import Floats, Ints
from rocsolid.counting.device.lookup import Lookup, last_of
from rocsolid.counting.device.runs import Tensors, rising
from rocsolid.counting.device.tally import tally_of
from rocsolid.counting.keys import LAST_KEY, Order
from rocsolid.counting.positive_keys import positive_keys_of, reduced_tally
from rocsolid.counting.tally import OfBlock, Tally
from rocsolid.inputs.matrix import Matrix
from rocsolid.inputs.tensors import beside, fetched


@dataclass(frozen=True)
class Placed:
    """A tally with a group for each column. The places of the cells are found again when they are needed."""

    tally: Tally
    lookup: Lookup

    def add_by_row(self, of_block: OfBlock, sums: Floats) -> None:
        """Adds to each row's sum its cells of a table that has a row for each entry and a column for each class."""
        of_places = beside(self.lookup.scores, self.tally.table(of_block).ravel())
        sums += torch.cat([of_places[places].sum(dim=0) for _, places in self.lookup.places()]).numpy(force=True)


def _flags(scores: Tensor, cells: Tensor) -> Tensor:
    return scores.new_zeros(scores.numel(), dtype=torch.bool).index_fill_(0, cells, True).reshape(scores.shape)


def _mass(matrix: Matrix) -> Tensor | None:
    return None if matrix.rows.mass is None else beside(matrix.scores, matrix.rows.mass)


def _in_rows(order: Order, positive_keys: Ints, starts: Ints, like: Tensor) -> Tensor:
    """Returns the positives' keys as scores, in a table with a row for each column."""
    sizes, is_score = np.diff(starts), positive_keys != LAST_KEY
    columns = np.repeat(np.arange(len(sizes)), sizes)
    table = np.full((len(sizes), sizes.max()), last_of(like), order.dtype)
    table[columns[is_score], (np.arange(len(positive_keys)) - starts[columns])[is_score]] = order.scores(
        positive_keys[is_score]
    )
    return beside(like, table)


def place(matrix: Matrix) -> Placed:
    """Counts each column of a matrix on its device."""
    scores, cells = matrix.scores, beside(matrix.scores, matrix.positive_cells)
    of_positives = rising(scores.take(cells), matrix.direction)
    on_host = fetched(of_positives)
    order = Order(on_host.dtype, "lower")
    positive_keys, starts = positive_keys_of(matrix, order.keys(on_host))
    table, firsts = _in_rows(order, positive_keys, starts, of_positives), beside(scores, starts[:-1, None])
    lookup = Lookup(scores, _flags(scores, cells), matrix.direction, table, firsts, len(positive_keys))
    return Placed(
        reduced_tally(order, positive_keys, starts, lookup.weights(_mass(matrix)).double().numpy(force=True)), lookup
    )


def tally_of_column(matrix: Matrix) -> Tally:
    """Returns the tally of a single column, which stays on the device."""
    is_positive = _flags(matrix.scores[0], beside(matrix.scores, matrix.positive_cells))
    return tally_of(Tensors(is_positive, matrix.scores[0], None, _mass(matrix), matrix.direction), areas_only=True)
