"""An evaluator for `pyspark.ml`, exact where Spark's own bins the scores."""

from typing import Any, Self

try:
    import pyspark as _pyspark  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        'rocsolid.spark needs pyspark. Install it with: pip install "rocsolid[spark]"', name=error.name
    ) from error

from pyspark.ml.evaluation import Evaluator
from pyspark.ml.functions import vector_to_array
from pyspark.ml.linalg import VectorUDT
from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.param.shared import HasLabelCol, HasWeightCol
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable
from pyspark.sql import DataFrame, functions
from pyspark.sql.types import ArrayType

from rocsolid.errors import InputError, quoted
from rocsolid.inputs.frames import lazy_library, require_column
from rocsolid.measures.names import metric_named
from rocsolid.tuning import score


class BinaryEvaluator(
    Evaluator, HasLabelCol, HasWeightCol, DefaultParamsReadable["BinaryEvaluator"], DefaultParamsWritable
):
    """Any metric of a binary model, taken exactly, for `CrossValidator` and `TrainValidationSplit`.

    Args:
        labelCol: The labels, of which 1 is the positive one.
        scoreCol: The scores: numbers, or vectors or arrays of two, of which the second is the positive class's.
        weightCol: Each row's weight, if they have any.
        metricName: The name of the metric, such as `"roc_auc"`, `"eer"` or `"recall@max_fpr=1%"`.
    """

    scoreCol: Param[str] = Param(  # noqa: N815
        Params._dummy(), "scoreCol", "column of scores, or of vectors of two", TypeConverters.toString
    )
    metricName: Param[str] = Param(  # noqa: N815
        Params._dummy(), "metricName", "name of the metric", TypeConverters.toString
    )

    def __init__(
        self,
        *,
        labelCol: str = "label",  # noqa: N803
        scoreCol: str = "probability",  # noqa: N803
        weightCol: str | None = None,  # noqa: N803
        metricName: str = "roc_auc",  # noqa: N803
    ) -> None:
        super().__init__()
        self.setParams(labelCol=labelCol, scoreCol=scoreCol, weightCol=weightCol, metricName=metricName)

    def setParams(  # noqa: N802
        self,
        *,
        labelCol: str | None = None,  # noqa: N803
        scoreCol: str | None = None,  # noqa: N803
        weightCol: str | None = None,  # noqa: N803
        metricName: str | None = None,  # noqa: N803
    ) -> Self:
        """Sets the parameters that are given, and leaves the others as they are."""
        metric = None if metricName is None else metric_named(metricName).name
        given = {"labelCol": labelCol, "scoreCol": scoreCol, "weightCol": weightCol, "metricName": metric}
        return self._set(**{name: value for name, value in given.items() if value is not None})

    def setLabelCol(self, value: str) -> Self:  # noqa: N802
        """Sets the column of labels."""
        return self.setParams(labelCol=value)

    def setScoreCol(self, value: str) -> Self:  # noqa: N802
        """Sets the column of scores."""
        return self.setParams(scoreCol=value)

    def setWeightCol(self, value: str) -> Self:  # noqa: N802
        """Sets the column of weights."""
        return self.setParams(weightCol=value)

    def setMetricName(self, value: str) -> Self:  # noqa: N802
        """Sets the metric, and refuses a name that is no metric's."""
        return self.setParams(metricName=value)

    def getScoreCol(self) -> str:  # noqa: N802
        """Returns the column of scores."""
        return self.getOrDefault(self.scoreCol)

    def getMetricName(self) -> str:  # noqa: N802
        """Returns the name of the metric."""
        return self.getOrDefault(self.metricName)

    def isLargerBetter(self) -> bool:  # noqa: N802
        """Tells a search whether to keep the model with the largest value of the metric, or the one with the least."""
        return metric_named(self.getMetricName()).sign > 0

    def _evaluate(self, dataset: DataFrame) -> float:
        if lazy_library(dataset) != "spark":
            raise InputError(f"Cannot evaluate a {type(dataset).__name__}. Pass a Spark DataFrame, or use evaluate().")
        scores, weight = self.getScoreCol(), self.getWeightCol() if self.isSet(self.weightCol) else None
        data = _with_plain_scores(dataset, scores)
        return score(self.getMetricName(), self.getLabelCol(), scores, data=data, weight=weight)


def _with_plain_scores(dataset: DataFrame, name: str) -> DataFrame:
    """Returns the dataset with the positive class's score in place of each vector."""
    require_column(name, dataset.columns)
    kind = dataset.schema[name].dataType
    if not isinstance(kind, VectorUDT | ArrayType):
        return dataset
    scores: Any = functions.col("`" + name.replace("`", "``") + "`")
    if isinstance(kind, VectorUDT):
        scores = functions.when(scores.isNotNull(), vector_to_array(scores))
    for (size,) in dataset.select(functions.size(scores)).head(1):
        if size not in (2, None, -1):
            raise InputError(
                f"The vectors of column {quoted(name)} have {size} scores, and not one for each of two classes. "
                "Evaluate one class against the rest, with a column of its scores."
            )
    return dataset.withColumn(name, functions.when(functions.size(scores) == 2, scores[1]))
