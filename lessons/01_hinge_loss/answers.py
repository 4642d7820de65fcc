"""Answers to lesson 01 as learners write them, for tests/lessons/test_exercises.py."""

import copy

import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from dlmlkit import losses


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


def with_loader(head, loss, x, y, epochs, size, lr):
    optimiser = torch.optim.Adam(nn.ModuleList([head, loss]).parameters(), lr=lr)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda epoch: 1 - epoch / epochs)
    found = []
    for _ in range(epochs):
        for inputs, labels in DataLoader(TensorDataset(x, y), size, shuffle=True):
            value = loss(head(inputs), labels)
            value.backward()
            optimiser.step()
            optimiser.zero_grad()
            found.append(value.detach())
        schedule.step()
    return found


def sliced(order):
    """A loop that cuts `order(number of photos)` into batches by hand."""

    def answer(head, loss, x, y, epochs, size, lr):
        optimiser, found = torch.optim.Adam([*loss.parameters(), *head.parameters()]), []
        for epoch in range(epochs):
            for group in optimiser.param_groups:
                group["lr"] = lr - lr * epoch / epochs
            shuffled = order(len(x))
            for start in range(0, len(x), size):
                rows = shuffled[start : start + size]
                optimiser.zero_grad()
                value = loss(head(x[rows]), y[rows])
                found.append(value.item())
                value.backward()
                optimiser.step()
        return found

    return answer


def on_a_copy(head, *rest):
    return with_loader(copy.deepcopy(head), *rest)


def training_call(r):
    """Styles shuffle differently, so one batch holds every photo, or the photos are all alike."""
    model = nn.Linear(r.d, 3), losses.Softmax(r.c, 3)
    x, y, size = torch.randn(r.n, r.d), r.labels, r.n
    if r.whole(0, 1):
        x, y, size = x[:1].repeat(r.n, 1), y[:1].repeat(r.n), r.whole(2, 4)
    return *model, x, y, r.whole(1, 4), size, r.real(0.01, 0.1)


RIGHT = [
    ("train_in_batches", with_loader),
    ("train_in_batches", sliced(lambda n: torch.rand(n).argsort().tolist())),
    ("binary_hinge", lambda f, t: torch.where(t * f < 1, 1 - t * f, 0).sum() / len(f)),
    ("weston_watkins", lambda z, y, m: z.shape[1] * F.multi_margin_loss(z, y, margin=m)),
    ("weston_watkins", lambda z, y, m: (m + z - own(z, y)[:, None]).relu().sum(1).mean() - m),
    ("crammer_singer", hidden_by(-torch.inf)),
    ("binary_hinge", lambda f, t: sum(max(0, 1 - u) for u in t * f) / len(f)),
    ("weston_watkins", filled),
    ("crammer_singer", lambda z, y, m: charges(z, y, m, z.shape[1]).max(1).values.mean()),
]
WRONG = [
    ("train_in_batches", sliced(torch.arange), "same order"),
    ("train_in_batches", sliced(lambda n: torch.randperm(n) % 20), "exactly once"),
    ("train_in_batches", on_a_copy, "not a copy"),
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
    "train_in_batches": training_call,
    "binary_hinge": lambda r: (2 * torch.randn(r.n), torch.randn(r.n).sign().long()),
    "weston_watkins": lambda r: (3 * torch.randn(r.n, r.c), r.labels, r.real(0, 3)),
    "crammer_singer": lambda r: (3 * torch.randn(r.n, r.c), r.labels, r.real(0, 3)),
}
