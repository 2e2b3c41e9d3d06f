"""One of two processes, over gloo on the loopback interface. Each checks the merged result against that of all rows."""

import os
import sys
from datetime import timedelta

import pytest
import torch
from torch import distributed
from torch.utils.data import DistributedSampler
from torchmetrics import MetricCollection

from rocsolid import InputError
from rocsolid.torch import AUROC, AveragePrecision


def check(rank, device):
    torch.manual_seed(0)
    target, weight = torch.randint(0, 3, (101,)).to(device), torch.rand(101, dtype=torch.float64).to(device)
    preds = torch.randn(101, 3).to(device, torch.bfloat16)
    everything, is_first = torch.arange(101, device=device), target == 0
    shares = {
        "padded": torch.tensor(list(DistributedSampler(range(101), 2, rank)), device=device),
        "one rank has no rows": everything if rank else everything[:0],
        "each has one class": everything[is_first == bool(rank)],
    }
    tasks = {
        "binary": ({}, preds[:, 0], is_first),
        "multiclass": ({"num_classes": 3}, preds, target),
        "multilabel": ({"num_labels": 3}, preds, torch.nn.functional.one_hot(target)),
    }
    for metric in (AUROC, AveragePrecision):
        for task, (sizes, scores, labels) in tasks.items():
            for name, own in shares.items():
                weights = None if name == "each has one class" else weight
                alone, shared = (metric(task, sync_on_compute=sync, **sizes).to(device) for sync in (False, True))
                alone.update(scores, labels, weights)
                for rows in own.split(20) if len(own) else []:
                    shared.update(scores[rows], labels[rows], None if weights is None else weights[rows], ids=rows)
                assert abs(shared.compute() - alone.compute()) < 1e-14, (metric, task, name)
                errors = [each.evaluation().roc_auc().standard_error for each in (shared, alone)]
                assert abs(errors[0] - errors[1]) < 1e-14, (metric, task, name)
                assert sum(map(len, shared.preds)) == len(own)
    mixed = AUROC().to(device)
    for score, label, kind in [(257 - rank, 1 - rank, torch.int16), (0.5, 0, torch.bfloat16)]:
        mixed.update(torch.tensor([score], dtype=kind, device=device), torch.tensor([label], device=device))
    assert mixed.compute() == 1
    each_step = AUROC(dist_sync_on_step=True).to(device)
    for won in (1, 0):
        assert (
            each_step(torch.tensor([rank * won - rank / 2], device=device), torch.tensor([rank], device=device)) == won
        )
    assert each_step.compute() == 0.5


def check_refusals(rank, device):
    """A fault on one rank is refused on both, after which each has its own rows and can go on."""

    def update(metric, scores, labels, **more):
        given = {"preds": scores, "target": labels, **more}
        metric.update(**{name: torch.tensor(values, device=device) for name, values in given.items()})

    faults = {
        "missing value": ([torch.nan], {}),
        "integers and others floats": ([2**60], {}),
        "with all or none": ([0.5], {"weight": [1.0]}),
    }
    for message, (scores, more) in faults.items():
        alone, together = AUROC(), MetricCollection([AUROC(), AveragePrecision()])
        for metric, member in [(alone, alone), (together, together["AUROC"])]:
            update(metric, [0.1, 0.9], [0, 1])
            if rank:
                update(metric, scores, [1], **more)
            for method in (metric.compute, member.evaluation, metric.compute):
                with pytest.raises(InputError, match=message):
                    method()
                assert sum(map(len, member.preds)) == 2 + rank
            metric.reset()
            update(metric, [0.1 + rank, 0.9 + rank], [0, 1])
            assert member.compute() == 0.75


if __name__ == "__main__":
    os.environ["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
    rank = int(sys.argv[2])
    distributed.init_process_group("gloo", sys.argv[1], timedelta(seconds=60), world_size=2, rank=rank)
    for device in ["cpu", *["cuda"] * torch.cuda.is_available()]:
        check(rank, device)
        check_refusals(rank, device)
    # torch 2.6 deadlocks if the group is destroyed while one of its threads still frees the tensors of a gather.
    distributed.barrier()
    distributed.destroy_process_group()
