"""What each chart of a report shows, and how to read it."""

from rocsolid.results.charts import Chart, Curves, Distributions, Forest, RatesByThreshold, Reliability, Timeline

_CURVES = {
    "roc": ("ROC curve", "Positives found against negatives flagged by mistake. Nearer the top left is better."),
    "pr": ("Precision and recall", "How many flags are right against how many positives are found. Higher is better."),
    "gains": ("Gains", "The positives found by working down the ranking."),
}


def caption(chart: Chart) -> tuple[str, str]:
    """A chart's title, and a sentence on it."""
    match chart:
        case Curves(kind="roc", least_rates=(_, _)):
            return "At low false positive rates", "The ROC curve with its left edge stretched."
        case Curves(kind=kind):
            return _CURVES[kind]
        case Distributions():
            return "Scores of each class", "The less the two overlap, the better the ranking."
        case RatesByThreshold():
            return "Rates by threshold", "What flagging at each threshold brings."
        case Reliability():
            return "Reliability", "Probabilities that mean what they say lie on the diagonal."
        case Forest(name=name, baseline=None):
            return name, "Each bar is a confidence interval: the longer it is, the less sure the figure."
        case Forest(name=name, margin=margin):
            or_not_worse = ", and one wholly right of the dashed margin a model that is not worse" * (margin > 0)
            return f"{name} against the baseline", f"A bar wholly right of 0 shows a better model{or_not_worse}."
        case Timeline(name=name):
            return f"{name} in each period", "An alert is a drop below the reference that noise does not explain."
