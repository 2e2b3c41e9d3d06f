"""The rows of all ranks, each once."""

from typing import Any

import torch
from torch import Tensor
from torchmetrics.utilities.distributed import gather_all_tensors

from rocsolid.errors import InputError

_TYPES = sorted({value for value in vars(torch).values() if isinstance(value, torch.dtype)}, key=str)


def gather(state: Tensor, group: Any = None) -> list[Tensor]:
    """One state of every rank that has rows.

    A rank with none cannot know the type or the width of the others', so each says what it has and sends it as bytes.
    """
    form = torch.tensor(
        [_TYPES.index(state.dtype), state.shape[1] if state.ndim > 1 else 0, len(state)], device=state.device
    )
    forms = torch.stack(gather_all_tensors(form, group)).tolist()
    if not any(size for _, _, size in forms):
        return [state]
    sent = gather_all_tensors(state.contiguous().view(-1).view(torch.uint8), group)
    parts = [
        data.view(_TYPES[kind]).view((size, width) if width else (size,))
        for data, (kind, width, size) in zip(sent, forms, strict=True)
        if size
    ]
    return in_one_type(parts)


def in_one_type(parts: list[Tensor]) -> list[Tensor]:
    """Batches in a type that holds them all exactly. torch's own choice would round integers to bfloat16."""
    types = {part.dtype for part in parts}
    if len(types) < 2:
        return parts
    if not any(kind.is_floating_point or kind == torch.uint64 for kind in types):
        return [part.long() for part in parts]
    if all(kind.itemsize <= 2 or kind == torch.float32 for kind in types):
        return [part.float() for part in parts]
    if parts[0].is_mps or any(part.double().abs().max() >= 2**53 for part in parts if not part.is_floating_point()):
        raise InputError(
            "Some batches hold integers and others floats, and no type holds them all exactly. "
            "Pass each input in one type throughout."
        )
    return [part.double() for part in parts]


def first_of_each(ids: Tensor, spans: Tensor, target: Tensor) -> Tensor:
    """The rows of the samples that are the first with their id. A sample has `spans` rows, as a pixel map does."""
    distinct, numbers = torch.unique(ids, return_inverse=True)
    samples = torch.arange(len(ids), device=ids.device)
    first = samples.new_zeros(len(distinct)).scatter_reduce_(0, numbers, samples, "amin", include_self=False)[numbers]
    starts = spans.cumsum(dim=0) - spans
    twins = torch.arange(len(target), device=ids.device) + (starts[first] - starts).repeat_interleave(spans)
    if not (spans[first].equal(spans) and target[twins].nan_to_num().equal(target.nan_to_num())):
        raise InputError(
            "Rows with the same id have different targets, so they are not repeats. "
            "Pass as ids each sample's index in the whole data set, not in its batch."
        )
    return (first == samples).repeat_interleave(spans)
