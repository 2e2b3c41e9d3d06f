import pytest

from rocsolid.cli import run


@pytest.fixture
def rocsolid(capsys, tmp_path, monkeypatch):
    """Runs a command in a scratch folder, and gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: (run(arguments), *capsys.readouterr())
