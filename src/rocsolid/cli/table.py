"""`rocsolid table`."""

from typing import Annotated

from cyclopts import Parameter

import rocsolid
from rocsolid.cli.cut_offs import CutOffs
from rocsolid.cli.form import Form
from rocsolid.cli.intervals import Intervals
from rocsolid.cli.loading import LoadedRows
from rocsolid.cli.options import Files, InputOptions
from rocsolid.cli.parameters import OUTPUT, SWITCH
from rocsolid.cli.printing import show
from rocsolid.cli.values import check, given, refuse


def command(
    *files: Files,
    options: InputOptions = InputOptions(),
    cut_offs: CutOffs = CutOffs(),
    intervals: Intervals = Intervals(),
    form: Form = Form(),
    csv: Annotated[bool, SWITCH, Parameter(group=OUTPUT, help="Print it as CSV, as for a spreadsheet.")] = False,
) -> None:
    """A manuscript's table: each marker's AUC, cut-off, sensitivity, specificity, predictive values and ratios.

    Each marker is evaluated on its own rows. With no rule for the cut-offs, they are those of --best youden.

    ```
    rocsolid table study.xlsx --label Diagnosis --positive Disease --score CRP --score PCT --latex
    rocsolid table study.csv --score CRP --score PCT --threshold CRP=10 --threshold PCT=0.5 --csv
    ```
    """
    check(cut_offs, intervals, form)
    if csv:
        refuse("does not go with --csv. Pass one of the two.", **given(form))
    with options.open(files) as predictions:
        rows = LoadedRows(predictions, options)
        rules = cut_offs.keywords(rows)
        table = rocsolid.marker_table(dict(rows.evaluations()), **rules, **intervals.keywords)
    if csv:
        show(table.to_csv().removesuffix("\n"))
    else:
        form.show({"": table})
