"""The options that make the labels the end of each row's follow-up."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

import rocsolid
from rocsolid.cli.loading import LoadedRows, as_in
from rocsolid.cli.models import compared
from rocsolid.cli.parameters import SURVIVAL
from rocsolid.cli.values import given, refuse
from rocsolid.files.names import folded
from rocsolid.files.request import Role

if TYPE_CHECKING:
    from rocsolid.comparison.comparison import Comparison
    from rocsolid.evaluation import Evaluation
    from rocsolid.survival.comparison import SurvivalComparison
    from rocsolid.survival.evaluation import SurvivalEvaluation


@Parameter(name="*", group=SURVIVAL)
@dataclass(frozen=True, kw_only=True)
class SurvivalOptions:
    """These options say how long each row was followed, and by when the event counts."""

    event_time: Annotated[str | None, Parameter(metavar="COL")] = None
    """How long each row was followed. --label is then how that ended, and --positive the event, by default 1."""
    censored: Annotated[str | None, Parameter(metavar="VALUE")] = None
    """The label of a row that is still waiting, by default 0. Any other label is a competing event."""
    horizon: Annotated[float | None, Parameter(metavar="T")] = None
    """Judge the scores for having the event by this time. Without it, they are judged by Harrell's C."""
    concordance: Annotated[Literal["harrell", "uno"] | None, Parameter(metavar="KIND")] = None
    """Judge them by this concordance, harrell or uno, of the events up to any --horizon."""

    @property
    def is_concordance(self) -> bool:
        """Whether the models are judged on the order of all the times."""
        return self.event_time is not None and (self.horizon is None or self.concordance is not None)

    @property
    def keywords(self) -> dict[str, Any]:
        """The keywords that choose the concordance, if that is the judge."""
        return {"weighting": self.concordance or "harrell", "horizon": self.horizon} if self.is_concordance else {}

    def check(self) -> None:
        """Refuses what is wrong whatever the data."""
        if self.event_time is None:
            refuse("is for a time to an event. Name the column of times with --event-time.", **given(self))

    def check_beside(self, of_two_classes: dict[str, Any], **of_neither: Any) -> None:
        """Refuses the options that need a horizon where there is none, and those that times never take."""
        if self.event_time is not None:
            refuse("does not go with --event-time. Leave out one of them.", **of_neither)
        if self.is_concordance:
            refuse(
                "is for two classes. Say by when the event counts with --horizon, and no --concordance.",
                **of_two_classes,
            )

    def _arguments(self, rows: LoadedRows) -> dict[str, Any]:
        """Reads the rows, and returns the keywords that `evaluate_survival` and `compare_survival` share."""
        self.check_beside({}, prevalence=rows.options.prevalence, predicted=rows.options.predicted)
        data = rows.whole("--event-time")
        (censored,) = as_in(data[rows.labels], [self.censored or "0"])
        if folded(str(censored)) == "none" and censored not in data[rows.labels].unique().to_list():
            censored = None
        columns = {"time": rows.predictions.column(Role.EVENT_TIME), "event": rows.labels}
        positive = 1 if rows.positive is None else rows.positive
        return rows.keywords(data=data, positive=positive, censored=censored, **columns)

    def evaluations(self, rows: LoadedRows, **keywords: Any) -> Iterator[tuple[str, "Evaluation | SurvivalEvaluation"]]:
        """Evaluates each score column in turn, at the horizon if there is one. Plain rows take the `keywords`."""
        if self.event_time is None:
            yield from rows.evaluations(**keywords)
            return
        arguments = self._arguments(rows)
        for score, direction in rows.options.directions(rows.predictions).items():
            found = rocsolid.evaluate_survival(scores=score, direction=direction, **arguments)
            yield score, found if self.horizon is None or self.concordance else found.at_horizon(self.horizon)

    def comparison(
        self, rows: LoadedRows, files: Sequence[str], baseline: str | None
    ) -> "Comparison | SurvivalComparison":
        """Compares the score columns, at the horizon if there is one."""
        models = compared(rows, files, baseline)
        if self.event_time is None:
            return rows.comparison(**models)
        found = rocsolid.compare_survival(**models, **self._arguments(rows))
        return found if self.horizon is None or self.concordance else found.at_horizon(self.horizon)
