"""A gate's decision in words."""

from rocsolid.display import numbers
from rocsolid.display.document import Document, Heading
from rocsolid.display.summaries import describe, describes
from rocsolid.display.summaries.estimate import remarks
from rocsolid.results.comparison import Compared
from rocsolid.results.gate import Gate

_TITLES = {"passed": "Passed", "failed": "Failed", "cannot tell": "Cannot tell"}
_FINDINGS = {
    "passed": "It is at least {:g}.",
    "failed": "It is below {:g}.",
    "cannot tell": "The data cannot tell whether it is at least {:g}.",
}


@describes.register
def _gate(gate: Gate) -> Document:
    evidence = gate.evidence
    title = Heading(f"{_TITLES[gate.outcome]}: {evidence.name}")
    if isinstance(evidence, Compared):
        return [title, *describe(evidence)[1:]]
    finding = _FINDINGS[gate.outcome].format(gate.at_least)
    return [title, f"The figure is {numbers.with_interval(evidence)}. {finding}", *remarks(evidence.remarks)]
