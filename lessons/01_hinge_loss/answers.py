"""Answers to lesson 01 as learners write them, for tests/lessons/test_exercises.py."""

import torch
import torch.nn.functional as F


def own(z, y):
    return z[torch.arange(len(y)), y]


def hidden_by(fill):
    def answer(z, y, m):
        others = z.clone()
        others[torch.arange(len(y)), y] = fill
        return (m + others.max(1).values - own(z, y)).clamp(min=0).mean()

    return answer


def filled(z, y, m):
    costs = torch.zeros(len(z))
    for i, (row, label) in enumerate(zip(z, y, strict=True)):
        costs[i] = sum(max(0, m + logit - row[label]) for j, logit in enumerate(row) if j != label)
    return costs.mean()


def charges(z, y, m, *classes):
    return F.relu(m + z - own(z, y)[:, None]) * (1 - F.one_hot(y, *classes).float())


def dropped(f, t):
    costs = 1 - t * f
    costs.clamp(min=0)
    return costs.mean()


RIGHT = [
    ("binary_hinge", lambda f, t: torch.where(t * f < 1, 1 - t * f, 0).sum() / len(f)),
    ("weston_watkins", lambda z, y, m: z.shape[1] * F.multi_margin_loss(z, y, margin=m)),
    ("weston_watkins", lambda z, y, m: (m + z - own(z, y)[:, None]).relu().sum(1).mean() - m),
    ("crammer_singer", hidden_by(-torch.inf)),
    ("binary_hinge", lambda f, t: sum(max(0, 1 - u) for u in t * f) / len(f)),
    ("weston_watkins", filled),
    ("crammer_singer", lambda z, y, m: charges(z, y, m, z.shape[1]).max(1).values.mean()),
]
WRONG = [
    ("binary_hinge", dropped, "`clamp`, and its result is never used"),
    ("binary_hinge", lambda f, t: max(0, 1 - t * f).mean(), "whole tensor"),
    ("binary_hinge", lambda f, t: F.relu(1 - t * f).mean, "without calling it"),
    ("binary_hinge", lambda f, t: F.relu(1 - t * f).mean().item(), "gradients for `scores`"),
    ("binary_hinge", lambda f, t: (1 - t * f).numpy().clip(0).mean(), "NumPy carries no"),
    ("weston_watkins", lambda z, y, m: F.relu(m + z - z[:, y]).mean(), "`table[:, labels]`"),
    ("weston_watkins", lambda z, y, m: charges(z, y, m).sum(1).mean(), "number of classes"),
    ("crammer_singer", lambda z, y, m: charges(z, y, m, z.shape[1]).max(1).mean(), "a pair"),
]
RANDOM = {
    "binary_hinge": lambda r: (2 * torch.randn(r.n), torch.randn(r.n).sign().long()),
    "weston_watkins": lambda r: (3 * torch.randn(r.n, r.c), r.labels, r.real(0, 3)),
    "crammer_singer": lambda r: (3 * torch.randn(r.n, r.c), r.labels, r.real(0, 3)),
}
