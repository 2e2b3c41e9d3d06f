import json
import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from pytest import approx  # noqa: PT013
from scipy.stats import binomtest
from sklearn.metrics import average_precision_score, roc_auc_score

from rocsolid import Accumulator, InputError, evaluate
from rocsolid.segments.rankings import MOST_APART
from tests.engines.conftest import small_parts  # noqa: F401
from tests.oracles import binormal, samples, share_of_pairs_won

WEIGHTINGS = {
    "rows": lambda p, n: p + n,
    "equal": lambda p, n: 1,
    "pairs": lambda p, n: p * n,
    "positives": lambda p, n: p,
}


def frame(rows=600, segments=4, seed=0):
    labels, scores = binormal(rows, seed=seed)
    rng = np.random.default_rng(seed + 1)
    columns = {"g": rng.integers(0, segments, rows), "w": rng.lognormal(size=rows), "n": rng.integers(0, 4, rows)}
    return pl.DataFrame({"y": labels, "s": scores.round(1), "c": rng.integers(0, 40, rows), **columns})


def figures(mean):
    return mean.value, mean.low, mean.high, mean.standard_error, mean.n_rows_used, mean.n_groups


@given(samples(), st.randoms(use_true_random=False), st.sampled_from(["higher", "lower"]))
def test_segments_and_their_means_follow_the_definition(path, sample, random, direction):
    labels, scores = sample
    segment = np.array([random.randrange(4) for _ in labels])
    found = evaluate(labels, scores if direction == "higher" else -scores, direction=direction).by(segment)
    known, has_pairs = [], bool(set(segment[labels == 0]) & set(segment[labels == 1]))
    assert found.table["segment"].to_list() == sorted(set(segment))
    for row in found.table.iter_rows(named=True):
        own = segment == row["segment"]
        positives, negatives = int(labels[own].sum()), int((1 - labels[own]).sum())
        assert (row["n_positive"], row["n_negative"]) == (positives, negatives)
        if positives and negatives:
            known.append((positives, negatives, share_of_pairs_won(labels[own], scores[own])))
            assert row["roc_auc"] == approx(known[-1][2])
        elif has_pairs:
            assert row["roc_auc"] is row["average_precision"] is row["low"] is None
        else:
            taken = own | (labels != bool(positives))
            assert row["roc_auc"] == approx(share_of_pairs_won(labels[taken], scores[taken]))
    assert found.n_groups_used == len(known)
    for weighting, weight in WEIGHTINGS.items() if known else ():
        mean = found.mean(weighting)
        assert mean.value == approx(np.average([auc for *_, auc in known], weights=[weight(*k[:2]) for k in known]))
        assert mean.n_rows_used == sum(positives + negatives for positives, negatives, _ in known)
        assert mean.low is None or mean.low <= mean.value <= mean.high
    json.dumps(found.to_dict(), allow_nan=False)


@pytest.mark.parametrize("options", [{}, {"weight": "w"}, {"count": "n"}, {"cluster": "c", "weight": "w"}])
def test_each_row_of_the_table_is_that_segment_evaluated_alone(path, options):
    data = frame()
    for row in evaluate("y", "s", data=data, **options).by("g").table.iter_rows(named=True):
        alone = evaluate("y", "s", data=data.filter(g=row["segment"]), **options)
        auc, precision = alone.roc_auc(), alone.average_precision()
        expected = [auc.value, auc.low, auc.high, auc.standard_error, precision.value, precision.low, precision.high]
        assert list(row.values())[3:] == approx([*expected, alone.prevalence])


def test_the_mean_of_one_segment_is_the_auc():
    evaluation = evaluate("y", "s", data=frame(), weight="w")
    mean, auc = evaluation.by(np.zeros(600)).mean(), evaluation.roc_auc()
    assert (mean.value, mean.low, mean.high) == approx((auc.value, auc.low, auc.high))


@pytest.mark.parametrize("segments", [3, 150])
@pytest.mark.parametrize("options", [{}, {"weight": "w"}, {"cluster": "c"}])
def test_a_count_gives_the_results_of_the_repeated_rows(path, segments, options):
    data = frame(segments=segments)
    counted = evaluate("y", "s", data=data, count="n", **options).by("g")
    repeated = evaluate("y", "s", data=data[np.repeat(np.arange(600), data["n"])], **options).by("g")
    assert_frame_equal(counted.table, repeated.table)
    assert_frame_equal(counted.at(threshold=0.5), repeated.at(threshold=0.5))
    for weighting in WEIGHTINGS:
        assert figures(counted.mean(weighting)) == approx(figures(repeated.mean(weighting)))


@pytest.mark.parametrize("factor", [1e-200, 7, 1e200])
def test_the_scale_of_the_weights_changes_no_mean(factor):
    data = frame(segments=20)
    plain, scaled = (evaluate("y", "s", data=data, weight=data["w"] * by).by("g") for by in (1, factor))
    for weighting in WEIGHTINGS:
        assert figures(scaled.mean(weighting)) == approx(figures(plain.mean(weighting)))
    assert scaled.at(threshold=0)["tp"].to_numpy() / factor == approx(plain.at(threshold=0)["tp"].to_numpy())


def test_a_stated_prevalence_undoes_one_downsampling_of_all_segments():
    data = frame()
    positives = data["y"].sum()
    stated = evaluate("y", "s", data=data, prevalence=positives / (positives + 10 * (600 - positives))).by("g")
    for row, point in zip(stated.table.to_dicts(), stated.at(threshold=0.5).to_dicts(), strict=True):
        labels, scores = data.filter(g=row["segment"]).select("y", "s").to_numpy().T
        weight = np.where(labels, 1, 10)
        assert row["average_precision"] == approx(average_precision_score(labels, scores, sample_weight=weight))
        assert row["prevalence"] == approx(np.average(labels, weights=weight))
        assert point["precision"] == approx(point["tp"] / (point["tp"] + 10 * point["fp"]))
        assert point["precision_low"] < point["precision"] < point["precision_high"]


def test_a_threshold_gives_the_counts_and_the_exact_intervals_of_each_segment(path):
    data = frame().with_columns(y=pl.col("y") * (pl.col("g") > 0))
    rows = evaluate("y", "s", data=data).by("g").at(threshold=0.5).to_dicts()
    assert rows[0]["recall"] is None
    for row in rows:
        own = data.filter(g=row["segment"])
        flagged = own.filter(pl.col("s") >= 0.5)
        assert (row["flagged"], row["tp"], row["fn"]) == (len(flagged), flagged["y"].sum(), own["y"].sum() - row["tp"])
        exact = binomtest(row["fp"], row["n_negative"]).proportion_ci()
        assert (row["fpr_low"], row["fpr_high"]) == approx(tuple(exact), abs=0.002)


def test_copies_of_a_row_in_one_cluster_do_not_narrow_a_rate():
    data = frame().with_row_index()
    once = evaluate("y", "s", data=data).by("g").at(threshold=0.5)
    copied = evaluate("y", "s", data=pl.concat([data] * 5), cluster="index").by("g").at(threshold=0.5)
    assert copied["recall_low"].to_numpy() == approx(once["recall_low"].to_numpy(), abs=0.01)


@pytest.mark.parametrize("weight", [None, "w"])
def test_cross_sets_each_segments_positives_against_each_ones_negatives(path, weight):
    data = frame().with_columns(y=pl.col("y") * (pl.col("g") != 2), g=pl.col("g").cast(pl.String))
    evaluation = evaluate("y", "s", data=data, weight=weight)
    cross = evaluation.by("g").cross()
    assert len(cross.table) == 16
    for row in cross.table.iter_rows(named=True):
        pair = pl.concat([data.filter(y=1, g=row["positives_from"]), data.filter(y=0, g=row["negatives_from"])])
        if row["positives_from"] == "2":
            assert (row["roc_auc"], row["share"]) == (None, 0)
        else:
            assert row["roc_auc"] == approx(roc_auc_score(pair["y"], pair["s"], sample_weight=weight and pair[weight]))
            assert row["low"] == approx(evaluate("y", "s", data=pair, weight=weight).roc_auc().low)
    assert cross.within == approx(evaluation.by("g").mean("pairs").value)
    assert cross.pooled == approx(evaluation.roc_auc().value)
    assert cross.pooled == approx(cross.within_share * cross.within + (1 - cross.within_share) * cross.between)


def test_cross_has_a_limit():
    with pytest.raises(InputError, match=f"at most {MOST_APART} segments"):
        evaluate("y", "s", data=frame()).by(np.arange(600)).cross()


def test_the_summary_remarks_on_a_pooled_auc_outside_the_range_of_the_segments():
    labels, scores = [1, 0, 0, 0, 1, 1, 1, 0], [1, 1, 1, 1, 5, 5, 5, 5]
    found = evaluate(labels, scores).by(list("aaaabbbb"))
    assert found.summary().pooled.value == Fraction(3, 4)
    assert "outside the range" in str(found)
    assert "outside the range" not in str(evaluate(labels, scores).by(list("aaaaaaaa")))


def test_segments_that_follow_the_label_have_a_table_but_no_mean():
    found = evaluate([0, 0, 1], [1, 2, 3]).by(["a", "a", "b"])
    assert found.table["roc_auc"].to_list() == [1, 1]
    assert "No segment has both classes" in str(found)
    assert (found.cross().within, found.cross().between) == (None, 1)
    with pytest.raises(InputError, match="None of the 2 segments"):
        found.mean()


def test_many_segments_print_as_the_largest_and_export_whole():
    data = frame(rows=5000, segments=900)
    found = evaluate("y", "s", data=data).by("g")
    assert len(str(found).splitlines()) < 50
    assert str(found) == str(found.summary())
    assert len(found.to_dict()["segments"]) == data["g"].n_unique()


def test_names_stay_text():
    found = evaluate([0, 1], [1, 2], data={"*": ["<b>\x1b[2J"] * 2, "low": [1, 1]}).by(["*", "low"])
    assert found.table.select(pl.nth(-2, -1)).columns == ["*", "segment_low"]
    assert "<b>" not in found._repr_html_()
    assert "\x1b" not in str(found)


def test_a_breakdown_survives_pickling_and_changes_to_its_input():
    segment = frame()["g"].to_numpy().copy()
    found, expected = (evaluate("y", "s", data=frame()).by(keys) for keys in (segment, segment.copy()))
    segment[:] = 0
    assert_frame_equal(pickle.loads(pickle.dumps(found)).table, expected.table)


@pytest.mark.parametrize("options", [{}, {"weight": "w"}, {"count": "n"}])
@pytest.mark.parametrize("by", ["g", ["g", "c"]])
@pytest.mark.usefixtures("small_parts")
def test_rows_that_are_not_in_memory_give_the_same_results(options, by):
    data = frame().with_columns(g=pl.col("g").replace(3, None))
    held = evaluate("y", "s", data=data, missing="drop", **options).by(by)
    lazy = evaluate("y", "s", data=data.lazy(), missing="drop", max_memory="1MB", **options).by(by)
    assert_frame_equal(lazy.table, held.table)
    assert_frame_equal(lazy.at(threshold=0.3), held.at(threshold=0.3))
    assert figures(lazy.mean()) == approx(figures(held.mean()))
    assert str(lazy) == str(held)
    assert lazy.n_dropped > 0
    with pytest.raises(InputError, match="needs the rows"):
        lazy.cross()


def test_counts_alone_cannot_be_broken_down():
    accumulator = Accumulator()
    accumulator.update([0, 1], [0.1, 0.2])
    with pytest.raises(InputError, match="needs the rows"):
        accumulator.evaluate().by(pd.Series(["a", "b"]))


@pytest.mark.parametrize("roles", [["weight"], ["cluster"], ["weight", "cluster"]], ids=str)
def test_a_segment_has_the_rates_of_its_rows_alone(roles):
    rng, (labels, scores), segment = np.random.default_rng(0), binormal(300), np.arange(300) % 2
    given = {"weight": rng.lognormal(0, 1, 300), "cluster": rng.integers(0, 25, 300)}
    table = evaluate(labels, scores, **{role: given[role] for role in roles}).by(segment).at(threshold=0.5)
    for row in table.iter_rows(named=True):
        own = segment == row["segment"]
        alone = evaluate(labels[own], scores[own], **{role: given[role][own] for role in roles}).at(threshold=0.5)
        for name in ("recall", "fpr", "precision"):
            rate = getattr(alone, name)
            assert (row[name], row[f"{name}_low"], row[f"{name}_high"]) == approx((rate.value, rate.low, rate.high))


def test_a_weighted_recall_with_few_misses_is_covered():
    rng, segment, labels = np.random.default_rng(0), np.repeat(np.arange(2000), 62), np.tile(np.arange(62) < 60, 2000)
    evaluation = evaluate(labels, rng.random(len(labels)), weight=rng.lognormal(0, 1, len(labels)))
    table = evaluation.by(segment).at(threshold=0.1)
    assert max((table["recall_low"] > 0.9).mean(), (table["recall_high"] < 0.9).mean()) < 0.025
    assert (table["recall_high"] - table["recall_low"]).median() < 0.35


def test_a_segment_without_positives_has_an_interval_of_its_precision():
    table = evaluate([0, 0, 0, 0, 1], [1, 1, 1, 0, 1]).by([0, 0, 0, 1, 1]).at(threshold=1)
    assert table["precision_high"][0] == approx(binomtest(0, 3).proportion_ci().high, abs=0.003)


def test_the_bootstrap_of_small_groups_takes_a_legacy_generator():
    users = evaluate(*binormal(800)).by(np.arange(800) % 100)
    redrawn = users.mean(method="bootstrap", rng=np.random.RandomState(0))
    assert redrawn.standard_error == approx(users.mean().standard_error, rel=0.1)


def test_the_largest_segments_are_shown_as_in_the_table_though_each_has_one_class():
    user = np.append(np.arange(40).repeat(3), [40, 40])
    labels = np.append(user[:-2] % 2, [0, 1])
    found = evaluate(labels, np.arange(len(user))).by(user)
    assert_frame_equal(found.summary(most_segments=30).segments, found.table.head(30))


def test_gaps_between_segments_do_not_speak_of_models():
    labels, rows = np.arange(900) % 2, np.arange(900)
    scores = np.random.default_rng(0).standard_normal(900) + labels * (3 - rows % 3)
    gaps = evaluate(labels, scores, cluster=rows // 9).by(rows % 3).compare(0)
    assert "model" not in " ".join([str(gaps), *gaps.methods(), gaps.overall.name])
