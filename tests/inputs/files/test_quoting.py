import random
import re

import pytest

from rocsolid.inputs.files.formats import quoting

CELL = r'(?:"(?:[^"]|"")*"|[^",\r\n]*)'


def counted_by_hand(text, width):
    if not re.fullmatch(rf"{CELL}(?:[,\r\n]{CELL})*", text):
        return None
    counts = [line.count(",") for line in re.sub(r'"[^"]*"', "", text).split("\n")]
    return None if width and max(counts) >= width else sum(counts)


@pytest.mark.parametrize(("width", "chunk"), [(None, 1 << 18), (None, 70), (9, 1 << 18)])
def test_separators_are_counted_outside_well_placed_quotes(monkeypatch, width, chunk):
    monkeypatch.setattr(quoting, "_CACHED_BYTES", chunk)
    rng, answers = random.Random(0), set()
    cells, odds = ["", "abc", '""', '"a,""b"', '"a\n,b"', '5"', '"a"b', '"'], [40, 40, 20, 20, 20, 0.4, 0.4, 0.4]
    for _ in range(1000):
        pieces = rng.choices(cells, odds, k=rng.randrange(60))
        text = "".join(cell + rng.choice([",", ",", "\n", ",", "\r\n"]) for cell in pieces)[
            : rng.choice([64, 128, 999])
        ]
        answers.add(answer := counted_by_hand(text, width))
        assert quoting.separators_in(text.encode(), ",", width=width) == answer, text
    assert None in answers
    assert len(answers) > 10
