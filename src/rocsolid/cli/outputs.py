"""The options that say where results go, and the writing of them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Group, Parameter

from rocsolid.cli.options import SWITCH
from rocsolid.cli.printing import rendered, show
from rocsolid.cli.values import refuse
from rocsolid.errors import InputError, option, quoted

if TYPE_CHECKING:
    from rocsolid.evaluation import Evaluation
    from rocsolid.results.record import Record

OUTPUT = Group("Output", sort_key=9)

Save = Annotated[
    str | None, Parameter(group=OUTPUT, metavar="OUT.parquet", help="Save the counts, for `rocsolid merge`.")
]


@Parameter(name="*", group=OUTPUT)
@dataclass(frozen=True, kw_only=True)
class Form:
    """How results are printed."""

    json: Annotated[bool, SWITCH] = False
    """Print the result as JSON and nothing else."""
    markdown: Annotated[bool, SWITCH] = False
    """Print it as Markdown, as for a pull request."""

    def check(self) -> None:
        """Refuses what is wrong whatever the data."""
        if self.json:
            refuse("does not go with --json. Pass one of the two.", markdown=self.markdown)

    def show(self, results: "Mapping[str, Record]") -> None:
        """Prints one result, or several under their names."""
        show(rendered(results, "json" if self.json else "markdown" if self.markdown else "text"))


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
    if not paths:
        return
    from rocsolid.outputs import check_output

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


def _check_plot(path: str) -> None:
    from rocsolid.display.saving import check_plot_path

    check_plot_path(path)


def _check_counts(path: str) -> None:
    """Counts replace only counts: predictions are often Parquet too."""
    from rocsolid.engines.saved import SavedFile

    target = Path(path).expanduser()
    if path == "-":
        raise InputError("--save writes a file, and not to standard output. Give it a name.")
    try:
        if target.exists() and target.stat().st_size:
            SavedFile(path)
    except InputError:
        raise InputError(
            f"Cannot write {quoted(path)}: it holds something other than saved counts, which would be lost. "
            "Choose another name, or remove it."
        ) from None


_CHECKS = {"report": _check_page, "out": _check_page, "plot": _check_plot, "save": _check_counts}
