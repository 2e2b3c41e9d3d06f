"""Times one library in a new process, from before its import. It imports only NumPy first, so keep it that bare.

`python -m benchmarks.cold LIBRARY WORK FOLDER CALLS` prints the answer, and the seconds gone after each call.
"""

import sys
import time

import numpy as np


def ours(work, labels, scores, weight):
    if work == "interval":
        import rocsolid

        return rocsolid.evaluate(labels, scores).roc_auc().value
    from rocsolid import metrics

    if work == "average_precision":
        return metrics.average_precision_score(labels, scores)
    return metrics.roc_auc_score(labels, scores, sample_weight=weight)


def of_scors(work, labels, scores, weight):
    import scors

    return (scors.average_precision if work == "average_precision" else scors.roc_auc)(labels, scores, weights=weight)


def of_rapidstats(work, labels, scores, weight):
    from rapidstats import metrics

    measure = metrics.average_precision if work == "average_precision" else metrics.roc_auc
    return measure(labels, scores, sample_weight=weight)


LIBRARIES = {"rocsolid": ours, "scors": of_scors, "rapidstats": of_rapidstats}

if __name__ == "__main__":
    library, work, folder, calls = sys.argv[1:]
    labels, scores = (np.load(f"{folder}/{name}.npy") for name in ("labels", "scores"))
    weight = np.load(f"{folder}/weight.npy") if work == "weighted" else None
    labels = labels == 1 if library == "scors" else labels
    # NumPy's own import leaves the threads of its linear algebra spinning for a moment.
    time.sleep(0.15)
    start, gone = time.perf_counter(), []
    for _ in range(int(calls)):
        answer = LIBRARIES[library](work, labels, scores, weight)
        gone.append(time.perf_counter() - start)
    print(float(answer), *gone)
