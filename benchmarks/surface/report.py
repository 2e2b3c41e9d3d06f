"""Prints the measurements as Markdown."""

from itertools import groupby

from benchmarks.surface import goals
from benchmarks.surface.line import Beside
from benchmarks.timing import duration, header, row

KEY = """\
A cell has our time, and how many times faster that is than the fastest peer, whose answer is checked against ours.
Where the fastest peer changes with the size, they are named in order. For a container it has how many times the cost
of plain arrays that is, or of the conversion to them and the call. Memory is what a call adds at its peak, or a
command's whole process, at the two largest sizes.

- † The peer gives the bare figure, and we add its interval.
- ‡ No peer does this. The yardstick is one `roc_auc_score` of scikit-learn on the same rows, in a script for a command.
- A time alone: every peer was slow and far behind at a smaller size, and was not run."""
_MARKS = {Beside.BARE: " †", Beside.YARDSTICK: " ‡"}


def _two_digits(number):
    return f"{number:,.0f}" if number >= 10 else f"{number:.2g}"


def _cell(line, timing):
    if not timing.others:
        return duration(timing.ours)
    lead = timing.fastest[1] / timing.ours
    return f"{duration(timing.ours)} ({_two_digits(1 / lead if line.beside in goals.MOST_COST else lead)}x)"


def _beside(line, timings):
    if line.beside is Beside.YARDSTICK:
        return "‡"
    names = (name for name, _ in groupby(timing.fastest[0] for timing in timings.values() if timing.others))
    return " / ".join(names) + _MARKS.get(line.beside, "")


def tables(lines, sizes, timings, peaks):
    print(KEY)
    for table, keys in groupby(lines, lambda key: key[0]):
        header(table, *(f"{rows:,} rows" for rows in sizes), "Beside", "Peak MB")
        for key in keys:
            line, memory = lines[key], " / ".join(f"{peak / 1e6:,.0f}" for peak in peaks[key].values())
            row(line.name, *(_cell(line, each) for each in timings[key].values()), _beside(line, timings[key]), memory)


def misses(lines, timings, peaks):
    """Those beside a peer that does less come apart, after the rest."""
    full, bare = [], []
    for key, line in lines.items():
        name = ": ".join(key)
        speed = goals.missed(goals.speed(line, timings[key]))
        (bare if line.beside is Beside.BARE else full).extend((miss, name) for miss in speed)
        full.extend((miss, name) for miss in goals.missed(goals.growth(timings[key], peaks[key])))
    for title, found in (("Misses, worst first", full), ("Misses beside a bare figure †", bare)):
        header(title, "Goal", "Short by", "Found")
        for miss, name in sorted(found, reverse=True):
            row(name, miss.goal, f"{miss.shortfall:.2f}x", miss.found)
        if not found:
            row("None", "", "", "")


def disagreements(timings):
    return [
        f"{': '.join(key)}, {rows:,} rows, {name}: {how}"
        for key, by_size in timings.items()
        for rows, timing in by_size.items()
        for name, how in timing.disagreements.items()
    ]
