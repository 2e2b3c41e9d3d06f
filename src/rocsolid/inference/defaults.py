"""The interval of a mean over segments."""

from rocsolid.arrays import Numbers
from rocsolid.inference import intervals
from rocsolid.inference.intervals import Ends


def share_interval(value: Numbers, variance: Numbers, smaller_class: Numbers, z: Numbers) -> Ends:
    """Returns the interval of a share that rests on two classes."""
    return intervals.skewed_wilson(
        value, intervals.implied_size(value, variance, smaller_class, 1.5 * smaller_class, 0.5), z
    )
