"""Which lines make which table."""

from benchmarks.surface import commands, containers, methods

TABLES = {
    "`metrics`": methods.METRICS,
    "Model outputs, `roc_auc_score`": methods.MODELS,
    "`evaluate`": methods.EVALUATION,
    "Several models or classes": methods.SEVERAL,
    "Batches and files": methods.BATCHES,
    "Command": commands.COMMANDS,
    "Container, `roc_auc_score`": containers.THROUGH_METRICS,
    "Container, `evaluate().roc_auc`": containers.THROUGH_EVALUATE,
}


def chosen(text):
    """The lines, by table and name, that have this text in either."""
    lines = {(table, line.name): line for table, lines in TABLES.items() for line in lines}
    return {key: line for key, line in lines.items() if text.lower() in " ".join(key).lower()}
