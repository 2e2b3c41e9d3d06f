"""The rates at a threshold as estimates. Each is the metric `RATE@RULE`, and all share one cut and one bootstrap."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocsolid.arrays import POSITIVE, Floats
from rocsolid.counting.ranking import Ranking
from rocsolid.inference import bootstrap
from rocsolid.inference.estimates import estimate
from rocsolid.inference.options import IntervalOptions
from rocsolid.inference.result import Estimate
from rocsolid.measures.amounts import AmountRecall, amount_recall, amount_recall_at
from rocsolid.measures.cuts import Cut, RateFit, threshold_of
from rocsolid.measures.fit import Fit
from rocsolid.measures.metric import Context, Metric
from rocsolid.measures.rate_at import RuleOnTally, rate_at
from rocsolid.measures.rates import PREVALENCE, RATES, Rate
from rocsolid.measures.rules import Rule
from rocsolid.runtime.caching import cached_property


@dataclass(frozen=True)
class PointEstimates:
    """What a rule gives on a ranking of one group."""

    ranking: Ranking
    rule: Rule
    asked: IntervalOptions

    @cached_property
    def _on_tally(self) -> RuleOnTally:
        return RuleOnTally(self.rule, self.ranking.tally, Context.of(self.ranking))

    @property
    def cut(self) -> Cut:
        """The cut that the rule chooses."""
        return self._on_tally.cut

    @property
    def threshold(self) -> float | None:
        """The last score that is flagged, or None if there is none."""
        return threshold_of(self.ranking.tally.order, self.cut.last_key)

    @cached_property
    def _redrawn_cells(self) -> Floats:
        """The cells of each bootstrap replicate when the rule is applied again, and then at this very threshold."""
        batches, context = bootstrap.redrawn([self.ranking], self.asked), Context.of(self.ranking)
        return np.dstack([[self.rule.cut(tally, context).cells, self.cut.on(tally).cells] for (tally,) in batches])

    def _estimate(self, name: str, rate: Rate) -> Estimate | None:
        fit, context = self._on_tally.fit(rate), Context.of(self.ranking)
        if np.isnan(fit.value[0]):
            return None
        # The counts are exact even where the scores were binned. A copy of the ranking would find its clusters again.
        exact = self.ranking if self.ranking.error_bound is None else replace(self.ranking, error_bound=None)
        # The point makes its own remarks on ties.
        metric, which = rate_at(name, self.rule, rate)._replace(remarks=None), int(isinstance(fit, RateFit))
        found = estimate(exact, metric, self.asked, fit, lambda: rate.of(self._redrawn_cells[which], context)[:, None])
        return replace(found, name=rate.title, metric=found.metric if name in RATES else None)

    def of_rows(self, metric: Metric, fit: Fit) -> Estimate:
        """Estimates a figure of amounts. The bootstrap has no amounts, so the default interval stands in for it."""
        asked = replace(self.asked, method="auto") if self.asked.method == "bootstrap" else self.asked
        return estimate(self.ranking, metric._replace(remarks=None), asked, fit)

    @cached_property
    def _of_amounts(self) -> AmountRecall | None:
        context = Context.of(self.ranking)
        return None if context.with_amounts is None else amount_recall(self.rule, self.ranking.tally, context)

    def rates(self, further: Mapping[str, Rate] = {}) -> dict[str, Any]:
        """Returns the fields of `Rates` that apply, with None for a rate of no rows."""
        found = {name: self._estimate(name, rate) for name, rate in {**RATES, **further}.items()}
        if (fit := self._of_amounts) is not None:
            metric = amount_recall_at(self.rule)._replace(title="Amount recall")
            found["amount_recall"] = None if np.isnan(fit.value[0]) else self.of_rows(metric, fit)
        return found

    def counts(self) -> dict[str, Any]:
        """Returns the fields of `OperatingPoint` that describe the sample."""
        cells, ranking = self.cut.cells[:, 0].tolist(), self.ranking
        fit, unit = self._of_amounts, ranking.weight_unit
        return {
            "amount_flagged": fit and float(fit.flagged[0]) * unit,
            "amount_total": fit and float(fit.totals[0, POSITIVE]) * unit,
            **dict(zip(("fp", "tp", "tn", "fn"), map(ranking.amount, cells), strict=True)),
            "direction": ranking.tally.order.direction,
            "prevalence": ranking.prevalence or PREVALENCE(cells),
            "sample_prevalence": PREVALENCE(cells),
        }
