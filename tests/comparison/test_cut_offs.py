"""Models that have a cut-off each: their paired rates, and the table of a manuscript."""

import io
import json
import pickle

import numpy as np
import polars as pl
import pytest
from pytest import approx  # noqa: PT013

from rocsolid import InputError, compare, compare_independent, evaluate, marker_table
from tests.every_metric import by_definition, two_models

LABELS, GOOD, POOR = two_models(400)
# The old marker is on another scale, and falls with disease.
COMPARISON = compare(LABELS, {"old": -100 * POOR, "=new": GOOD}, direction={"old": "lower", "=new": "higher"})
CUT_OFFS = {"old": -55, "=new": 0.4}


def test_the_paired_rates_have_the_textbook_error_of_paired_proportions():
    found = COMPARISON.at(threshold=CUT_OFFS)
    gaps = (GOOD >= 0.4).astype(int) - (POOR >= 0.55)
    for rate, own in ((found.sensitivity, gaps[LABELS == 1]), (found.specificity, -gaps[LABELS == 0])):
        gap = rate.differences["=new"]
        assert (gap.value, gap.standard_error) == approx((own.mean(), own.std(ddof=1) / np.sqrt(len(own))))
    assert found.table["metric"].to_list() == ["recall"] * 2 + ["specificity"] * 2
    assert "<= -55" in str(pickle.loads(pickle.dumps(found)))


def test_independent_samples_are_compared_at_their_cut_offs_too():
    samples = compare_independent({"a": evaluate(LABELS[:200], POOR[:200]), "b": evaluate(LABELS[200:], GOOD[200:])})
    found, expected = samples.at(threshold=0.6).recall, samples.estimate("recall@threshold=0.6")
    assert found.differences["b"].low == approx(expected.differences["b"].low)


def test_a_row_of_the_table_has_the_defined_figures_in_every_form():
    found = marker_table(COMPARISON, threshold=CUT_OFFS)
    for row, scores, cut in zip(found.table.to_dicts(), (POOR, GOOD), (0.55, 0.4), strict=True):
        assert row["roc_auc"] == approx(by_definition("roc_auc", LABELS, scores))
        for rate in ("recall", "specificity", "precision", "npv", "positive_likelihood_ratio"):
            assert row[f"{rate}_low"] < row[rate] == approx(by_definition(f"{rate}@threshold={cut}", LABELS, scores))
    saved = pl.read_csv(io.StringIO(found.to_csv()))
    assert saved["marker"].to_list() == ["old", "'=new"]
    assert saved["npv_high"].to_list() == found.table["npv_high"].to_list()
    cell = "{npv:.2f} ({npv_low:.2f} to {npv_high:.2f})".format(**found.table.row(0, named=True))
    assert all(cell in text for text in (str(found), found.to_markdown(), found.to_latex()))
    json.dumps(found.to_dict(), allow_nan=False)


def test_a_cut_off_that_was_chosen_has_the_rates_to_expect_on_new_data():
    row, point = marker_table(COMPARISON).table.row(1, named=True), COMPARISON["=new"].best("youden")
    assert (row["threshold"], row["recall"]) == (point.threshold, point.on_new_data.recall.value)


def test_a_report_has_a_section_for_each(tmp_path):
    comparison = compare(LABELS, {"poor": POOR, "good": GOOD})
    parts = {"markers": marker_table(comparison), "point": comparison.at(threshold=0.5), "decision_curve": [0.2, 0.4]}
    comparison.report(tmp_path / "a.html", **parts)
    page = (tmp_path / "a.html").read_text("utf-8")
    assert all(words in page for words in ("LR+", "Recall (sensitivity)", "Treat all", "Vickers"))
    with pytest.raises(InputError, match="markers"):
        COMPARISON.report(tmp_path / "b.html", markers=parts["markers"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: COMPARISON.at(threshold={"old": 1}), "Pass one for each"),
        (lambda: marker_table(COMPARISON, best="youden", min_recall=0.9), "exactly one"),
        (lambda: marker_table({"a": GOOD}), "dict of evaluations"),
    ],
)
def test_cut_offs_with_no_meaning_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
