"""Answers to lesson 10 as learners write them, for tests/lessons/test_exercises.py."""

import math
from statistics import fmean, stdev

import numpy as np
import torch
from scipy import stats


def unit(x):
    return x / x.norm(dim=1, keepdim=True)


def means(x, y):
    return torch.stack([x[y == j].mean(0) for j in y.unique()])


def distances(known, labels, new):
    return torch.cdist(unit(new), unit(means(unit(known), labels)))


def hits(answers, truth):
    return (answers == truth).float().mean()


def ends(x):
    return stats.ttest_1samp(x, 0).confidence_interval()


def join(a, b):
    return torch.hstack([a, b])


RIGHT = [
    ("centre_accuracy", lambda k, y, n, z: hits(distances(k, y, n).argmin(1), z)),
    ("t_interval", lambda x: (x.mean(), ends(x).high - x.mean())),
    ("side_by_side", lambda a, b, s: join(unit(a) * math.sqrt(1 - s), unit(b) * math.sqrt(s))),
    (
        "centre_accuracy",
        lambda k, y, n, z: np.mean(distances(k, y, n).numpy().argmin(1) == z.numpy()),
    ),
    (
        "t_interval",
        lambda x: [fmean(x), stats.t.ppf(0.975, len(x) - 1) * stdev(x) / math.sqrt(len(x))],
    ),
    ("side_by_side", lambda a, b, s: np.hstack([unit(a) * np.sqrt(1 - s), unit(b) * np.sqrt(s)])),
]
WRONG = []
RANDOM = {
    "centre_accuracy": lambda r: (
        torch.randn(r.n, r.d),
        r.every_label,
        torch.randn(r.n, r.d),
        r.labels,
    ),
    "t_interval": lambda r: (torch.randn(r.c).double().numpy(),),
    "side_by_side": lambda r: (torch.randn(r.n, r.d), torch.randn(r.n, r.c), r.whole(0, 8) / 8),
}
