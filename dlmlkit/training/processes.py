"""Train on several processes as on one: each embeds its share of a batch, and all see the whole."""

import torch
import torch.distributed as dist
from torch import Tensor, nn

from ..losses import Loss


def rank_and_count() -> tuple[int, int]:
    """Which process this is, and of how many."""
    started = dist.is_available() and dist.is_initialized()
    return (dist.get_rank(), dist.get_world_size()) if started else (0, 1)


class WholeBatch(nn.Module):
    """A model and its loss as one module, for `DistributedDataParallel` to wrap.

    The loss is given every process's embeddings. So no pair is lost between two processes, and
    state such as centres or a scale moves alike in all of them. Every process must make each call.
    """

    def __init__(self, model: nn.Module, loss: Loss) -> None:
        super().__init__()
        self.model, self.loss = model, loss

    def forward(self, inputs: Tensor, labels: Tensor) -> Tensor:
        """The whole batch's loss, given this process's share of it."""
        embeddings = self.model(inputs)
        return self.loss(_gathered(embeddings), _gathered(labels.to(embeddings.device)))


def _gathered(rows: Tensor) -> Tensor:
    """Every process's rows, in order of rank. The shares need not be equal."""
    rank, count = rank_and_count()
    if count == 1:
        return rows
    sizes = torch.zeros(count, dtype=torch.long, device=rows.device)
    sizes[rank] = len(rows)
    dist.all_reduce(sizes)
    whole = rows.new_zeros(int(sizes.sum()), *rows.shape[1:])
    pieces = list(whole.split(sizes.tolist()))
    pieces[rank].copy_(rows.detach())
    dist.all_reduce(whole)
    if rows.requires_grad:
        # The same values with `count` times the gradient: the processes' shares must add up, and
        # DistributedDataParallel takes their mean.
        pieces[rank] = rows.detach() + count * (rows - rows.detach())
    return torch.cat(pieces)
