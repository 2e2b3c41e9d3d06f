"""The curves and the report of a comparison of models."""

from collections.abc import Mapping
from typing import Any

from rocsolid.comparison.model_set import ModelSet
from rocsolid.comparison.result import Compared, Models
from rocsolid.curves.charts import MOST_CURVES, Source, figures_of
from rocsolid.curves.readings import note_on
from rocsolid.curves.slider import explorer
from rocsolid.display.findings import Findings
from rocsolid.display.report.contents import Report, Section
from rocsolid.subject import general_methods


def sources_of(models: ModelSet, level: float, known: Mapping[str, Compared]) -> tuple[list[Source], str | None]:
    """The first models. `known` has the figures that need not be computed again, by their verb."""

    def source(name: Any) -> Source:
        estimates = {verb: compared.estimates[name] for verb, compared in known.items()}
        return Source.of(models.counted[name], str(name), figures_of(models.counted[name].ranking, level, **estimates))

    sources = list(map(source, models.names[:MOST_CURVES]))
    return sources, note_on("The first {} models", len(sources), len(models.names))


def report_on(models: ModelSet, findings: Findings[Models]) -> Report:
    """The verdicts and the curves, from the summary or from the test of the one metric that was asked for."""
    main = findings.main
    tests = {verb: own for verb, own in {**vars(main), **findings.more}.items() if isinstance(own, Compared)}
    first = next(iter(tests.values()))
    sources, note = sources_of(models, first.confidence_level, tests)
    return Report(
        Section(first if tests.keys() <= findings.more.keys() else main),
        models.subject,
        general_methods(models.subject.samples, first.confidence_level),
        explorer("model" if main.paired else "sample", sources, first.confidence_level, note),
        more=list(map(Section, findings.records("breakdown"))),
    )
