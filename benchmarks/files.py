"""Reading files, against Polars' own time for the same columns."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import rocsolid
from benchmarks.data import binormal
from benchmarks.timing import best_time, duration, header, row, verdict

ROWS = 5_000_000


def predictions(rows, unused=1):
    labels, scores = binormal(rows)
    others = {f"x{number}": np.roll(scores, number + 1).round(3) for number in range(unused)}
    return pl.DataFrame({"id": np.arange(rows), "label": labels, "score": scores, **others})


def ours(path):
    return rocsolid.read(path, labels="label", scores="score")


def compare(work, path, against, peer, target):
    (frame, our_time), (theirs, their_time) = best_time(lambda: ours(path)), best_time(peer)
    for name in frame.columns:
        np.testing.assert_array_equal(frame[name].to_numpy(), theirs[name].to_numpy())
    ratio = our_time / their_time
    row(
        work,
        duration(our_time),
        f"{against}, {duration(their_time)}",
        f"{ratio:.2f}x",
        verdict(f"{target}x", ratio <= target),
    )


def reading(folder):
    header("File", "rocsolid", "Against", "Time taken", "At most")
    frame, used = predictions(ROWS), ["label", "score"]
    path, other = folder / "clean.csv", folder / "other"
    frame.write_csv(path)
    compare("CSV, 5M rows", path, "Polars", lambda: pl.read_csv(path, columns=used), 2.5)
    frame.write_csv(other, separator=";", decimal_comma=True)
    compare("CSV, 5M rows, semicolons and decimal commas", other, "the clean file", lambda: ours(path), 2)
    frame.with_columns(label=pl.col("label").replace_strict({0: "No", 1: "Yes"})).write_csv(other)
    compare("CSV, 5M rows, Yes/No labels", other, "Polars", lambda: pl.read_csv(other, columns=used), 2.5)
    predictions(ROWS // 5, unused=50).write_csv(other)
    compare("CSV, 1M rows, 53 columns", other, "Polars", lambda: pl.read_csv(other, columns=used), 2.5)
    frame.write_csv(other, quote_style="always")
    compare("CSV, 5M rows, all in quotes", other, "Polars", lambda: pl.read_csv(other, columns=used), 2.5)
    frame.with_columns(note=pl.when(pl.col("x0") > 0).then(pl.lit('seen,\nsaid "fine"'))).write_csv(other)
    compare("CSV, 5M rows, cells of two lines", other, "Polars", lambda: pl.read_csv(other, columns=used), 2.5)
    frame.write_json(other)
    compare("JSON array, 5M rows", other, "Polars", lambda: pl.read_json(other, schema=frame[used].schema), 2.5)
    frame.write_parquet(other)
    compare("Parquet, 5M rows", other, "Polars", lambda: pl.read_parquet(other, columns=used), 1.2)
    frame.write_ndjson(other)
    compare("JSON Lines, 5M rows", other, "Polars", lambda: pl.scan_ndjson(other).select(used).collect(), 2.5)


def growth(folder):
    header("CSV rows", "Time", "ns a row")
    path, frame = folder / "growing.csv", predictions(ROWS)
    frame.clear().write_csv(path)
    for copies in range(1, 11):
        with path.open("ab") as file:
            frame.write_csv(file, include_header=False)
        if copies in (1, 3, 10):
            rows = copies * ROWS
            height, took = best_time(lambda: ours(path).height)
            assert height == rows
            row(f"{rows:,}", duration(took), f"{took / rows * 1e9:.0f}")


def main(names=()):
    for section in reading, growth:
        if not names or section.__name__ in names:
            with tempfile.TemporaryDirectory() as folder:
                section(Path(folder))


if __name__ == "__main__":
    main(sys.argv[1:])
