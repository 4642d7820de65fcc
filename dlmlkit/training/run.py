"""What training gives back."""

from dataclasses import dataclass, field

import torch
from torch import Tensor, nn

from ..data import Examples
from ..losses import ClassLoss, Loss
from ..losses.base import as_tensor
from .inputs import as_examples, for_model

_ROWS_AT_ONCE, _LOGITS_AT_ONCE = 512, 2**24


@torch.no_grad()
def embed(model: nn.Module, x: Tensor) -> Tensor:
    """The model's outputs in evaluation mode, a few rows at a time."""
    model.eval()
    batches = as_tensor(x, "inputs").split(_ROWS_AT_ONCE)
    return torch.cat([model(for_model(model, rows)).cpu() for rows in batches])


@dataclass
class Run:
    """A model, the loss that trains it, and one row of figures for each epoch so far."""

    model: nn.Module
    loss: Loss
    epochs: int
    history: list[dict[str, float]] = field(default_factory=list)
    seconds: float = 0.0  # spent on those epochs, before an interruption too
    resumed_after: int = 0  # how many of them came from a checkpoint
    classes: tuple[str, ...] = ()  # if the labels were names: the name of each class number

    @property
    def finished(self) -> bool:
        """Whether every epoch has been trained."""
        return len(self.history) == self.epochs

    def embed(self, x: Tensor) -> Tensor:
        """The model's embeddings of these inputs, on the CPU."""
        return embed(self.model, x)

    @torch.no_grad()
    def logits(self, x: Tensor) -> Tensor:
        """A score for each class, with no margin. The loss must have class vectors."""
        loss = self._class_loss()
        return loss.logits(self.embed(x).to(loss.weight.device)).cpu()

    def accuracy(self, examples: Examples) -> float:
        """The share of the examples whose own class has the highest logit."""
        x, y = as_examples(examples, self.classes)
        step = max(1, _LOGITS_AT_ONCE // len(self._class_loss().weight))
        bands = zip(x.split(step), y.cpu().split(step), strict=True)
        hits = (int((self.logits(rows).argmax(dim=1) == labels).sum()) for rows, labels in bands)
        return sum(hits) / len(y)

    def _class_loss(self) -> ClassLoss:
        if not isinstance(self.loss, ClassLoss):
            raise TypeError(f"{type(self.loss).__name__} has no class vectors to predict with.")
        return self.loss
