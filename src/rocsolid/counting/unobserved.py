"""The rows that a tally leaves out because their outcome is not known yet."""

from typing import NamedTuple


class Unobserved(NamedTuple):
    """What some rows that have a score and no outcome do to the figures that set outcomes against probabilities."""

    shift: float = 0.0
    """What they add to the mean probability of a positive."""
    widening: float = 1.0
    """The factor on the standard errors of those figures."""
