"""One model's evaluation in words."""

from collections.abc import Iterator

from rocsolid.display import numbers
from rocsolid.display.document import Document, Facts, Table
from rocsolid.display.summaries import describes
from rocsolid.display.summaries.estimate import cells, remarks
from rocsolid.errors import option, quoted
from rocsolid.results.evaluation import Pairs, Subject, Summary

# Below this prevalence, a high AUC can go with flags that are nearly all false.
_RARE = 0.02
# Ties in a smaller share of pairs hardly show in a percentage.
_FEW_TIES = 1e-5


def facts(subject: Subject) -> Facts:
    """What was evaluated."""
    among = "" if subject.labels is None else f" in {quoted(subject.labels)}"
    scores = "scores" if subject.scores is None else f"values of {quoted(subject.scores)}"
    prevalence = numbers.percent(subject.prevalence)
    if subject.prevalence != subject.sample_prevalence:
        prevalence += f" as stated; {numbers.percent(subject.sample_prevalence)} in the sample"
    items = [
        ("Positives", f"{numbers.counted(subject.n_positive, 'row')} labelled {quoted(subject.positive)}{among}"),
        ("Negatives", f"{numbers.counted(subject.n_negative, 'row')} labelled {quoted(subject.negative)}"),
        ("Prevalence", prevalence + ", weighted" * subject.is_weighted),
        ("Direction", f"{subject.direction} {scores} mean positive"),
    ]
    return Facts([*items, *row_facts(subject.n_clusters, subject.n_dropped)])


def row_facts(n_clusters: int | None, n_dropped: int) -> Iterator[tuple[str, str]]:
    """The clusters and the dropped rows, where there are any."""
    if n_clusters is not None:
        yield "Clusters", f"{n_clusters:,}"
    if n_dropped:
        yield "Dropped", f"{numbers.counted(n_dropped, 'row')} with a missing value"


def finding(summary: Summary) -> str:
    """The AUC in words."""
    auc, tied = summary.roc_auc.value, summary.tied_share
    won = f"A positive outranks a negative in {numbers.percent(max(round(auc - tied / 2, 15), 0))} of pairs"
    if not tied:
        return f"{won}, and never ties."
    if tied < _FEW_TIES:
        return f"{won}, and almost never ties."
    return f"{won} and ties in {numbers.percent(tied)}. Counting ties as half, that is {numbers.percent(auc)}."


def _figures(summary: Summary) -> Table:
    """Each figure beside what a random ranking would get."""
    by_chance = [
        (summary.roc_auc, 0.5),
        (summary.average_precision, summary.prevalence),
        (summary.gini, 0.0),
        (summary.ks, 0.0),
        (summary.eer, 0.5),
    ]
    header = ["", "Value", numbers.interval(summary.roc_auc.confidence_level), "Chance"]
    return Table(header, [[*cells(estimate), numbers.figure(chance)] for estimate, chance in by_chance])


def _cautions(summary: Summary) -> Document:
    """What could make the figures mislead."""
    found = [*summary.remarks, *summary.roc_auc.remarks, *summary.average_precision.remarks]
    if summary.roc_auc.high is not None and summary.roc_auc.high < 0.5:
        other = "lower" if summary.direction == "higher" else "higher"
        found.append(
            f"The AUC is below 0.5 beyond doubt. Check the positive class, and if {other} scores mean positive, "
            f"pass {option('direction', other)}."
        )
    if summary.n_distinct_scores == 1:
        found.append("All scores are equal, so they rank nothing.")
    if summary.n_distinct_scores == 2:
        found.append(
            "The scores take only two values, like hard labels, so the AUC is just the balanced accuracy. "
            "If the model has probabilities or margins, pass those."
        )
    if summary.prevalence < _RARE:
        found.append(
            f"Positives are rare ({numbers.percent(summary.prevalence)}), so read the average precision: "
            "the AUC can be high while most flags are false."
        )
    return remarks(found)


@describes.register
def _subject(subject: Subject) -> Document:
    return [facts(subject)]


@describes.register
def _summary(summary: Summary) -> Document:
    return [facts(summary), _figures(summary), finding(summary), *_cautions(summary)]


@describes.register
def _pairs(pairs: Pairs) -> Document:
    counts = {"Concordant": pairs.concordant, "Tied": pairs.tied, "Discordant": pairs.discordant, "U": pairs.u}
    return [Facts([(name, f"{count:,}") for name, count in counts.items()])]
