"""The explainer, opening on an evaluation's own rows."""

import os

from rocsolid.curves import selections
from rocsolid.display.explainer import MAX_ROWS, FullData, Lesson, write_explainer
from rocsolid.engines.job import Counted
from rocsolid.measures.auc import ROC_AUC
from rocsolid.measures.average_precision import AVERAGE_PRECISION
from rocsolid.runtime.outputs import check_output
from rocsolid.subject import Subject

_SAMPLE_ROWS = 40


def _lesson(counted: Counted) -> Lesson:
    """Returns all the rows if they fit, and otherwise a sample that is always the same."""
    ranking, subject, stated = counted.ranking, Subject.of(counted), counted.ranking.prevalence
    n_rows = subject.n_positive + subject.n_negative
    is_positive, scores = (
        selections.all_rows(ranking) if n_rows <= MAX_ROWS else selections.sampled_rows(ranking.tally, _SAMPLE_ROWS)
    )
    full = None
    if len(scores) < n_rows or ranking.is_weighted or stated is not None:
        fits = ROC_AUC.fit(ranking), AVERAGE_PRECISION.fit(ranking)
        full = FullData(subject.n_positive, subject.n_negative, *(float(fit.value[0]) for fit in fits))
    names = str(subject.positive), str(subject.negative), subject.scores or "score"
    direction = ranking.tally.order.direction
    return Lesson(is_positive.tolist(), list(scores), direction, *names, full, subject.n_dropped, subject.dropped_for)


def explain(counted: Counted, path: str | os.PathLike[str]) -> None:
    """Writes the explainer, opening on this evaluation's rows."""
    check_output(path)
    write_explainer(path, _lesson(counted))
