"""The decision of a gate: passed or failed where an interval shows it, and otherwise neither."""

from rocsolid.errors import InputError
from rocsolid.inputs import options
from rocsolid.results.comparison import Compared
from rocsolid.results.estimate import Estimate
from rocsolid.results.gate import Gate, Outcome


def gate(evidence: Estimate | Compared, *, at_least: float | None = None) -> Gate:
    """Whether an estimate reaches `at_least`, or every candidate of a comparison is within its margin of the baseline.

    The result is true only if it passed, so `assert gate(...)` stops a model that the data cannot vouch for.
    """
    if isinstance(evidence, Compared) and at_least is None:
        return Gate(_within_margin(evidence), None, evidence)
    if isinstance(evidence, Estimate) and at_least is not None:
        least = options.share("at_least", at_least, ends=True)
        return Gate(_reaches(evidence, least), least, evidence)
    raise InputError(
        "A gate takes either one model's estimate, as in gate(evaluation.roc_auc(), at_least=0.8), or one figure of a "
        "comparison, as in gate(comparison.roc_auc(margin=0.01)). Pass one of the two."
    )


def _reaches(estimate: Estimate, least: float) -> Outcome:
    # The textbook interval of a perfect sample has no width, however small the sample is.
    if estimate.low is None or estimate.high is None or estimate.low == estimate.high:
        return "cannot tell"
    return "passed" if estimate.low >= least else "failed" if estimate.high < least else "cannot tell"


def _within_margin(compared: Compared) -> Outcome:
    verdicts = {difference.verdict for difference in compared.differences.values()}
    return "failed" if "worse" in verdicts else "cannot tell" if "inconclusive" in verdicts else "passed"
