"""The options that split the rows into segments."""

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from rocsolid.cli.intervals import Intervals
from rocsolid.cli.parameters import REPEATED, SEGMENTS, SHARE, SWITCH
from rocsolid.cli.values import refuse
from rocsolid.display.findings import Findings
from rocsolid.display.keys import SEGMENTS_SHOWN
from rocsolid.errors import InputError, listed, option
from rocsolid.files.request import Role
from rocsolid.inputs.options import written_number
from rocsolid.segments.result import SegmentOutcomes

if TYPE_CHECKING:
    from rocsolid.evaluation import Evaluation
    from rocsolid.files.predictions import Predictions
    from rocsolid.overview.summary import Summary
    from rocsolid.segments.breakdown import Breakdown


@Parameter(name="*", group=SEGMENTS)
@dataclass(frozen=True, kw_only=True)
class SegmentOptions:
    """Which segments, and how their figures are averaged."""

    by: Annotated[tuple[str, ...], Parameter(metavar="COL"), REPEATED] = ()
    """Within each value of this column, and on average over them. Repeat it for each combination of several."""
    weighting: Annotated[Literal["rows", "equal", "pairs", "positives"] | None, Parameter(metavar="BY")] = None
    """What each segment counts for in the mean: by default, its rows."""

    def check(self) -> None:
        """Refuses what is wrong whatever the data."""
        if not self.by:
            refuse("averages over segments. Name their column with --by.", weighting=self.weighting)

    def of(self, result: Any, predictions: "Predictions", **keywords: Any) -> Any:
        """Calls `by` on an evaluation or a comparison with these keywords, or returns None without segments."""
        names = predictions.columns[Role.SEGMENT][: len(self.by)]
        if not names:
            return None
        # A column that is the cluster too is read twice, and the second copy has its role added to its name.
        titled = {name.removesuffix(f" ({Role.SEGMENT})"): name for name in names}
        is_twice = predictions.column(Role.CLUSTER) in titled and len(titled) == len(names)
        return result.by(titled if is_twice else names, **keywords)

    @property
    def keywords(self) -> dict[str, Any]:
        """The keywords for the mean over the segments."""
        return {} if self.weighting is None else {"weighting": self.weighting}


@Parameter(name="*", group=SEGMENTS)
@dataclass(frozen=True, kw_only=True)
class SegmentAnalyses:
    """What else `eval` can tell of the segments of one model of two classes."""

    bins: Annotated[str | None, Parameter(metavar="N|EDGES", allow_leading_hyphen=True)] = None
    """Cut numbers or dates in --by into N bins of equally many rows, or at edges: "18,40,65", or "65," for one."""
    cross: Annotated[bool, SWITCH] = False
    """Split the AUC into the parts within and between segments."""
    baseline: Annotated[str | None, Parameter(metavar="SEGMENT")] = None
    """Give each segment's gap from this one, with intervals and verdicts."""
    margin: Annotated[float | None, SHARE, Parameter(metavar="GAP")] = None
    """The gap from --baseline that is still "not worse"."""
    weak_segments: Annotated[tuple[str, ...], Parameter(metavar="COL"), REPEATED] = ()
    """Search this column for where the model is weak. Repeat it to search several, singly and in pairs."""

    def check(self, segments: SegmentOptions) -> None:
        """Refuses what is wrong whatever the data."""
        self._bins()
        if not segments.by:
            refuse(
                "is for segments. Name their column with --by.",
                bins=self.bins,
                cross=self.cross,
                baseline=self.baseline,
            )
        if self.baseline is None:
            refuse("is for the gaps between segments. Name the one to compare with in --baseline.", margin=self.margin)

    @property
    def in_memory_for(self) -> str | None:
        """The first option, if any, that needs the rows in memory."""
        return next((option(name) for name in ("cross", "bins", "weak_segments") if getattr(self, name)), None)

    def _bins(self) -> Any:
        if self.bins is None:
            return None
        texts = self.bins.removesuffix(",").split(",")
        if re.match(r"\d{4}-", self.bins):  # The edges are dates or times, which `by` reads.
            return texts
        found = [written_number("bins", text) for text in texts]
        return found if "," in self.bins else found[0]

    def added_to(
        self,
        findings: "Findings[Summary]",
        evaluation: "Evaluation",
        predictions: "Predictions",
        segments: SegmentOptions,
        metric: str,
        intervals: Intervals,
        *,
        whole: bool,
    ) -> "Findings[Summary]":
        """Adds all that was asked about segments. Unless `whole`, only the largest segments are given."""
        keywords: dict[str, Any] = {"metric": metric, "confidence_level": intervals.confidence_level}
        names, more = predictions.columns[Role.SEGMENT], {}
        if self.bins is None:
            breakdown = segments.of(evaluation, predictions, **keywords)
        else:
            columns = _typed(evaluation, predictions, names[: len(segments.by)])
            breakdown = evaluation.by(columns, bins=self._bins(), **keywords)
        if breakdown is not None:
            more = _of_breakdown(findings, breakdown, segments, intervals, whole)
            if self.cross:
                more["cross"] = breakdown.cross()
            if self.baseline is not None:
                more["gaps"] = breakdown.compare(self.baseline, margin=self.margin or 0.0)
        if self.weak_segments:
            columns = _typed(evaluation, predictions, names[len(segments.by) :])
            more["weak_segments"] = evaluation.weak_segments(columns, **keywords)
        return replace(findings, more={**findings.more, **more}, breakdown=breakdown)


def _typed(evaluation: "Evaluation", predictions: "Predictions", names: list[str]) -> dict[str, Any]:
    """Returns columns of keys under their own titles, as numbers where a file's text stands for numbers."""
    titles = [name.replace(f" ({Role.SEGMENT})", "") for name in names]
    if len(set(titles)) < len(titles):
        raise InputError(f"A column is given twice among {listed(titles)}. Pass each once.")
    return {title: predictions.typed(evaluation.counted.data[name]) for title, name in zip(titles, names, strict=True)}


def _of_breakdown(
    findings: "Findings[Summary]",
    breakdown: "Breakdown[Any]",
    segments: SegmentOptions,
    intervals: Intervals,
    whole: bool,
) -> dict[str, Any]:
    """Returns the figures of the segments, at each threshold too."""
    summary = breakdown.summary(most_segments=None if whole else SEGMENTS_SHOWN)
    if summary.mean is not None and (segments.weighting or intervals.method != "auto"):
        summary = replace(summary, mean=breakdown.mean(**segments.keywords, **intervals.keywords))
    if intervals.method != "auto" and not summary.n_dropped:
        summary = replace(summary, pooled=findings.main.estimates[summary.metric])
    more: dict[str, Any] = {"breakdown": summary}
    if thresholds := [point.threshold for point in findings.records("operating_points")]:
        level = intervals.confidence_level
        more["segment_outcomes"] = [
            SegmentOutcomes(summary.by, own, level, breakdown.at(threshold=own)) for own in thresholds
        ]
    return more
