"""How often a leaderboard is right about folds, seeds and the winner, and how fast it is. It prints Markdown.

    OMP_NUM_THREADS=1 python -m benchmarks.experiments [--times N] [PART ...]

The parts are `folds`, `real`, `verdicts`, `seeds`, `ties`, `winner` and `speed`. They take about three minutes on one
core, and `--times` multiplies the number of samples.
"""

import argparse
from functools import cache, partial

import numpy as np
import polars as pl
from scipy.special import expit, ndtr, ndtri
from sklearn.datasets import load_diabetes
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.tree import DecisionTreeClassifier

import rocsolid
from benchmarks.timing import best_time, check, header, row

METRICS = ("roc_auc", "average_precision", "f1@threshold=0.5")
PREVALENCE, AUC, ROWS, CASES, FEATURES, SEED = 0.25, 0.78, 1200, 240, 15, 2


def labels_of(rng, size):
    return rng.random(size) < PREVALENCE


def shift_for(auc):
    return np.sqrt(2) * ndtri(auc)


def probabilities(scores):
    """Puts binormal scores on a scale on which 0.5 is a sensible threshold."""
    return expit(scores - 0.9)


@cache
def true_values(shift):
    """The three metrics of a population in which positives score `shift` higher than standard normal negatives."""
    recall = (np.arange(20_000) + 0.5) / 20_000
    flagged = PREVALENCE * recall + (1 - PREVALENCE) * ndtr(ndtri(recall) - shift)
    tp, fp = PREVALENCE * ndtr(shift - 0.9), (1 - PREVALENCE) * ndtr(-0.9)
    return np.array([ndtr(shift / np.sqrt(2)), np.mean(PREVALENCE * recall / flagged), 2 * tp / (tp + fp + PREVALENCE)])


def misses(estimate, truth):
    return not estimate.low <= truth <= estimate.high


def width(estimate):
    return estimate.high - estimate.low


def show(title, target, found, form):
    """Prints a row of figures, which are given by learner and metric."""
    row(title, target, *(" / ".join(format(figure, form) for figure in of_metric) for of_metric in np.transpose(found)))


def features_of(rng, labels):
    signal = 1 / np.arange(1, FEATURES + 1)
    return rng.normal(size=(len(labels), FEATURES)) + np.outer(labels, shift_for(AUC) * signal / np.linalg.norm(signal))


def draw_features(rng, size):
    labels = labels_of(rng, size)
    return features_of(rng, labels), labels


def discriminant(features, labels):
    """The stable learner, which is Fisher's linear discriminant."""
    means = np.array([features[~labels].mean(axis=0), features[labels].mean(axis=0)])
    slope = np.linalg.solve(np.cov((features - means[labels.astype(int)]).T), means[1] - means[0])
    return lambda new: expit((new - means.mean(axis=0)) @ slope + np.log(labels.mean() / (1 - labels.mean())))


def tree(features, labels):
    """The unstable learner, which is a single decision tree."""
    fitted = DecisionTreeClassifier(min_samples_leaf=8, random_state=0).fit(features, labels)
    return lambda new: fitted.predict_proba(new)[:, 1]


def out_of_fold(learner, features, labels, splits):
    return np.concatenate([learner(features[train], labels[train])(features[test]) for train, test in splits])


def five_by_ten(rng, labels):
    """Returns the splits of ten repeats of five folds, and the id, the run and the fold of each prediction."""
    splitter = RepeatedStratifiedKFold(n_splits=5, n_repeats=10, random_state=rng.integers(2**31))
    splits = list(splitter.split(labels, labels))
    run, fold = np.divmod(np.repeat(np.arange(50), [len(test) for _, test in splits]), 5)
    return splits, np.concatenate([test for _, test in splits]), run, fold


def cross_validated(rng, learner, draw, population):
    """The truth is the value, in the population, of the model that is fitted on all the rows."""
    features, labels = draw(rng, CASES)
    splits, ids, run, fold = five_by_ten(rng, labels)
    scores, refitted, found = (
        out_of_fold(learner, features, labels, splits),
        learner(features, labels)(population[0]),
        [],
    )
    for metric in METRICS:
        truth, figures = rocsolid.score(metric, population[1], refitted), []
        for rows in (slice(CASES), slice(None)):
            keywords = {"id": ids[rows], "run": run[rows], "metric": metric}
            ours, ignoring = (
                rocsolid.leaderboard(labels[ids[rows]], scores[rows], fold=own, **keywords).on_new_data
                for own in (fold[rows], None)
            )
            figures.append([misses(ours, truth), misses(ignoring, truth), width(ours), width(ignoring)])
        found.append(figures)
    return found


def show_folds(title, rng, size, draw, population):
    found = [[cross_validated(rng, learner, draw, population) for _ in range(size)] for learner in (discriminant, tree)]
    by_repeats = np.mean(found, axis=1).transpose(2, 3, 0, 1)
    for figures, name, most, widest in zip(by_repeats, ("one repeat", "ten"), (7, 9), (1.5, 1.65), strict=True):
        show(f"{title}, {name}: misses, of {size:,}", f"{most}%", figures[0], ".1%")
        show("...if the folds are ignored", "", figures[1], ".1%")
        show("...width against that", f"{widest}x", figures[2] / figures[3], ".2f")


def folds(rng, times):
    show_folds("Cross-validation", rng, round(250 * times), draw_features, draw_features(rng, 20_000))


def real(rng, times):
    """The population is the patients of Efron and others (2004), and a positive is one whose diabetes advanced far."""
    features, progression = load_diabetes(return_X_y=True)
    labels = progression > 200

    def draw(rng, size):
        rows = rng.integers(len(labels), size=size)
        return features[rows], labels[rows]

    show_folds("The same on real patients", rng, round(100 * times), draw, (features, labels))


def verdicts(rng, times):
    """Two models are equally good, since one learner is fitted on two sets of equally telling features."""

    def once(learner):
        labels = labels_of(rng, CASES)
        splits, ids, run, fold = five_by_ten(rng, labels)
        scores = {name: out_of_fold(learner, features_of(rng, labels), labels, splits) for name in "ab"}
        boards = (rocsolid.leaderboard(labels[ids], scores, id=ids, run=run, fold=fold, metric=own) for own in METRICS)
        return ["worse" in board.compare().table["verdict"] for board in boards]

    size = round(100 * times)
    found = [np.mean([once(learner) for _ in range(size)], axis=0) for learner in (discriminant, tree)]
    show(f'Two equals in ten repeats: one is called "worse", of {size:,}', "", found, ".1%")


def seeded(rng, n_runs, spread, noise):
    """Returns runs whose shifts have this `spread`, and that draw the share `noise` of a score's variance anew."""
    labels, shifts = labels_of(rng, ROWS // 2), shift_for(AUC) + spread * rng.normal(size=(n_runs, 1))
    shared, own = rng.normal(size=len(labels)), rng.normal(size=(n_runs, len(labels)))
    return labels, probabilities(np.sqrt(1 - noise) * shared + np.sqrt(noise) * own + shifts * labels)


def over_runs(labels, scores, taken_as="run"):
    """Returns the mean of the runs by each metric. Taken as data sets, the runs have an interval for the rows alone."""
    run, ids = np.indices(scores.shape).reshape(2, -1)
    keys = {"id": ids, taken_as: run}
    return [rocsolid.leaderboard(labels[ids], scores.ravel(), metric=own, **keys).on_new_data for own in METRICS]


def seeds(rng, times):
    """The seeds of the stable learner move it about as far as the rows do, and the other's three times as far."""
    size, learners = round(500 * times), ((0.1, 0.02), (0.3, 0.3))
    nodes, weights = np.polynomial.hermite_e.hermegauss(21)
    for n_runs, most in ((5, "8%"), (3, "10%")):
        found = []
        for spread, noise in learners:
            truth = np.average([true_values(shift_for(AUC) + spread * node) for node in nodes], 0, weights)
            samples = (over_runs(*seeded(rng, n_runs, spread, noise)) for _ in range(size))
            found.append(np.mean([list(map(misses, estimates, truth)) for estimates in samples], axis=0))
        show(f"{n_runs} seeds that differ: misses, of {size:,}", most, found, ".1%")
    found = []
    for _, noise in learners:
        samples = [seeded(rng, 3, 0, noise) for _ in range(size // 5)]
        widths = (
            np.mean([list(map(width, over_runs(labels, scores[:n_runs], role))) for labels, scores in samples], axis=0)
            for n_runs, role in ((3, "run"), (1, "run"), (3, "dataset"))
        )
        found.append(next(widths) / list(widths))
    show("3 seeds that do not: width against one run", "1.1x", np.array(found)[:, 0], ".2f")
    show("...against the mean's interval for the rows alone", "1.1x", np.array(found)[:, 1], ".2f")


def contest(rng, aucs, correlation, size=ROWS):
    """Returns labels and the scores of some models, whose errors have this correlation."""
    labels, shared = labels_of(rng, size), np.sqrt(correlation) * rng.normal(size=size)
    errors = shared + np.sqrt(1 - correlation) * rng.normal(size=(len(aucs), size))
    return labels, dict(enumerate(probabilities(errors + np.outer(shift_for(np.array(aucs)), labels))))


def over_contests(rng, aucs, size, judge):
    """Averages what `judge` finds of each board. Stable learners agree more with each other than unstable ones do."""

    def once(correlation):
        labels, scores = contest(rng, aucs, correlation)
        boards = (rocsolid.leaderboard(labels, scores, metric=metric) for metric in METRICS)
        return list(map(judge, boards, true_values(shift_for(max(aucs)))))

    found = [np.mean([once(correlation) for _ in range(size)], axis=0) for correlation in (0.8, 0.5)]
    return np.moveaxis(found, -1, 0)


def ties(rng, times):
    def judge(board, _):
        return 0 in board.summary().tied_with_best, board.table["tied_with_best"].sum()

    size = round(100 * times)
    holds, tied = over_contests(rng, [AUC + 0.06] + [AUC] * 19, size, judge)
    show(f"One of 20 leads by 0.06 of AUC: the tied set holds it, of {size:,}", "93%", holds, ".1%")
    show("...its size", "4.5", tied, ".1f")


def winner(rng, times):
    def judge(board, truth):
        is_any_worse = any(own.verdict == "worse" for own in board.compare(board.best).differences.values())
        found, plain = board.on_new_data, board[board.best]
        return (
            board.table["tied_with_best"].mean(),
            misses(found, truth),
            found.value - truth,
            found.value - board.table["value"].mean(),
            plain.value - truth,
            is_any_worse,
        )

    for n_models, size in ((20, round(150 * times)), (200, round(30 * times))):
        holds, missed, bias, paired, plain, worse = over_contests(rng, [AUC] * n_models, size, judge)
        show(f"{n_models} equals: the tied set holds a given one, of {size:,}", "93%", holds, ".1%")
        show("...the winner's interval misses", "5%", missed, ".1%")
        show("...its bias", "0.004", bias, "+.4f")
        show("...the same with less noise, against the mean of all", "0.004", paired, "+.4f")
        show("...its bias without the correction", "", plain, "+.4f")
        show('...some other is called "worse"', "5%", worse, ".1%")


def whole_board(*given, **keywords):
    board = rocsolid.leaderboard(*given, **keywords)
    board.compare()
    return board


def speed(rng, _):
    labels, scores = contest(rng, [AUC] * 200, 0.5, 100_000)
    model, ids = np.indices((len(scores), len(labels))).reshape(2, -1)
    names = pl.Series([f"model {number}" for number in scores]).gather(model)
    long = pl.DataFrame({"model": names, "id": ids, "y": labels[ids], "score": np.concatenate(list(scores.values()))})
    forms = {"columns": ((labels, scores), None), "one long table": (("y", "score"), long)}
    aucs, theirs = best_time(lambda: [roc_auc_score(labels, own) for own in scores.values()], least=1)
    for name, (given, data) in forms.items():
        found = []
        for metric in METRICS:
            # The first call may compile kernels.
            rocsolid.leaderboard(labels, {0: scores[0], 1: scores[1]}, metric=metric).compare()
            board, ours = best_time(partial(whole_board, *given, data=data, metric=metric), least=1)
            found.append(f"{ours / theirs:.2f}")
            if metric == "roc_auc":
                check(board.table["value"], sorted(aucs, reverse=True), "scikit-learn")
        row(f"200 models of 100,000 rows as {name}: time against scikit-learn's {theirs:.1f} s for AUCs", "1x", *found)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (folds, real, verdicts, seeds, ties, winner, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=float, default=1)
    parser.add_argument("parts", nargs="*", default=list(parts))
    arguments = parser.parse_args()
    header("Figure, for a stable / an unstable learner", "Target", *(f"`{metric}`" for metric in METRICS))
    for name in arguments.parts:
        parts[name](np.random.default_rng([SEED, list(parts).index(name)]), arguments.times)
