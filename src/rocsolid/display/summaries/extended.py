"""A summary and further results in words."""

from dataclasses import fields

from rocsolid.display.document import Document
from rocsolid.display.summaries import describe, describes
from rocsolid.results.comparison import ComparisonSummary
from rocsolid.results.evaluation import Summary
from rocsolid.results.extended import ComparisonAndMore, SummaryAndMore
from rocsolid.results.findings import Findings


@describes.register
def _extended(record: SummaryAndMore | ComparisonAndMore) -> Document:
    kind = Summary if isinstance(record, Summary) else ComparisonSummary
    main = kind(**{field.name: getattr(record, field.name) for field in fields(kind)})
    return describe(Findings(main, record.more))
