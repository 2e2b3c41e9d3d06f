"""Lets the censored rows count among the expected events, since their scores are known."""

import numpy as np

from rocsolid.arrays import Flags, Floats
from rocsolid.counting.unobserved import Unobserved
from rocsolid.inputs.sample import Sample
from rocsolid.measures.fit import ratio
from rocsolid.survival.follow_up import FollowUp


def unobserved(follow_up: FollowUp, followed: Sample, is_censored: Flags, chance: Floats) -> Unobserved:
    """Returns what the censored rows add to the mean probability of a sample, and to the error of its bias.

    `is_censored` and the `chance` of being observed are in the order of the times.
    """
    if followed.scores.min() < 0 or followed.scores.max() > 1 + 1e-6:
        return Unobserved()
    scores, had_it = follow_up.by_time(followed.scores), follow_up.by_time(followed.is_positive)
    forecast = scores if followed.direction == "higher" else 1 - scores
    mass, squares, boost = follow_up.mass, follow_up.by_time(follow_up.rows.squares), ~is_censored / chance
    shift = np.average(forecast, weights=mass) - np.average(forecast, weights=mass * boost)
    errors = squares * boost * (had_it - forecast - np.average(had_it - forecast, weights=mass * boost)) ** 2
    # Had no row been censored, the variance would be the sum of these errors. Each censored row adds the variance of
    # the outcome among the rows that outlast it, where weights that are taken as known would add that of their errors.
    risk = ratio(*(np.cumsum((mass * boost * own)[::-1])[::-1] for own in (had_it, 1)))
    lost = np.sum((squares * risk * (1 - risk) / chance**2)[is_censored])
    return Unobserved(float(shift), float(np.sqrt(np.fmax(ratio(errors.sum() + lost, np.sum(errors * boost)), 1))))
