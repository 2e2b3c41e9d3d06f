"""One result of each kind, on simulated rows."""

import numpy as np

import rocsolid

AWKWARD = ["</script><b>", "$x_1$", "_hidden", "日本語" * 100, "$\\frac{$ 100% \x00\n&amp;"]
KINDS = {
    "evaluation": ["roc", "pr", "det", "gains", "scores", "thresholds", "reliability"],
    "comparison": ["roc", "pr", "det", "gains", "forest"],
    "multiclass": ["roc", "pr", "det", "gains", "forest"],
    "breakdown": ["forest", "roc", "pr", "det", "gains"],
    "monitor": ["timeline"],
}


def rows(size=600, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.random(size) < 0.3
    return labels, 1 / (1 + np.exp(1 - rng.standard_normal(size) - 1.2 * labels))


def result(kind, names=("a", "b", "c"), size=600):
    (labels, scores), rng, names = rows(size), np.random.default_rng(1), list(names)
    picks = np.arange(size) % len(names)
    if kind == "comparison":
        return rocsolid.compare(labels, {name: scores + rng.normal(0, 0.1, size) for name in names})
    if kind == "multiclass":
        matrix = rng.standard_normal((size, len(names))) + np.eye(len(names))[picks]
        return rocsolid.evaluate_multiclass([names[pick] for pick in picks], matrix, classes=names, softmax=True)
    data = {"y": [names[int(label)] for label in labels], names[-2]: scores}
    evaluation = rocsolid.evaluate("y", names[-2], data=data, positive=names[1])
    if kind == "breakdown":
        return evaluation.by([names[pick] for pick in picks])
    if kind == "monitor":
        return evaluation.monitor(np.datetime64("2026-01-05") + np.arange(size) % 70, threshold=0.5)
    return evaluation
