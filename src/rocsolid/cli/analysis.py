"""What `eval` and `merge` can be asked of one model, beyond its main figures."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from rocsolid.cli.cut_offs import Decisions
from rocsolid.cli.intervals import Intervals
from rocsolid.cli.parameters import ANALYSIS, POINTS, REPEATED, SHARE, SWITCH
from rocsolid.cli.values import refuse
from rocsolid.display.findings import Findings
from rocsolid.errors import InputError, option
from rocsolid.gains import MOST_BINS, gains
from rocsolid.inputs.options import whole_number, written_number
from rocsolid.measures.names import metrics_named
from rocsolid.measures.rules import rule_of
from rocsolid.overview.summary import Summary
from rocsolid.thresholds.criteria import Name

if TYPE_CHECKING:
    from rocsolid.evaluation import Evaluation
    from rocsolid.thresholds.result import BestPoint

_POINTS = Parameter(group=POINTS)
_NO_CURVE = Decisions()
_SHARES = "max_fpr", "min_specificity", "min_recall", "min_precision"
_NUMBER = re.compile(r"\s*[-+]?([\d.,]+(e[-+]?\d+)?%?|inf|nan)\s*", re.IGNORECASE)

_Range = Annotated[tuple[float, float] | None, SHARE, Parameter(metavar="LOW HIGH")]
_Limits = Annotated[tuple[str, ...], _POINTS, REPEATED, Parameter(metavar="RATE")]
_Cost = Annotated[str | None, _POINTS, Parameter(metavar="COST")]


@Parameter(name="*", group=ANALYSIS)
@dataclass(frozen=True, kw_only=True)
class Analysis:
    """The further results that are wanted."""

    metric: Annotated[tuple[str, ...], REPEATED, Parameter(metavar="NAME")] = ()
    """Add this metric, such as brier or recall@max_fpr=1%. With --by, the first one is given for each segment."""
    partial_fpr: _Range = None
    """The partial AUC over this range of FPR."""
    partial_tpr: _Range = None
    """The partial AUC over this range of recall."""
    standardize: Annotated[bool, SWITCH] = False
    """Give the partial AUC as McClish's index, 0.5 by chance and 1 at best."""
    calibration: Annotated[bool, SWITCH] = False
    """Whether the scores are right as probabilities."""
    decisions: Decisions = _NO_CURVE
    gains: Annotated[int | None, Parameter(metavar="BINS")] = None
    """A gains table in this many bins, such as 10 for deciles. Fewer rating grades get a row each."""
    threshold: Annotated[_Limits, Parameter(metavar="T", allow_leading_hyphen=True)] = ()
    """Flag the scores from this one up, or under --direction lower down."""
    max_fpr: _Limits = ()
    """The most recall within this false positive rate."""
    min_specificity: _Limits = ()
    """The most recall with at least this specificity."""
    min_recall: _Limits = ()
    """The strictest threshold that has this recall."""
    min_precision: _Limits = ()
    """The most recall with at least this precision."""
    top: Annotated[_Limits, Parameter(metavar="N")] = ()
    """Flag as many rows as fit within this many, within this much --weight, or within a share such as 5%."""
    best: Annotated[tuple[Name, ...], _POINTS, REPEATED, Parameter(metavar="BY")] = ()
    """The best threshold, and what to expect of it on new data."""
    beta: Annotated[float | None, _POINTS, Parameter(metavar="B")] = None
    """How many times as much recall counts as precision, for --best f_beta."""
    fp_cost: _Cost = None
    """What a false positive costs, for --best cost: a number, or the name of a column."""
    fn_cost: _Cost = None
    """What a false negative costs."""

    def check(self) -> None:
        """Refuses what is wrong whatever the data."""
        metrics_named(self.metric)
        self._constraints()
        self.decisions.check()
        if self.gains is not None:
            whole_number("gains", self.gains, 1, MOST_BINS)
        if "f_beta" not in self.best:
            refuse("is for the best F-beta. Add --best f_beta.", beta=self.beta)
        if not self._ranges():
            refuse("is for a partial AUC. Add --partial-fpr or --partial-tpr.", standardize=self.standardize)
        if "cost" not in self.best:
            refuse("is for the threshold of least cost. Add --best cost.", fp_cost=self.fp_cost, fn_cost=self.fn_cost)
        elif self.fp_cost is None or self.fn_cost is None:
            raise InputError("--best cost needs both --fp-cost and --fn-cost. Pass what each kind of error costs.")

    @property
    def cost_columns(self) -> dict[str, str]:
        """The costs that are not numbers, and so name columns, by their keyword."""
        costs = {"fp_cost": self.fp_cost, "fn_cost": self.fn_cost}
        return {name: text for name, text in costs.items() if text is not None and not _NUMBER.fullmatch(text)}

    def findings(
        self, evaluation: "Evaluation", intervals: Intervals, costs: Sequence[str] = (), *, by_segment: bool = False
    ) -> Findings[Summary]:
        """Gathers the main figures and the results asked for.

        `costs` has the `cost_columns` as the evaluation's data names them. `by_segment` says that a breakdown follows.
        """
        keywords = intervals.keywords
        found: dict[str, Any] = {}
        for ends in self._ranges():
            found["partial_auc"] = evaluation.partial_auc(**ends, standardize=self.standardize, **keywords)
        points = [evaluation.at(**constraint, **keywords) for constraint in self._constraints()]
        points += [self._best(evaluation, by, costs, keywords) for by in self.best]
        if points:
            found["operating_points"] = points
        if self.calibration:
            found["calibration"] = evaluation.calibration(**keywords)
        if self.decisions.decision_curve:
            from rocsolid.decisions.curve import decision_curve

            found["decision_curve"] = decision_curve(
                evaluation.counted, self.decisions.chosen, intervals.confidence_level
            )
        if self.gains is not None:
            found["gains"] = gains(evaluation.counted, self.gains)
        remarks = intervals.remarks(
            self.calibration and "the reliability curve",
            self.decisions.decision_curve and "the decision curve",
            by_segment and "the breakdown's tables",
        )
        return Findings(evaluation.summary(metric=self.metric, **keywords), found, remarks)

    def _best(self, evaluation: "Evaluation", by: Name, costs: Sequence[str], keywords: dict[str, Any]) -> "BestPoint":
        """Returns the best point by one criterion. It names a column of costs as that was typed."""
        if by != "cost":
            return evaluation.best(by, beta=self.beta if by == "f_beta" else None, **keywords)
        typed: dict[str, Any] = self.cost_columns
        columns = typed | dict(zip(typed, costs, strict=False))
        given: dict[str, Any] = {
            own: columns.get(own) or written_number(own, getattr(self, own)) for own in ("fp_cost", "fn_cost")
        }
        return replace(evaluation.best(by, **given, **keywords), **typed)

    def _constraints(self) -> list[dict[str, Any]]:
        """Returns the argument of `at` for each operating point."""
        rules = [
            (rule, text if rule == "top" and "%" in text else written_number(rule, text))
            for rule in ("threshold", *_SHARES, "top")
            for text in getattr(self, rule)
        ]
        for rule in rules:
            rule_of(*rule)
        return [dict([rule]) for rule in rules]

    def _ranges(self) -> list[dict[str, Any]]:
        """Returns the range for `partial_auc`, if one was given."""
        ranges = {axis: ends for axis, ends in (("fpr", self.partial_fpr), ("tpr", self.partial_tpr)) if ends}
        if len(ranges) > 1:
            raise InputError("A partial AUC has one range. Pass --partial-fpr or --partial-tpr.")
        for axis, (low, high) in ranges.items():
            if not 0 <= low < high <= 1:
                raise InputError(
                    f"{option(f'partial_{axis}')} {low:g} {high:g} is not a range. Pass two rising shares from 0 to 1."
                )
        return [ranges] if ranges else []
