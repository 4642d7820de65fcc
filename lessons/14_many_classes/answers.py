"""Answers to lesson 14 as learners write them, for tests/lessons/test_exercises.py."""

import numpy as np
import torch


def turned(x, times, dims=(-2, -1)):
    for _ in range(times):
        x = torch.rot90(x, 1, dims)
    return x


def four(x, dims=(-2, -1)):
    return [turned(x, k, dims) for k in range(4)]


def by_hand(labels, tickets, count, highest=True):
    kept = set(labels.tolist())
    for j in tickets.argsort(descending=highest).tolist():
        if len(kept) < count:
            kept.add(j)
    return torch.tensor(sorted(kept))


def rigged(labels, tickets, k):
    tickets = tickets.clone()
    tickets[labels] = 2
    return torch.topk(tickets, k)[1]


def unit(x):
    return x / x.norm(dim=-1, keepdim=True)


RIGHT = [
    ("eight_views", lambda x: torch.stack(four(x) + four(torch.flip(x, [-1])))),
    ("sampled_classes", by_hand),
    ("sampled_classes", lambda y, t, n: rigged(y, t, max(n, len(set(y.tolist())))).sort()[0]),
    ("renumbered", lambda y, kept: (y[:, None] == kept).int().argmax(1)),
    ("renumbered", lambda y, kept: [kept.tolist().index(label) for label in y.tolist()]),
    ("joined_views", lambda e: torch.cat([unit(view) for view in e], dim=1)),
    ("eight_views", lambda x: [np.rot90(s, k, (2, 3)) for s in (x, x.flip(3)) for k in range(4)]),
    ("sampled_classes", lambda *case: by_hand(*case).tolist()),
    ("joined_views", lambda e: torch.einsum("vnd->nvd", unit(e)).reshape(e.shape[1], -1).numpy()),
]
WRONG = []
RANDOM = {
    "eight_views": lambda r: (torch.rand(r.c, 1, r.d, r.d),),
    "sampled_classes": lambda r: (torch.randint(r.n, (r.c,)), torch.rand(r.n), r.whole(1, r.n)),
    "renumbered": lambda r: ((kept := torch.randperm(99)[: r.c].sort().values)[r.labels], kept),
    "joined_views": lambda r: (torch.randn(r.c, r.n, r.d),),
}
