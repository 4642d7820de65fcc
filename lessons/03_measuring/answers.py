"""Answers to lesson 03 as learners write them, for tests/lessons/test_exercises.py."""

from itertools import pairwise

import numpy as np
import torch


def each(score):
    """Apply a score of one query's list of hits and its R to every query."""
    return lambda hits, rs: torch.tensor(
        [score(row, r) for row, r in zip(hits.tolist(), rs.tolist(), strict=True)]
    )


def at_hits(row):
    return [sum(row[:rank]) / rank for rank, hit in enumerate(row, start=1) if hit]


share = each(lambda row, r: sum(row[:r]) / r)
average_precision = each(lambda row, r: sum(at_hits(row[:r])) / r)


def in_place(hits, k):
    hits[:, k:] = 0
    return hits.amax(dim=1)


def rising(inner):
    return torch.tensor([0, *sorted(torch.rand(inner).tolist()), 1], dtype=torch.float64)


def by_walking(far, tar):
    for (x0, y0), (x1, y1) in pairwise(zip(far.tolist(), tar.tolist(), strict=True)):
        if x1 + y1 >= 1:
            return x0 + (x1 - x0) * (1 - x0 - y0) / (x1 + y1 - x0 - y0)


RIGHT = [
    ("recall_at_k", lambda hits, k: hits[:, :k].any(dim=1)),
    ("recall_at_k", lambda hits, k: hits[:, :k].max(dim=1).values),
    ("r_precision", share),
    ("map_at_r", average_precision),
    ("equal_error_rate", lambda far, tar: np.interp(0, far + tar - 1, far)),
    ("recall_at_k", lambda hits, k: [int(1 in row[:k]) for row in hits.tolist()]),
    ("r_precision", lambda hits, r: hits.cumsum(1)[torch.arange(len(r)), r - 1] / r),
    ("r_precision", lambda hits, rs: [row[:r].mean() for row, r in zip(hits, rs, strict=True)]),
    ("map_at_r", lambda hits, r: average_precision(hits.numpy(), r.numpy()).numpy()),
    ("equal_error_rate", by_walking),
]
WRONG = [
    ("recall_at_k", in_place, "in place"),
]
RANDOM = {
    "recall_at_k": lambda r: (torch.rand(r.c, r.n).round(), r.whole(1, r.n)),
    "r_precision": lambda r: (torch.rand(r.c, r.n).round(), 1 + torch.randint(r.n, (r.c,))),
    "map_at_r": lambda r: (torch.rand(r.c, r.n).round(), 1 + torch.randint(r.n, (r.c,))),
    "equal_error_rate": lambda r: (rising(r.c), rising(r.c) ** r.real(0.1, 1)),
}
