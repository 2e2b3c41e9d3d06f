"""Exact metrics for a PyTorch loop: any by its name, and two in place of torchmetrics' classes."""

try:
    import torchmetrics as _torchmetrics  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        'rocsolid.torch needs torch and torchmetrics. Install them with: pip install "rocsolid[torch]"', name=error.name
    ) from error

from rocsolid.torch.areas import AUROC, AveragePrecision
from rocsolid.torch.score import Score

__all__ = ["AUROC", "AveragePrecision", "Score"]
