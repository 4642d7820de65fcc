"""Answers to lesson 02 as learners write them, for tests/lessons/test_exercises.py."""

import torch
import torch.nn.functional as F


def own(table, y):
    return table[torch.arange(len(y)), y]


def shifted(z, columns, amount):
    z = z.clone()
    z[torch.arange(len(z)), columns] += amount
    return z


def stepping(step):
    """An answer that loops over the classes. `step(offsets, rate, batch)` moves one centre."""

    def answer(x, y, centres, rate):
        return torch.stack([c + step(x[y == j] - c, rate, len(x)) for j, c in enumerate(centres)])

    return answer


def wen(offsets, rate, batch):
    return rate * offsets.sum(0) / (len(offsets) + 1)


def one_hot(y, classes):
    return F.one_hot(y, classes).float()


@torch.no_grad()
def by_matrix(x, y, centres, rate):
    members = one_hot(y, len(centres)).T
    return centres + rate * (members @ (x - centres[y])) / (1 + members.sum(1, keepdim=True))


RIGHT = [
    ("softmax_loss", lambda z, y: -own(z.log_softmax(1), y).mean()),
    ("centre_penalty", lambda x, y, c: F.mse_loss(x, c[y], reduction="sum") / (2 * len(x))),
    ("moved_centres", stepping(wen)),
    ("soft_margin_loss", lambda z, y, m: F.cross_entropy(shifted(z, y, -m), y)),
    ("softmax_loss", lambda z, y: -(one_hot(y, z.shape[1]) * z.log_softmax(1)).sum() / len(z)),
    ("softmax_loss", lambda z, y: (z.logsumexp(1) - z[:, y].diag()).mean()),
    (
        "centre_penalty",
        lambda x, y, c: (x - one_hot(y, len(c)) @ c.detach()).norm(dim=1).square().mean() / 2,
    ),
    ("moved_centres", by_matrix),
    ("moved_centres", lambda *case: by_matrix(*case).numpy()),
    ("soft_margin_loss", lambda z, y, m: F.cross_entropy(z - m * torch.eye(z.shape[1])[y], y)),
]
WRONG = [
    ("softmax_loss", lambda z, y: (z.exp().sum(1).log() - own(z, y)).mean(), "overflows"),
    ("softmax_loss", lambda z, y: -own(z.softmax(1), y).log().mean(), "rounds to 0"),
    ("softmax_loss", lambda z, y: (z.logsumexp(1) - z[:, y]).mean(), "`table[:, labels]`"),
]
RANDOM = {
    "softmax_loss": lambda r: (5 * torch.randn(r.n, r.c), r.labels),
    "centre_penalty": lambda r: (torch.randn(r.n, r.d), r.labels, torch.randn(r.c, r.d)),
    "moved_centres": lambda r: (
        torch.randn(r.n, r.d),
        r.labels,
        torch.randn(r.c, r.d),
        r.real(0, 1),
    ),
    "soft_margin_loss": lambda r: (5 * torch.randn(r.n, r.c), r.labels, r.real(0, 5)),
}
