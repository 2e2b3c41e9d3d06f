"""A quick version of benchmarks/coverage.py, on simulated populations."""

import numpy as np
import polars as pl
import pytest
from pytest import approx  # noqa: PT013
from sklearn.metrics import roc_auc_score

from benchmarks.coverage import MOST_GATES, MOST_MISSES, MOST_PAIRED_MISSES, measure, new_data_errors, past, power
from benchmarks.samples import DESIGNS, Scored, simulated

PAIR = ("AUC 0.8", "AUC 0.95")


def pair(shape):
    return simulated(shape, 0.2, (0.8, 0.95), rows=20_000)


@pytest.mark.parametrize("design", DESIGNS)
def test_every_design_samples_the_population_without_bias(design):
    source = pair("binormal")
    labels, scores = source.labels, source.scores[PAIR[0]]
    rows, weight, _ = DESIGNS[design](labels, scores, 100, 200, np.random.default_rng(0))
    weight = None if weight is None else weight.ravel()
    assert np.average(labels[rows].ravel(), weights=weight) == approx(0.2, abs=0.01)
    assert roc_auc_score(labels[rows].ravel(), scores[rows].ravel(), sample_weight=weight) == approx(0.8, abs=0.015)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("shape", ["wide positives", "bimodal"])
def test_with_20_positives_the_default_holds_where_the_textbook_does_not(shape, design):
    cells = measure(pair(shape), PAIR[::-1], design, 20, 1000)
    assert past(cells.filter(~pl.col("is_paired")), "miss", MOST_MISSES).is_empty()
    assert past(cells.filter("is_paired"), "miss", MOST_PAIRED_MISSES).is_empty()
    assert past(cells, "gate", MOST_GATES).is_empty()
    assert cells["wald_gate"].max() > 0.15


@pytest.mark.parametrize(
    ("scores_of", "positives"),
    [
        pytest.param(lambda labels, uniform: uniform, 30, id="a useless marker"),
        pytest.param(lambda labels, uniform: uniform + 0.5 * labels, 500, id="a flat peak"),
        pytest.param(lambda labels, uniform: uniform + labels * (uniform > 0.06), 30, id="a sharp corner"),
        pytest.param(lambda labels, uniform: np.maximum(uniform + 0.9 * labels, 0.98), 30, id="a pile at the bottom"),
        pytest.param(lambda labels, uniform: np.floor(uniform + 0.5 * labels + 0.2), 15, id="two scores"),
    ],
)
def test_a_figure_that_chooses_a_threshold_holds_on_ties_corners_and_straight_parts(scores_of, positives):
    labels, uniform = np.repeat([False, True], 10_000), np.tile(np.linspace(0, 1, 10_000, endpoint=False), 2)
    source = Scored(labels, {"model": scores_of(labels, uniform)})
    assert (
        measure(source, ("model",), "plain", positives, 1000, ["ks", "eer", "recall@max_fpr=0.01"])["miss"].max() < 0.1
    )


def test_the_default_gives_up_little_where_the_textbook_holds():
    cells = measure(simulated("binormal", 0.3, (0.75, 0.8)), ("AUC 0.75", "AUC 0.8"), "plain", 200, 1000, ["roc_auc"])
    assert (cells["width"] / cells["wald_width"]).max() < 1.06
    assert cells["miss"].min() > 0.03
    assert power(cells.filter("is_paired")) > 0.95


def test_a_large_gain_in_average_precision_is_found_with_20_positives():
    gain = measure(pair("binormal"), PAIR, "plain", 20, 1000, ["average_precision"]).filter("is_paired")
    assert gain["truth"].item() == approx(0.33, abs=0.01)
    assert gain["power"].item() > 0.85


@pytest.mark.parametrize("prevalence", [0.05, 0.3])
def test_a_weak_marker_is_not_flattered(prevalence):
    cells = measure(simulated("binormal", prevalence, [0.55]), ("AUC 0.55",), "plain", 20, 2000, ["average_precision"])
    assert cells["above"].item() < MOST_GATES


def test_the_recall_on_new_data_holds_near_one():
    assert new_data_errors(pair("binormal"), PAIR[0], 200).sum() < 0.08
