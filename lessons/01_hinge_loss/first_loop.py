"""The training loop that the learner writes in lesson 01."""

import torch
from torch import Tensor, nn


def train_in_batches(
    head: nn.Module,
    loss: nn.Module,
    inputs: Tensor,
    labels: Tensor,
    epochs: int,
    batch_size: int,
    lr: float,
) -> list[float]:
    """Train the head and the loss's class vectors with Adam, and return each step's loss."""
    optimiser = torch.optim.Adam([*head.parameters(), *loss.parameters()])
    history = []
    for epoch in range(epochs):
        optimiser.param_groups[0]["lr"] = lr * (1 - epoch / epochs)
        for rows in torch.randperm(len(labels)).split(batch_size):
            value = loss(head(inputs[rows]), labels[rows])
            optimiser.zero_grad()
            value.backward()
            optimiser.step()
            history.append(value.item())
    return history
