"""How right a model's scores are as probabilities."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from rocsolid.calibration.chart import reliability
from rocsolid.display import numbers
from rocsolid.display.chart_data import PAGE_PIXELS, Chart, Reliability
from rocsolid.display.document import Document, Facts, remarks
from rocsolid.display.result import Result
from rocsolid.inference.result import Estimate, estimate_table, methods_on

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, repr=False, eq=False)
class Calibration(Result):
    """The scores as probabilities, at `prevalence`. `brier` is `miscalibration - discrimination + uncertainty`."""

    title = "Calibration"

    brier: float
    log_loss: float
    """The log loss in nats, which is infinite if a row's own class was given the probability 0."""
    miscalibration: float
    """The part of the Brier score that the best recalibration of this sample would remove."""
    discrimination: float
    """The amount by which the recalibrated scores beat giving every row the prevalence."""
    uncertainty: float
    """The Brier score of giving every row the prevalence."""
    mean_probability: float
    """The mean probability of a positive."""
    bias: float
    """The mean probability less the prevalence."""
    ece: float
    """The expected calibration error: the mean gap between probability and outcome, over ten bins of equal width."""
    ece_by_chance: float
    """The `ece` that a calibrated model would have on average, in a sample like this one."""
    estimates: dict[str, Estimate]
    """`brier`, `log_loss`, `bias`, `calibration_slope`, `calibration_intercept` and `observed_to_expected`."""
    prevalence: float
    """The stated prevalence or, with none, the sample's."""
    sample_prevalence: float
    direction: str
    """Under `"lower"`, a score is the probability of a negative."""
    curve: "pl.DataFrame"
    """A row for each isotonic step, by rising probability of a positive.

    `least`, `most` and `predicted` are the range and the mean of that probability, `observed` is the share of
    positives with its interval `low` to `high`, and `share` is the step's part of the population. `positives` and
    `negatives` are the sample's.
    """
    remarks: tuple[str, ...]

    @property
    def table(self) -> "pl.DataFrame":
        """The rows of `curve`."""
        return self.curve.clone()

    def describe(self) -> Document:
        """Returns the mean losses, the parts of the Brier score, and the bias in words."""
        return [estimate_table(list(self.estimates.values())), _split(self), _finding(self), *remarks(self.remarks)]

    def reliability(self, pixels: int) -> Reliability:
        """Returns the reliability chart, for axes of so many pixels."""
        return reliability(self.curve, self.estimates["brier"], pixels)

    def charts(self) -> list[Chart]:
        """Returns the reliability chart."""
        return [self.reliability(PAGE_PIXELS)]

    def methods(self) -> list[str]:
        """Returns how calibration was assessed."""
        return [
            "Calibration was assessed by the slope of a logistic regression of the outcome on the log odds of the "
            "predictions, the intercept with that slope held at 1 (Cox, 1958), the ratio of observed to expected "
            "events, the expected calibration error on ten bins of equal width, and the Brier score with its "
            "decomposition by isotonic regression (Dimitriadis, Gneiting and Jordan, 2021).",
            *methods_on(self.estimates.values()),
        ]


def _split(found: Calibration) -> Facts:
    """Returns the three parts of the Brier score."""
    parts = [
        ("Uncertainty", found.uncertainty, "the Brier score of giving every row the prevalence"),
        ("- Discrimination", found.discrimination, "what the ranking gains on that"),
        ("+ Miscalibration", found.miscalibration, "what recalibrating on this sample would remove"),
    ]
    return Facts([(name, f"{numbers.figure(value)}, {meaning}") for name, value, meaning in parts])


def _on_slope(slope: Estimate) -> str:
    if slope.high is not None and slope.high < 1:
        return " The slope is below 1, so the probabilities are too extreme, as after overfitting."
    return " The slope is above 1, so the probabilities are too cautious." * (slope.low is not None and slope.low > 1)


def _finding(found: Calibration) -> str:
    """Returns calibration in the large, the expected calibration error, and what the slope shows."""
    source = "in the sample" if found.prevalence == found.sample_prevalence else "as stated"
    return (
        f"The scores expect {numbers.percent(found.mean_probability)} of the rows to be positive, "
        f"against {numbers.percent(found.prevalence)} {source}. The expected calibration error (ECE) is "
        f"{numbers.figure(found.ece)}, where a calibrated model would have about "
        f"{numbers.figure(found.ece_by_chance)} by chance.{_on_slope(found.estimates['calibration_slope'])}"
    )
