"""Holds tensors that stay on their device. torch is imported only once such a tensor is at hand."""

from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from rocsolid.arrays import Array, Flags
from rocsolid.inputs.columns import Column, to_column
from rocsolid.inputs.libraries import is_instance
from rocsolid.inputs.rows import Rows
from rocsolid.inputs.sample import Sample, countable

if TYPE_CHECKING:
    from torch import Tensor

DEVICES = {"cuda"}
"""The kinds of device that count their own tensors. Others may lack float64, so theirs go to the CPU."""

_NARROW = ("float16", "bfloat16")
# torch cannot sort or compare its other types, such as uint64.
_COUNTED = (*_NARROW, "float32", "float64", "bool", "uint8", "int8", "int16", "int32", "int64")


def _type_name(tensor: Any) -> str:
    return str(tensor.dtype).removeprefix("torch.")


def is_on_device(given: Any) -> bool:
    """Tells whether something is a tensor that is counted where it lives."""
    if not is_instance(given, "torch", "Tensor") or given.device.type not in DEVICES:
        return False
    return _type_name(given) in _COUNTED and str(given.layout) == "torch.strided"


def narrow_type(tensor: Any) -> str | None:
    """Names a tensor's type if it has half precision."""
    return _type_name(tensor) if _type_name(tensor) in _NARROW else None


def widened(scores: Any) -> Any:
    """Converts a tensor of scores to the type that a `Sample` would hold them in."""
    if scores.element_size() >= 4:
        return scores
    return scores.float() if scores.is_floating_point() else scores.int()


def fetched(scores: Any) -> Array:
    """Gives scores on the host, as a `Sample` holds them, whether or not they were there already."""
    return scores if isinstance(scores, np.ndarray) else countable(widened(scores).numpy(force=True))


def beside(tensor: Any, values: Array) -> "Tensor":
    """Puts an array on the device of a tensor."""
    import torch

    return torch.as_tensor(np.require(values, requirements=["C", "W"]), device=tensor.device)


@dataclass(frozen=True)
class DeviceColumn(Column):
    """This is a column whose values are a tensor."""

    values: Any

    def missing(self) -> Flags | None:
        """Flags the cells that are NaN, or gives None if there are none."""
        gaps = self.values.isnan()
        return gaps.numpy(force=True) if gaps.any() else None

    def where(self, kept: Flags | None) -> Column:
        """Gives the rows that are kept."""
        return self if kept is None else replace(self, values=self.values[beside(self.values, kept)])

    def split_in_two(self) -> tuple[list[Any], Any] | None:
        """Gives the one or two distinct values and flags the cells of the last, or None if there are more."""
        import torch

        values = self.values
        numbers = values.view(torch.uint8) if values.dtype == torch.bool else values
        low, high = torch.stack(torch.aminmax(numbers)).to(values.dtype).tolist()
        is_high, has_room_between = values == high, values.is_floating_point() or high - low > 1
        if has_room_between and not (is_high | (values == low)).all():
            return None
        return [low] if low == high else [low, high], is_high


def score_columns(given: Any) -> Column:
    """Reads the scores, and leaves them on their device if they have a column for each class or label."""
    if is_on_device(given) and given.ndim > 1 and given.shape[1] > 1:
        return DeviceColumn("the scores", given.detach(), narrow_type=narrow_type(given))
    return to_column(given, "scores")


class _OnFirstUse:
    """This makes a field that is given as a tensor come to the host when it is first read."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, holder: object, value: Any) -> None:
        vars(holder)[self._name] = value

    def __get__(self, holder: object, owner: type) -> Any:
        value = vars(holder)[self._name]
        if is_instance(value, "torch", "Tensor"):
            value = vars(holder)[self._name] = value.numpy(force=True)
        return value


class DeviceRows(Rows):
    """These rows stay on their device until a method needs them."""

    kept: Any = _OnFirstUse()
    weight: Any = _OnFirstUse()
    count: Any = _OnFirstUse()

    def __reduce__(self) -> tuple[Any, ...]:
        return Rows, tuple(getattr(self, field.name) for field in fields(self))


class DeviceSample(Sample):
    """This sample stays on its device until a method needs its rows."""

    is_positive: Any = _OnFirstUse()
    scores: Any = _OnFirstUse()

    def first_scores(self, n_rows: int) -> Array:
        """Gives the scores of the first few rows, and leaves the rest where they are."""
        return fetched(vars(self)["scores"][:n_rows])

    def __reduce__(self) -> tuple[Any, ...]:
        return Sample, tuple(getattr(self, field.name) for field in fields(self))
