"""Checks an input of one score a row on its device. Importing this module imports torch.

The device only counts bad rows. If there are any, or the input has an unusual form, the answer is None, and the rules
for arrays then read it on the host: so every rule is worded once, and a message is the same on any device.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from rocsolid.inputs.columns import to_column
from rocsolid.inputs.rows import MOST_ROWS
from rocsolid.inputs.tensors import DeviceColumn, beside, is_on_device

# Weights whose largest is outside this range are rescaled, which the host does.
_LIGHTEST, _HEAVIEST = 2.0**-100, 2.0**100


@dataclass(frozen=True)
class DeviceInput:
    """This holds flat columns on the device of the scores, with all their rows."""

    labels: DeviceColumn
    scores: Tensor
    weight: Tensor | None
    count: Tensor | None
    kept: Tensor | None
    """The rows in use, or None for all."""
    n_dropped: int

    def in_use(self, values: Any) -> Any:
        """Keeps the rows of a column that are in use."""
        return values if values is None or self.kept is None else values[self.kept]


def _is_flat(shape: tuple[int, ...], size: int) -> bool:
    return size > 0 and shape in ((size,), (size, 1))


def _flat(given: Any, role: str, scores: Tensor) -> DeviceColumn | None:
    """Puts an input on the device of the scores, if it has a plain value for each row."""
    if is_on_device(given):
        is_flat = _is_flat(given.shape, len(scores))
        return DeviceColumn(f"the {role}", given.detach().reshape(-1).to(scores.device)) if is_flat else None
    column = to_column(given, role)
    values = column.values
    is_plain = column.gaps is None or not column.gaps.any()
    if not (is_plain and _is_flat(values.shape, len(scores))) or values.dtype.name == "uint64":
        return None
    if column.index is not None and not column.index.is_monotonic_increasing:
        return None
    if column.levels is not None and role != "labels":
        return None
    tensor = beside(scores, values.ravel().astype("int64") if values.dtype.kind == "u" else values.ravel())
    return DeviceColumn(column.title, tensor, column.levels, name=column.name)


def _gaps(columns: list[Tensor]) -> Tensor | None:
    """Flags the rows that have a NaN, or gives None if there are none."""
    with_gaps = [column.isnan() for column in columns if column.is_floating_point() and column.max().isnan()]
    return torch.stack(with_gaps).any(dim=0) if with_gaps else None


def _are_sound(amounts: Tensor, *, whole: bool) -> bool:
    least, largest, total = torch.stack([*torch.aminmax(amounts), amounts.sum()]).tolist()
    if whole:
        return bool(least >= 0 and 0 < total < MOST_ROWS and not amounts.frac().any())
    return bool(least >= 0 and _LIGHTEST <= largest <= _HEAVIEST)


def _n_dropped(gaps: Tensor | None, count: Tensor | None) -> int:
    if gaps is None:
        return 0
    # A row whose own count is missing stands for one.
    return int(gaps.sum() if count is None else count[gaps].double().nan_to_num(1).sum())


def check_on_device(labels: Any, scores: Tensor, weight: Any, count: Any, *, drop: bool) -> DeviceInput | None:
    """Gives the columns, or None if some rows are bad or none is left. `drop` leaves out rows with a NaN."""
    if scores.ndim == 0 or not _is_flat(scores.shape, len(scores)) or labels is None:
        return None
    scores, given = scores.detach().reshape(-1), {"labels": labels, "counts": count, "weights": weight}
    flat = {role: _flat(values, role, scores) for role, values in given.items() if values is not None}
    found = {role: own for role, own in flat.items() if own is not None}
    columns = {role: column.values for role, column in found.items()}
    if len(found) < len(flat) or ((gaps := _gaps([scores, *columns.values()])) is not None and not drop):
        return None
    kept, amounts = None if gaps is None else ~gaps, {}
    for role in list(columns)[1:]:
        amounts[role] = values = columns[role].double() if kept is None else columns[role].double().where(kept, 0)
        if not _are_sound(values, whole=role == "counts"):
            return None
        kept = kept if values.all() else values > 0
    if kept is not None and not kept.any():
        return None
    n_dropped = _n_dropped(gaps, columns.get("counts"))
    return DeviceInput(found["labels"], scores, amounts.get("weights"), amounts.get("counts"), kept, n_dropped)
