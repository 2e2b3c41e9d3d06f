"""Times every public method and command beside its fastest peer. Dask and Spark are in `benchmarks.scale`."""

import argparse
import sys
import tempfile
import time
from contextlib import chdir

from benchmarks.surface import clock, memory, report, tables

SIZES = (100, 10_000, 1_000_000, 10_000_000)


def measure(lines, sizes):
    """Timings and peak memory, by a line's key and then the rows. Memory is for the two largest sizes."""
    timings, peaks = ({key: {} for key in lines} for _ in range(2))
    with tempfile.TemporaryDirectory() as folder, chdir(folder), memory.gauge() as peak:
        for rows in sizes:
            known, start = {}, time.perf_counter()
            for key, line in lines.items():
                try:
                    timings[key][rows] = clock.timing(line, rows, timings[key], known)
                except Exception as error:
                    error.add_note(f"In {': '.join(key)}, at {rows:,} rows.")
                    raise
            if rows in sizes[-2:]:
                for key in lines:
                    peaks[key][rows] = peak(key, rows)
            print(f"{rows:,} rows took {time.perf_counter() - start:.0f} s", file=sys.stderr)
    return timings, peaks


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.surface", description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=SIZES, help="numbers of rows, from 100 up")
    parser.add_argument("--only", default="", metavar="TEXT", help="the lines with this text in their name or table's")
    arguments = parser.parse_args()
    lines, sizes = tables.chosen(arguments.only), sorted(set(arguments.sizes))
    if not lines:
        parser.error(f"no line or table has {arguments.only!r} in its name")
    timings, peaks = measure(lines, sizes)
    report.tables(lines, sizes, timings, peaks)
    report.misses(lines, timings, peaks)
    if disagreements := report.disagreements(timings):
        sys.exit("\n".join(["These answers differ from ours, and their times are left out:", *disagreements]))


if __name__ == "__main__":
    main()
