import json
import pickle
from functools import partial
from itertools import permutations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx  # noqa: PT013
from scipy.special import softmax
from sklearn import metrics as sk

from benchmarks.multiclass import covered
from rocsolid import InputError, evaluate, evaluate_multiclass, evaluate_multilabel
from tests.oracles import share_of_pairs_won

ONE_VS_REST = [("ovr", "macro"), ("ovr", "weighted"), ("ovr", "micro")]
WAYS = [*ONE_VS_REST, ("ovo", "macro"), ("ovo", "weighted")]
MIX = [0.1, 0.2, 0.3, 0.4]


def multiclass(rows=60, classes=4, seed=0):
    """Unequal classes, and logits with ties."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(
        np.append(np.arange(2 * classes) % classes, rng.geometric(0.4, rows - 2 * classes) % classes)
    )
    return labels, (rng.standard_normal((rows, classes)) + np.eye(classes)[labels]).round(1)


def multilabel(rows=60, seed=0):
    rng = np.random.default_rng(seed)
    labels = (rng.random((rows, 4)) < [0.2, 0.3, 0.5, 0.8]).astype(int)
    return labels, (rng.standard_normal((rows, 4)) + labels).round(1)


def with_gaps(rows=60, seed=0):
    """Labels and scores that each lack a tenth of their cells, though no row lacks all."""
    columns, rng = multilabel(rows, seed), np.random.default_rng(seed + 7)
    may_lack = np.arange(4) != np.arange(rows)[:, None] % 4
    return tuple(np.where(may_lack & (rng.random((rows, 4)) < 0.13), np.nan, own) for own in columns)


dropping_cells = partial(evaluate_multilabel, missing="drop")


def every_average(found, **keywords):
    ways = WAYS if found._tasks.matrix.is_exclusive else ONE_VS_REST
    return [found.roc_auc(strategy=strategy, average=average, **keywords) for strategy, average in ways] + [
        found.average_precision(average=average, **keywords) for _, average in ONE_VS_REST
    ]


def values(found):
    return np.array([estimate.value for estimate in every_average(found, method="delong")])


def figures(found):
    return np.array([(each.value, each.low, each.high, each.standard_error) for each in every_average(found)])


def pairwise(labels, scores, weight, average):
    areas, weights = [], []
    for one, other in permutations(range(scores.shape[1]), 2):
        both = np.isin(labels, [one, other])
        areas.append(sk.roc_auc_score(labels[both] == one, scores[both, one], sample_weight=weight[both]))
        weights.append(weight[both].sum() if average == "weighted" else 1)
    return np.average(areas, weights=weights)


def by_definition(labels, scores, weight):
    flags = np.eye(scores.shape[1])[labels] if labels.ndim == 1 else labels
    known = ~np.isnan(flags + scores)
    weights = np.broadcast_to(weight[:, None], scores.shape)
    columns = [(flags[own, at], scores[own, at], weight[own]) for at, own in enumerate(known.T)]

    def averages(score):
        each = [score(y, s, sample_weight=w) for y, s, w in columns]
        pooled = score(flags[known], scores[known], sample_weight=weights[known])
        return np.mean(each), np.average(each, weights=[y @ w for y, _, w in columns]), pooled

    roc, precision = averages(sk.roc_auc_score), averages(sk.average_precision_score)
    pairs = [pairwise(labels, scores, weight, average) for average in ("macro", "weighted") if labels.ndim == 1]
    return [*roc, *pairs, *precision]


KINDS = pytest.mark.parametrize(
    ("interface", "data"),
    [(evaluate_multiclass, multiclass), (evaluate_multilabel, multilabel), (dropping_cells, with_gaps)],
)


@KINDS
@pytest.mark.parametrize("weighted", [False, True])
def test_every_average_equals_its_definition(path, interface, data, weighted):
    labels, scores = data()
    weight = np.random.default_rng(1).exponential(size=60) if weighted else np.ones(60)
    found = interface(labels, scores, weight=weight if weighted else None)
    assert values(found) == approx(by_definition(labels, scores, weight), abs=1e-12)


@pytest.mark.parametrize(("rows", "classes"), [(300_000, 3), (3000, 400)])
def test_columns_counted_in_several_batches_agree_with_each_on_its_own(path, rows, classes):
    labels, scores = multiclass(rows, classes)
    found = evaluate_multiclass(labels, scores)
    alone = [evaluate(labels == column, scores[:, column]).pairs() for column in range(classes)]
    areas = [pairs.u / (pairs.concordant + pairs.tied + pairs.discordant) for pairs in alone]
    assert found.roc_auc().value == approx(np.mean(areas), abs=1e-12)
    assert found.table["roc_auc"].to_list() == approx(areas, abs=1e-12)


@pytest.mark.parametrize("dtype", [np.int64, np.uint64, np.float32, np.float64])
@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_extreme_scores_tie_only_when_equal(path, dtype, direction):
    if np.dtype(dtype).kind == "f":
        choices = np.array([-np.inf, -0.0, 0.0, 1e-45, 1, np.inf], dtype)
    else:
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        choices = np.array([low, low + 1, 2**53, 2**53 + 1, high - 1, high], dtype)
    labels, scores = multiclass()[0], np.random.default_rng(0).choice(choices, (60, 4))
    won = np.mean([share_of_pairs_won(labels == column, scores[:, column]) for column in range(4)])
    found = evaluate_multiclass(labels, scores, direction=direction).roc_auc().value
    assert found == approx(won if direction == "higher" else 1 - won)


@KINDS
@pytest.mark.parametrize("prevalence", [None, MIX])
def test_the_standard_error_is_that_of_finite_differences(interface, data, prevalence):
    labels, scores = data(24, seed=3)
    weight = np.random.default_rng(1).uniform(0.5, 2, 24)

    def at(factors):
        return values(interface(labels, scores, weight=weight * factors, prevalence=prevalence))

    psi = np.array([(at(1 + 1e-5 * step) - at(1 - 1e-5 * step)) / 2e-5 for step in np.eye(24)])
    if labels.ndim == 1:
        sizes = np.bincount(labels)[labels]
    else:
        sides = [(labels == side) & ~np.isnan(scores) for side in (0, 1)]
        sizes = np.min([np.where(side, side.sum(axis=0), 24) for side in sides], axis=(0, 2))
    for found, own in zip(
        every_average(interface(labels, scores, weight=weight, prevalence=prevalence)), psi.T, strict=True
    ):
        units = 24 if found.average == "micro" and prevalence is None else sizes
        assert found.standard_error == approx(np.sqrt(np.sum(own**2 * units / (units - 1))), rel=1e-6), found.name


def test_two_mirrored_classes_have_the_standard_error_of_one_not_of_two_independent_ones():
    labels, scores = multiclass(classes=2)
    binary = evaluate(labels, scores[:, 1]).roc_auc(method="delong")
    mirrored = evaluate_multiclass(labels, np.column_stack([-scores[:, 1], scores[:, 1]]))
    repeated = evaluate_multilabel(np.tile(labels[:, None], 5), np.tile(scores[:, 1:], 5))
    for found in (mirrored.roc_auc(method="delong"), mirrored.roc_auc(strategy="ovo"), repeated.roc_auc()):
        assert (found.value, found.standard_error) == approx((binary.value, binary.standard_error))


@KINDS
@pytest.mark.parametrize("prevalence", [None, MIX])
def test_counts_equal_repeated_rows_and_the_scale_of_weights_changes_nothing(interface, data, prevalence):
    labels, scores = data()
    rng = np.random.default_rng(2)
    count, weight, cluster = rng.integers(0, 4, 60), rng.exponential(size=60), rng.integers(0, 30, 60)
    for given in ({}, {"weight": weight}, {"weight": weight, "cluster": cluster}):
        repeated = {role: np.repeat(column, count) for role, column in given.items()}
        expanded = interface(
            np.repeat(labels, count, 0), np.repeat(scores, count, 0), prevalence=prevalence, **repeated
        )
        scaled = given | {"weight": weight * 1e200} if given else given
        found = interface(labels, scores, count=count, prevalence=prevalence, **scaled)
        assert figures(found) == approx(figures(expanded))
        assert found.table.to_numpy() == approx(expanded.table.to_numpy())
        assert found.n_rows == count.sum()


@KINDS
def test_copies_within_a_cluster_add_no_information(interface, data):
    labels, scores = data()
    copied = interface(np.repeat(labels, 5, 0), np.repeat(scores, 5, 0), cluster=np.repeat(np.arange(60), 5))
    assert figures(copied)[:, [0, 3]] == approx(figures(interface(labels, scores))[:, [0, 3]])
    found, once = figures(copied), np.array(figures(interface(labels, scores, cluster=np.arange(60))))
    assert found[:, [0, 3]] == approx(once[:, [0, 3]])
    # Bessel's correction counts the copies, so the design effect falls just short of their number.
    assert found == approx(once, abs=5e-4)


def test_a_stated_mix_of_classes_reweights_them_and_leaves_one_vs_one_alone():
    labels, scores = multiclass()
    found = evaluate_multiclass(labels, scores, prevalence={3: 0.4, 2: 0.3, 1: 0.2, 0: 0.1})
    assert values(found) == approx(by_definition(labels, scores, (MIX / np.bincount(labels))[labels]))
    assert found.roc_auc(strategy="ovo").value == approx(
        evaluate_multiclass(labels, scores).roc_auc(strategy="ovo").value
    )
    assert found[2].prevalence == 0.3
    assert found[2].sweep()["tp"][-1] == approx((labels == 2).sum())


@pytest.mark.parametrize("data", [multilabel, with_gaps])
def test_a_stated_prevalence_of_each_label_reweights_its_own_column(data):
    labels, scores = data()
    known = ~np.isnan(labels + scores)
    sizes = [(known & (labels == side)).sum(axis=0) for side in (0, 1)]
    weight = np.where(labels == 1, MIX / sizes[1], (1 - np.array(MIX)) / sizes[0])
    each = [
        sk.average_precision_score(labels[own, at], scores[own, at], sample_weight=weight[own, at])
        for at, own in enumerate(known.T)
    ]
    pooled = sk.average_precision_score(labels[known], scores[known], sample_weight=weight[known])
    found = dropping_cells(labels, scores, prevalence=MIX)
    assert values(found)[-3:] == approx([np.mean(each), np.average(each, weights=MIX), pooled])


@KINDS
@pytest.mark.parametrize("given", [{}, {"prevalence": MIX}, {"cluster": np.arange(60) // 2}])
def test_the_table_holds_each_class_against_the_rest(interface, data, given):
    found = interface(*data(), **given)
    for name, row in zip(found, found.table.iter_rows(named=True), strict=True):
        alone = found[name]
        area, precision = alone.roc_auc(), alone.average_precision()
        assert (row["class"], row["n_positive"], row["n_negative"]) == (name, alone.n_positive, alone.n_negative)
        assert (row["prevalence"], row["roc_auc"], row["low"], row["high"]) == approx(
            (alone.prevalence, area.value, area.low, area.high)
        )
        assert (row["average_precision"], row["average_precision_low"]) == approx((precision.value, precision.low))
    assert found.table["roc_auc"].mean() == approx(found.roc_auc().value)


@KINDS
def test_the_bootstrap_is_repeatable_and_agrees_with_the_formula(interface, data):
    found = interface(*data(300))
    redrawn = found.roc_auc(method="bootstrap", n_resamples=300)
    assert redrawn == found.roc_auc(method="bootstrap", n_resamples=300)
    assert redrawn.standard_error == approx(found.roc_auc().standard_error, rel=0.15)
    assert redrawn.low < redrawn.value < redrawn.high


def test_a_perfect_sample_leaves_doubt_and_a_lone_row_leaves_no_interval():
    labels = np.arange(30) % 3
    perfect = evaluate_multiclass(labels, np.eye(3)[labels])
    assert all(0.8 < each.low < each.value == each.high == 1 for each in every_average(perfect))
    lone = evaluate_multiclass(["a", "a", "b", "b", "c"], np.eye(3)[[0, 1, 1, 1, 2]], classes=["a", "b", "c"]).roc_auc()
    assert (lone.low, lone.high, lone.standard_error) == (None, None, None)
    assert '"c"' in lone.remarks[0]


def test_an_interval_that_is_not_to_be_trusted_says_so():
    labels = np.arange(30) % 3
    found = evaluate_multiclass(labels, np.eye(3)[labels], cluster=np.arange(30) // 6).roc_auc(method="delong")
    assert [remark[:21] for remark in found.remarks] == ["Fewer than 10 cluster", "The interval has no w"]


def test_the_default_interval_covers_the_truth_near_one():
    truth, shares = covered({"sizes": [30] * 3}, 3.0, samples=100, cells_for_truth=300_000)
    assert truth[0] > 0.99
    assert shares.min() >= 0.9


@pytest.mark.parametrize("rows", [60, 140_000])
def test_softmax_ranks_the_probabilities(rows):
    labels, logits = multiclass(rows)
    logits = logits + np.random.default_rng(0).normal(0, 0.01, logits.shape)
    found, expected = (
        evaluate_multiclass(labels, logits, softmax=True),
        evaluate_multiclass(labels, softmax(logits, axis=1)),
    )
    assert figures(found) == approx(figures(expected))
    assert np.allclose(*(each[1].sweep()["threshold"][1:] for each in (found, expected)), rtol=1e-12, atol=0)
    assert "do not sum to 1" in repr(evaluate_multiclass(labels, logits))
    assert "do not sum to 1" not in repr(found) + repr(expected)


def test_softmax_makes_no_tie_and_breaks_none():
    confident = evaluate_multiclass([0, 0, 1, 1], [[2000, 0], [900, 0], [800, 0], [50, -0.0]], softmax=True)
    assert confident.roc_auc().value == 1
    assert "round to exactly" in repr(confident[0])
    shuffled = np.array([[0.5, *rest] for rest in permutations([0.1, 0.7, -3.3, 2.9])])
    assert evaluate_multiclass(np.arange(24) % 5, shuffled, softmax=True).table["roc_auc"][0] == 0.5
    masked = evaluate_multiclass([0, 1, 1], [[np.inf, 1], [-np.inf, 2], [0, 1]], softmax=True)
    assert masked[0].sweep()["threshold"][1:].to_list() == approx([1, 1 / (1 + np.e), 0])


def test_every_form_of_the_scores_gives_one_answer():
    codes, scores = multiclass()
    names = ["pine", "ash", "oak", "elm"]
    labels, columns = np.array(names)[codes], dict(zip(names, scores.T, strict=True))
    expected = values(evaluate_multiclass(codes, scores))
    for found in (
        evaluate_multiclass(labels, scores.tolist(), classes=np.array(names)),
        evaluate_multiclass(labels, columns),
        evaluate_multiclass(labels, pd.DataFrame(columns)),
        evaluate_multiclass(labels, pl.DataFrame(columns).to_arrow()),
        evaluate_multiclass("y", names, data=pl.DataFrame(columns | {"y": labels})),
        evaluate_multiclass("y", "p", classes=names, data=pl.DataFrame({"y": labels, "p": scores})),
        evaluate_multiclass(codes, pd.DataFrame(scores)[[2, 0, 3, 1]]),
        evaluate_multiclass(codes + 1.0, pl.DataFrame(scores, schema=["1", "2", "3", "4"])),
        evaluate_multiclass(codes, np.asfortranarray(scores).astype(">f8")),
    ):
        assert values(found) == approx(expected)


def test_labels_may_be_words_in_named_columns():
    labels, scores = multilabel()
    words = pd.DataFrame(np.where(labels, "yes", "no"), columns=list("abcd"))
    found = evaluate_multilabel(words, scores)
    assert found.classes == list("abcd")
    assert values(found) == approx(values(evaluate_multilabel(labels + 1, scores, positive=2)))


def test_pixel_maps_are_flattened_with_the_image_as_the_cluster():
    labels, scores = multiclass()
    maps = evaluate_multiclass(labels.reshape(10, 2, 3), np.moveaxis(scores.reshape(10, 2, 3, 4), 3, 1))
    assert figures(maps) == approx(figures(evaluate_multiclass(labels, scores, cluster=np.arange(60) // 6)))


@pytest.mark.parametrize(
    ("interface", "data", "columns"),
    [(evaluate_multiclass, multiclass, 2), (evaluate_multilabel, multilabel, slice(None))],
)
def test_a_row_that_lacks_a_class_or_all_its_labels_is_refused_or_dropped(interface, data, columns):
    labels, scores = data()
    scores[7, columns] = np.nan
    with pytest.raises(InputError, match=r"1 missing value in the scores, at position 7"):
        interface(labels, scores)
    found = interface(labels, scores, missing="drop")
    assert (found.n_dropped, found[0].n_dropped, found.n_rows) == (1, 1, 59)
    assert figures(found) == approx(figures(interface(np.delete(labels, 7, 0), np.delete(scores, 7, 0))))


@pytest.mark.parametrize("roles", [(), ("weight", "count", "cluster")])
def test_each_label_is_evaluated_as_it_would_be_alone_and_dropped_cells_are_counted(roles):
    (labels, scores), rng = with_gaps(), np.random.default_rng(1)
    labels[3] = np.nan
    given = {"weight": rng.exponential(size=60), "count": rng.integers(1, 4, 60), "cluster": np.arange(60) // 2}
    given = {role: given[role] for role in roles}
    found, count, segment = (
        dropping_cells(labels, scores, **given),
        given.get("count", np.ones(60, int)),
        np.arange(60) % 2,
    )
    for at in range(4):
        alone = evaluate(labels[:, at], scores[:, at], missing="drop", **given)
        assert (found[at].roc_auc(), found[at].n_dropped) == (alone.roc_auc(), alone.n_dropped)
        assert found[at].by(segment).table.equals(alone.by(segment).table)
    n_cells = count @ np.isnan(labels + scores).sum(axis=1)
    assert (found.n_rows, found.n_dropped, found.n_dropped_cells) == (count.sum() - count[3], count[3], n_cells)
    assert found.to_dict()["n_dropped_cells"] == n_cells
    assert f"{n_cells} cells with a missing value, including {count[3]} whole row" in repr(found)


def test_labels_that_share_no_rows_have_independent_errors():
    labels, scores = multilabel(200)
    alone = [evaluate(labels[at::4, at], scores[at::4, at]).roc_auc(method="delong") for at in range(4)]
    found = dropping_cells(np.where(np.tile(np.eye(4), (50, 1)), labels, np.nan), scores).roc_auc()
    assert found.standard_error == approx(np.sqrt(sum(each.standard_error**2 for each in alone)) / 4)


def test_every_form_of_a_missing_cell_gives_one_answer():
    labels, scores = with_gaps()
    gaps, expected = np.isnan(labels), figures(dropping_cells(labels, scores))
    words = np.where(gaps, None, np.where(labels == 1, "yes", "no"))
    for form in (
        (words, np.ma.masked_array(np.nan_to_num(scores, nan=9), np.isnan(scores))),
        (np.ma.masked_array(np.where(gaps, 7, labels).astype(int), gaps), pd.DataFrame(scores, dtype="Float64")),
        (pd.DataFrame(words), pl.DataFrame(scores).fill_nan(None)),
        (pd.DataFrame(labels).astype("boolean"), scores.tolist()),
    ):
        assert figures(dropping_cells(*form)) == approx(expected)
    maps = (np.moveaxis(own.reshape(10, 2, 3, 4), 3, 1) for own in (labels, scores))
    assert figures(dropping_cells(*maps)) == approx(figures(dropping_cells(labels, scores, cluster=np.arange(60) // 6)))


def test_dropping_cells_hides_no_other_fault():
    labels, scores = with_gaps()
    of_last = np.arange(4) == 3
    for message, given in {
        "No rows are left": (labels * np.nan, scores),
        "exactly two": (labels * [1, 1, 1, 2], scores),
        "different order": (pd.DataFrame(labels), pd.DataFrame(scores)[::-1]),
    }.items():
        with pytest.raises(InputError, match=message):
            dropping_cells(*given)
    assert dropping_cells(np.where(of_last & (labels == 1), np.nan, labels), scores).summary().left_out == (3,)
    assert dropping_cells(labels, np.where(of_last, np.nan, scores)).summary().left_out == (3,)
    assert dropping_cells(labels, np.where(of_last & (labels == 0), np.nan, scores)).summary().left_out == (3,)
    with pytest.raises(InputError, match="missing values in the labels"):
        evaluate_multilabel(labels, scores)


@KINDS
@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray])
def test_the_result_is_its_own_and_survives_pickle_and_json(interface, data, layout):
    labels, scores = map(layout, data())
    found = interface(labels, scores)
    expected = interface(*data()).to_dict()
    labels[:], scores[:] = 0, 0
    assert json.loads(json.dumps(pickle.loads(pickle.dumps(found)).to_dict(), allow_nan=False)) == expected
    assert expected["roc_auc"]["average"] == "macro"
    assert all(estimate.name in repr(found) for estimate in every_average(found) if estimate.strategy == "ovr")


ABC = {"labels": ["a", "b", "c"], "scores": np.eye(3), "classes": ["a", "b", "c"]}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"classes": None}, "nothing says which"),
        ({"classes": None, "labels": [1, 2, 3]}, "nothing says which"),
        ({"labels": ["a", "b", "x"]}, 'Found "x"'),
        ({"labels": ["a", "b"]}, "2 rows in the labels but 3"),
        ({"labels": np.eye(3)}, "evaluate_multilabel"),
        ({"classes": ["a", "b"]}, "2 items, but there are 3"),
        ({"classes": ["a", "b", "a"]}, "more than one column"),
        ({"classes": {"a", "b", "c"}}, "in column order"),
        ({"scores": [1, 2, 3]}, "use evaluate"),
        ({"scores": [["x"] * 3] * 3}, "Expected numbers"),
        ({"scores": pd.DataFrame(np.eye(3), columns=list("cba"))}, "same order"),
        ({"scores": {"a": [0.5] * 3, "b": [2**53 + 1] * 3, "c": [0] * 3}}, "too large"),
        ({"labels": pd.Series(list("abc")), "scores": pd.DataFrame(np.eye(3), index=[2, 1, 0])}, "different order"),
        ({"prevalence": 0.1}, "an item for each"),
        ({"prevalence": [0.5, 0.5, 0.5]}, "sum to 1.5"),
        ({"prevalence": {"a": 0.5, "b": 0.5}}, "a share for each"),
        ({"softmax": True, "direction": "lower"}, "Negate"),
        ({"softmax": True, "scores": [[0, 1, 2], [-np.inf] * 3, [0, 1, 2]]}, "not defined at position 1"),
    ],
)
def test_bad_input_is_refused_with_its_cause(change, message):
    with pytest.raises(InputError, match=message):
        evaluate_multiclass(**ABC | change)


def test_a_class_or_label_that_cannot_be_ranked_is_left_out():
    assert evaluate_multiclass(**ABC | {"labels": ["a", "b", "b"]}).summary().left_out == ("c",)
    assert evaluate_multiclass(**ABC | {"weight": [1, 0, 1]}).summary().left_out == ("b",)
    assert evaluate_multilabel([[0, 1], [1, 1]], np.eye(2), names=["cat", "dog"]).summary().left_out == ("dog",)


def test_what_has_no_meaning_is_refused():
    with pytest.raises(InputError, match="same order"):
        evaluate_multilabel({"a": [0, 1], "b": [1, 0]}, {"b": [0, 1], "a": [1, 0]})
    with pytest.raises(InputError, match="no one-vs-one"):
        evaluate_multilabel(*multilabel()).roc_auc(strategy="ovo")
    with pytest.raises(InputError, match="no micro"):
        evaluate_multiclass(**ABC).roc_auc(strategy="ovo", average="micro")
    with pytest.raises(InputError, match='no column with both classes for "d"'):
        evaluate_multiclass(**ABC)["d"]


@pytest.mark.parametrize("names", [[2, 1, 0], ["2", "1", "0"]])
def test_columns_named_after_the_classes_in_another_order_are_refused(names):
    labels, scores = np.arange(30) % 3, np.random.default_rng(0).random((30, 3))
    turned, flags = pd.DataFrame(scores[:, ::-1], columns=names), pd.DataFrame(np.eye(3)[labels])
    with pytest.raises(InputError, match="same order"):
        evaluate_multiclass(labels, turned, classes=[0, 1, 2])
    with pytest.raises(InputError, match="same order"):
        evaluate_multilabel(flags, turned)
    with pytest.raises(InputError, match="same order"):
        evaluate_multilabel(flags.set_axis(names, axis=1), scores, names=[0, 1, 2])
    unnamed = evaluate_multiclass(labels, pd.DataFrame(scores[:, ::-1]), classes=[2, 1, 0])
    assert values(unnamed) == approx(values(evaluate_multiclass(labels, scores)))


@pytest.mark.parametrize("heavy", [1e9, 1e18])
def test_a_class_that_outweighs_the_rest_keeps_its_own_figures(heavy):
    labels, scores = np.arange(60) % 3, np.random.default_rng(0).random((60, 3))
    found = evaluate_multiclass(labels, scores, weight=np.where(labels == 0, heavy, 1.1))
    expected = evaluate_multiclass(labels, scores)
    one, other = found.roc_auc(strategy="ovo"), expected.roc_auc(strategy="ovo")
    assert (one.value, one.low) == approx((other.value, other.low))
    limit = evaluate_multiclass(labels, scores, weight=np.where(labels == 0, 1e6, 1.1)).roc_auc()
    assert (found.roc_auc().value, found.roc_auc().low) == approx((limit.value, limit.low), abs=1e-5)


def test_options_and_data_of_the_wrong_kind_are_refused():
    table = pl.DataFrame({"y": [0, 1], "a": [0.9, 0.2], "b": [0.1, 0.8]})
    calls = {
        "neither True nor False": lambda: evaluate_multiclass("y", ["a", "b"], data=table, softmax="no"),
        "must be a list": lambda: evaluate_multiclass("y", ["a", "b"], data=table, classes=np.array(2)),
        "no column with both classes for": lambda: evaluate_multiclass("y", ["a", "b"], data=table)[np.arange(2)],
    }
    for message, call in calls.items():
        with pytest.raises(InputError, match=message):
            call()
