"""A sample size in words."""

from rocsolid.display import numbers
from rocsolid.display.document import Document, Facts, Heading, Remark
from rocsolid.display.summaries import describes
from rocsolid.results.planning import SampleSize

_FEW = 10


def _aim(size: SampleSize) -> str:
    if size.confidence_level is not None:
        return (
            f"If the AUC is {size.auc:g}, its {numbers.interval(size.confidence_level)} will be about "
            f"{size.width:g} wide from end to end, and wider in some samples."
        )
    return (
        f"If the AUC is {size.auc:g}, a two-sided test at the level {size.significance_level:g} tells it from 0.5 "
        f"with a power of {size.power:g}. That shows only that the model beats chance; to learn how good it is, plan "
        "for the width of its interval."
    )


@describes.register
def _sample_size(size: SampleSize) -> Document:
    counts = {"Positives": size.n_positive, "Negatives": size.n_negative, "In all": size.n_positive + size.n_negative}
    too_few = Remark(f"The formula is for large samples, and is rough with fewer than {_FEW} rows of a class.")
    return [
        Heading("Sample size"),
        Facts([(name, numbers.amount(count)) for name, count in counts.items()]),
        f"{_aim(size)} The rows are taken to be independent and of equal weight.",
        *[too_few] * (min(counts.values()) < _FEW),
    ]
