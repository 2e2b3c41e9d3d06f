"""A regrouping keeps some segments of rows that are read again, and gives each a new group."""

from typing import NamedTuple

import numpy as np
import polars as pl

from rocsolid.arrays import Ints
from rocsolid.counting.regroup import LEFT_OUT
from rocsolid.engines.runs import sorted_keys, stacked


class Regrouping(NamedTuple):
    """The segments to keep, and the new group of each."""

    keys: pl.DataFrame
    groups: Ints

    def then(self, new_groups: Ints) -> "Regrouping":
        """Returns the regrouping that also gives each of these groups a new number, or `LEFT_OUT`."""
        kept = np.flatnonzero(new_groups[self.groups] != LEFT_OUT)
        return Regrouping(self.keys[kept], new_groups[self.groups[kept]])

    def numbers_for(self, keys: pl.DataFrame) -> Ints:
        """Returns the new group of each of these segments, or `LEFT_OUT`."""
        _, numbers = sorted_keys(stacked([self.keys, keys], keys.columns))
        by_number = np.full(len(numbers), LEFT_OUT)
        by_number[numbers[: len(self.keys)]] = self.groups
        return by_number[numbers[len(self.keys) :]]
