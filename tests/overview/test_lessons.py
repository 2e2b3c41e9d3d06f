import numpy as np
import pytest

import rocsolid
from rocsolid.overview.lesson import _lesson
from tests.display.results import rows


def lesson_of(evaluation):
    return _lesson(evaluation.counted)


def dots(lesson):
    return sorted(zip(lesson.is_positive, lesson.scores, strict=True))


def accumulated(*columns, **options):
    accumulator = rocsolid.Accumulator()
    accumulator.update(*columns, **options)
    return accumulator.evaluate()


@pytest.mark.parametrize("evaluate", [rocsolid.evaluate, accumulated])
def test_rows_that_fit_are_shown_whole_with_counts_expanded(evaluate):
    lesson = lesson_of(evaluate([1, 0, 1, 0], [9, 5, 5, 1], count=[2, 1, 57, 0]))
    assert dots(lesson) == [(False, 5), *[(True, 5)] * 57, (True, 9), (True, 9)]
    assert lesson.full is None


@pytest.mark.parametrize("evaluate", [rocsolid.evaluate, accumulated])
def test_weighted_rows_show_once_beside_the_weighted_figures(evaluate):
    lesson = lesson_of(evaluate([1, 0, 1, 0], [9, 5, 3, 1], weight=[3, 1, 1, 0]))
    assert dots(lesson) == [(False, 5), (True, 3), (True, 9)]
    assert (lesson.is_sample, lesson.full.roc_auc) == (False, 0.75)


def test_a_sample_is_of_real_rows_and_the_same_without_them():
    labels, scores = rows(20_000)
    evaluation = rocsolid.evaluate(labels, scores)
    lesson = lesson_of(evaluation)
    assert lesson.is_sample
    assert set(dots(lesson)) <= set(zip(labels, scores, strict=True))
    assert dots(lesson) == dots(lesson_of(accumulated(labels[::-1], scores[::-1])))
    assert lesson.full.roc_auc == evaluation.roc_auc().value
    assert rocsolid.evaluate(lesson.is_positive, lesson.scores).roc_auc().value == pytest.approx(
        lesson.full.roc_auc, abs=0.02
    )


@pytest.mark.parametrize("rare", [True, False])
@pytest.mark.parametrize(("n_rare", "n_shown"), [(1, 1), (3, 3), (50, 8)])
def test_a_sample_has_a_rare_class_and_no_row_twice(rare, n_rare, n_shown):
    lesson = lesson_of(rocsolid.evaluate((np.arange(5000) < n_rare) == rare, np.arange(5000)))
    assert lesson.is_positive.count(rare) == n_shown
    assert len(set(lesson.scores)) == 40


def test_the_page_opens_on_the_sample_and_says_so(tmp_path, open_page):
    evaluation = rocsolid.evaluate(*rows(1000), direction="lower")
    evaluation.explain(tmp_path / "lesson.html")
    about = open_page(tmp_path / "lesson.html").locator("[data-about=own]").inner_text()
    assert "A sample: 40 of your 1,000 rows" in about
    assert f"{evaluation.roc_auc().value:.2f}"[:3] in about


@pytest.mark.parametrize(("n_rows", "shown"), [(30, "28 of your 30 rows."), (1000, "A sample: 40 of your 1,000 rows.")])
def test_the_page_mentions_dropped_rows(tmp_path, n_rows, shown):
    scores = np.r_[np.nan, np.nan, np.arange(n_rows - 2)]
    rocsolid.evaluate(np.arange(n_rows) % 2, scores, missing="drop").explain(tmp_path / "lesson.html")
    page = (tmp_path / "lesson.html").read_text("utf-8")
    assert f"<b>{shown}</b>" in page
    assert "Dropped: 2 rows with a missing value." in page
