"""The Kaplan-Meier estimate of the chance of staying uncensored, for all rows or within groups."""

import numpy as np

from rocsolid.arrays import Array, Floats, Ints


def chance_uncensored(ended: Array, censored: Array, first: Ints | int = 0, stop: Ints | int = -1) -> Floats:
    """Returns the chance of staying uncensored past each time.

    Events come first at a shared time, so their rows are not at risk of being censored then.

    Args:
        ended: The weight of the rows that end at each time, in order of group and then of time.
        censored: The part of that weight which is censored.
        first: For each time, the position of its group's first. Without groups it is left out, as is `stop`.
        stop: For each time, the position after its group's last.
    """
    remaining = np.cumulative_sum(ended[::-1], include_initial=True)[::-1]
    later = remaining[1:] - remaining[stop]
    hazard = np.log1p(np.divide(censored, later, out=np.zeros(len(later)), where=later > 0))
    # Where the last rows of a group are censored the hazard is infinite, which would spoil the sum for later groups.
    so_far, n_infinite = (
        np.cumulative_sum(own, include_initial=True) for own in (hazard, (censored > 0) & (later <= 0))
    )
    return np.asarray(np.exp(so_far[first] - so_far[1:]) * (n_infinite[first] == n_infinite[1:]))
