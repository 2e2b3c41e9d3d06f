"""The inputs of the lines, for a number of rows. Files go in the working folder, and are written once."""

from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import polars as pl
import torch
from scipy.special import expit, logit
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import rocsolid
from benchmarks import data

_latest = lru_cache(maxsize=1)


@_latest
def binary(rows):
    """Labels and probabilities. A tenth are positive, or more where a week would otherwise hold too few."""
    labels, margins = data.binormal(rows, 0.1 if rows > 1000 else 0.4)
    return labels, expit(2 * margins - 3)


def weighted(rows):
    return *binary(rows), data.weights(rows)


@_latest
def two_models(rows):
    labels, scores = binary(rows)
    return labels, scores, expit(logit(scores) + np.random.default_rng(3).standard_normal(rows))


@_latest
def by_country(rows):
    return *binary(rows), pl.Series(["DE", "FR", "NA", "US", "ZA"]).gather(data.ids(rows, 5))


@_latest
def by_user(rows):
    """Text ids, with five rows each on average."""
    return *binary(rows), data.as_text(data.ids(rows, rows // 5))


def two_models_by_country(rows):
    return *two_models(rows), by_country(rows)[2]


def over_six_weeks(rows):
    return *binary(rows), np.datetime64("2026-01-05", "ms") + data.ids(rows, 42 * 86_400_000)


@_latest
def three_classes(rows):
    return data.many_classes(rows, 3)


@_latest
def three_labels(rows):
    labels, scores = three_classes(rows)
    return (labels[:, None] == np.arange(3)).astype(np.int64), scores


def tensor_batches(rows):
    """float32 `preds` and `target`, 4,096 rows at a time."""
    labels, scores = binary(rows)
    return (list(data.batches(4096, torch.from_numpy(scores).float(), torch.from_numpy(labels))),)


def curve(rows):
    return rocsolid.metrics.roc_curve(*binary(rows), drop_intermediate=False)[:2]


def _written(name, write):
    if not Path(name).exists():
        write(name)
    return name


def _table(rows):
    (labels, scores, other), (classes, shares) = two_models(rows), three_classes(rows)
    keys = {"country": by_country(rows)[2], "time": over_six_weeks(rows)[2]}
    of_classes = {"class": classes} | {f"p{index}": column for index, column in enumerate(shares.T)}
    return pl.DataFrame({"label": labels, "score": scores, "other": other} | keys | of_classes)


def parquet(rows):
    return (_written(f"{rows}.parquet", lambda name: _table(rows).write_parquet(name)),)


def csv(rows):
    return (_written(f"{rows}.csv", lambda name: _table(rows).select("label", "score", "country").write_csv(name)),)


def saved_halves(rows):
    """Two files of saved counts, and the Parquet file of the same rows."""

    def save(name, start):
        accumulator = rocsolid.Accumulator()
        accumulator.update(*(column[start::2] for column in binary(rows)))
        accumulator.save(name)

    halves = (_written(f"{rows}-{start}.parquet", lambda name, start=start: save(name, start)) for start in (0, 1))
    return *halves, *parquet(rows)


MODELS = {
    "logistic regression": LogisticRegression(),
    "gradient boosting": HistGradientBoostingClassifier(random_state=0),
    "random forest": RandomForestClassifier(random_state=0),
}
# Trees take minutes to score millions of rows, so larger samples are drawn from this many. They repeat scores anyway.
_MOST_SCORED_BY_TREES = 200_000


def _examples(rows, seed):
    """Five simulated features. The positives' are shifted and more spread."""
    labels = data.binormal(rows, 0.2, seed)[0]
    noise = np.random.default_rng(seed + 1).standard_normal((rows, 5))
    return noise + labels[:, None] * (0.5 * noise + 0.6), labels


@cache
def _fitted(name):
    return MODELS[name].fit(*_examples(3000, seed=10))


def predictions(name, rows):
    """Labels, and `predict_proba(...)[:, 1]` of a model."""

    def predict(path):
        scored = rows if isinstance(MODELS[name], LogisticRegression) else min(rows, _MOST_SCORED_BY_TREES)
        features, labels = _examples(scored, seed=20)
        drawn = slice(None) if scored == rows else data.ids(rows, scored)
        np.savez(path, labels=labels[drawn], proba=_fitted(name).predict_proba(features)[drawn])

    with np.load(_written(f"{rows} {name}.npz", predict)) as saved:
        return saved["labels"], saved["proba"][:, 1]
