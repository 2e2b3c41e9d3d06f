"""`rocsolid eval`."""

import rocsolid
from rocsolid.cli.options import ConfidenceLevel, Files, InputOptions
from rocsolid.cli.printing import AsJson, show
from rocsolid.inputs.files.request import Role


def command(
    *files: Files,
    options: InputOptions = InputOptions(),  # noqa: B008 (it is frozen)
    confidence_level: ConfidenceLevel = 0.95,
    as_json: AsJson = False,
) -> None:
    """ROC AUC and average precision of the scores in a file, with intervals.

    Each score column is evaluated on its own rows.

    ```
    rocsolid eval predictions.csv --label outcome --score risk --positive Poor
    rocsolid eval submission.csv --labels-from solution.csv --id id --json
    ```
    """
    with options.open(files) as predictions:
        directions = options.directions(predictions)
        data = predictions.frame()
        labels, keywords = predictions.column(Role.LABELS), options.keywords(predictions)
        summaries = {
            score: rocsolid.evaluate(labels, score, data=data, direction=direction, **keywords).summary(
                confidence_level=confidence_level
            )
            for score, direction in directions.items()
        }
    show(summaries if len(summaries) > 1 else summaries.popitem()[1], as_json)
