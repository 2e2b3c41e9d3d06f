"""A metric that keeps its batches as they came. Only their shapes are checked, so the device is never waited for."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any, Literal, NamedTuple, Self, TypeAlias

import torch
from torch import Tensor
from torchmetrics import Metric
from torchmetrics.utilities.distributed import gather_all_tensors
from torchmetrics.utilities.plot import plot_single_or_multi_val

from rocsolid.errors import InputError
from rocsolid.inputs.distinct import split_in_two
from rocsolid.inputs.sample import countable
from rocsolid.torch.ranks import exchange_device, first_of_each, gather, in_one_type

Task: TypeAlias = Literal["binary", "multiclass", "multilabel"]

# From this size, NumPy copies several times as fast as torch, since it asks the system for huge pages.
_LARGE = 1 << 20


class Kept(NamedTuple):
    """All rows so far. `preds` has a column for each class or label, unless the task is binary."""

    preds: Tensor
    target: Tensor
    weight: Tensor | None
    sample: Tensor | None = None
    """Of each row, where a sample has several, as a pixel map does."""

    def gaps(self) -> Tensor:
        """The rows that have a NaN."""
        given = [values for values in (self.preds, self.target, self.weight) if values is not None]
        return torch.stack([values.isnan().reshape(len(values), -1).any(dim=1) for values in given]).any(dim=0)

    def where(self, chosen: Tensor) -> "Kept":
        """Some of the rows."""
        if chosen.all():
            return self
        preds, target = self.preds[chosen], self.target[chosen]
        return Kept(preds, target, *(None if values is None else values[chosen] for values in self[2:]))


@lru_cache(maxsize=64)
def _layout(n_samples: int, span: int, device: torch.device) -> Tensor:
    """A batch's samples, and the rows of each. It is filled in on the device, since a copy would wait for it."""
    return torch.stack([torch.full((1,), size, device=device) for size in (n_samples, span)], dim=1)


def _is_large_on_host(values: Tensor) -> bool:
    return values.is_cpu and values.numel() >= _LARGE and values.dtype in (torch.float32, torch.float64, torch.int64)


def _own(values: Tensor) -> Tensor:
    """A flat copy."""
    if _is_large_on_host(values) and values.is_contiguous():
        return torch.from_numpy(countable(values.numpy(force=True).ravel(), copy=True))
    return values.detach().clone(memory_format=torch.contiguous_format).view(-1)


def _own_target(target: Tensor) -> Tensor:
    """A flat copy, in bytes if it is large and can be seen, with no wait, to hold 0 and 1."""
    split = split_in_two(target.numpy(force=True).ravel()) if _is_large_on_host(target) else None
    return torch.from_numpy(split[1]).view(torch.uint8) if split and split[0] == [0, 1] else _own(target)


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
    """The state that every ranking metric shares, so that a `MetricCollection` keeps it once."""

    is_differentiable, higher_is_better, full_state_update = False, True, False
    plot_lower_bound, plot_upper_bound = 0.0, 1.0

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
        """The samples of a batch and any further axes, if the two inputs go together."""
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
            "preds": _own(preds) if self.task == "binary" else _own(preds.movedim(1, -1)).view(n_rows, -1),
            "target": _own_target(target.movedim(1, -1)).view(n_rows, -1) if is_multilabel else _own_target(target),
            "layouts": _layout(shape[0], span, device),
        }
        if weight is not None:
            weight = _as_tensor("weight", weight)
            if weight.shape not in (shape, shape[:1], (shape[0], 1)):
                raise InputError(f"The shape of weight is {tuple(weight.shape)}. Pass it as {shape[:1]} or {shape}.")
            batch["weight"] = _own(weight.reshape(shape[0], -1).expand(-1, span))
        if ids is not None:
            ids = _as_tensor("ids", ids)
            if ids.numel() != shape[0] or ids.is_floating_point():
                raise InputError(f"ids must hold an integer for each of the {shape[0]:,} samples of the batch.")
            batch["ids"] = _own(ids)
        for name, values in batch.items():
            # A plain copy to a GPU, as of a loader's ids, would wait for all the work that is queued there.
            own = values if values.device == device else values.to(device, non_blocking=preds.is_cuda)
            getattr(self, name).append(own)

    @torch.jit.unused
    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """Keeps a batch, and gives the metric of it alone. One that is refused changes nothing."""
        # torchmetrics sets the earlier batches aside meanwhile, and would lose them to an error.
        before = vars(self) | self._copy_state_dict()
        try:
            return super().forward(*args, **kwargs)
        except BaseException:
            vars(self).update(before)
            raise

    def _apply(self, fn: Callable[..., Any], exclude_state: Sequence[str] = "") -> Self:
        """Casting the model that holds this metric moves the batches, and rounds none of them."""
        super()._apply(fn, exclude_state=list(self._defaults))
        for name, state in self.metric_state.items():
            setattr(self, name, [part.to(fn(part.new_empty(0)).device) for part in state])
        self._computed = None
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

    def _copy_state_dict(self) -> dict[str, Any]:
        # No kept batch is ever changed. Copying each on every call of `forward` would make an epoch quadratic.
        return {name: list(state) for name, state in self.metric_state.items()}

    def plot(self, val: Any = None, ax: Any = None) -> Any:
        """Draws a result, a list of results or by default that of `compute`, and returns the figure and the axes."""
        return plot_single_or_multi_val(
            self.compute() if val is None else val,
            ax=ax,
            higher_is_better=self.higher_is_better,
            lower_bound=self.plot_lower_bound,
            upper_bound=self.plot_upper_bound,
            legend_name={"multiclass": "Class", "multilabel": "Label"}.get(self.task),
            name=type(self).__name__,
        )

    def _rows(self, *, with_samples: bool = False) -> Kept | None:
        """Every row so far but the repeats, or None if there are none."""
        preds, target, weight, ids, layouts = (
            _joined(state) for state in (self.preds, self.target, self.weight, self.ids, self.layouts)
        )
        if preds is None or target is None or layouts is None:
            return None
        for name, values in {"weight": weight, "ids": ids}.items():
            if values is not None and len(values) != (len(preds) if name == "weight" else layouts[:, 0].sum()):
                raise InputError(f"Some batches came with {name} and others without. Pass {name} with all or none.")
        rows = Kept(preds, target, weight)
        if ids is None and not with_samples:
            return rows
        spans = layouts[:, 1].repeat_interleave(layouts[:, 0])
        if with_samples and len(spans) < len(preds):
            rows = rows._replace(sample=torch.arange(len(spans), device=spans.device).repeat_interleave(spans))
        return rows if ids is None else rows.where(first_of_each(ids, spans, target))
