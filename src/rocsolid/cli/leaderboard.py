"""`rocsolid leaderboard`."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from cyclopts import Parameter

import rocsolid
from rocsolid.cli.classes import ClassOptions
from rocsolid.cli.form import Form
from rocsolid.cli.intervals import ConfidenceLevel
from rocsolid.cli.loading import LoadedRows
from rocsolid.cli.models import Margin, MetricOptions
from rocsolid.cli.options import InputOptions
from rocsolid.cli.outputs import check_outputs
from rocsolid.cli.parameters import ANALYSIS, COLUMNS, INTERVALS
from rocsolid.cli.pictures import Pictures
from rocsolid.cli.printing import tell
from rocsolid.cli.values import check, given, stated_prevalence
from rocsolid.errors import InputError, rows_named_by
from rocsolid.files.request import Role

if TYPE_CHECKING:
    import polars as pl

_COLUMN = Parameter(metavar="COL")
# A path that starts with run1 names a model, since trackers call every experiment a run.
_RUN, _FOLD = (
    re.compile(rf"(?:^(?!run)|[-_. /])(?:{words})[-_= ]?(\d+)(?![^-_. /])", re.IGNORECASE)
    for words in ("seed|run|repeat", "fold")
)


class _Place(NamedTuple):
    """What the name of a file says of its rows. What it does not say is empty."""

    model: str
    run: str
    fold: str


@Parameter(name="*", group=COLUMNS)
@dataclass(frozen=True, kw_only=True)
class DesignOptions:
    """The columns that say whose each row is."""

    model: Annotated[str | None, _COLUMN] = None
    """The model that each row is from, in one long table. By default, the column model."""
    run: Annotated[str | None, _COLUMN] = None
    """The seed, or the repeat of a cross-validation."""
    fold: Annotated[str | None, _COLUMN] = None
    """The fold in which each row was held out, for out-of-fold predictions."""
    dataset: Annotated[str | None, _COLUMN] = None
    """The data set that each row is from."""


def command(
    *files: Annotated[
        str, Parameter(name="FILE", help="One table of all the models, or a folder with a file for each model and run.")
    ],
    options: InputOptions = InputOptions(),
    design: DesignOptions = DesignOptions(),
    metric: MetricOptions = MetricOptions(),
    baseline: Annotated[
        str | None, Parameter(group=ANALYSIS, metavar="MODEL", help="Also test every model against this one.")
    ] = None,
    margin: Margin = None,
    classes: ClassOptions = ClassOptions(),
    confidence_level: ConfidenceLevel = 0.95,
    rng: Annotated[
        int | None, Parameter(group=INTERVALS, metavar="SEED", help="The seed of the draws behind the ties.")
    ] = None,
    form: Form = Form(),
    pictures: Pictures = Pictures(),
) -> None:
    """Which model is the best? A ranking that allows for folds, seeds and picking the winner.

    In a folder, a file is named MODEL.csv, MODEL/RUN.csv or like MODEL_seed1_fold0.csv.

    ```
    rocsolid leaderboard long.csv --label y --score score --model model --id id --run seed
    rocsolid leaderboard predictions/ --id id --fold fold --latex
    ```
    """
    from rocsolid.experiments.checks import on_unused_folds

    check(metric, classes, form)
    pictures.check(rocsolid.Leaderboard)
    of_files = _named_files(files) if design.model is None else {}
    is_wide = not of_files and design.model is None and classes.classes is None and len(options.score) > 1
    columns = _usual_columns(next(iter(of_files or files), "-"), options)
    if not is_wide:
        # Without these two, the rows of several models would pass for those of one.
        design = replace(design, model="model") if not (of_files or design.model) and "model" in columns else design
        needs_ids = of_files or design.model or design.run or "id" in columns
        options = replace(options, id=("id",)) if needs_ids and not options.id else options
    tables: list[tuple[LoadedRows, Any]] = []
    for parts in [[file] for file in of_files] or [list(files)]:
        with options.open(parts, by=list(given(design).values())) as predictions:
            check_outputs(pictures.paths, files, predictions.paths)
            rows = LoadedRows(predictions, options)
            is_one_of_classes = classes.classes is not None and not (of_files or design.model)
            is_by_column = (is_wide or is_one_of_classes) and not options.id and design.run is None
            tables.append((rows, rows.data(None if is_by_column else "Matching the models' rows by id")))
    (rows, data), starts = tables[0], [0, *accumulate(len(frame) for _, frame in tables[:-1])]
    keywords: dict[str, Any] = dict(zip(given(design), rows.predictions.columns[Role.SEGMENT], strict=True))
    if of_files:
        frames = [frame for _, frame in tables]
        data, keywords = _stacked(frames), _keys_of(of_files.values(), list(map(len, frames))) | keywords
    keywords |= _meaning(rows, data, classes, is_wide=is_wide)
    keywords |= {"id": rows.predictions.columns[Role.ID] or None, "confidence_level": confidence_level, "rng": rng}
    keywords["max_memory"] = options.max_memory

    def position(row: int) -> str:
        part = bisect_right(starts, row) - 1
        return tables[part][0].predictions.position(row - starts[part])

    scores = rows.scores if is_wide or classes.classes is not None else rows.scores[0]
    with rows_named_by(position):
        board = rocsolid.leaderboard(scores=scores, metric=metric.chosen, **keywords)
    findings = board.findings({str(name): name for name in board}.get(baseline or "", baseline), margin or 0.0)
    if "fold" in columns and "fold" not in (*keywords, *getattr(data, "columns", ())):
        tell(on_unused_folds())
    pictures.write(board, findings)
    form.show({"": findings})


def _is_pipe(file: str) -> bool:
    """Tells whether a look at a file would use it up."""
    return file == "-" or Path(file).is_fifo()


def _usual_columns(file: str, options: InputOptions) -> list[str]:
    """Lists those of the columns `model`, `id` and `fold` that a file has. A pipe is taken to have ids."""
    from rocsolid.files.dataset import Dataset
    from rocsolid.files.names import matches

    if _is_pipe(file):
        return ["id"]
    names = Dataset(file, [*options.label, *options.score] or None, options.sheet).names
    return [name for name in ("model", "id", "fold") if matches(name, names)]


def _named_files(files: Sequence[str]) -> dict[str, _Place]:
    """Maps each of several files to the place that its name stands for. A single table has no entry."""
    from rocsolid.files.sources import sources

    listed = [file for file in files if not _is_pipe(file)]
    paths = [source.name for file in listed for source in sources(file)]
    if len(paths) < 2 or len(listed) < len(files):
        return {}
    folders = [*(Path(path).parent for path in paths), *filter(Path.is_dir, map(Path, files))]
    root = Path(os.path.commonpath([folder.absolute() for folder in folders]))
    return {path: _place(path, root) for path in paths}


def _place(path: str, root: Path) -> _Place:
    """Reads the name of a file within a folder. Files that are named only by numbers are of the folder's one model."""
    name = Path(path.removesuffix(".gz").removesuffix(".zst")).absolute().relative_to(root).with_suffix("").as_posix()
    model, *run = _RUN.sub("", _FOLD.sub("", name)).lstrip("-_. /").split("/")
    return _Place(model or root.name, "/".join([*_RUN.findall(name), *run]), "/".join(_FOLD.findall(name)))


def _stacked(frames: list["pl.DataFrame"]) -> "pl.DataFrame":
    """Puts the files' rows one after another. Their columns are in the same order, but may be spelt or typed apart."""
    import polars as pl

    as_text = (frame.cast({pl.Categorical: pl.String}) for frame in frames)
    alike = [frame.rename(dict(zip(frame.columns, frames[0].columns, strict=True))) for frame in as_text]
    return pl.concat(alike, how="vertical_relaxed")


def _keys_of(places: Iterable[_Place], sizes: list[int]) -> dict[str, Any]:
    """Returns the model of each row, and any run and fold, as the files' names give them."""
    import numpy as np
    import polars as pl

    file_of_row = np.repeat(np.arange(len(sizes)), sizes)
    names = zip(_Place._fields, zip(*places, strict=True), strict=True)
    return {role: pl.Series(own).gather(file_of_row) for role, own in names if any(own)}


def _meaning(rows: LoadedRows, data: "pl.DataFrame", classes: ClassOptions, *, is_wide: bool) -> dict[str, Any]:
    """Returns the rows, and the keywords that say what they mean."""
    if classes.classes is not None:
        return classes.arguments(rows, data) | classes.keywords
    if len(rows.scores) > 1 and not is_wide:
        raise InputError("Each model has one --score here. For a score a class, name the classes with --classes.")
    directions, stated = rows.options.directions(rows.predictions), stated_prevalence(rows.options.prevalence)
    # A confidence has become a probability by now.
    by_score = {"direction": directions, "predicted": dict.fromkeys(rows.predictions.predicted, False)}
    own = by_score if is_wide else {name: said.get(rows.scores[0]) for name, said in by_score.items()}
    return rows.keywords(labels=rows.labels, data=data, prevalence=stated, **own)
