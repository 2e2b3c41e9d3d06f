"""Averages over classes have the figures that they have in memory, wherever the rows are kept."""

import numpy as np
import polars as pl
import pytest

import rocsolid
from rocsolid import InputError
from tests.engines.agreement import assert_same

pytestmark = pytest.mark.usefixtures("small_parts")

CLASSES, OTHERS = ["cat", "dog", "eel"], ["cat 2", "dog 2", "eel 2"]
# In memory a run of negatives is one entry, which moves the interval's added row a little.
ENDS = 0.003


def animals(rows=1500):
    rng = np.random.default_rng(0)
    codes = rng.choice(3, rows, p=[0.6, 0.3, 0.1])
    logits = np.tile(np.eye(3)[codes], 2) + rng.standard_normal((rows, 6))
    more = {"y": np.array(CLASSES)[codes], "w": rng.uniform(1, 3, rows), "n": rng.integers(0, 3, rows)}
    user = rng.integers(0, 200, rows)
    return pl.DataFrame(dict(zip(CLASSES + OTHERS, logits.T, strict=True)) | more | {"user": user * (user % 3 > 0)})


def both(call, scores, table, spread=pl.DataFrame.lazy, **options):
    return (call("y", scores, data=data, max_memory="1MB", **options) for data in (spread(table), table))


@pytest.mark.parametrize(
    "options",
    [{}, {"cluster": "user", "weight": "w", "softmax": True}, {"prevalence": [0.2, 0.3, 0.5], "count": "n"}],
)
def test_every_average(options):
    found, expected = both(rocsolid.evaluate_multiclass, CLASSES, animals(), **options)
    assert found["dog"].counted.ranking.sample is None
    for analysis in [
        lambda own: own.summary(),
        lambda own: own.roc_auc(strategy="ovo", average="weighted"),
        lambda own: own.by_class("f1@threshold=0.4", "weighted"),
        lambda own: own["dog"].summary(),
    ]:
        assert_same(analysis(found), analysis(expected), ENDS)


def test_a_class_without_rows_and_ignored_labels():
    found, expected = both(rocsolid.evaluate_multiclass, CLASSES, animals(), ignore="eel")
    assert_same(found.summary(), expected.summary(), ENDS)


def test_models_are_compared_on_every_engine(spread):
    scores, options = {"old": CLASSES, "new": OTHERS}, {"classes": CLASSES, "cluster": "user"}
    found, expected = both(rocsolid.compare_multiclass, scores, animals(), spread, **options)
    assert_same(found.estimate("roc_auc", method="delong"), expected.estimate("roc_auc", method="delong"))


def tagged(table):
    """Three overlapping labels. Some labels and scores are missing, and some labels are -1."""
    row, tags = pl.int_range(len(table)), {}
    for at, name in enumerate(CLASSES):
        tag = ((pl.col("y") == name) | (row % (5 + at) == 0)).cast(pl.Int8)
        tags |= {
            f"is {name}": tag,
            f"may be {name}": pl.when(row % (3 + at) == 1).then(-1).when(row % 11 > at).then(tag),
        }
    return table.with_columns(**tags, gaps=pl.when(row % 13 > 0).then("cat"), part=row % 3)


TAGS, UNSURE = ([f"{word} {name}" for name in CLASSES] for word in ("is", "may be"))


@pytest.mark.parametrize(
    ("labels", "options"),
    [(TAGS, {"count": "n"}), (UNSURE, {"cluster": "user", "weight": "w", "prevalence": [0.2, 0.3, 0.4]})],
)
def test_labels_that_overlap(labels, options):
    table, scores = tagged(animals()), ["gaps", *CLASSES[1:]]
    found, expected = (
        rocsolid.evaluate_multilabel(labels, scores, data=data, missing="drop", ignore=-1, max_memory="1MB", **options)
        for data in (table.lazy(), table)
    )
    assert found[labels[0]].counted.ranking.sample is None
    for analysis in [
        lambda own: own.summary(),
        lambda own: own[labels[0]].roc_auc(),
        lambda own: own.by("part", average="micro" if "cluster" in options else "weighted").summary(),
    ]:
        assert_same(analysis(found), analysis(expected), ENDS)


def test_multilabel_models_are_compared_on_every_engine(spread):
    table, scores = tagged(animals()), {"old": ["gaps", *CLASSES[1:]], "new": OTHERS}
    found, expected = (
        rocsolid.compare_multilabel(UNSURE, scores, data=data, missing="drop", ignore=-1, max_memory="1MB")
        for data in (spread(table), table)
    )
    assert_same(found.estimate("roc_auc", method="delong"), expected.estimate("roc_auc", method="delong"))


def test_segments_and_leaderboards_on_every_engine(spread):
    table = animals().with_columns(part=pl.int_range(1500) % 2)
    found, expected = both(rocsolid.evaluate_multiclass, CLASSES, table, spread)
    assert_same(found.by("part").mean(method="delong"), expected.by("part").mean(method="delong"))
    scores = {"old": CLASSES, "new": OTHERS}
    assert_same(*both(rocsolid.leaderboard, scores, table, spread, classes=CLASSES), ENDS)


def test_segments_that_lack_a_class_or_a_key():
    row = pl.int_range(1500)
    part = pl.when(row < 9).then(0).when(row < 10).then(1).when(row % 7 > 0).then(2 + (pl.col("y") != "eel") * row % 2)
    options = {"cluster": "user", "weight": "w", "prevalence": [0.2, 0.3, 0.5], "missing": "drop"}
    found, expected = both(
        rocsolid.evaluate_multiclass, CLASSES, animals().with_columns(part=part), softmax=True, **options
    )
    # For this metric each negative is an entry in memory too, so even the intervals' ends are the same.
    assert_same(*(own.by("part", metric="log_loss").summary() for own in (found, expected)))


def test_segments_are_named_in_a_query_that_fits():
    found, expected = (rocsolid.evaluate_multiclass("y", CLASSES, data=data) for data in (animals().lazy(), animals()))
    assert_same(found.by("n").summary(), expected.by("n").summary())


def test_a_leaderboard_of_folds_and_data_sets():
    table = animals().with_columns(fold=pl.int_range(1500) % 2, site=pl.int_range(1500) // 800)
    options = {"classes": CLASSES, "fold": "fold", "dataset": "site", "cluster": "user", "weight": "w"}
    assert_same(*both(rocsolid.leaderboard, {"old": CLASSES, "new": OTHERS}, table, **options), ENDS)


def test_labels_that_change_before_the_segments_are_read():
    table = [animals()]
    data = pl.defer(lambda: table[0], schema=table[0].schema)
    found = rocsolid.evaluate_multiclass("y", CLASSES, data=data, max_memory="1MB")
    table[0] = table[0].with_columns(pl.col("y").reverse())
    with pytest.raises(InputError, match="have changed"):
        found.by("n")


def test_one_model_of_several_classes_is_not_read_from_a_long_table():
    with pytest.raises(InputError, match="by id needs each row in memory"):
        next(both(rocsolid.leaderboard, CLASSES, animals().with_columns(model=1), classes=CLASSES))


def test_what_is_refused():
    found, _ = both(rocsolid.evaluate_multiclass, CLASSES, animals())
    with pytest.raises(InputError, match="needs the rows in memory"):
        found.roc_auc(method="bootstrap")
    with pytest.raises(InputError, match="at most 200 segments"):
        found.by("w")
    with pytest.raises(InputError, match='missing values in column "may be cat"'):
        rocsolid.evaluate_multilabel(UNSURE, CLASSES, data=tagged(animals()).lazy(), ignore=-1, max_memory="1MB")
    with pytest.raises(InputError, match='1 missing value in column "y", at position 1400'):
        next(
            both(
                rocsolid.evaluate_multiclass,
                CLASSES,
                animals().with_columns(pl.when(pl.int_range(1500) != 1400).then("y")),
            )
        )
