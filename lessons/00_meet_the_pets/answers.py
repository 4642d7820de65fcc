"""Answers to lesson 00 as learners write them, for tests/lessons/test_exercises.py."""

import numpy as np
import torch
import torch.nn.functional as F


def unit(x):
    return x / x.norm(dim=-1, keepdim=True)


def without_self(similarity, queries, k, fill=-torch.inf):
    similarity = similarity.clone()
    similarity[torch.arange(len(queries)), queries] = fill
    return similarity.topk(k)


def means(x, y):
    return torch.stack([x[y == j].mean(0) for j in range(y.max() + 1)])


def filled(a, b):
    table = torch.zeros(len(a), len(b))
    for i, u in enumerate(a):
        for j, v in enumerate(b):
            table[i, j] = u @ v / (u.norm() * v.norm())
    return table


def by_sorting(similarity, queries, k):
    orders = np.argsort(-similarity.numpy(), axis=1)
    return [[j for j in order if j != own][:k] for order, own in zip(orders, queries, strict=True)]


RIGHT = [
    ("cosine_similarity", lambda a, b: F.cosine_similarity(a[:, None], b[None], dim=2)),
    ("nearest_others", lambda s, q, k: without_self(s, q, k, fill=-2).indices),
    ("class_centres", lambda x, y: unit(means(unit(x), y))),
    ("cosine_similarity", filled),
    ("cosine_similarity", lambda a, b: torch.einsum("nd,md->nm", unit(a), unit(b))),
    ("cosine_similarity", lambda a, b: unit(a).numpy() @ unit(b).numpy().T),
    ("nearest_others", by_sorting),
    ("class_centres", lambda x, y: unit(F.one_hot(y).float().T @ unit(x))),
    ("class_centres", lambda x, y: [unit(unit(x)[y == j].sum(0)) for j in y.unique()]),
]
WRONG = [
    ("nearest_others", without_self, "`topk` gives a pair"),
]
RANDOM = {
    "cosine_similarity": lambda r: (torch.randn(r.n, r.d), torch.randn(r.c, r.d)),
    "nearest_others": lambda r: (
        r.cosines(r.c, r.n),
        torch.randint(r.n, (r.c,)),
        r.whole(1, r.n - 1),
    ),
    "class_centres": lambda r: (torch.randn(r.n, r.d), r.every_label),
}
