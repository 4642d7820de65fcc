"""Answers to lesson 13 as learners write them, for tests/lessons/test_exercises.py."""

import math

import numpy as np
import torch
import torch.nn.functional as F


def cosines(a, b):
    return torch.einsum("nd,nd->n", F.normalize(a, dim=1), F.normalize(b, dim=1))


def in_numpy(before, after):
    return np.degrees(np.arccos(np.clip(cosines(before, after).numpy(), -1, 1))).mean()


def by_chords(embeddings, starts):
    return (F.normalize(embeddings, dim=1) - F.normalize(starts, dim=1)).square().sum(1).mean() / 2


RIGHT = [
    ("drift_degrees", in_numpy),
    ("leash_penalty", by_chords),
    ("leash_penalty", lambda a, b: F.cosine_embedding_loss(a, b, torch.ones(len(a)))),
    ("warmed_rate", lambda i, n, warm: min((i + 1) / warm, (n - i) / (n - warm))),
    ("warmed_rate", lambda i, n, warm: np.interp(i, [-1, warm - 1, warm, n], [0, 1, 1, 0])),
    (
        "drift_degrees",
        lambda a, b: np.mean([math.degrees(math.acos(min(1, c))) for c in cosines(a, b)]),
    ),
]
WRONG = [
    ("drift_degrees", lambda a, b: cosines(a, b).acos().rad2deg().mean(), "clamp"),
]
RANDOM = {
    "drift_degrees": lambda r: tuple(torch.randn(2, r.n, r.d)),
    "leash_penalty": lambda r: tuple(torch.randn(2, r.n, r.d)),
    "warmed_rate": lambda r: (r.whole(0, r.n), r.n + 1, r.whole(1, r.n)),
}
