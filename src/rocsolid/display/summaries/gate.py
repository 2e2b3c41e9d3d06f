"""A gate's decision in words."""

from rocsolid.display import numbers
from rocsolid.display.document import Document, Heading
from rocsolid.display.summaries import describe, describes
from rocsolid.display.summaries.estimate import remarks
from rocsolid.results.comparison import Compared
from rocsolid.results.gate import Gate

_TITLES = {"passed": "Passed", "failed": "Failed", "cannot tell": "Cannot tell"}
_FINDINGS = {
    "passed": "It is {wanted}.",
    "failed": "It is not {wanted}.",
    "cannot tell": "The data cannot tell whether it is {wanted}.",
}


@describes.register
def _gate(gate: Gate) -> Document:
    evidence = gate.evidence
    title = Heading(f"{_TITLES[gate.outcome]}: {evidence.name}")
    if isinstance(evidence, Compared):
        return [title, *describe(evidence)[1:]]
    bounds = {"at least": gate.at_least, "at most": gate.at_most}
    wanted = " and ".join(f"{words} {bound:g}" for words, bound in bounds.items() if bound is not None)
    finding = _FINDINGS[gate.outcome].format(wanted=wanted)
    return [title, f"The figure is {numbers.with_interval(evidence)}. {finding}", *remarks(evidence.remarks)]
