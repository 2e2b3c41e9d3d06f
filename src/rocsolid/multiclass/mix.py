"""Reweighting rows so that each class has a fixed share of the weight, as under a stated prevalence."""

from typing import NamedTuple

import numpy as np

from rocsolid.arrays import Floats, Ints
from rocsolid.inputs.matrix import Matrix
from rocsolid.measures.fit import ratio


class Mix(NamedTuple):
    """Strata of rows, each of which is to have a fixed share of the weight."""

    strata: Ints
    """The stratum of each row."""
    shares: Floats
    is_fixed: bool = False
    """Whether `shares` holds each stratum's factor itself, because that was set on more rows than these."""

    def factors(self, mass: Floats | None) -> Floats:
        """Returns the factor on each row's weight, which leaves the total weight as it is if the shares sum to 1."""
        if self.is_fixed:
            return self.shares.take(self.strata)
        sizes = np.bincount(self.strata, mass, len(self.shares))
        return ratio(self.shares * sizes.sum(), sizes).take(self.strata)

    def centred(self, gradient: Floats, mass: Floats | None) -> Floats:
        """Takes each stratum's mean off a gradient, since the weight that one row gains is taken from the others."""
        if self.is_fixed:
            return gradient
        sums = np.bincount(self.strata, gradient if mass is None else gradient * mass)
        return gradient - ratio(sums, np.bincount(self.strata, mass)).take(self.strata)


def class_mix(matrix: Matrix) -> Mix | None:
    """Returns the stated shares of three or more classes, which say what the rest of each class is made of."""
    if not matrix.is_exclusive or matrix.prevalence is None or matrix.n_columns == 2:
        return None
    return Mix(matrix.codes, matrix.prevalence)


def _sides_of_cells(matrix: Matrix) -> Ints:
    """Returns twice the column of each cell, plus 1 if it is positive."""
    return 2 * np.repeat(np.arange(matrix.n_columns), matrix.n_rows) + matrix.is_positive()


def side_shares(prevalence: Floats) -> Floats:
    """Returns the share of each column's negatives and of its positives."""
    return np.column_stack([1 - prevalence, prevalence])


def cell_mix(matrix: Matrix, side_factors: Floats | None) -> Mix | None:
    """Returns the stated shares, or else any fixed factors, for a micro average, in which every cell is a row."""
    if side_factors is not None:
        return Mix(_sides_of_cells(matrix), side_factors.ravel(), is_fixed=True)
    if matrix.prevalence is None:
        return None
    if matrix.is_exclusive:
        return Mix(np.tile(matrix.codes, matrix.n_columns), matrix.prevalence)
    strata, shares = _sides_of_cells(matrix), side_shares(matrix.prevalence).ravel() / matrix.n_columns
    if matrix.known is None:
        return Mix(strata, shares)
    # Dropped cells make a stratum of their own, which has no share.
    return Mix(np.where(matrix.known.ravel(), strata, len(shares)), np.append(shares, 0.0))
