"""The `Metric`, which every analysis takes. An analysis reads its fields and knows no particular metric."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import numpy as np

from rocsolid.arrays import Flags, Floats, Numbers
from rocsolid.counting.tally import Tally, score_range
from rocsolid.counting.unobserved import Unobserved
from rocsolid.errors import InputError, option
from rocsolid.measures.fit import Fit, Measure, class_weights, has_both_classes, ratio

if TYPE_CHECKING:
    from rocsolid.counting.ranking import Ranking

Better: TypeAlias = Literal["higher", "lower"] | None


class Context(NamedTuple):
    """What the caller said about the rows that their tally does not hold."""

    prevalence: Numbers = None
    """The stated share of positives, at which each group is taken: one number, or one for each group."""
    per_negative: Numbers = 1.0
    """A fixed factor on each negative's weight, by which segments reach a stated prevalence together."""
    weight_unit: float = 1.0
    """The factor that gives a sum of the tally's weights in the caller's units."""
    narrow_type: str | None = None
    """The narrow float type that the scores came in, in which a threshold is read."""
    with_amounts: "Ranking | None" = None
    """The ranking itself, if its rows have amounts."""
    unobserved: Unobserved = Unobserved()

    @classmethod
    def of(cls, ranking: "Ranking") -> "Context":
        """Returns the context of a ranking."""
        with_amounts = None if ranking.amount_by_row is None else ranking
        return cls(
            ranking.prevalence,
            ranking.per_negative,
            ranking.weight_unit,
            ranking.narrow_type,
            with_amounts,
            ranking.unobserved,
        )

    def negative_weight(self, positives: Numbers, negatives: Numbers) -> Numbers:
        """Returns the factor on each negative's weight that turns classes of these weights into the population."""
        if self.prevalence is None:
            return self.per_negative
        return ratio((1 - self.prevalence) * positives, self.prevalence * negatives)

    def prevalence_of(self, tally: Tally) -> Floats:
        """Returns the share of positives in the population of each group."""
        if self.prevalence is not None:
            return np.asarray(self.prevalence + np.zeros(tally.n_groups))
        positives, negatives = class_weights(tally)
        return ratio(positives, positives + self.per_negative * negatives)


AS_SAMPLED = Context()
"""The context of rows that are the population as they stand."""


class ClassShare(NamedTuple):
    """A share of one class, which is `NEGATIVE` or `POSITIVE`."""

    of_class: int
    share: float


class Metric(NamedTuple):
    """A figure that judges a model: how to measure it on a tally, and how to read its value.

    Results hold their metric and are pickled, so its functions are those of a module, or partials of them.
    """

    name: str
    """The string by which users ask for it, and the name of its column in a table."""
    title: str
    """Its name for a reader, as at the start of a sentence."""
    measure: Callable[[Tally, Context], Fit]
    """Gives its value and its gradient in each group of a tally."""
    better: Better = "higher"
    """Which values are better, or None if neither the higher nor the lower ones are."""
    least: float = 0.0
    most: float = 1.0
    chance: float | Callable[[float], float] | None = None
    """The value of a model that knows nothing but the prevalence: a number, or a function of that prevalence."""
    needs: Literal["ranks", "scores", "probabilities"] = "ranks"
    """What it reads. A metric of ranks compares the two classes, and has a known error when the scores are binned."""
    rests_on: ClassShare | None = None
    """The rows that decide its value, where they may be few of many."""
    merges: tuple[int, ...] = ()
    """The classes in which it cannot tell a run of neighbouring scores from a tie, which shortens a bootstrap."""
    remarks: Callable[[Tally, Context], Iterable[str]] | None = None
    """Says what a reader should know about its value on a tally."""
    least_in_bins: Callable[[Tally, Flags, Context], float] | None = None
    """Gives its least value over all orders within the flagged bins, if ranking their positives last does not."""
    depends_on_prevalence: bool = False
    """Whether the same model has another value where the share of positives is different."""
    depends_on_size: bool = False
    """Whether the same model has another value on more rows, as at a fixed number of top rows."""
    is_unbiased: bool = False
    """Whether small samples give its true value on average, so that samples of unlike size can be compared."""
    optimism: Callable[[Tally, Context, Floats], Floats] | None = None
    """Gives how far it tends to lie above the truth in each group, from the weight of one unit of each class.

    One value's noise hides that, but an average over many classes keeps it.
    """
    is_mean_over_pairs: bool = False
    """Whether it is a mean over the pairs of a positive and a negative, which gives it a one-vs-one average."""
    last_fpr: float | None = None
    """The false positive rate beyond which it reads only the totals, if there is one."""
    is_even_in_runs: bool = False
    """Whether all negatives between two positives share one gradient, so that a reduced tally gives its variance."""
    why_undefined: str = (
        "it is a rate of no rows: nothing is flagged, or everything is. Choose another threshold or limit, or another "
        "metric"
    )
    """The cause of its having no value, and the fix."""

    @property
    def sign(self) -> int:
        """The factor that makes a greater value a better one."""
        if self.better is None:
            raise InputError(
                f"{self.title} is better neither when higher nor when lower, so it cannot say which model is better. "
                "Choose another metric, list each model's value with a leaderboard, or hold one to bounds with a gate."
            )
        return 1 if self.better == "higher" else -1

    @property
    def sides(self) -> list["Metric"]:
        """The metric once for each direction in which it can get worse, which is both if neither is the better."""
        return [self] if self.better else [self._replace(better="higher"), self._replace(better="lower")]

    @property
    def width(self) -> float:
        """The length of its range, which is the most by which two models can differ."""
        return self.most - self.least

    @property
    def scale(self) -> dict[str, Any]:
        """The fields in which an `Estimate` says what it is an estimate of."""
        return {"metric": self.name, "better": self.better, "least": self.least, "most": self.most}

    @property
    def undefined(self) -> str:
        """The sentences that say why it has no value."""
        return f"{self.title} is not defined on these rows, since {self.why_undefined}."

    def by_chance(self, prevalence: float) -> float | None:
        """Returns its chance level at a prevalence, or None if it has none."""
        return self.chance(prevalence) if callable(self.chance) else self.chance

    def measure_for(self, ranking: "Ranking") -> Measure:
        """Returns its measure for the tally of a ranking or for resamples of it, if the scores suit it."""
        if self.needs != "ranks":
            ranking.require_exact(self.title)
        if self.needs == "probabilities":
            require_probabilities(ranking.tally, self.title)
        return partial(_measured, self, Context.of(ranking))

    def fit(self, ranking: "Ranking") -> Fit:
        """Returns its value and gradient in each group of a ranking."""
        return self.measure_for(ranking)(ranking.tally)

    def is_defined(self, tally: Tally, values: Floats) -> Flags:
        """Tells in which groups these values of it have a meaning."""
        return np.asarray(~np.isnan(values) & (self.needs != "ranks" or has_both_classes(tally)))

    def value(self, ranking: "Ranking") -> float:
        """Returns its value on a ranking of one group, without the work that an interval takes."""
        return self.require_defined(self.fit(ranking).value_alone()[0])

    def require_defined(self, value: float) -> float:
        """Returns a value of it as a Python float, and refuses one that has no meaning."""
        if np.isnan(value):
            raise InputError(self.undefined)
        return float(value)


def _measured(metric: Metric, context: Context, tally: Tally) -> Fit:
    return metric.measure(tally, context)


def checked_margin(margin: Any, metric: Metric) -> float:
    """Returns a margin that a model could miss, on a metric that has a better direction."""
    from rocsolid.inputs import options

    _ = metric.sign
    checked = float(options.at_least("margin", margin, 0))
    if checked >= metric.width:
        is_percentage = 1 <= checked < 100 * metric.width
        raise InputError(
            f"No model can miss {option('margin', margin)}, since two differ by at most {metric.width:.4g} on this "
            "metric. Pass the loss that you would accept, in the metric's own units."
            + f" For {checked:g}%, pass {checked / 100:g}."
            * is_percentage
        )
    return checked


def are_probabilities(tally: Tally) -> bool:
    """Tells whether all scores lie from 0 to 1, or past those by no more than a sum in float32 may round to."""
    least, largest = score_range(tally)
    return least >= -1e-6 and largest <= 1 + 1e-6


def require_probabilities(tally: Tally, purpose: str) -> None:
    """Refuses scores outside 0 to 1, for a purpose that reads them as probabilities."""
    if not are_probabilities(tally):
        least, largest = score_range(tally)
        raise InputError(
            f"{purpose} needs probabilities, from 0 to 1, and the scores run from {least} to {largest}. "
            "Pass the model's probabilities: the sigmoid of logits, or percentages divided by 100."
        )
