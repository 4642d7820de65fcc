"""Answers to lesson 09 as learners write them, for tests/lessons/test_exercises.py."""

import math
from itertools import product

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from dlmlkit import training
from dlmlkit.losses import Triplet


def masks(labels, *rules):
    numbered = list(enumerate(labels.tolist()))
    return torch.tensor(
        [[[rule(i == j, a == b) for j, b in numbered] for i, a in numbered] for rule in rules]
    )


def classmate(itself, same):
    return same and not itself


def stranger(itself, same):
    return not same


def pick(d, mask, choose):
    rows = zip(d.tolist(), mask, strict=True)
    return [choose(keep.nonzero()[:, 0].tolist(), key=row.__getitem__) for row, keep in rows]


def unit(x):
    return x / x.norm(dim=1, keepdim=True)


def one_by_one(d, positive, negative, m):
    chosen = torch.zeros(len(d), len(d), len(d), dtype=torch.bool)
    for a, p, n in product(range(len(d)), repeat=3):
        chosen[a, p, n] = positive[a, p] and negative[a, n] and 0 < d[a, n] - d[a, p] < m
    return chosen


def with_a_loader(inputs, labels, loss, classes, per_class, epochs):
    head = nn.Linear(inputs.shape[1], inputs.shape[1], bias=False, dtype=inputs.dtype)
    nn.init.eye_(head.weight)
    optimiser = torch.optim.Adam(head.parameters())
    sampler = training.PKSampler(labels, classes, per_class)
    for _ in range(epochs):
        for x, y in DataLoader(TensorDataset(inputs, labels), batch_sampler=sampler):
            loss(head(x), y).backward()
            optimiser.step()
            optimiser.zero_grad()
    return head.weight


def by_hand(inputs, labels, loss, classes, per_class, epochs):
    weight = nn.Parameter(torch.eye(inputs.shape[1]))
    optimiser = torch.optim.Adam([weight], lr=1e-3)
    sampler = training.PKSampler(labels, classes=classes, per_class=per_class)
    for rows in [rows for _ in range(epochs) for rows in sampler]:
        embeddings = torch.einsum("nd,ed->ne", inputs[rows], weight)
        (weight.grad,) = torch.autograd.grad(loss(embeddings, labels[rows]), weight)
        optimiser.step()
    return weight.data


def both(d, p, n, far):
    return torch.stack([d.where(p, -1).argmax(1), d.where(n, far).argmin(1)])


RIGHT = [
    ("triplet_loss", lambda p, n, m: (m - (n - p)).clamp(min=0).mean()),
    ("triplet_masks", lambda y: masks(y, classmate, stranger)),
    ("hardest", lambda d, p, n: torch.tensor([pick(d, p, max), pick(d, n, min)])),
    ("hardest", lambda d, p, n: both(d, p, n, 5)),
    ("spread", lambda x: (1 - unit(x).mean(0).norm() ** 2).sqrt()),
    ("spread", lambda x: math.sqrt(unit(x).var(0, correction=0).sum())),
    ("spread", lambda x: np.sqrt(unit(x).numpy().var(0).sum())),
    ("semi_hard", one_by_one),
    ("train_on_pk_batches", with_a_loader),
    ("train_on_pk_batches", by_hand),
    ("triplet_loss", lambda p, n, m: F.margin_ranking_loss(n, p, torch.ones(len(p)), m)),
    ("triplet_masks", lambda y: tuple(masks(y, classmate, stranger))),
    ("triplet_masks", lambda y: masks(y, classmate, stranger).float()),
    ("triplet_masks", lambda y: masks(y, classmate, stranger).tolist()),
    ("hardest", lambda d, p, n: both(d, p, n, 5).float()),
    ("semi_hard", lambda *inputs: one_by_one(*inputs).numpy().astype(float)),
]
WRONG = [
    ("hardest", lambda d, p, n: both(d, p, n, 3), "too small"),
]
RANDOM = {
    "triplet_loss": lambda r: (4 * torch.rand(r.n), 4 * torch.rand(r.n), r.real(0, 1)),
    "triplet_masks": lambda r: (r.labels,),
    "hardest": lambda r: (2 - 2 * r.batch[0], *r.batch[1:]),
    "semi_hard": lambda r: (2 - 2 * r.batch[0], *r.batch[1:], r.real(0.1, 2)),
    "train_on_pk_batches": lambda r: (
        torch.randn(4 * r.c, r.d),
        torch.arange(4 * r.c) % r.c,
        Triplet(1.0, "all"),
        2,
        r.whole(2, 4),
        r.whole(1, 2),
    ),
    "spread": lambda r: (torch.randn(r.n, r.d) + torch.randn(r.d),),
}
