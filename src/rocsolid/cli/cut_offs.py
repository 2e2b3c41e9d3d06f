"""The options that give each of several models a cut-off, and those that ask for a decision curve."""

from dataclasses import dataclass
from typing import Annotated, Any

from cyclopts import Parameter

from rocsolid.cli.loading import LoadedRows
from rocsolid.cli.parameters import ANALYSIS, CUT_OFFS, REPEATED, SHARE, SWITCH
from rocsolid.cli.values import given, refuse
from rocsolid.errors import InputError, option, quoted
from rocsolid.inputs import options
from rocsolid.thresholds.criteria import WithoutSettings


@Parameter(name="*", group=CUT_OFFS)
@dataclass(frozen=True, kw_only=True)
class CutOffs:
    """How each model's cut-off is set."""

    threshold: Annotated[tuple[str, ...], REPEATED, Parameter(metavar="[COL=]T", allow_leading_hyphen=True)] = ()
    """The cut-off of every score column, or of one; repeat it for each."""
    best: Annotated[WithoutSettings | None, Parameter(metavar="BY")] = None
    """Choose each cut-off by this criterion, and give the rates to expect on new data."""
    min_recall: Annotated[float | None, SHARE, Parameter(metavar="RATE")] = None
    """Take the strictest cut-off that has this sensitivity."""
    min_specificity: Annotated[float | None, SHARE, Parameter(metavar="RATE")] = None
    """Take the most sensitive cut-off that has this specificity."""

    def check(self) -> None:
        """Refuses what is wrong whatever the data."""
        if rules := given(self):
            options.exactly_one(**rules)

    def keywords(self, rows: LoadedRows) -> dict[str, Any]:
        """Returns the keywords of `marker_table` for the score columns of some rows."""
        scores = rows.scores
        chosen: dict[str | None, float] = {}
        for text in self.threshold:
            column, _, number = text.rpartition("=")
            for score in rows.options.scores_named("threshold", column, scores) if column else [None]:
                if score in chosen:
                    raise InputError(f"{option('threshold')} is given twice for one score. Pass COL=T for each.")
                chosen[score] = options.written_number("threshold", number)
        if chosen and None not in chosen and (lacking := [score for score in scores if score not in chosen]):
            raise InputError(f"{quoted(lacking[0])} has no cut-off. Pass {option('threshold')} as COL=T for it too.")
        thresholds = {score: chosen.get(score, chosen.get(None)) for score in scores}
        return given(self) | ({"threshold": thresholds} if chosen else {})


@Parameter(name="*", group=ANALYSIS)
@dataclass(frozen=True, kw_only=True)
class Decisions:
    """Whether a decision curve is wanted, and where."""

    decision_curve: Annotated[bool, SWITCH] = False
    """The net benefit of acting on the probabilities, against treating all and treating none."""
    thresholds: Annotated[str | None, Parameter(metavar="A,B,C")] = None
    """The probabilities of that curve, such as 5%,10%,20%. By default, 1% to 99%."""

    def check(self) -> None:
        """Refuses what is wrong whatever the data."""
        if not self.decision_curve:
            refuse("is for a decision curve. Add --decision-curve, or use --threshold.", thresholds=self.thresholds)
        _ = self.chosen

    @property
    def chosen(self) -> list[float] | None:
        """The thresholds that were typed."""
        texts = [] if self.thresholds is None else self.thresholds.split(",")
        return [options.share("thresholds", options.written_number("thresholds", text)) for text in texts] or None
