"""The places where a tensor may be counted: the CPU's kernels, the device's code on CPU tensors, and CUDA."""

import pytest
import torch
from torch.overrides import TorchFunctionMode

from rocsolid.counting.device import runs, tally
from rocsolid.inputs import tensors


class AsOnAGpu(TorchFunctionMode):
    """Refuses the silent conversions that only CPU tensors allow, and notes how many numbers come to the host."""

    def __init__(self):
        super().__init__()
        self.fetched = []

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = getattr(function, "__name__", ""), kwargs or {}
        has_left = bool(args) and hasattr(args[0], "has_left_the_gpu")
        if name in ("__array__", "numpy"):
            assert has_left or kwargs.get("force"), "NumPy cannot read a tensor that is on a GPU"
        if name in ("numpy", "tolist", "cpu", "item", "__bool__", "__int__", "__float__"):
            self.fetched.append(args[0].numel())
        result = function(*args, **kwargs)
        if isinstance(result, torch.Tensor) and (has_left or name == "cpu"):
            result = result.detach()
            result.has_left_the_gpu = True
        return result


class Place:
    def __init__(self, device, watch):
        self.device, self.watch = device, watch

    def __call__(self, values, dtype=None):
        return torch.as_tensor(values, device="cpu").to(self.device, dtype, copy=True)


NO_CUDA = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
DEVICES = ["device code", pytest.param("cuda", marks=NO_CUDA)]


def _place(name, monkeypatch):
    if name == "cpu":
        yield Place("cpu", None)
        return
    # Small samples are to span several blocks, and to be folded on the device.
    monkeypatch.setattr(tally, "ENTRIES_PER_BLOCK", 64)
    monkeypatch.setattr(tally, "FEW_ENTRIES", 3)
    monkeypatch.setattr(runs, "ROWS_AT_ONCE", 256)
    if name == "device code":
        monkeypatch.setattr(tensors, "DEVICES", {"cpu"})
        # The shortcut for short inputs passes over CUDA tensors, and would take these.
        monkeypatch.setattr("rocsolid.metrics.shortcut.MOST_ROWS", 0)
    with AsOnAGpu() as watch:
        yield Place("cuda" if name == "cuda" else "cpu", watch)


@pytest.fixture(params=["cpu", *DEVICES])
def anywhere(request, monkeypatch):
    """Makes tensors for each way of counting them."""
    yield from _place(request.param, monkeypatch)


@pytest.fixture(params=DEVICES)
def on_device(request, monkeypatch):
    """Makes tensors for the device's code. A tensor that it made without naming a device would be useless."""
    with torch.device("meta"):
        yield from _place(request.param, monkeypatch)
