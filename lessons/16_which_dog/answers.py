"""Answers to lesson 16 as learners write them, for tests/lessons/test_exercises.py."""

from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from scipy.spatial import distance
from sklearn.metrics import average_precision_score
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from dlmlkit import metrics


def covariance_by_loop(features, labels):
    total = torch.zeros(features.shape[1], features.shape[1])
    for x, y in zip(features, labels, strict=True):
        deviation = x - features[labels == y].mean(dim=0)
        total += torch.outer(deviation, deviation)
    return total / len(features)


def arcface_from_memory(x, w, y, s, m):
    angles = (F.normalize(x, dim=1) @ F.normalize(w, dim=1).T).clamp(-0.99999, 0.99999).acos()
    return F.cross_entropy(s * (angles + m * F.one_hot(y, len(w)).float()).cos(), y)


def loop(inputs, labels, start, loss_of, epochs, lr, finish=torch.detach, **loading):
    head = nn.Parameter(start.clone())
    vectors = nn.Parameter(metrics.class_centres(F.linear(inputs, start), labels))
    optimiser = torch.optim.Adam([vectors, head], lr)
    loading = {"batch_size": 256, "shuffle": True} | loading
    for _ in range(epochs):
        for x, y in DataLoader(TensorDataset(inputs, labels), **loading):
            loss_of(F.linear(x, head), vectors, y).backward()
            optimiser.step()
            optimiser.zero_grad()
    return finish(head)


def softmax(x, w, y):
    return F.cross_entropy(x @ w.T, y)


def covariance_by_one_hot(features, labels):
    members = F.one_hot(labels).float()
    deviations = features - members @ (members.T @ features / members.sum(0)[:, None])
    return torch.einsum("ni,nj->ij", deviations, deviations) / len(features)


def arcface_by_formula(x, w, y, s, m):
    cosines = F.normalize(x) @ F.normalize(w).T
    widened = cosines * np.cos(m) - (1 - cosines**2).sqrt() * np.sin(m)
    return F.cross_entropy(s * widened.where(torch.eye(len(w))[y] == 1, cosines), y)


RIGHT = [
    (
        "average_precision",
        lambda hits: [average_precision_score(row, -np.arange(len(row))) for row in hits.numpy()],
    ),
    ("within_covariance", covariance_by_loop),
    (
        "mahalanobis",
        lambda a, b, c: [
            distance.mahalanobis(u, v, c.inverse().numpy()) for u, v in zip(a, b, strict=True)
        ],
    ),
    ("mahalanobis", lambda a, b, c: torch.einsum("ni,ij,nj->n", a - b, c.inverse(), a - b) ** 0.5),
    ("arcface_loss", arcface_from_memory),
    ("training_loop", loop),
    (
        "average_precision",
        lambda hits: [
            ((1 + torch.arange(row.sum())) / (1 + row.nonzero()[:, 0])).mean() for row in hits
        ],
    ),
    ("within_covariance", covariance_by_one_hot),
    ("arcface_loss", arcface_by_formula),
    ("training_loop", partial(loop, finish=lambda head: head)),
]
WRONG = [
    ("training_loop", partial(loop, shuffle=False), "shuffle=True"),
    ("training_loop", partial(loop, batch_size=1000), "batches of 256"),
]
RANDOM = {
    "average_precision": lambda r: ((torch.rand(r.c, r.n).argsort(1) < r.d).float(),),
    "within_covariance": lambda r: (torch.randn(r.n, r.d), r.every_label),
    "mahalanobis": lambda r: (*torch.randn(2, r.n, r.d), torch.randn(r.d, 20).cov()),
    "arcface_loss": lambda r: (
        torch.randn(r.n, 64),
        torch.randn(r.c, 64),
        r.labels,
        r.real(1, 64),
        r.real(0, 0.6),
    ),
    "training_loop": lambda r: (
        torch.randn(50 * r.n, r.d),
        r.every_label.repeat(50),
        torch.randn(3, r.d),
        softmax,
        r.whole(1, 2),
        r.real(0.01, 0.1),
    ),
}
