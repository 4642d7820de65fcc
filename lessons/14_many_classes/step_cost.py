"""What the class vectors cost in one training step."""

import time

import torch
from torch import Tensor
from torch.autograd.graph import saved_tensors_hooks
from torch.utils.flop_counter import FlopCounterMode

from dlmlkit.losses import ClassLoss


def step_cost(loss: ClassLoss, batch_size: int = 128) -> dict[str, float]:
    """Take SGD steps on made-up embeddings. All but the time are counts, the same on any machine.

    The working memory is the class vectors' gradient, and all else kept for the backward pass.
    """
    embeddings = torch.randn(batch_size, loss.weight.shape[1], requires_grad=True)
    labels = torch.randint(loss.n_classes, (batch_size,))
    optimiser = torch.optim.SGD(loss.parameters(), lr=0.1)
    kept: dict[int, int] = {}  # bytes by address, since one tensor may be kept many times

    def note(tensor: Tensor) -> Tensor:
        storage = tensor.untyped_storage()
        kept[storage.data_ptr()] = storage.nbytes()
        return tensor

    def timed_step() -> float:
        start = time.perf_counter()
        optimiser.zero_grad()
        loss(embeddings, labels).backward()
        optimiser.step()
        return time.perf_counter() - start

    with (
        saved_tensors_hooks(note, lambda tensor: tensor),
        FlopCounterMode(display=False) as counter,
    ):
        timed_step()
    kept.pop(loss.weight.data_ptr(), None)
    gradient = loss.weight.grad
    assert gradient is not None
    rows = gradient.coalesce().values() if gradient.is_sparse else gradient
    return {
        "class matrix (MB)": loss.weight.nbytes / 1e6,
        "working memory (MB)": (sum(kept.values()) + rows.nbytes) / 1e6,
        "multiplications (millions)": counter.get_total_flops() / 2e6,
        "time (ms)": 1000 * min(timed_step() for _ in range(2)),
    }
