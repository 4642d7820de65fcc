"""Answers to lesson 12 as learners write them, for tests/lessons/test_exercises.py."""

from collections import Counter

import numpy as np
import torch


def cos(a, b):
    return torch.cosine_similarity(a[:, None], b[None], dim=2)


def winner(cosines):
    return Counter(cosines.argmax(1).tolist()).most_common(1)[0][0]


def by_class(cosines, labels, pick):
    return [row[pick(cosines[labels == y])].item() for row, y in zip(cosines, labels, strict=True)]


def untied(r):
    """Over half of each class votes alike, since ties may go either way."""
    labels = r.every_label.repeat(3)
    cosines = r.cosines(len(labels), r.d) / 2
    loyal = torch.arange(len(labels)) >= r.n
    cosines[loyal, torch.randint(r.d, (r.c,))[labels[loyal]]] = 0.6
    order = torch.randperm(len(labels))
    return cosines[order], labels[order]


RIGHT = [
    ("best_or_unknown", lambda c, t: c.argmax(1).masked_fill((c <= t).all(1), -1)),
    ("best_or_unknown", lambda c, t: [int(row.argmax()) if row.max() > t else -1 for row in c]),
    ("stranger_threshold", lambda s, f: np.sort(s.numpy())[-int(f * (len(s) + 1))]),
    ("anomaly_score", lambda q, n, k: (1 - cos(q, n)).sort().values[:, :k].mean(1)),
    ("dominant_cosine", lambda c, y: by_class(c, y, winner)),
    ("dominant_cosine", lambda c, y: by_class(c, y, lambda own: own.argmax(1).mode().values)),
    ("stranger_threshold", lambda s, f: s.sort(descending=True).values[int(f * (len(s) + 1)) - 1]),
    ("anomaly_score", lambda q, n, k: [1 - np.sort(row)[-k:].mean() for row in cos(q, n).numpy()]),
]
WRONG = []
RANDOM = {
    "best_or_unknown": lambda r: (r.cosines(r.n, r.c), r.real(-0.5, 1)),
    "stranger_threshold": lambda r: (r.cosines(r.n), r.real(1 / r.n, 0.99)),
    "anomaly_score": lambda r: (torch.randn(r.c, r.d), torch.randn(r.n, r.d), r.whole(1, r.n)),
    "dominant_cosine": lambda r: untied(r),
}
