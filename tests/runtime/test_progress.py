import io
import time

import pytest

from rocsolid.runtime import progress as module


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("stream", "patience", "shown"), [(Terminal, 0, True), (Terminal, 60, False), (io.StringIO, 0, False)]
)
def test_the_bar_needs_a_terminal_and_a_long_job(monkeypatch, stream, patience, shown):
    stderr = stream()
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr", stderr)
    monkeypatch.setattr(module, "_PATIENCE_SECONDS", patience)
    with module.progress("Reading [bold]", total=2) as advance:
        advance(1)
    assert ("Reading [bold]" in stderr.getvalue()) == shown


def test_waiting_shows_a_bar_though_nothing_advances(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr", stderr := Terminal())
    monkeypatch.setattr(module, "_PATIENCE_SECONDS", 0)
    with module.waiting("Sorting"):
        deadline = time.monotonic() + 60
        while "Sorting" not in stderr.getvalue() and time.monotonic() < deadline:
            time.sleep(0.01)
    assert "Sorting" in stderr.getvalue()
