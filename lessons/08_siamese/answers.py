"""Answers to lesson 08 as learners write them, for tests/lessons/test_exercises.py."""

import torch
import torch.nn.functional as F


def table(a, b, score):
    return torch.stack([torch.stack([score(u - v) for v in b]) for u in a])


def koch(a, b, alpha, bias):
    return table(a, b, lambda gap: torch.dot(alpha, gap.abs()) + bias)


def both_kinds(z, same):
    return F.softplus(-z[same]).mean() + F.softplus(z[~same]).mean()


def log_likelihood(z, same):
    return (z[same].sigmoid().log().mean() + (1 - z[~same].sigmoid()).log().mean()) / 2


def terms(d, same, m):
    return same * d**2 + ~same * (m - d).clamp(min=0) ** 2


def by_class(scores, shots, pool):
    return torch.stack([pool(group, 1) for group in scores.split(shots, dim=1)], dim=1)


RIGHT = [
    ("koch_logits", koch),
    ("balanced_pair_loss", lambda z, same: both_kinds(z, same) / 2),
    ("contrastive_loss", lambda d, same, m: terms(d, same, m).mean() / 2),
    ("best_class", lambda s, k: by_class(s, k, torch.sum).argmax(1)),
    ("best_class", lambda s, k: s.numpy().reshape(len(s), -1, k).mean(2).argmax(1)),
    (
        "koch_logits",
        lambda a, b, w, c: torch.einsum("nmd,d->nm", (a[:, None] - b[None]).abs(), w) + c,
    ),
    (
        "balanced_pair_loss",
        lambda z, same: -(F.logsigmoid(z[same]).mean() + F.logsigmoid(-z[~same]).mean()) / 2,
    ),
    (
        "contrastive_loss",
        lambda d, same, m: (
            (d[same].square().sum() + F.relu(m - d[~same]).square().sum()) / 2 / len(d)
        ),
    ),
]
WRONG = [
    ("balanced_pair_loss", lambda z, same: -log_likelihood(z, same), "confident mistakes"),
]
RANDOM = {
    "koch_logits": lambda r: (
        *torch.randn(r.n + r.c, r.d).split([r.n, r.c]),
        torch.randn(r.d),
        torch.randn(()),
    ),
    "balanced_pair_loss": lambda r: (4 * torch.randn(r.n), r.every_label == 0),
    "contrastive_loss": lambda r: (2 * torch.rand(r.n), r.labels == 0, r.real(0.2, 2)),
    "best_class": lambda r: (torch.randn(r.n, r.c * r.d), r.d),
}
