"""Exact metrics for a PyTorch loop, in place of torchmetrics' classes of the same names."""

try:
    import torchmetrics as _torchmetrics  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        'rocsolid.torch needs torch and torchmetrics. Install them with: pip install "rocsolid[torch]"', name=error.name
    ) from error

from rocsolid.torch.areas import AUROC, AveragePrecision

__all__ = ["AUROC", "AveragePrecision"]
