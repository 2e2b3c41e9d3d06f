"""The ends of the default interval, as quantiles of a beta distribution. Each formula is elementwise.

A small sample may lack the rare row that would move a figure most, and its variance then shows no sign of that row.
So each end allows for one more row that pulls the figure toward it. For a plain proportion, that gives the interval of
Clopper and Pearson (1934). docs/methods.md has the steps.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rocsolid.arrays import SIDES, Flags, Floats, Ints, Numbers
from rocsolid.measures.fit import ratio

# A bound that lies this many standard errors away is as good as infinite.
_FAR = 1e6


def _paulson(of_a: Floats, of_b: Floats, z: Numbers) -> Floats:
    """Returns the quantile at `z` of the F distribution with `2a` and `2b` degrees of freedom (Paulson, 1942).

    The arguments are `1 / 9a` and `1 / 9b`. The result is NaN or negative where the formula reaches no quantile.
    """
    of_a, of_b = np.minimum(of_a, 1 / 3), np.minimum(of_b, 1 / 3)
    rest_a, rest_b = 1 - of_a, 1 - of_b
    d = rest_b * rest_b - z * z * of_b
    root = (rest_a * rest_b + z * np.sqrt(rest_a * rest_a * of_b + of_a * d)) / d
    return np.asarray(root * root * root)


class Tails(NamedTuple):
    """What the two ends of an interval rest on. Arrays have a column for each group, and may have a row an end."""

    value: Floats
    least: Numbers
    most: Numbers
    variance: Floats
    pulls: Floats
    """How far an added row moves the value toward each end, as the four `added_row.moments` on a first axis."""
    degrees_of_freedom: Numbers = np.inf
    """Those of Student's quantile, which is the normal one where they are infinite."""
    drift: Numbers = 0.0
    """How far the value moves toward each end for each standard error of the rule that set its threshold."""
    correlation: Numbers = 0.0
    """The correlation of that move with the value's own error."""
    optimism: Numbers = 0.0
    """How far the value is moved toward each end first, for being the best of many."""
    is_odds: bool = False
    """Whether the value is a share, whose odds are the figure."""
    allows_for: frozenset[str] = frozenset()
    """The steps that the interval takes beyond the plain ones, by their names in `inference.wording`."""

    @property
    def method(self) -> str:
        """The name of the interval."""
        return "clustered beta" if "clusters" in self.allows_for else "beta"

    @classmethod
    def joined(cls, parts: Sequence["Tails"]) -> "Tails":
        """Returns the tails of one metric in several sets of groups as one."""

        def field(values: Sequence[Any]) -> Any:
            if isinstance(values[0], frozenset) or (not any(map(np.ndim, values)) and len(set(values)) == 1):
                return values[0]
            return np.concatenate(
                [own + np.zeros(len(part.value)) for own, part in zip(values, parts, strict=True)], -1
            )

        return cls(*map(field, zip(*parts, strict=True)))

    def take(self, chosen: Flags | Ints) -> "Tails":
        """Returns the tails of some of the groups."""
        fields: list[Any] = [field[..., chosen] if isinstance(field, np.ndarray) else field for field in self]
        return Tails(*fields)

    def with_half_a_row(self, chosen: Flags) -> "Tails":
        """Returns the tails that allow only for an ordinary row of half the weight in the chosen groups."""
        return self._replace(pulls=np.where(chosen, [self.pulls[2] / 2, self.pulls[3] / 4], self.pulls[:2]))

    @property
    def scale(self) -> Numbers:
        """The derivative of the figure in `value`."""
        return ratio(1.0, (1 - self.value) ** 2) if self.is_odds else 1.0

    def reach(self, z: Numbers) -> Floats:
        """Returns how far each end lies from the figure."""
        return np.asarray(SIDES * (self.ends(z) - (ratio(self.value, 1 - self.value) if self.is_odds else self.value)))

    def ends(self, z: Numbers) -> Floats:
        """Returns the lower and the upper end at a normal or Student's quantile."""
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            room = np.array([self.value - self.least, self.most - self.value])
            reach = self.optimism + self._reach(room[::-1] + self.optimism, room - self.optimism, z)
            if np.ndim(self.drift):
                drift = z * self.drift
                reach = np.sqrt(reach * reach + np.maximum(drift * (drift + 2 * self.correlation * reach), 0))
            ends: Floats = np.minimum(np.maximum(self.value + SIDES * reach, self.least), self.most)
            return ends / (1 - ends) if self.is_odds else ends

    def _reach(self, behind: Floats, ahead: Floats, z: Numbers) -> Floats:
        """Returns how far each end lies from a value that has this much of its range behind it and ahead of it."""
        pull, squared_pull = self.pulls[:2]
        far = _FAR * np.sqrt(self.variance + squared_pull)
        behind, ahead = np.minimum(behind, far), np.minimum(ahead, far)
        kept = ahead / (ahead + pull)
        # These are the distances from the distribution's mean to its two bounds.
        behind, left = behind + kept * pull, kept * ahead
        spread = kept * kept * (self.variance + kept * squared_pull) * (1 / behind + 1 / left) / 9
        f = _paulson(spread / behind, spread / left, z)
        reach = np.where(f > 0, kept * pull + (f - 1) / (f / left + 1 / behind), np.inf)
        # The infinite reach, and the NaN of a value at its bound, become the room that is left.
        return np.asarray(np.maximum(np.fmin(reach, ahead), 0) + 0 * far)
