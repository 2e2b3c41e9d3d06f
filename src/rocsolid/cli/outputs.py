"""The files that a command writes: what is refused before the work, and saved counts."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from rocsolid.cli.parameters import OUTPUT
from rocsolid.display.saving import check_plot_path
from rocsolid.errors import InputError, option, quoted
from rocsolid.runtime.outputs import check_output

if TYPE_CHECKING:
    from rocsolid.evaluation import Evaluation

Save = Annotated[
    str | None, Parameter(group=OUTPUT, metavar="OUT.parquet", help="Save the counts, for `rocsolid merge`.")
]


def save_to(path: str | None, evaluation: "Evaluation") -> None:
    """Saves an evaluation's counts, if that was asked for."""
    if path is not None:
        from rocsolid.accumulator import save_counts

        save_counts(evaluation, path)


def check_outputs(outputs: Mapping[str, str | None], files: Sequence[str], parts: Iterable[Path]) -> None:
    """Refuses outputs, by the name of their option, that cannot be written or that would cost data.

    `files` are the inputs as they were typed, and `parts` the files behind those.
    """
    paths = {name: path for name, path in outputs.items() if path is not None}
    # Standard input may be a file.
    inputs = [*parts, *[Path("/dev/stdin")] * ("-" in files)]
    targets = {name: check_output(path, inputs) for name, path in paths.items()}
    for first, second in combinations(targets, 2):
        if targets[first] == targets[second]:
            raise InputError(f"{option(first)} and {option(second)} name the same file. Give each its own.")
    for name, path in paths.items():
        _refuse_within(files, targets[name], path)
        _CHECKS[name](path)


def _refuse_within(files: Sequence[str], target: Path, path: str) -> None:
    for folder in files:
        if Path(folder).is_dir() and target.is_relative_to(Path(folder).resolve()):
            raise InputError(
                f"Cannot write {quoted(path)}: it is inside the input {quoted(folder)}, where the next run would take "
                "it for a part. Choose another place."
            )


def _check_page(path: str) -> None:
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"Cannot write a page to {quoted(path)}. End its name in .html.")


def _check_counts(path: str) -> None:
    """Counts replace only counts: predictions are often Parquet too."""
    from rocsolid.engines.saved import holds_counts

    target = Path(path).expanduser()
    if path == "-":
        raise InputError("--save writes a file, and not to standard output. Give it a name.")
    if target.exists() and target.stat().st_size and not holds_counts(path):
        raise InputError(
            f"Cannot write {quoted(path)}: it holds something other than saved counts, which would be lost. "
            "Choose another name, or remove it."
        )


_CHECKS = {"report": _check_page, "out": _check_page, "plot": check_plot_path, "save": _check_counts}
