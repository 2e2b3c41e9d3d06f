"""Every example in the manual runs, in a scratch folder that holds a copy of examples/."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def fences(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if fences(page, language)], ids=lambda page: page.stem
    )


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    for name in ("MLFLOW_DISABLE_TELEMETRY", "DO_NOT_TRACK"):
        monkeypatch.setenv(name, "true")
    # MLflow notes its store in this variable, which is thus put back after the test.
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path / 'mlflow.db'}")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


@pages_with("pycon")
def test_python_examples_print_what_the_page_shows(page):
    examples = doctest.DocTestParser().get_doctest("\n".join(fences(page, "pycon")), {}, page.name, str(page), 0)
    results = doctest.DocTestRunner(optionflags=FLAGS).run(examples)
    assert results.attempted
    assert not results.failed


@pages_with("console")
def test_commands_succeed_and_print_what_the_page_shows(page):
    for fence in fences(page, "console"):
        for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", fence, re.MULTILINE):
            if not re.search(r"(^|\| )rocsolid ", command):
                continue
            run = subprocess.run(command, shell=True, capture_output=True, text=True, check=False)
            assert run.returncode in ((0, 1, 3) if "rocsolid gate" in command else (0,)), f"{command}\n{run.stderr}"
            printed = run.stderr + run.stdout
            assert not shown.strip() or doctest.OutputChecker().check_output(shown, printed, FLAGS), printed
