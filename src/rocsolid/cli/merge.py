"""`rocsolid merge`."""

from typing import Annotated

from cyclopts import Parameter

import rocsolid
from rocsolid.cli.analysis import Analysis
from rocsolid.cli.form import Form
from rocsolid.cli.intervals import Intervals
from rocsolid.cli.options import MaxMemory, Prevalence
from rocsolid.cli.outputs import Save, check_outputs, save_to
from rocsolid.cli.pictures import Pictures
from rocsolid.cli.values import check, stated_prevalence
from rocsolid.files.sources import sources

SavedFiles = Annotated[
    str, Parameter(name="FILE", help="Counts that `rocsolid eval --save` wrote, or a folder or quoted glob of them.")
]


def command(
    *files: SavedFiles,
    prevalence: Prevalence = None,
    max_memory: MaxMemory = None,
    analysis: Analysis = Analysis(),
    intervals: Intervals = Intervals(),
    form: Form = Form(),
    pictures: Pictures = Pictures(),
    save: Save = None,
) -> None:
    """The exact figures of all the rows behind some saved counts, such as a month of daily runs.

    ```
    rocsolid eval monday.parquet --save counts/monday.parquet
    rocsolid merge counts/ --max-fpr 0.01
    ```
    """
    from rocsolid.accumulator import merge_saved

    check(analysis, intervals, form)
    pictures.check(rocsolid.Evaluation)
    parts = [part for file in files for part in sources(file)]
    paths = [part.path for part in parts]
    check_outputs(pictures.paths | {"save": save}, files, paths)
    evaluation = merge_saved(paths, prevalence=stated_prevalence(prevalence), max_memory=max_memory)
    findings = analysis.findings(evaluation, intervals)
    point = findings.first("operating_points")
    pictures.write(evaluation, findings, point=point, thresholds=analysis.decisions.chosen, **intervals.keywords)
    save_to(save, evaluation)
    form.show({"": findings})
