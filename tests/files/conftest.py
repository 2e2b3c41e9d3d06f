import json

import pytest

from rocsolid.cli import run
from rocsolid.files.formats import text


@pytest.fixture
def saved(tmp_path):
    def save(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def command(capsys):
    """Runs a command, and gives its JSON or, if it is refused, its message."""

    def run_for_result(*arguments):
        status = run([*map(str, arguments), "--json"])
        output, errors = capsys.readouterr()
        assert status in (0, 2), errors
        return errors if status else json.loads(output)

    return run_for_result


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 16)
