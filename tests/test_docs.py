"""Every example in the manual runs, in a scratch folder that holds a copy of examples/."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest

from rocsolid.cli import run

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


@pages_with("pycon")
def test_python_examples_print_what_the_page_shows(page):
    # To doctest a blank line ends the output. White space is not compared, so such lines can be left out.
    source = re.sub(r"\n+", "\n", "".join(fences(page, "pycon")))
    examples = doctest.DocTestParser().get_doctest(source, {}, page.name, str(page), 0)
    results = doctest.DocTestRunner(optionflags=FLAGS).run(examples)
    assert results.attempted
    assert not results.failed


@pages_with("console")
def test_commands_succeed_and_print_what_the_page_shows(page, capsys):
    for fence in fences(page, "console"):
        for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", fence, re.MULTILINE):
            program, *arguments = shlex.split(command.replace("\\\n", ""))
            status, (output, errors) = run(arguments), capsys.readouterr()
            is_a_check = arguments[0] == "gate" or "--fail-on" in arguments
            assert program == "rocsolid"
            assert status in ((0, 1, 3) if is_a_check else (0,)), f"{command}\n{errors}"
            printed = errors + output
            assert not shown.strip() or doctest.OutputChecker().check_output(shown, printed, FLAGS), printed


def test_examples_show_real_output_and_leave_out_only_whole_lines():
    shown = "".join(fence for page in PAGES for language in ("pycon", "console") for fence in fences(page, language))
    assert not re.findall(r"^.*<BLANKLINE>.*|^(?!>>> |\.\.\. ).+\.\.\..*", shown, re.MULTILINE)
