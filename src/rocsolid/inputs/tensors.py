"""Tensors that stay on their device. torch is imported only once such a tensor is at hand."""

from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from rocsolid.arrays import Array, Flags
from rocsolid.inputs.columns import Column, is_instance, to_column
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
    """Whether this is a tensor that is counted where it lives."""
    if not is_instance(given, "torch", "Tensor") or given.device.type not in DEVICES:
        return False
    return _type_name(given) in _COUNTED and str(given.layout) == "torch.strided"


def narrow_type(tensor: Any) -> str | None:
    """The name of a half-precision type."""
    return _type_name(tensor) if _type_name(tensor) in _NARROW else None


def widened(scores: Any) -> Any:
    """Scores in the type that a `Sample` would hold them in."""
    if scores.element_size() >= 4:
        return scores
    return scores.float() if scores.is_floating_point() else scores.int()


def fetched(scores: Any) -> Array:
    """Scores on the host, as a `Sample` holds them, whether or not they were there already."""
    return scores if isinstance(scores, np.ndarray) else countable(widened(scores).numpy(force=True))


def beside(tensor: Any, values: Array) -> "Tensor":
    """An array on the device of a tensor."""
    import torch

    return torch.as_tensor(np.require(values, requirements=["C", "W"]), device=tensor.device)


@dataclass(frozen=True)
class DeviceColumn(Column):
    """Scores with a column for each class or label, whose values are a tensor."""

    values: Any

    def missing(self) -> Flags | None:
        """The cells that are NaN, or None if there are none."""
        gaps = self.values.isnan()
        return gaps.numpy(force=True) if gaps.any() else None

    def where(self, kept: Flags | None) -> Column:
        """The rows that are kept."""
        return self if kept is None else replace(self, values=self.values[beside(self.values, kept)])


def score_columns(given: Any) -> Column:
    """The scores as a column, which leaves them on their device if they have a column for each class or label."""
    if is_on_device(given) and given.ndim > 1 and given.shape[1] > 1:
        return DeviceColumn("the scores", given.detach(), narrow_type=narrow_type(given))
    return to_column(given, "scores")


class _OnFirstUse:
    """A field that is given as a tensor, and comes to the host when it is first read."""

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
    """Rows that stay on their device until a verb needs them."""

    kept: Any = _OnFirstUse()
    weight: Any = _OnFirstUse()
    count: Any = _OnFirstUse()

    def __reduce__(self) -> tuple[Any, ...]:
        return Rows, tuple(getattr(self, field.name) for field in fields(self))


class DeviceSample(Sample):
    """A sample that stays on its device until a verb needs its rows."""

    is_positive: Any = _OnFirstUse()
    scores: Any = _OnFirstUse()

    def __reduce__(self) -> tuple[Any, ...]:
        return Sample, tuple(getattr(self, field.name) for field in fields(self))
