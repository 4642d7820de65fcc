"""Answers to lesson 15 as learners write them, for tests/lessons/test_exercises.py."""

import numpy as np
import torch
from scipy.spatial.distance import cdist
from scipy.stats import binomtest


def gaps(t):
    return t.unsqueeze(0) - t.unsqueeze(1)


def rivals(c, y):
    return c.masked_fill(torch.arange(c.shape[1]) == y[:, None], -2).max(dim=1).values


def ends(k, n):
    return tuple(binomtest(k, n).proportion_ci(method="wilson"))


def by_products(t):
    squares = t.square().sum(1)
    return ((squares[:, None] + squares - 2 * t @ t.T).clamp(min=0) / t.shape[1]).sqrt()


RIGHT = [
    ("picture_distances", lambda t: gaps(t).square().mean(-1).sqrt()),
    ("rival_cosines", rivals),
    ("wilson_interval", ends),
    ("picture_distances", by_products),
    ("picture_distances", lambda t: cdist(t, t) / np.sqrt(t.shape[1])),
    (
        "rival_cosines",
        lambda c, y: [np.delete(row, j).max() for row, j in zip(c.numpy(), y, strict=True)],
    ),
    ("wilson_interval", lambda k, n: np.sort(np.roots([n + 1.96**2, -2 * k - 1.96**2, k**2 / n]))),
]
WRONG = []
RANDOM = {
    "picture_distances": lambda r: (torch.randint(256, (r.n, r.d)).float(),),
    "rival_cosines": lambda r: (r.cosines(r.n, r.c), r.labels),
    "wilson_interval": lambda r: (r.whole(0, r.n), r.n),
}
