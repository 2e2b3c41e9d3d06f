"""`rocsolid sample-size`."""

from typing import Annotated

from cyclopts import Parameter

import rocsolid
from rocsolid.cli.form import Form
from rocsolid.cli.parameters import SHARE
from rocsolid.cli.values import refuse


def command(
    *,
    auc: Annotated[float, SHARE, Parameter(metavar="A")],
    baseline_auc: Annotated[float | None, SHARE, Parameter(metavar="B")] = None,
    correlation: Annotated[float | None, Parameter(metavar="R", allow_leading_hyphen=True)] = None,
    power: Annotated[float | None, SHARE, Parameter(metavar="P")] = None,
    significance_level: Annotated[float | None, SHARE, Parameter(metavar="ALPHA")] = None,
    width: Annotated[float | None, SHARE, Parameter(metavar="W")] = None,
    confidence_level: Annotated[float | None, SHARE, Parameter(metavar="C")] = None,
    negatives_per_positive: Annotated[float, Parameter(metavar="N")] = 1,
    form: Form = Form(),
) -> None:
    """The positives and negatives needed to tell an AUC from 0.5 or from another, or to estimate it closely.

    ```
    rocsolid sample-size --auc 0.75 --power 0.9
    rocsolid sample-size --auc 0.85 --baseline-auc 0.8 --correlation 0.6
    rocsolid sample-size --auc 0.85 --width 0.1 --negatives-per-positive 4
    ```

    Args:
        auc: The AUC that the model is expected to have.
        baseline_auc: The AUC of a model that scores the same rows, to tell it from in place of 0.5.
        correlation: With --baseline-auc, the correlation of the two models' scores within a class.
        power: The chance that a two-sided test shows the difference, by default 0.9.
        significance_level: Of that test, by default 0.05.
        width: In place of --power: the width of the AUC's interval, from end to end.
        confidence_level: Of that interval, by default 0.95.
        negatives_per_positive: The mix of the classes in the study.
    """
    form.check()
    if width is None:
        refuse("is for --width. The level of a test is --significance-level.", confidence_level=confidence_level)
    else:
        refuse("is for a test, and --width for an interval. Pass one aim.", significance_level=significance_level)
    aim = {"baseline_auc": baseline_auc, "correlation": correlation, "power": power, "width": width}
    aim |= {"significance_level": significance_level, "confidence_level": confidence_level}
    chosen = {name: value for name, value in aim.items() if value is not None}
    size = rocsolid.sample_size(auc, negatives_per_positive=negatives_per_positive, **chosen)
    form.show({"": size})
