"""More rows than fit. `python -m benchmarks.scale [ROW ...]` runs some rows, or with none named all of them."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import rocsolid
from benchmarks.data import batches, binormal
from benchmarks.timing import best_time, duration, extra_memory, header, row, verdict

CHUNK = 5_000_000
# Odd, so that multiplying by it permutes the residues of a power of two.
SCRAMBLE = 0x9E3779B1


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def fed(labels, scores, size, **options):
    accumulator = rocsolid.Accumulator(**options)
    for batch in batches(size, labels, scores):
        accumulator.update(*batch)
    return accumulator.evaluate().roc_auc()


def accumulator(rows):
    labels, scores = binormal(rows(10_000_000))
    whole, one_call = best_time(lambda: rocsolid.evaluate(labels, scores).roc_auc(), budget=3)
    batched, took = best_time(lambda: fed(labels, scores, 1000), budget=3)
    np.testing.assert_allclose(batched.value, whole.value, rtol=1e-12)
    ratio = took / one_call
    measured = f"{duration(took)}; one call {duration(one_call)}; {ratio:.1f}x"
    row(f"Accumulator, {len(labels):,} rows in batches of 1,000", measured, verdict("within 4x", ratio <= 4))


def bins(rows):
    from scipy.special import expit

    labels, logits = binormal(rows(10_000_000))
    logits -= 0.5
    kinds = {
        "logits": lambda: logits,
        "probabilities": lambda: expit(logits),
        "saturated probabilities": lambda: expit(20 * logits),
        "saturated float32 probabilities": lambda: expit(20 * logits).astype(np.float32),
        "clipped probabilities": lambda: np.clip(expit(20 * logits), 1e-7, 1 - 1e-7),
    }
    for kind, make in kinds.items():
        scores = make()
        exact, exact_time = best_time(lambda: fed(labels, scores, 100_000), budget=2)  # noqa: B023
        binned, took = best_time(lambda: fed(labels, scores, 100_000, max_bins=65536), budget=2)  # noqa: B023
        error = abs(binned.value - exact.value)
        assert error <= binned.error_bound
        row(
            f"`max_bins=65536`, {kind}",
            f"bound {binned.error_bound:.1e}, error {error:.1e}; {duration(took)}, exact {duration(exact_time)}",
            verdict("under 2e-4, and as fast", binned.error_bound < 2e-4 and took <= exact_time),
        )


def labels_at(ranks, size):
    """Positives grow likelier with the rank. It is a function of the rank alone, so the pairs can be counted."""
    noise = (ranks.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(40)
    return noise < (0.1 + 0.8 * ranks / size) * 2**24


def write_distinct(path, size):
    """Writes `size` distinct scores in a scrambled order, and gives their concordant pairs, counted with no sort."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    span, schema = 1 << (size - 1).bit_length(), pa.schema({"y": pa.int8(), "s": pa.float64()})
    with pq.ParquetWriter(path, schema, use_dictionary=["y"]) as writer:
        for start in range(0, span, CHUNK):
            ranks = np.arange(start, min(start + CHUNK, span)) * SCRAMBLE % span
            ranks = ranks[ranks < size]
            logits = np.log((ranks + 1) / (size - ranks))
            writer.write_table(pa.table([labels_at(ranks, size).view(np.int8), logits], schema=schema))
    concordant = negatives = 0
    for start in range(0, size, CHUNK):
        labels = labels_at(np.arange(start, min(start + CHUNK, size)), size)
        below = negatives + np.cumsum(~labels)
        concordant, negatives = concordant + int(below[labels].sum()), int(below[-1])
    return concordant


def process_field(file, name):
    return int(Path("/proc/self", file).read_text().partition(name)[2].split()[0])


def evaluate_file(path):
    """Run in a process of its own, whose peak memory and writes are then this job's."""
    import polars as pl

    rocsolid.evaluate(*binormal(3_000_000)).summary()
    start = time.perf_counter()
    evaluation = rocsolid.evaluate("y", "s", data=pl.scan_parquet(path), max_memory="1GB")
    counted = time.perf_counter()
    evaluation.roc_auc(), evaluation.average_precision()
    times = {"count": counted - start, "measure": time.perf_counter() - counted}
    pairs = evaluation.pairs()
    used = {"peak": 1024 * process_field("status", "VmHWM:"), "written": process_field("io", "wchar:")}
    print(json.dumps({**times, **used, "pairs": [pairs.concordant, pairs.tied]}))


def out_of_core(rows):
    per_row = []
    for size in (rows(30_000_000), rows(300_000_000)):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "scores.parquet")
            concordant = write_distinct(path, size)
            code = "import sys; from benchmarks.scale import evaluate_file; evaluate_file(sys.argv[1])"
            found = json.loads(subprocess.check_output([sys.executable, "-c", code, path]))
        assert found["pairs"] == [concordant, 0]
        per_row.append((found["count"] + found["measure"]) / size)
        ratio = per_row[-1] / per_row[0]
        row(
            f"{size:,} distinct scores in Parquet, `max_memory` 1GB",
            f"exact; peak {found['peak'] / 1e9:.2f} GB; {found['count'] / size * 1e9:.0f} ns a row to count and "
            f"{found['measure'] / size * 1e9:.0f} for AUC and AP ({ratio:.2f}x); "
            f"{found['written'] / size:.1f} bytes a row spilled",
            verdict("1.5 GB, and 1.5x a row", found["peak"] <= 1.5e9 and ratio <= 1.5),
        )


def write_binormal(folder, size, prevalence=0.5):
    import polars as pl

    for seed, start in enumerate(range(0, size, CHUNK // 2)):
        labels, scores = binormal(min(CHUNK // 2, size - start), prevalence, seed)
        pl.DataFrame({"y": labels, "s": scores}).write_parquet(Path(folder, f"{seed:03}.parquet"), compression="snappy")


def spark(rows):
    from pyspark.ml.evaluation import BinaryClassificationEvaluator

    from tests.engines.clusters import spark_session

    def ours(frame):
        return rocsolid.evaluate("y", "s", data=frame).roc_auc().value

    def theirs(frame, n_bins):
        return BinaryClassificationEvaluator(rawPredictionCol="s", labelCol="y", numBins=n_bins).evaluate(frame)

    with spark_session(memory="6g") as session:
        for prevalence in (0.5, 0.01):
            with tempfile.TemporaryDirectory() as folder:
                write_binormal(folder, rows(10_000_000), prevalence)
                frame = session.read.parquet(folder).cache()
                size, warm_up = frame.count(), frame.sample(0.05, seed=0)
                theirs(warm_up, 1000), ours(frame)
                value, took = timed(lambda: ours(frame))  # noqa: B023
                exact, binned = (timed(lambda: theirs(frame, n_bins)) for n_bins in (0, 1000))  # noqa: B023
                frame.unpersist()
            np.testing.assert_allclose(value, exact[0], rtol=1e-9)
            ratio = min(exact[1], binned[1]) / took
            row(
                f"Spark, {size:,} rows, {prevalence:.0%} positives",
                f"{duration(took)}; Spark's exact {duration(exact[1])}, binned {duration(binned[1])}; {ratio:.1f}x",
                verdict("5x", ratio >= 5),
            )


def dask(rows):
    import dask.dataframe as dd
    from sklearn.metrics import roc_auc_score

    from tests.engines.clusters import dask_client

    def ours(frame):
        return rocsolid.evaluate("y", "s", data=frame).roc_auc().value

    def theirs(frame):
        gathered = frame.compute()
        return roc_auc_score(gathered["y"], gathered["s"])

    with dask_client(), tempfile.TemporaryDirectory() as folder:
        write_binormal(folder, rows(50_000_000))
        paths = sorted(map(str, Path(folder).iterdir()))
        fifth, frame = dd.read_parquet(paths[: max(len(paths) // 5, 1)]), dd.read_parquet(paths)
        ours(fifth)
        small, large = (extra_memory(lambda: ours(some)) / 1e6 for some in (fifth, frame))  # noqa: B023
        (value, took), (expected, their_time) = timed(lambda: ours(frame)), timed(lambda: theirs(frame))
    np.testing.assert_allclose(value, expected, rtol=1e-9)
    ratio = their_time / took
    row(
        f"Dask, {rows(50_000_000):,} rows",
        f"{duration(took)}; gathering for scikit-learn {duration(their_time)}; {ratio:.1f}x. "
        f"The driver grows by {large:.0f} MB, and by {small:.0f} MB for a fifth of the rows",
        verdict("5x, and flat memory", ratio >= 5 and large <= small + 20),
    )


MODELS = ["old", "new"]
ROWS_PER_USER = 15


def write_impressions(folder, size, n_users=None):
    """Two models' logits, in files in which a user's rows are scattered. A user has an effect on labels and errors."""
    import polars as pl

    for seed, start in enumerate(range(0, size, CHUNK // 2)):
        rng, rows = np.random.default_rng(seed), min(CHUNK // 2, size - start)
        user = rng.integers(0, n_users or size // ROWS_PER_USER, rows)
        effect, error = ((user * factor % 2**32 / 2**31 - 1) for factor in (SCRAMBLE, 0x85EBCA6B))
        signal = effect + rng.standard_normal(rows)
        old, new = (signal + noise * (error + rng.standard_normal(rows)) for noise in (0.6, 0.5))
        table = {"y": (signal + rng.logistic(size=rows) > 2).view(np.int8), "old": old, "new": new, "user": user}
        pl.DataFrame(table).write_parquet(Path(folder, f"{seed:03}.parquet"), compression="snappy")


def compared(data, cluster="user", **options):
    return rocsolid.compare("y", MODELS, data=data, cluster=cluster, **options).roc_auc().differences["new"]


def require_agreement(found, expected):
    """Gives the standard error's relative gap from that in memory."""
    np.testing.assert_allclose(found.value, expected.value, rtol=1e-9, atol=1e-15)
    return abs(found.standard_error / expected.standard_error - 1)


def pairs_on(name, size, open_folder, **options):
    import polars as pl

    with tempfile.TemporaryDirectory() as folder:
        write_impressions(folder, size)
        data = open_folder(folder)
        compared(data, **options)
        plain = min(timed(lambda: rocsolid.evaluate("y", "new", data=data, **options).roc_auc())[1] for _ in range(2))
        found, took = timed(lambda: compared(data, **options))
        gap = require_agreement(found, compared(pl.read_parquet(folder)))
    row(
        f"{name}, {size:,} rows, two models with clusters",
        f"{duration(took)}; one plain evaluation {duration(plain)}; {took / plain:.1f}x. "
        f"The standard error is off by {gap:.0e} of itself",
        verdict("within 4x, and 0.5%", took <= 4 * plain and gap <= 0.005),
    )


def pairs_out_of_core(rows):
    import polars as pl

    pairs_on("Parquet, `max_memory` 1GB", rows(30_000_000), pl.scan_parquet, max_memory="1GB")


def pairs_on_dask(rows):
    import dask.dataframe as dd

    from tests.engines.clusters import dask_client

    with dask_client():
        pairs_on("Dask", rows(20_000_000), dd.read_parquet)


def pairs_on_spark(rows):
    from tests.engines.clusters import spark_session

    with spark_session() as session:
        pairs_on("Spark", rows(10_000_000), session.read.parquet)


def pairs_against_spark(rows):
    from pyspark.ml.evaluation import BinaryClassificationEvaluator

    from tests.engines.clusters import spark_session

    def ours(frame, cluster):
        return rocsolid.compare("y", MODELS, data=frame, cluster=cluster).roc_auc().estimates["new"].value

    with spark_session() as session, tempfile.TemporaryDirectory() as folder:
        write_impressions(folder, rows(10_000_000))
        frame, theirs = (
            session.read.parquet(folder),
            BinaryClassificationEvaluator(rawPredictionCol="new", labelCol="y"),
        )
        ours(frame, "user")
        (found, paired), (_, clustered) = (timed(lambda: ours(frame, own)) for own in (None, "user"))  # noqa: B023
        # The call for the other model takes as long again.
        expected, their_time = timed(lambda: theirs.evaluate(frame))
    np.testing.assert_allclose(found, expected, atol=1e-4)
    row(
        f"Spark with its default memory, {rows(10_000_000):,} rows, two models",
        f"{duration(paired)}, and {duration(clustered)} with clusters; Spark's evaluator {duration(their_time)} for "
        f"one of the two models; {their_time / paired:.1f}x and {their_time / clustered:.1f}x",
        verdict("4x", their_time >= 4 * clustered),
    )


def compare_folder(folder):
    """Run in a process of its own, whose peak memory is then this job's."""
    import polars as pl

    comparison = rocsolid.compare("y", MODELS, data=pl.scan_parquet(folder), cluster="user", max_memory="1GB")
    comparison.roc_auc()
    peaks = [process_field("status", "VmHWM:")]
    comparison.by("user").mean()
    print(json.dumps([comparison.subject.models["new"].n_clusters, *peaks, process_field("status", "VmHWM:")]))


def pairs_memory(rows):
    with tempfile.TemporaryDirectory() as folder:
        write_impressions(folder, rows(300_000_000))
        code = "import sys; from benchmarks.scale import compare_folder; compare_folder(sys.argv[1])"
        n_users, *peaks = json.loads(subprocess.check_output([sys.executable, "-c", code, folder]))
    pooled, grouped = (1024 * peak / 1e9 for peak in peaks)
    row(
        f"{rows(300_000_000):,} rows, two models and {n_users:,} users in Parquet, `max_memory` 1GB",
        f"peak {pooled:.2f} GB, and {grouped:.2f} GB after the grouped AUC too",
        verdict("1.5 GB", grouped <= 1.5),
    )


def standard_errors(rows):
    """The error that knots cause, which is largest for models that rank almost alike."""
    import polars as pl

    metrics = ["roc_auc", "average_precision", "partial_auc@max_fpr=0.001", "recall@max_fpr=0.01", "log_loss"]
    with tempfile.TemporaryDirectory() as folder:
        write_impressions(folder, rows(3_000_000))
        table = pl.read_parquet(folder)
    old, new = (1 / (1 + np.exp(2 - table[own].to_numpy())) for own in MODELS)
    candidates = {
        "another model": new,
        "a hundredth of the way to it": old + (new - old) / 100,
        "the same in float16": old.astype(np.float16).astype(np.float64).clip(1e-7, 1 - 1e-7),
        "a millionth of the way to it": old + (new - old) / 1e6,
    }
    cases = [(name, scores, "200MB") for name, scores in candidates.items()]
    for name, scores, limit in [*cases, (*cases[-1][:2], "100MB")]:
        data, gaps, of_ends = table.with_columns(old=old, new=scores), [], []
        for cluster in (None, "user"):
            both = [
                rocsolid.compare("y", MODELS, data=own, cluster=cluster, max_memory=limit)
                for own in (data.lazy(), data)
            ]
            for metric in metrics:
                found, expected = (own.estimate(metric).differences["new"] for own in both)
                if expected.standard_error:
                    gaps.append((require_agreement(found, expected), metric))
                    of_ends.append(abs((found.high - found.low) / (expected.high - expected.low) - 1))
        worst, metric = max(gaps)
        measured = f"values equal; standard errors off by at most {worst:.3%} ({metric}), "
        measured += f"and the intervals' widths by {max(of_ends):.3%}"
        row(f"{len(table):,} rows within {limit}, against {name}", measured, verdict("0.5%", worst <= 0.005))


PAIRS = (standard_errors, pairs_out_of_core, pairs_on_dask, pairs_on_spark, pairs_against_spark, pairs_memory)
ROWS = {work.__name__: work for work in (accumulator, bins, out_of_core, spark, dask, *PAIRS)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--scale", type=float, default=1.0, help="the share of the full sizes to run")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"no such row: {', '.join(unknown)}")
    header("Work", "Measured", "Target")
    for name in arguments.rows or ROWS:
        ROWS[name](lambda size: int(size * arguments.scale))
