"""The decision of a gate: passed or failed where an interval shows it, and otherwise neither."""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

from rocsolid.differences.result import Compared
from rocsolid.display.document import Document, Heading, remarks, with_clinical_name
from rocsolid.display.result import Result
from rocsolid.errors import InputError, option
from rocsolid.inference.result import Estimate, with_interval
from rocsolid.inputs import options

Outcome: TypeAlias = Literal["passed", "failed", "cannot tell"]
_TITLES = {"passed": "Passed", "failed": "Failed", "cannot tell": "Cannot tell"}
_FINDINGS = {
    "passed": "It is {wanted}.",
    "failed": "It is not {wanted}.",
    "cannot tell": "The data cannot tell whether it is {wanted}.",
}


@dataclass(frozen=True, repr=False)
class Gate(Result):
    """The decision on whether a model has been shown to be good enough."""

    outcome: Outcome
    at_least: float | None
    """The least value that an estimate may have. A comparison has no bounds, since it holds its own margin."""
    at_most: float | None
    """The largest value that an estimate may have."""
    evidence: Estimate | Compared

    def __bool__(self) -> bool:
        return self.outcome == "passed"

    def describe(self) -> Document:
        """Gives the outcome and the evidence for it."""
        evidence = self.evidence
        title = Heading(f"{_TITLES[self.outcome]}: {with_clinical_name(evidence.name)}")
        if isinstance(evidence, Compared):
            return [title, *evidence.describe()[1:]]
        bounds = {"at least": self.at_least, "at most": self.at_most}
        wanted = " and ".join(f"{words} {bound:g}" for words, bound in bounds.items() if bound is not None)
        finding = _FINDINGS[self.outcome].format(wanted=wanted)
        return [title, f"The figure is {with_interval(evidence)}. {finding}", *remarks(evidence.remarks)]


def gate(evidence: Estimate | Compared, *, at_least: float | None = None, at_most: float | None = None) -> Gate:
    """Decides whether an estimate lies within its bounds, or every candidate of a comparison is within its margin.

    A metric that is better when higher takes `at_least`, one that is better when lower takes `at_most`, and any metric
    takes both together. The result is true only if it passed, so `assert gate(...)` stops a model that the data cannot
    vouch for.
    """
    has_bound = at_least is not None or at_most is not None
    if isinstance(evidence, Compared) and not has_bound:
        return Gate(_within_margin(evidence), None, None, evidence)
    if isinstance(evidence, Estimate) and has_bound:
        least, most = _checked_bounds(evidence, at_least, at_most)
        return Gate(_within_bounds(evidence, least, most), least, most, evidence)
    raise InputError(
        "A gate takes either one model's estimate, as in gate(evaluation.roc_auc(), at_least=0.8), or a comparison "
        "on one metric, as in gate(comparison.roc_auc(margin=0.01)). Pass one of the two."
    )


def _checked_bound(estimate: Estimate, name: str, given: float | None) -> float | None:
    if given is None:
        return None
    bound = options.number(name, given)
    if not (estimate.least <= bound <= estimate.most and abs(bound) < math.inf):
        is_percentage = 1 < bound < 100 and bound / 100 <= estimate.most
        raise InputError(
            f"{option(name, given)} is out of range: {estimate.name} runs from {estimate.least:.4g} to "
            f"{estimate.most:.4g}. "
            + (f"For {bound:g}%, pass {bound / 100:g}." if is_percentage else "Pass a finite bound in that range.")
        )
    return float(bound)


def _checked_bounds(
    estimate: Estimate, at_least: float | None, at_most: float | None
) -> tuple[float | None, float | None]:
    """Returns the bounds, if they lie in the metric's range and would stop a bad model."""
    if at_most is None and estimate.better == "lower":
        raise _wrong_side(estimate, "at_least", "at_most")
    if at_least is None and estimate.better == "higher":
        raise _wrong_side(estimate, "at_most", "at_least")
    least, most = _checked_bound(estimate, "at_least", at_least), _checked_bound(estimate, "at_most", at_most)
    if least is not None and most is not None and least >= most:
        raise InputError(
            f"{option('at_least', least)} and {option('at_most', most)} leave no room. Swap or widen them."
        )
    return least, most


def _wrong_side(estimate: Estimate, given: str, wanted: str) -> InputError:
    return InputError(
        f"{estimate.name} is better when {estimate.better}, so {option(given)} alone would pass a bad model and fail a "
        f"good one. Pass {option(wanted)}."
    )


def _within_bounds(estimate: Estimate, least: float | None, most: float | None) -> Outcome:
    # The textbook interval of a perfect sample has no width, however small the sample is.
    if estimate.low is None or estimate.high is None or estimate.low == estimate.high:
        return "cannot tell"
    least, most = -math.inf if least is None else least, math.inf if most is None else most
    if least <= estimate.low and estimate.high <= most:
        return "passed"
    return "failed" if estimate.high < least or estimate.low > most else "cannot tell"


def _within_margin(compared: Compared) -> Outcome:
    verdicts = {difference.verdict for difference in compared.differences.values()}
    return "failed" if "worse" in verdicts else "cannot tell" if "inconclusive" in verdicts else "passed"
