"""The solutions that only lesson 16 needs, and its ways of dealing out the dogs' photos."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, TensorDataset

from dlmlkit import losses, metrics
from dlmlkit.data import Photos


def mahalanobis(u: Tensor, v: Tensor, covariance: Tensor) -> Tensor:
    """The distance from each row of `u` (N, d) to the same row of `v`, as (N,)."""
    difference = u - v
    return (difference @ torch.linalg.inv(covariance) * difference).sum(dim=1).sqrt()


def arcface_loss(
    embeddings: Tensor, class_vectors: Tensor, labels: Tensor, scale: float, margin: float
) -> Tensor:
    """The mean ArcFace loss of a batch. `class_vectors` has a row for each class."""

    def penalise(cosine: Tensor) -> Tensor:
        return losses.arcface_target(losses.safe_angle(cosine), margin)

    cosines = losses.cosine_similarity(embeddings, class_vectors)
    return losses.margin_loss(cosines, labels, penalise, scale)


def training_loop(
    inputs: Tensor, labels: Tensor, start: Tensor, loss_of: Callable, epochs: int, lr: float
) -> Tensor:
    """Train a linear head from the matrix `start`, and return its trained matrix."""
    head = start.clone().requires_grad_()
    class_vectors = metrics.class_centres(inputs @ start.T, labels).requires_grad_()
    optimiser = torch.optim.Adam([head, class_vectors], lr=lr, fused=True)  # fused is quicker
    loader = DataLoader(TensorDataset(inputs, labels), batch_size=256, shuffle=True)
    for _ in range(epochs):
        for x, y in loader:
            loss = loss_of(x @ head.T, class_vectors, y)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
    return head.detach()


def on_file(labels: Tensor, most: int) -> Tensor:
    """Whether each photo is among its dog's first `most`. A dog's last photo never is."""
    same_dog = labels[:, None] == labels
    place, count = same_dog.tril().sum(dim=1), same_dog.sum(dim=1)
    return (place <= most) & (place < count)


def some_dogs(
    labels: Tensor, dogs: int, photos_each: int | None = None, having: int = 1
) -> tuple[Tensor, Tensor]:
    """Rows of random dogs that have at least `having` photos, and new labels from 0."""
    pool = (labels.bincount() >= having).nonzero()[:, 0]
    members = ((labels == dog).nonzero()[:, 0] for dog in pool[torch.randperm(len(pool))[:dogs]])
    rows = torch.cat([own[torch.randperm(len(own))[:photos_each]] for own in members])
    return rows, labels[rows].unique(return_inverse=True)[1]


def border_colours(photos: Photos) -> Tensor:
    """For each photo, how much of its outermost sixteenth has each of 216 colours."""
    frame = np.pad(np.zeros((28, 28), bool), 2, constant_values=True)
    small = (
        np.asarray(photos.image(i).resize((32, 32), reducing_gap=1)) for i in range(len(photos))
    )
    levels = torch.tensor(np.stack([pixels[frame] for pixels in small])).long() * 6 // 256
    colours = (levels * torch.tensor([36, 6, 1])).sum(dim=2)
    counts = torch.zeros(len(photos), 216).scatter_add(1, colours, torch.ones(colours.shape))
    return counts.sqrt()  # or the commonest colour would decide every comparison
