"""The solutions of two of lesson 09's exercises: the plain forms of what the package does."""

from collections.abc import Callable

import torch
from torch import Tensor

from dlmlkit import training


def semi_hard(distances: Tensor, positive: Tensor, negative: Tensor, margin: float) -> Tensor:
    """An (N, N, N) boolean table: is (a, p, n) a triplet with D²_ap < D²_an < D²_ap + m?"""
    to_positive, to_negative = distances[:, :, None], distances[:, None, :]
    is_triplet = positive[:, :, None] & negative[:, None, :]
    return is_triplet & (to_positive < to_negative) & (to_negative < to_positive + margin)


def train_on_pk_batches(
    inputs: Tensor, labels: Tensor, loss: Callable, classes: int, per_class: int, epochs: int
) -> Tensor:
    """Train a head, `inputs @ weight.T`, from the identity. Return its weight."""
    weight = torch.eye(inputs.shape[1], dtype=inputs.dtype, requires_grad=True)
    optimiser = torch.optim.Adam([weight], lr=0.001)
    sampler = training.PKSampler(labels, classes, per_class)
    for _ in range(epochs):
        for rows in sampler:
            value = loss(inputs[rows] @ weight.T, labels[rows])
            optimiser.zero_grad()
            value.backward()
            optimiser.step()
    return weight.detach()
