import pytest

from rocsolid import InputError
from rocsolid.outputs import check_output, written_atomically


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
