"""Answers to lesson 05 as learners write them, for tests/lessons/test_exercises.py."""

import numpy as np
import torch


def chance(scale, rivals, rival_cosine):
    logits = scale * torch.tensor([1.0] + [rival_cosine] * rivals, dtype=torch.float64)
    return logits.softmax(0)[0]


def best_chance(c, s):
    return chance(s, c - 1, -1 / (c - 1))


def by_bisection(c, p):
    low, high = 0.0, 100.0
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if best_chance(c, middle) < p else (low, middle)
    return high


RIGHT = [
    ("loss_floor", lambda c, s: -best_chance(c, s).log()),
    ("least_scale", by_bisection),
    ("cosface_target", lambda c, m: c.sub(m)),
    ("loss_floor", lambda c, s: np.logaddexp(s, np.log(c - 1) - s / (c - 1)) - s),
    ("least_scale", lambda c, p: (1 - 1 / c) * (np.log(c - 1) + np.log(p) - np.log1p(-p))),
    ("cosface_target", lambda c, m: c - torch.full(c.shape, m)),
]
WRONG = [
    ("loss_floor", lambda c, s: torch.log(1 + torch.exp(-s)), "`torch.exp` takes only tensors"),
    ("loss_floor", lambda c, s: (-s).exp(), "`.exp` on a plain number"),
]
RANDOM = {
    "loss_floor": lambda r: (r.whole(2, 100), r.real(0.1, 10)),
    "least_scale": lambda r: (r.c, r.real(1 / r.c, 0.999)),
    "cosface_target": lambda r: (r.cosines(r.n, r.c), r.real(0, 1)),
}
