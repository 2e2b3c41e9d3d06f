"""The record of some models or segments compared on one metric, with its text and chart."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from rocsolid.curves.readings import note_on, reading
from rocsolid.display import numbers
from rocsolid.display.chart_data import Chart, Forest
from rocsolid.display.document import Document, Heading, Table, mid_sentence, remarks, with_clinical_name
from rocsolid.display.keys import SEGMENTS_SHOWN
from rocsolid.display.result import UNEXPORTED, Opening, Result
from rocsolid.errors import quoted
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.result import Estimate, Significance, methods_on, with_interval
from rocsolid.inference.wording import in_words

if TYPE_CHECKING:
    import polars as pl


Verdict: TypeAlias = Literal["better", "not worse", "worse", "inconclusive"]
_VERDICTS = {
    "better": "{models} better than {baseline}.",
    "not worse": "{models} not worse than {baseline}{margin}.",
    "worse": "{models} worse than {baseline}{margin}.",
    "inconclusive": "The data cannot tell whether {models} {or_better}worse than {baseline}{margin}.",
}
_MOST_NAMED = 4
_VARIANCES = {
    "auto": "The variance of a difference came from the influence function.",
    "delong": "The variance of a difference came from the influence function, and the test is the normal one.",
    "bootstrap": "The variance of a difference came from {:,} bootstrap replicates.",
}
PAIRED = (
    "The interval of a paired difference combines the two beta intervals with their correlation (Zou and "
    "Donner, 2008). The p-value, and whether the interval leaves out 0, allow for an ordinary observation of half the "
    "weight, and the ends otherwise move toward allowing for a whole one; that use is rocsolid's own."
)
_INDEPENDENT = "The interval of a difference squares and adds the two samples' beta intervals (Newcombe, 1998)."


@dataclass(frozen=True, repr=False, kw_only=True)
class Difference(Estimate):
    """A candidate's value less the baseline's. The intervals of several candidates hold together."""

    pvalue: float | None
    """The two-sided p-value of no difference, for this candidate alone."""
    adjusted_pvalue: float | None
    """Holm's p-value over all candidates. It is below the significance level when the interval leaves out 0."""
    verdict: Verdict
    """Whether the interval shows a gain, a loss within the margin at most, a loss beyond it, or none of these."""

    def describe(self) -> Document:
        """Returns the difference, its test and its verdict."""
        interval = f"{numbers.interval(self.confidence_level)} {numbers.span(self.low, self.high, numbers.signed)}"
        adjusted = f", adjusted {numbers.pvalue(self.adjusted_pvalue)}" * (self.adjusted_pvalue != self.pvalue)
        test = f"p-value {numbers.pvalue(self.pvalue)}{adjusted}"
        return [
            f"{self.name}: {numbers.signed(self.value)} ({interval}), {test}: {self.verdict}",
            *remarks(self.remarks),
        ]


@dataclass(frozen=True, repr=False)
class Compared(Result):
    """Some models compared on one metric."""

    name: str
    """The title of the metric."""
    metric: str
    """The name by which the metric is asked for."""
    better: Literal["higher", "lower"]
    """Which values of the metric are better, and so which sign of a difference is a gain."""
    baseline: Any
    paired: bool
    """Whether the models scored the same rows."""
    margin: float
    """The loss against the baseline that is still "not worse", in the metric's own units."""
    confidence_level: float
    method: str
    """The method of the intervals and tests, as it was asked for."""
    interval_options: IntervalOptions = field(compare=False, metadata=UNEXPORTED)
    """All that was asked of the intervals, by which a report makes its other intervals alike."""
    estimates: dict[Any, Estimate]
    """Each model's own estimate, with the baseline first."""
    differences: dict[Any, Difference]
    """Each candidate's difference from the baseline."""
    n_tests: int
    """The number of tests that the intervals allow for: one for each candidate, or for each pair of models."""
    overall: Significance
    """The test that all models are equal."""
    remarks: tuple[str, ...] = ()
    noun: str = field(default="model", metadata=UNEXPORTED)
    """What is compared: a model or a segment."""

    @property
    def table(self) -> "pl.DataFrame":
        """A row for each model, with the baseline first.

        The columns are `model`, or `segment` for segments; its own `value`, `low` and `high`; and `difference`,
        `difference_low`, `difference_high`, `pvalue`, `adjusted_pvalue` and `verdict`, which are null for the baseline.
        """
        import polars as pl

        own, differences = list(self.estimates.values()), list(map(self.differences.get, self.estimates))

        def column(name: str, estimates: Sequence[Estimate | None], attribute: str) -> pl.Series:
            values = [getattr(one, attribute, None) for one in estimates]
            return pl.Series(name, np.array(values, float), nan_to_null=True)

        return pl.DataFrame(
            [
                pl.Series(self.noun, list(map(str, self.estimates))),
                *(column(name, own, name) for name in ("value", "low", "high")),
                column("difference", differences, "value"),
                *(column(f"difference_{end}", differences, end) for end in ("low", "high")),
                *(column(name, differences, name) for name in ("pvalue", "adjusted_pvalue")),
                pl.Series("verdict", [None if one is None else one.verdict for one in differences]),
            ]
        )

    def describe(self) -> Document:
        """Returns a row for each model, the verdicts and the remarks."""
        return [*metric_section(self), *cautions(self)]

    def charts(self) -> list[Chart]:
        """Returns the forest plot of the differences from the baseline."""
        return [model_forest(self)]

    def methods(self) -> list[str]:
        """Says how the models were tested."""
        design = "paired test on the same observations" if self.paired else "test for independent samples"
        if self.noun != "model":
            design = "test that allows for shared observations or clusters" if self.paired else design
        several = ", with Holm's (1979) adjustment for multiple comparisons" * (len(self.differences) > 1)
        several += " over all pairs of models" * _is_of_all_pairs(self)
        margin = f" The non-inferiority margin was {self.margin:g}." * (self.margin > 0)
        name, variance = mid_sentence(self.name), _VARIANCES[self.method].format(self.interval_options.n_resamples)
        return [
            *methods_on(self.estimates.values(), f"each {self.noun}'s {name}"),
            f"Each {_candidate(self)} was compared with the baseline on {name} "
            f"by a two-sided {design}{several}.{margin}",
            variance,
            *[PAIRED if self.paired else _INDEPENDENT] * (self.method != "delong"),
        ]

    def opening(self, subject: Result) -> Opening:
        """Returns the first screen of a report on this result."""
        return opening_on(self, mid_sentence(self.name), subject.describe(), self.describe())


def difference_cells(value: float | None, low: float | None, high: float | None, pvalue: float | None) -> list[str]:
    """Writes a difference, its interval and its p-value as the cells of a table."""
    return [numbers.signed(value), numbers.span(low, high, numbers.signed), numbers.pvalue(pvalue)]


def _model_table(compared: Compared) -> Table:
    """Returns a row for each model, with its value and, for a candidate, its difference from the baseline."""
    is_adjusted, interval = len(compared.differences) > 1, numbers.interval(compared.confidence_level)
    header = [compared.noun.capitalize(), "Verdict", "Value", "Difference", interval, "Holm p" if is_adjusted else "p"]

    def row(name: object) -> list[str]:
        value, own = numbers.figure(compared.estimates[name].value), compared.differences.get(name)
        if own is None:
            return [str(name), "baseline", value, "", "", ""]
        return [str(name), own.verdict, value, *difference_cells(own.value, own.low, own.high, own.adjusted_pvalue)]

    return Table(header, [row(name) for name in compared.estimates], text_columns=2)


def _best_first(compared: Compared) -> list[Any]:
    """Returns the names of the candidates, from the largest gain to the largest loss."""
    return sorted(compared.differences, key=lambda name: compared.estimates[name], reverse=compared.better == "higher")


def _verdicts(compared: Compared, *, with_differences: bool = False) -> str:
    """Returns a sentence for each verdict, which names the first candidates that have it."""
    baseline, margin = quoted(compared.baseline), f" by more than {compared.margin:g}" * (compared.margin > 0)
    sentences, or_better = [], "better or " * (compared.margin == 0)
    for verdict, wording in _VERDICTS.items():
        names = [
            quoted(name) + f" ({numbers.signed(own.value)})" * with_differences
            for name in _best_first(compared)[:: -1 if verdict == "worse" else 1]
            if (own := compared.differences[name]).verdict == verdict
        ]
        if len(names) > _MOST_NAMED:
            names[_MOST_NAMED - 1 :] = [f"{len(names) - _MOST_NAMED + 1:,} more {compared.noun}s"]
        if names:
            models = in_words(names) + (" are" if names[1:] else " is")
            sentences.append(wording.format(models=models, baseline=baseline, margin=margin, or_better=or_better))
    return " ".join(sentences)


def _candidate(compared: Compared) -> str:
    return "candidate" if compared.noun == "model" else compared.noun


def _is_of_all_pairs(compared: Compared) -> bool:
    return compared.n_tests > len(compared.differences)


def _finding(compared: Compared) -> str:
    """Returns the verdict on a single candidate, or how the table allows for several."""
    if len(compared.differences) == 1:
        return _verdicts(compared)
    against = f" The margin is {compared.margin:g}." * (compared.margin > 0)
    tests = f"{compared.n_tests} {'candidates' if compared.noun == 'model' else 'gaps'}"
    tests = f"all {compared.n_tests:,} pairs of models" if _is_of_all_pairs(compared) else tests
    return (
        f"The intervals and p-values allow for {tests}.{against} "
        f"The test that all {compared.noun}s are equal has p-value {numbers.pvalue(compared.overall.pvalue)}."
    )


def cautions(*results: Compared) -> Document:
    """Gathers the remarks on the comparisons and on each model's estimate."""
    found = [remark for compared in results for remark in compared.remarks]
    for compared in results:
        of_all = set.intersection(*(set(own.remarks) for own in compared.estimates.values()))
        for name, own in compared.estimates.items():
            found += [text if text in of_all else f"{quoted(name)}: {text}" for text in own.remarks]
    return remarks(found)


def metric_section(compared: Compared) -> Document:
    """Describes the comparison on one metric, without its remarks."""
    title = (
        compared.name if compared.noun == "model" else f"Gaps in {mid_sentence(compared.name)} between {compared.noun}s"
    )
    direction = ["Lower values are better, so a negative difference is a gain."] * (compared.better == "lower")
    return [Heading(with_clinical_name(title)), _model_table(compared), _finding(compared), *direction]


def model_forest(compared: Compared) -> Forest:
    """Returns the forest plot of the differences from the baseline."""
    rows = [reading(difference, name) for name, difference in compared.differences.items()][:SEGMENTS_SHOWN]
    note = note_on(f"The first {{}} {_candidate(compared)}s", len(rows), len(compared.differences))
    level, baseline = compared.confidence_level, str(compared.baseline)
    return Forest(compared.name, rows, level, None, baseline, note, compared.margin, compared.better)


def opening_on(compared: Compared, metric: str, evaluated: Document, rest: Document) -> Opening:
    """Returns the first screen of a report, which quotes the best candidate and the baseline."""
    best = _best_first(compared)[0]
    values = (f"{with_interval(compared.estimates[name])} for {quoted(name)}" for name in (best, compared.baseline))
    own = compared.differences[best]
    interval = f"{numbers.interval(own.confidence_level)} {numbers.span(own.low, own.high, numbers.signed)}"
    support = f"That is by {metric}: {', and '.join(values)}. They differ by {numbers.signed(own.value)} ({interval})."
    return Opening.of("Model comparison", _verdicts(compared, with_differences=True), support, evaluated, rest)
