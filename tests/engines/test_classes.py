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


def test_what_is_refused():
    found, _ = both(rocsolid.evaluate_multiclass, CLASSES, animals())
    for call in (lambda: found.by("user"), lambda: found.roc_auc(method="bootstrap")):
        with pytest.raises(InputError, match="needs the rows in memory"):
            call()
    with pytest.raises(InputError, match='1 missing value in column "y", at position 1400'):
        next(
            both(
                rocsolid.evaluate_multiclass,
                CLASSES,
                animals().with_columns(pl.when(pl.int_range(1500) != 1400).then("y")),
            )
        )
