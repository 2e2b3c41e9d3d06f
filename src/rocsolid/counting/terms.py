"""A metric's term takes an `Entry` and gives a `Share`, from which the passes of `folds` make their sums."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from rocsolid.arrays import Numbers
from rocsolid.runtime import jit


class Entry(NamedTuple):
    """The weights at one distinct score: of each class that is flagged before it, and of each class at it."""

    tp: Numbers
    fp: Numbers
    positives: Numbers
    negatives: Numbers


class Share(NamedTuple):
    """An entry's share of a metric that is `sum(gain) / sum(out_of)`, with the derivatives of its gain.

    The derivatives may be off by a constant for each class, where the metric is centred by class.
    """

    gain: Numbers
    out_of: Numbers
    per_negative_here: Numbers
    per_positive_here: Numbers
    per_negative_above: Numbers
    per_positive_above: Numbers


Term: TypeAlias = Callable[..., Share]


@jit.portable
def summands(entry: Entry, share: Share) -> tuple[Numbers, ...]:
    """Returns the values that the first pass sums. The last two add up to each class's weighted gradients."""
    return (
        share.gain,
        share.out_of,
        share.per_negative_above,
        share.per_positive_above,
        entry.negatives * share.per_negative_here + entry.fp * share.per_negative_above,
        entry.positives * share.per_positive_here + entry.tp * share.per_positive_above,
    )


@jit.portable
def gradient(here: Numbers, above: Numbers, from_here_on: Numbers, scale: Numbers) -> Numbers:
    """Returns an entry's gradient for one class, which is what a row there adds to its own entry and to all below."""
    return (here - above + from_here_on) * scale


@jit.portable
def row_weight(least: Numbers, factor: Numbers, weight: Numbers, square: Numbers) -> Numbers:
    """Returns `factor` times the typical weight of rows with these sums, or `least` if that is more."""
    excess = factor * square / (weight + (weight == 0)) - least
    return least + excess * (excess > 0)


@jit.portable
def ways_of(gradient: Numbers, noise: Numbers) -> tuple[Numbers, Numbers]:
    """Says whether a gradient pulls down, and whether up. One that is within `noise` of 0 pulls neither way."""
    return gradient < -noise, gradient > noise


@jit.portable
def pull_summands(gradient: Numbers, pull: Numbers, other_weight: Numbers, noise: Numbers) -> tuple[Numbers, ...]:
    """Returns what `counting.pulls` sums: the weight, the pull and the squared pull, downward and then upward."""
    is_down, is_up = ways_of(gradient, noise)
    down, up = other_weight * is_down, other_weight * is_up
    moved_down, moved_up = -down * pull, up * pull
    return down, moved_down, -moved_down * pull, up, moved_up, moved_up * pull


@jit.portable
def kind_and_ratio(
    negatives: Numbers, positives: Numbers, of_negatives: Numbers, of_positives: Numbers
) -> tuple[Numbers, Numbers]:
    """Returns 1 for an entry of only positives, -1 for only negatives or else 0, and the ratio of typical weights.

    It takes each class's weight and squared weight. A class that is absent weighs 1.
    """
    no_negative, no_positive = 1.0 * (negatives == 0), 1.0 * (positives == 0)
    positive = (of_positives + no_positive) / (positives + no_positive)
    return no_negative - no_positive, positive * ((negatives + no_negative) / (of_negatives + no_negative))
