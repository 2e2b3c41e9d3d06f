"""Every metric has one value and one interval, wherever its rows are counted."""

import numpy as np
import polars as pl
import pytest

import rocsolid
from tests.engines.agreement import figures
from tests.every_metric import CALIBRATING, METRICS, by_definition, two_models
from tests.torch.conftest import anywhere  # noqa: F401

LABELS, SCORES, _ = two_models()
# Rounding makes ties, and weights far from 1 show an engine that forgets their unit.
TABLE = pl.DataFrame(
    {"y": LABELS, "s": SCORES.round(3).clip(0.001, 0.999), "w": np.random.default_rng(1).uniform(1, 5, len(LABELS))}
)
WEIGHTS = pytest.mark.parametrize("weight", [None, "w"])


def columns(table, weight):
    return [None if name is None else table[name].to_numpy(writable=True) for name in ("y", "s", weight)]


def assert_every_metric_agrees(found, weight, metrics=METRICS + CALIBRATING):
    expected = rocsolid.evaluate("y", "s", data=TABLE, weight=weight)
    for metric in metrics:
        estimate = found.estimate(metric)
        assert estimate.value == pytest.approx(by_definition(metric, *columns(TABLE, weight)), rel=1e-9), metric
        assert figures(estimate) == pytest.approx(figures(expected.estimate(metric)), rel=1e-8), metric


@WEIGHTS
def test_in_an_accumulator_and_after_saving_it(weight, tmp_path):
    accumulator = rocsolid.Accumulator()
    for batch in TABLE.iter_slices(500):
        accumulator.merge(rocsolid.Accumulator().update(*columns(batch, weight)))
    assert_every_metric_agrees(accumulator.evaluate(), weight)
    accumulator.save(tmp_path / "counts.parquet")
    assert_every_metric_agrees(rocsolid.Accumulator.load(tmp_path / "counts.parquet").evaluate(), weight)


@WEIGHTS
def test_out_of_core(weight, small_parts):
    found = rocsolid.evaluate("y", "s", data=TABLE.lazy(), weight=weight, max_memory="1MB")
    assert len(found.counted.ranking.tally.block_starts) > 2
    assert_every_metric_agrees(found, weight)


@WEIGHTS
def test_on_tensors(weight, anywhere):  # noqa: F811
    labels, scores, weights = (None if values is None else anywhere(values) for values in columns(TABLE, weight))
    assert_every_metric_agrees(rocsolid.evaluate(labels, scores, weight=weights), weight)


def test_on_dask(client, small_parts):
    import dask.dataframe as dd

    frame = dd.from_pandas(TABLE.to_pandas(), npartitions=2)
    assert_every_metric_agrees(rocsolid.evaluate("y", "s", data=frame, weight="w"), "w")


def test_on_spark(spark, small_parts):
    # A pass takes Spark a second, so it has one metric of each kind.
    metrics = ["average_precision", "recall@max_fpr=0.2", "brier", "calibration_intercept"]
    frame = spark.createDataFrame(TABLE.to_arrow())
    assert_every_metric_agrees(rocsolid.evaluate("y", "s", data=frame, weight="w"), "w", metrics)
