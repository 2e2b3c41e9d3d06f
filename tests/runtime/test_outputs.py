import errno
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from rocsolid import InputError
from rocsolid.runtime.outputs import check_output, written_atomically
from tests.oracles import binormal


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    target = tmp_path / "report.html"
    target.write_text("old")

    def write_half():
        with written_atomically(target) as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("report.html", "old")]


@pytest.mark.skipif(sys.platform != "linux", reason="limits the size of files")
@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--save out.parquet", 'write "out.parquet"'),
        ("--report out.html", 'write "out.html"'),
        ("--plot out.png", 'write "out.png"'),
        ("--plot out.pdf", 'write "out.pdf"'),
        ("--max-memory 1MB", "set TMPDIR"),
        ("--json", "the output"),
    ],
)
def test_a_full_disk_is_named_with_status_2_and_leaves_nothing(tmp_path, options, named):
    labels, scores = binormal(300_000)
    pl.DataFrame({"y": labels, "s": scores}).write_parquet(tmp_path / "rows.parquet")
    program = "import resource as r, rocsolid.cli as c; r.setrlimit(r.RLIMIT_FSIZE, (5000, 5000)); c.main()"
    command = [sys.executable, "-Bc", program, "eval", "rows.parquet", "--label", "y", "--score", "s", *options.split()]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command, cwd=tmp_path, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith("Error: There is no room")
    assert named in done.stderr
    assert "Traceback" not in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["rows.parquet"]


def test_a_folder_that_refuses_a_file_is_tried_once(tmp_path, monkeypatch):
    tried = []

    def refuse(path, *_, **__):
        tried.append(path)
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr("os.open", refuse)
    with pytest.raises(InputError, match="permission denied"):
        check_output(tmp_path / "out.html")
    assert [Path(path).parent for path in tried] == [tmp_path]


def test_an_input_is_refused_under_any_name(tmp_path):
    source, link = tmp_path / "scores.csv", tmp_path / "link.html"
    source.write_text("label,score")
    link.symlink_to(source)
    with pytest.raises(InputError, match="is an input"):
        check_output(link, [source])


@pytest.mark.parametrize(
    ("name", "cause"),
    [(".", "is a folder"), ("nowhere/out.png", "does not exist"), ("x" * 300, "too long"), ("a\0b", "null")],
)
def test_a_place_that_cannot_be_written_is_refused(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        check_output(tmp_path / name)


@pytest.mark.parametrize("path", [None, 3, "~no-such-user/out.html"])
def test_what_is_no_path_is_refused(path):
    with pytest.raises(InputError, match="Cannot write"):
        check_output(path)
