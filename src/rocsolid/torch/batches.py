"""The state of a metric: its batches as they came. Only their shapes are checked, so the device is never waited for."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any, Literal, NamedTuple, Self, TypeAlias

import torch
from torch import Tensor
from torchmetrics import Metric
from torchmetrics.utilities.distributed import gather_all_tensors

from rocsolid.errors import InputError
from rocsolid.inputs.distinct import split_in_two
from rocsolid.inputs.sample import countable
from rocsolid.torch.ranks import exchange_device, first_of_each, gather, in_one_type

Task: TypeAlias = Literal["binary", "multiclass", "multilabel"]

# From this size, NumPy copies several times as fast as torch, since it asks the system for huge pages.
_LARGE = 1 << 20


class KeptRows(NamedTuple):
    """The rows of all batches so far. `preds` has a column for each class or label, unless the task is binary."""

    preds: Tensor
    target: Tensor
    weight: Tensor | None
    sample: Tensor | None = None
    """The sample of each row, where a sample has several rows, as a pixel map does."""

    def gaps(self) -> Tensor:
        """Tells which rows have a NaN."""
        given = [values for values in (self.preds, self.target, self.weight) if values is not None]
        return torch.stack([values.isnan().reshape(len(values), -1).any(dim=1) for values in given]).any(dim=0)

    def where(self, chosen: Tensor) -> "KeptRows":
        """Returns the chosen rows."""
        if chosen.all():
            return self
        preds, target = self.preds[chosen], self.target[chosen]
        return KeptRows(preds, target, *(None if values is None else values[chosen] for values in self[2:]))


@lru_cache(maxsize=64)
def _layout(n_samples: int, span: int, device: torch.device) -> Tensor:
    """Returns a batch's number of samples and of rows in each, made on the device since a copy would wait for it."""
    return torch.stack([torch.full((1,), size, device=device) for size in (n_samples, span)], dim=1)


def _is_large_on_host(values: Tensor) -> bool:
    return values.is_cpu and values.numel() >= _LARGE and values.dtype in (torch.float32, torch.float64, torch.int64)


def _copy(values: Tensor) -> Tensor:
    """Returns a flat copy of a tensor."""
    if _is_large_on_host(values) and values.is_contiguous():
        return torch.from_numpy(countable(values.numpy(force=True).ravel(), copy=True))
    return values.detach().clone(memory_format=torch.contiguous_format).view(-1)


def _copy_target(target: Tensor) -> Tensor:
    """Returns a flat copy of a target, as bytes if it is large, on the host, and holds only 0 and 1."""
    split = split_in_two(target.numpy(force=True).ravel()) if _is_large_on_host(target) else None
    return torch.from_numpy(split[1]).view(torch.uint8) if split and split[0] == [0, 1] else _copy(target)


def _joined(parts: list[Tensor]) -> Tensor | None:
    if not parts:
        return None
    return parts[0] if len(parts) == 1 else torch.cat(in_one_type(parts))


def _as_tensor(name: str, given: Any) -> Tensor:
    if not isinstance(given, Tensor):
        raise InputError(f"{name} is a {type(given).__name__}. Pass a tensor.")
    if given.layout is not torch.strided:
        raise InputError(f"{name} is a sparse tensor. Pass {name}.to_dense().")
    return given if given.ndim else given[None]


class Batches(Metric):
    """The state that every metric shares, so that a `MetricCollection` keeps it once."""

    is_differentiable, full_state_update = False, False

    preds: list[Tensor]
    target: list[Tensor]
    weight: list[Tensor]
    ids: list[Tensor]
    layouts: list[Tensor]

    def __init__(self, task: Task, n_columns: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.task, self.n_columns = task, n_columns
        for name in ("preds", "target", "weight", "ids", "layouts"):
            self.add_state(name, [], dist_reduce_fx="cat")

    def _row_shape(self, preds: Tensor, target: Tensor) -> tuple[int, ...]:
        """Returns the shape of a batch without its class axis, and refuses inputs whose shapes do not go together."""
        found, rows = tuple(preds.shape), (len(preds), *preds.shape[2:])
        if self.task == "binary":
            if found == target.shape or {found, tuple(target.shape)} == {found[:1], (found[0], 1)}:
                return found
            wanted = "both in one shape, with only the positive class's scores"
        elif self.task == "multiclass":
            if found[1:2] == (self.n_columns,) and target.shape in (rows, (rows[0], 1, *rows[1:])):
                return rows
            wanted = f"preds as (n, {self.n_columns}, ...) and target as (n, ...)"
        else:
            if found[1:2] == (self.n_columns,) and found == target.shape:
                return rows
            wanted = f"both as (n, {self.n_columns}, ...)"
        raise InputError(
            f"preds has the shape {found}, and target {tuple(target.shape)}. For a {self.task} task, pass {wanted}."
        )

    def update(self, preds: Tensor, target: Tensor, weight: Tensor | None = None, ids: Tensor | None = None) -> None:
        """Keeps a copy of a batch. Bad values are refused by `compute`.

        Args:
            preds: The scores, which are ranked as they are: `(n, ...)`, or `(n, classes, ...)`.
            target: 0 or 1 in the shape of `preds`; for a multiclass task, each row's class from 0.
            weight: A weight for each sample, or for each of its rows.
            ids: An integer for each sample, such as its index in the data set. Of samples that share one, only the
                first counts, so those that `DistributedSampler` repeats count once.
        """
        preds, target = _as_tensor("preds", preds), _as_tensor("target", target)
        shape, device = self._row_shape(preds, target), preds.device
        n_rows = torch.Size(shape).numel()
        if not n_rows:
            return
        span, is_multilabel = n_rows // shape[0], self.task == "multilabel"
        batch = {
            "preds": _copy(preds) if self.task == "binary" else _copy(preds.movedim(1, -1)).view(n_rows, -1),
            "target": _copy_target(target.movedim(1, -1)).view(n_rows, -1) if is_multilabel else _copy_target(target),
            "layouts": _layout(shape[0], span, device),
        }
        if weight is not None:
            weight = _as_tensor("weight", weight)
            if weight.shape not in (shape, shape[:1], (shape[0], 1)):
                raise InputError(f"The shape of weight is {tuple(weight.shape)}. Pass it as {shape[:1]} or {shape}.")
            batch["weight"] = _copy(weight.reshape(shape[0], -1).expand(-1, span))
        if ids is not None:
            ids = _as_tensor("ids", ids)
            if ids.numel() != shape[0] or ids.is_floating_point():
                raise InputError(f"ids must hold an integer for each of the {shape[0]:,} samples of the batch.")
            batch["ids"] = _copy(ids)
        for name, values in batch.items():
            # A plain copy to a GPU, as of a loader's ids, would wait for all the work that is queued there.
            own = values if values.device == device else values.to(device, non_blocking=preds.is_cuda)
            getattr(self, name).append(own)

    @torch.jit.unused
    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """Keeps a batch, and returns the metric of it alone. A batch that is refused changes nothing."""
        # Earlier batches are hidden from torchmetrics, which would copy them on each call and lose them to an error.
        before, earlier = vars(self).copy(), self.metric_state
        vars(self).update({name: [] for name in earlier})
        try:
            value = super().forward(*args, **kwargs)
        except BaseException:
            vars(self).update(before)
            raise
        vars(self).update({name: [*parts, *getattr(self, name)] for name, parts in earlier.items()})
        return value

    def _apply(self, fn: Callable[..., Any], exclude_state: Sequence[str] = "") -> Self:
        """Moves the batches with the model that holds this metric, and rounds none of them if that is cast."""
        # torch has no public hook for a move or a cast.
        super()._apply(lambda values: values.to(fn(values.new_empty(0)).device), exclude_state)
        return self

    @contextmanager
    def sync_context(self, *args: Any, **kwargs: Any) -> Iterator[None]:
        """Holds the rows of all ranks for a while. Unlike that of torchmetrics, it lets them go after an error too."""
        context = super().sync_context(*args, **kwargs)
        context.__enter__()
        try:
            yield
        finally:
            context.__exit__(None, None, None)

    def _sync_dist(self, dist_sync_fn: Callable[..., Any] = gather_all_tensors, process_group: Any = None) -> None:
        # Before it calls any public hook, torchmetrics joins the batches, and so rounds those of different types.
        group, home = process_group or self.process_group, self.preds[0].device if self.preds else self.device
        exchange, device = partial(dist_sync_fn, group=group), exchange_device(group, home, self.device)
        gathered = {name: gather(list(state), exchange, device) for name, state in self.metric_state.items()}
        for name, parts in gathered.items():
            setattr(self, name, [part.to(home) for part in parts])

    def _rows(self, *, with_samples: bool = False) -> KeptRows | None:
        """Returns every row so far but those of repeated ids, or None if there are none."""
        preds, target, weight, ids, layouts = (
            _joined(state) for state in (self.preds, self.target, self.weight, self.ids, self.layouts)
        )
        if preds is None or target is None or layouts is None:
            return None
        for name, values in {"weight": weight, "ids": ids}.items():
            if values is not None and len(values) != (len(preds) if name == "weight" else layouts[:, 0].sum()):
                raise InputError(f"Some batches came with {name} and others without. Pass {name} with all or none.")
        rows = KeptRows(preds, target, weight)
        if ids is None and not with_samples:
            return rows
        spans = layouts[:, 1].repeat_interleave(layouts[:, 0])
        if with_samples and len(spans) < len(preds):
            rows = rows._replace(sample=torch.arange(len(spans), device=spans.device).repeat_interleave(spans))
        return rows if ids is None else rows.where(first_of_each(ids, spans, target))
