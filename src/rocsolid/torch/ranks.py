"""Gathers the rows of all ranks, and finds those that a sampler has repeated."""

from collections.abc import Callable
from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor, distributed

from rocsolid.arrays import Array, Ints
from rocsolid.errors import InputError
from rocsolid.inputs.distinct import numbered
from rocsolid.inputs.tensors import beside

_TYPES = sorted({value for value in vars(torch).values() if isinstance(value, torch.dtype)}, key=str)


def exchange_device(group: Any, *preferred: torch.device) -> torch.device:
    """Returns the device from which this rank sends its rows: NCCL, for one, takes no CPU tensor.

    Its type depends on the process group alone, so a rank that has no rows chooses as the others do.
    """
    if not (distributed.is_available() and distributed.is_initialized()):
        return preferred[0]
    types = [pair.partition(":")[0] for pair in distributed.get_backend_config(group).split(",")]
    kind = "cpu" if "cpu" in types else types[0]
    return next((device for device in preferred if device.type == kind), torch.device(kind))


def gather(batches: list[Tensor], exchange: Callable[[Tensor], list[Tensor]], device: torch.device) -> list[Tensor]:
    """Returns the batches of one state on all ranks, in their own types. `exchange` gives each rank's tensor.

    A rank with none cannot know the type or the width of the others', so each says what it has and sends it as bytes.
    Nothing is refused here, since the other ranks would wait for the one that did.
    """
    # The empty batch gives a rank with no rows something to say.
    batches = [*batches, torch.empty(0, dtype=torch.uint8, device=device)]
    alike = groupby(batches, lambda batch: (_TYPES.index(batch.dtype), batch.shape[1] if batch.ndim > 1 else 0))
    own = torch.tensor([(*form, sum(batch.nbytes for batch in run)) for form, run in alike], device=device)
    forms = [form.tolist() for form in exchange(own)]
    if not any(size for of_rank in forms for _, _, size in of_rank):
        return []
    sent = exchange(torch.cat([batch.to(device).reshape(-1).view(torch.uint8) for batch in batches]))
    # A copy starts at an address that suits its type.
    return [
        part.clone().view(_TYPES[kind]).view((-1, width) if width else (-1,))
        for data, of_rank in zip(sent, forms, strict=True)
        for part, (kind, width, size) in zip(torch.split(data, [size for _, _, size in of_rank]), of_rank, strict=True)
        if size
    ]


def in_one_type(parts: list[Tensor]) -> list[Tensor]:
    """Returns batches in a type that holds them all exactly. torch's own choice would round integers to bfloat16."""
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


def _first_with_id(ids: Array) -> Ints:
    """Returns, for each sample, the first sample that has its id.

    The host finds it, since MPS has no int64 `scatter_reduce` before torch 2.13, and CUDA sorts fewer than 2**31 ids.
    """
    numbers, distinct = numbered(ids, rising=False)
    first = np.full(len(distinct), len(ids))
    np.minimum.at(first, numbers, np.arange(len(ids)))
    return first.take(numbers)


def first_of_each(ids: Tensor, spans: Tensor, target: Tensor) -> Tensor:
    """Tells which rows belong to the first sample with their id. A sample has `spans` rows, as a pixel map does."""
    first, samples = beside(ids, _first_with_id(ids.numpy(force=True))), torch.arange(len(ids), device=ids.device)
    starts = spans.cumsum(dim=0) - spans
    twins = torch.arange(len(target), device=ids.device) + (starts[first] - starts).repeat_interleave(spans)
    if not (spans[first].equal(spans) and target[twins].nan_to_num().equal(target.nan_to_num())):
        raise InputError(
            "Rows with the same id have different targets, so they are not repeats. "
            "Pass as ids each sample's index in the whole data set, not in its batch."
        )
    return (first == samples).repeat_interleave(spans)
