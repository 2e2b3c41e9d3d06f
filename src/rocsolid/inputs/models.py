"""Reads the models of a comparison: their names, scores and directions, and which is the baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from rocsolid.errors import InputError, listed, option, quoted
from rocsolid.inputs.columns import Column
from rocsolid.inputs.frames import NAMES_SHOWN, column_names, column_of, is_table, require_in_memory
from rocsolid.inputs.sample import Direction

MOST_MODELS = 1000


def read_models(scores: Any, data: Any) -> dict[Any, Column]:
    """Reads each model's scores from a dict, a table, or a list of columns or of their names in `data`."""
    return {name: titled(given, name, data) for name, given in columns_named(scores, data).items()}


def columns_named(scores: Any, data: Any) -> dict[Any, Any]:
    """Gives each model's scores, or the name of their column, as they were given."""
    require_in_memory(scores, "A table of scores", "pass it as data=, with a list of their names")
    models = named(scores, data)
    check_names([name for name, _ in models])
    return dict(models)


def named(scores: Any, data: Any) -> list[tuple[Any, Any]]:
    """Lists each model's name and its scores, as they were given."""
    if is_table(scores):
        return [(name, scores[name]) for name in column_names(scores)]
    if isinstance(scores, list | tuple) and all(_is_model(item, data) for item in scores[: MOST_MODELS + 1]):
        return [(name_of(item, number), item) for number, item in enumerate(scores, 1)]
    raise InputError(
        'Found no named models in the scores. Pass two or more, as in {"old": old_scores, "new": new_scores}, as a '
        "table with a column a model, or as a list of names with data=. For a single model, use evaluate."
    )


def _is_model(item: Any, data: Any) -> bool:
    return hasattr(item, "__len__") or (data is not None and isinstance(item, int))


def name_of(item: Any, number: int) -> Any:
    """Names a model after its column or, if that has no name, by its number."""
    name = item if isinstance(item, str | int) else getattr(item, "name", None)
    return f"model {number}" if name in (None, "") else name


def titled(given: Any, name: Any, data: Any) -> Column:
    """Reads a model's column and titles it after the model, since the columns of two files may have one name."""
    role = f"scores of {quoted(name)}"
    column = column_of(given, role, data)
    return column if column.name == name else replace(column, title=f"the {role}")


def check_names(names: Sequence[Any], *, may_be_one: bool = False) -> None:
    """Refuses too few models, too many, and two of one name."""
    if len(names) < 2 - may_be_one:
        found = f"only {quoted(names[0])}" if names else "none"
        raise InputError(f"A comparison takes two or more models, and got {found}. Add another, or evaluate it alone.")
    if len(names) > MOST_MODELS:
        raise InputError(f"Found {len(names):,} models, past the limit of {MOST_MODELS:,}. Pass a column a model.")
    spelt = list(map(str, names))
    for at, name in enumerate(spelt):
        if name in spelt[:at]:
            raise InputError(f"Two models are named {quoted(name)}. Pass each once, under a name of its own.")


def require_model(name: Any, names: Sequence[Any], where: str) -> None:
    """Refuses a name that is no model's."""
    if not (name.__hash__ and name in names):
        raise InputError(f"There is no model {quoted(name)}{where}. Choose from {listed(names, NAMES_SHOWN)}.")


def baseline_first(names: Sequence[Any], baseline: Any) -> list[Any]:
    """Orders the names so that the baseline comes first. With none given, the first is the baseline."""
    if baseline is None:
        return list(names)
    require_model(baseline, names, f" for {option('baseline')}")
    return sorted(names, key=lambda name: name != baseline)


def directions_of(names: Sequence[Any], direction: Direction | Mapping[Any, Direction]) -> list[Direction]:
    """Gives each model's direction. One that a dict leaves out is `"higher"`."""
    if not isinstance(direction, Mapping):
        return [direction] * len(names)
    return _by_model(names, "direction", direction, "higher")


def predicted_of(names: Sequence[Any], predicted: Any) -> list[Any]:
    """Gives each model's predicted classes, False where its scores are no confidence, or None where nothing is said."""
    if predicted is None or predicted is False:
        return [predicted] * len(names)
    if not isinstance(predicted, Mapping):
        raise InputError(
            f"Each model has its own predicted classes. Pass a dict, as in predicted={{{quoted(names[0])}: classes}}."
        )
    return _by_model(names, "predicted", predicted, None)


def _by_model(names: Sequence[Any], keyword: str, given: Mapping[Any, Any], default: Any) -> list[Any]:
    for name in given:
        require_model(name, names, f" for {option(keyword)}")
    return [given.get(name, default) for name in names]
