"""Models compared at thresholds: on sensitivity and specificity at a cut-off each, and along a decision curve."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rocsolid.comparison.markers import cut_offs
from rocsolid.comparison.model_set import ModelSet
from rocsolid.comparison.result import Models
from rocsolid.counting.keys import Order
from rocsolid.counting.ranking import Ranking
from rocsolid.counting.shards import Shard
from rocsolid.decisions.curve import checked_thresholds, cut_at
from rocsolid.decisions.result import DecisionCurve
from rocsolid.differences.contrasts import naming_model
from rocsolid.differences.result import Compared
from rocsolid.display.chart_data import Chart
from rocsolid.display.document import Document, Facts, Remark, remarks
from rocsolid.display.result import Result
from rocsolid.engines.job import Counted
from rocsolid.inference.cells import FLAGGING_ONES
from rocsolid.inference.options import IntervalOptions
from rocsolid.inputs.sample import Direction, Sample
from rocsolid.measures.cuts import key_of
from rocsolid.measures.net_benefit import net_benefit_at, of_flagging_all
from rocsolid.measures.rate_at import rate_at
from rocsolid.measures.rates import RATES
from rocsolid.measures.rules import rule_of
from rocsolid.segments.tables import as_table
from rocsolid.thresholds.result import flagging

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, repr=False)
class ComparedPoints(Result):
    """Some models compared as yes/no tests, each at a cut-off of its own. Make one with `Comparison.at`."""

    title = "At each model's cut-off"

    subject: Models
    thresholds: dict[Any, float | None]
    recall: Compared
    specificity: Compared

    @property
    def sensitivity(self) -> Compared:
        """The recall."""
        return self.recall

    @property
    def table(self) -> "pl.DataFrame":
        """The tables of both comparisons, one after the other, with the name of the rate as `metric`."""
        import polars as pl

        tables = ((own.metric, own.table) for own in (self.recall, self.specificity))
        return pl.concat(table.insert_column(0, pl.Series("metric", [name] * len(table))) for name, table in tables)

    def describe(self) -> Document:
        """Returns the cut-offs and the verdicts on both rates."""
        models, both = self.subject.models, [*self.recall.describe(), *self.specificity.describe()]
        cuts = Facts([(str(name), flagging(own, models[name].direction)) for name, own in self.thresholds.items()])
        cautions = remarks(part.text for part in both if isinstance(part, Remark))
        return [cuts, *(part for part in both if not isinstance(part, Remark)), *cautions]

    def charts(self) -> list[Chart]:
        """Returns the differences in both rates."""
        return [*self.recall.charts(), *self.specificity.charts()]

    def methods(self) -> list[str]:
        """Returns what was compared."""
        return ["Sensitivity and specificity were compared in the same way, with each model at a given cut-off."]


class _YesOrNo(NamedTuple):
    """Turns some scores into 1 where they are flagged, and 0 elsewhere."""

    order: Order
    last_key: int
    view: Any = None
    direction: Direction = "higher"

    def of(self, sample: Sample) -> Sample:
        flags = (self.order.keys(sample.scores) <= self.last_key).astype(np.int32)
        return replace(sample, scores=flags, direction=self.direction)

    def __call__(self, shard: Shard) -> tuple[Sample, Any]:
        sample, groups = self.view(shard)
        return self.of(sample), groups


def _as_yes_or_no(counted: Counted, threshold: float | None) -> Counted:
    """Returns the same rows with a score of 1 where the threshold flags them, and of 0 elsewhere."""
    ranking, last = counted.ranking, rule_of("threshold", threshold).limit
    test = _YesOrNo(ranking.tally.order, key_of(ranking.tally.order, last, ranking.narrow_type))
    if ranking.kept is not None:
        return replace(counted, ranking=ranking.kept.shards.count(test._replace(view=ranking.kept.view)))
    return replace(counted, ranking=Ranking.of(test.of(ranking.require_sample("A comparison at cut-offs"))))


def compare_points(models: ModelSet, threshold: Any, margin: float, asked: IntervalOptions) -> ComparedPoints:
    """Compares the models' recall and specificity, given one threshold for all or a dict of each one's."""
    thresholds = cut_offs(threshold, models.names)
    tests = replace(
        models, counted={name: _as_yes_or_no(models.counted[name], own) for name, own in thresholds.items()}
    )
    recall, specificity = (
        tests.compare_on(rate_at(name, FLAGGING_ONES)._replace(name=name, title=RATES[name].title), margin, asked)
        for name in ("recall", "specificity")
    )
    return ComparedPoints(models.subject, thresholds, recall, specificity)


def decision_curves(models: ModelSet, thresholds: Any, confidence_level: float) -> DecisionCurve:
    """Estimates each model's net benefit and its difference from the baseline's, at each threshold."""
    thresholds, asked, small = checked_thresholds(thresholds), IntervalOptions(confidence_level), {}
    for name, counted in models.counted.items():
        with naming_model(name):
            small[name] = replace(counted, ranking=cut_at(counted.ranking, thresholds))
    cut = replace(models, counted=small)
    compared = [cut.compare_on(net_benefit_at(own), 0.0, asked) for own in thresholds]
    own, gaps = (
        np.array([[getattr(one, end, None) for end in ("value", "low", "high")] for one in rows], np.float64).T
        for rows in (
            [at.estimates[name] for name in small for at in compared],
            [at.differences.get(name) for name in small for at in compared],
        )
    )
    columns = {
        "model": np.repeat(list(map(str, small)), len(thresholds)),
        "threshold": np.tile(thresholds, len(small)),
        **dict(zip(("net_benefit", "low", "high"), own, strict=True)),
        "treat_all": np.hstack([of_flagging_all(np.array(thresholds), one.prevalence) for one in small.values()]),
        **dict(zip(("difference", "difference_low", "difference_high"), gaps, strict=True)),
    }
    return DecisionCurve(as_table(columns), asked.confidence_level)
