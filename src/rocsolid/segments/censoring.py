"""Weights the rows of each group for that group's own censoring, since groups are seldom followed equally long."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rocsolid.arrays import Flags, Floats, Ints
from rocsolid.display import numbers
from rocsolid.errors import InputError
from rocsolid.inputs.distinct import numbered
from rocsolid.inputs.sample import Sample
from rocsolid.measures.kaplan_meier import chance_uncensored


class Known(NamedTuple):
    """The rows whose outcome at a horizon is known, in the groups that were followed so long."""

    sample: Sample
    groups: Ints
    """The group of each row of `sample`, numbered anew."""
    kept_groups: Ints
    """The former number of each group."""
    kept_rows: Flags
    """Which of the former rows are in `sample`."""
    n_short: int
    """The number of groups that were left out, because their last row was censored by the horizon."""


def _chance_observed(stages: Ints, groups: Ints, mass: Floats | None) -> Floats:
    """Returns each row's Kaplan-Meier chance, within its group, of staying uncensored through its stage.

    It is 0 throughout a group whose last row is censored.
    """
    width = int(stages.max()) + 1
    run_of_row, runs = numbered(groups.astype(np.int64) * width + stages)
    group, is_censored, size = runs // width, runs % width % 2 == 1, np.bincount(run_of_row, mass)
    first, stop = np.searchsorted(group, group), np.searchsorted(group, group, "right")
    chance = chance_uncensored(size, size * is_censored, first, stop)
    return np.asarray(chance * ~is_censored[stop - 1])[run_of_row]


def known_within(followed: Sample, groups: Ints) -> Known:
    """Keeps the rows whose outcome is known, and weights each by the inverse of its chance of being observed."""
    stages = followed.stages
    assert stages is not None
    chance = _chance_observed(stages, groups, followed.rows.mass)
    is_known = (stages % 2 == 0) & (chance > 0)
    if not is_known.any():
        raise InputError("No segment or period has a row that is followed past the horizon. Pass an earlier horizon.")
    sample, (renumbered, kept) = followed.where(is_known), numbered(groups[is_known])
    sample = replace(sample, rows=sample.rows.divided_by(chance[is_known]), stages=None)
    return Known(sample, renumbered, kept, is_known, int(groups.max()) + 1 - len(kept))


def on_short_segments(n_short: int) -> Iterator[str]:
    """Says how many segments were left out for their follow-up, if any were."""
    if n_short:
        yield (
            f"Left out for having no row that is followed past the horizon: {numbers.counted(n_short, 'segment')}. "
            "Pass an earlier horizon, or coarser segments."
        )
