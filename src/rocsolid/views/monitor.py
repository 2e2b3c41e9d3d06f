"""The chart and the report of an evaluation over time."""

import numpy as np

from rocsolid.inputs import options
from rocsolid.monitor import Monitor
from rocsolid.results.charts import Timeline
from rocsolid.results.report import Report, Section
from rocsolid.views.tables import METRICS, note_on, reading_in

_MOST_PERIODS = 1000
_OVER_TIME = METRICS | {
    "prevalence": "Prevalence",
    "median_score": "Median score",
    "score_drift": "Score drift (PSI)",
    "mean_probability": "Mean probability",
    "brier": "Brier score",
    "log_loss": "Log loss",
    "flagged": "Flagged",
    "recall": "Recall",
    "fpr": "False positive rate",
    "precision": "Precision",
}


def chart(monitor: Monitor, kind: str = "timeline", metric: str = "roc_auc") -> Timeline:
    """One column of a monitor's table. Alerts and the reference are about the AUC, and are shown only with it."""
    options.one_of("kind", kind, ["timeline"])
    summary = monitor.summary()
    options.one_of("metric", metric, [column for column in _OVER_TIME if column in summary.periods.columns])
    table, is_auc = summary.periods.tail(_MOST_PERIODS), metric == "roc_auc"
    starts = table["period"]
    value, low, high = np.array([reading_in(row, metric, "")[1:] for row in table.to_dicts()], np.float64).T
    return Timeline(
        _OVER_TIME[metric],
        summary.clock,
        (starts.dt.replace_time_zone(None) if getattr(starts.dtype, "time_zone", None) else starts).to_numpy(),
        value,
        low,
        high,
        is_alert=table["alert"].to_numpy() & is_auc,
        reference=summary.reference.value if is_auc else None,
        n_reference=int(table["is_reference"].sum()),
        confidence_level=summary.confidence_level,
        note=note_on("The last {} periods", len(table), len(summary.periods)),
    )


def section(monitor: Monitor) -> Section:
    """The periods, as part of any report."""
    return Section(monitor.summary(), [chart(monitor)])


def report(monitor: Monitor) -> Report:
    """The alerts and the periods."""
    return Report(section(monitor), monitor._subject)
