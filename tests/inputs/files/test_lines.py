import random
import re

import pytest

from rocsolid.inputs.files.formats import bits
from rocsolid.inputs.files.formats.lines import Lines

CELL = r'(?:"(?:[^"]|"")*"|[^",\r\n]*)'


def is_table_by_hand(text, width):
    if not re.fullmatch(rf"{CELL}(?:[,\r\n]{CELL})*", text):
        return False
    return all(line.count(",") == width - 1 for line in re.sub(r'"[^"]*"', "q", text).removesuffix("\n").split("\n"))


@pytest.mark.parametrize("width", [1, 2, 3, 40])
def test_a_table_has_well_placed_quotes_and_the_same_cells_in_each_row(monkeypatch, width):
    monkeypatch.setattr(bits, "_CACHED_BYTES", 128)
    rng, answers = random.Random(0), []
    cells, odds = ["", "abc", '""', '"a,""b"', '"a\n,b"', '5"', '"a"b'], [40, 40, 20, 20, 20, 0.2, 0.2]
    for _ in range(500):
        widths = rng.choices([width, width + 1, width + 2, max(width - 2, 1)], [60, 1, 1, 2], k=rng.randrange(1, 30))
        text = "".join(",".join(rng.choices(cells, odds, k=each)) + rng.choice(["\n", "\r\n"]) for each in widths)
        text = rng.choice([text, text.removesuffix("\n")]) or "\n"
        answers.append(is_table_by_hand(text, width))
        assert Lines(text.encode(), ",").are_table(width) == answers[-1], text
    assert 30 < sum(answers) < 470


def test_the_cells_of_each_record_are_counted():
    rng = random.Random(0)
    for _ in range(100):
        widths = rng.choices([1, 2, 3, 70], k=rng.randrange(1, 30))
        text = "\n".join(",".join(rng.choices(["abc", '"a\n,b"'], k=each)) for each in widths)
        lines = Lines((text + rng.choice(["", "\n"])).encode(), ",")
        assert (lines.widths().tolist(), lines.end_of_records()) == (widths, len(lines.data))


def test_the_bound_on_marks_between_ends_is_never_too_low():
    rng = random.Random(0)
    for _ in range(300):
        text = "".join(rng.choices("[a\n", [rng.random(), rng.random(), 0.01], k=rng.randrange(2000)))
        most = max(line.count("[") for line in text.split("\n"))
        assert most <= bits.most_between(*bits.where(text.encode(), "[", "\n")) <= most + 192
