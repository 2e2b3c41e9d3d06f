"""`rocsolid explain`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from rocsolid.cli.loading import LoadedRows
from rocsolid.cli.options import Files, InputOptions
from rocsolid.cli.outputs import check_outputs
from rocsolid.cli.parameters import OUTPUT
from rocsolid.cli.printing import show
from rocsolid.cli.values import given, refuse
from rocsolid.errors import InputError

_USUAL_NAME = "explainer.html"

Out = Annotated[
    str | None, Parameter(group=OUTPUT, metavar="OUT.html", help=f"The page to write, by default {_USUAL_NAME}.")
]


def command(*files: Files, options: InputOptions = InputOptions(), out: Out = None) -> None:
    """Write a page that shows why the area under the ROC curve is the share of pairs ranked rightly.

    It opens on a small example or, given a file, on its rows or a sample of them.

    ```
    rocsolid explain
    rocsolid explain predictions.csv --label outcome --score risk --out lesson.html
    ```
    """
    if out is None and Path(_USUAL_NAME).exists():
        raise InputError(f"{_USUAL_NAME} exists. Choose a name with --out, or that one to replace it.")
    out = _USUAL_NAME if out is None else out
    if files:
        with options.open(files) as predictions:
            check_outputs({"out": out}, files, predictions.paths)
            rows = LoadedRows(predictions, options)
            if len(rows.scores) > 1:
                raise InputError("The page shows one model. Give one file and one --score.")
            ((_, evaluation),) = rows.evaluations()
            evaluation.explain(out)
    else:
        from rocsolid.display.explainer import write_explainer

        refuse("is for reading a file. Give the file too.", **given(options))
        check_outputs({"out": out}, files, [])
        write_explainer(out)
    show(f"Wrote {out}. Open it in a browser.")
