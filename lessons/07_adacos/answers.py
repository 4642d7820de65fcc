"""Answers to lesson 07 as learners write them, for tests/lessons/test_exercises.py."""

import math

import numpy as np
import torch
import torch.nn.functional as F
from scipy.special import logsumexp


def wrong_logits(cosines, labels, scale):
    is_rival = F.one_hot(labels, cosines.shape[1]) == 0
    return scale * cosines[is_rival].view(len(labels), -1)


def masses(*case):
    return wrong_logits(*case).exp().sum(1)


def capped_cosine(angle):
    return math.cos(min(math.pi / 4, angle))


RIGHT = [
    ("fixed_scale", lambda c: np.log(c - 1) / np.cos(np.pi / 4)),
    (
        "log_rival_mass",
        lambda c, y, s: wrong_logits(c, y, s).logsumexp(1).logsumexp(0).item() - np.log(len(y)),
    ),
    ("dynamic_scale", lambda b, angles: b / capped_cosine(np.median(angles))),
    ("fixed_scale", lambda c: 2**0.5 * torch.tensor(c - 1).log()),
    ("log_rival_mass", lambda *case: logsumexp(wrong_logits(*case).numpy(), b=1 / len(case[1]))),
    ("dynamic_scale", lambda b, angles: b.item() / capped_cosine(angles.quantile(0.5))),
]
WRONG = [
    ("log_rival_mass", lambda *case: masses(*case).mean().log(), "overflows"),
]
RANDOM = {
    "fixed_scale": lambda r: (r.whole(2, 1000),),
    "log_rival_mass": lambda r: (r.cosines(r.n, r.c), r.labels, r.real(1, 30)),
    "dynamic_scale": lambda r: (5 * torch.rand(()), r.real(0.3, 3) * torch.rand(2 * r.n + 1)),
}
