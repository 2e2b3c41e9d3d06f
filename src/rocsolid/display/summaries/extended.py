"""A summary and further results in words."""

from dataclasses import fields

from rocsolid.display.document import Document, Remark
from rocsolid.display.summaries import describe, describes
from rocsolid.results.comparison import ComparisonSummary
from rocsolid.results.evaluation import Summary
from rocsolid.results.extended import ComparisonAndMore, SummaryAndMore
from rocsolid.results.findings import Findings


@describes.register
def _extended(record: SummaryAndMore | ComparisonAndMore) -> Document:
    kind = Summary if isinstance(record, Summary) else ComparisonSummary
    main = kind(**{field.name: getattr(record, field.name) for field in fields(kind)})
    own = describe(main)
    # A report moves remarks to its top, where those on the further results would lack their subject.
    further = describe(Findings(main, record.more))[len(own) :]
    return [*own, *(part.text if isinstance(part, Remark) else part for part in further)]
