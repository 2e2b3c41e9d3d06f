"""Calibration in words."""

from rocsolid.display import numbers
from rocsolid.display.document import Document, Facts
from rocsolid.display.summaries import describes
from rocsolid.display.summaries.estimate import estimate_table, remarks
from rocsolid.results.calibration import Calibration


def _split(found: Calibration) -> Facts:
    """The three parts of the Brier score."""
    parts = [
        ("Uncertainty", found.uncertainty, "the Brier score of giving every row the prevalence"),
        ("- Discrimination", found.discrimination, "what the ranking gains on that"),
        ("+ Miscalibration", found.miscalibration, "what recalibrating on this sample would remove"),
    ]
    return Facts([(name, f"{numbers.figure(value)}, {meaning}") for name, value, meaning in parts])


def _finding(found: Calibration) -> str:
    """Calibration in the large."""
    source = "in the sample" if found.prevalence == found.sample_prevalence else "as stated"
    return (
        f"The scores expect {numbers.percent(found.mean_probability)} of the rows to be positive, "
        f"against {numbers.percent(found.prevalence)} {source}."
    )


@describes.register
def _calibration(found: Calibration) -> Document:
    return [estimate_table(list(found.estimates.values())), _split(found), _finding(found), *remarks(found.remarks)]
