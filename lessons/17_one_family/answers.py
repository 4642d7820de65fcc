"""Answers to lesson 17 as learners write them, for tests/lessons/test_exercises.py."""

import torch
import torch.nn.functional as F

from dlmlkit.losses import masked_logsumexp


def supcon_as_in_the_text(cosines, positive, negative, temperature):
    first = masked_logsumexp(cosines / temperature, positive | negative)
    second = (cosines / temperature * positive).sum(1) / positive.sum(1)
    return first - second


def supcon_row_by_row(cosines, positive, negative, temperature):
    costs = []
    for row, p, n in zip(cosines / temperature, positive, negative, strict=True):
        costs.append(torch.logsumexp(row[p | n], 0) - row[p].mean())
    return torch.stack(costs)


def supcon_by_log_softmax(cosines, positive, negative, temperature):
    log_p = (cosines / temperature).masked_fill(~(positive | negative), -1e9).log_softmax(1)
    return -(log_p * positive.float()).sum(1) / positive.float().sum(1)


def supcon_by_exp(cosines, positive, negative, temperature):
    total = (torch.exp(cosines / temperature) * (positive | negative)).sum(1)
    return total.log() - (cosines * positive).sum(1) / positive.sum(1) / temperature


def weights_by_backward(loss, cosines):
    s = cosines.detach().requires_grad_()
    loss(s).backward()
    return -s.grad


def weights_that_pile_up(loss, cosines):
    cosines.requires_grad_()
    loss(cosines).backward()
    return -cosines.grad


def ms_as_in_the_text(s, positive, negative, alpha, beta, base):
    first = F.softplus(masked_logsumexp(-alpha * (s - base), positive))
    second = F.softplus(masked_logsumexp(beta * (s - base), negative))
    return 1 / alpha * first + 1 / beta * second


def ms_row_by_row(s, positive, negative, alpha, beta, base):
    def term(u):  # the 1 is exp(0)
        return torch.logsumexp(F.pad(u, (1, 0)), 0)

    rows = zip(s - base, positive, negative, strict=True)
    return torch.stack([term(-alpha * r[p]) / alpha + term(beta * r[n]) / beta for r, p, n in rows])


def ms_by_exp(s, positive, negative, alpha, beta, base):
    pull = torch.log(1 + (torch.exp(alpha * (base - s)) * positive).sum(1))
    push = torch.log(1 + (torch.exp(beta * (s - base)) * negative).sum(1))
    return pull / alpha + push / beta


RIGHT = [
    ("supcon_loss", supcon_as_in_the_text),
    ("supcon_loss", supcon_row_by_row),
    ("supcon_loss", supcon_by_log_softmax),
    ("pair_weights", weights_by_backward),
    ("pair_weights", lambda loss, cosines: -torch.func.grad(loss)(cosines)),
    ("multi_similarity_loss", ms_as_in_the_text),
    ("multi_similarity_loss", ms_row_by_row),
]
WRONG = [
    ("supcon_loss", supcon_by_exp, "overflows"),
    ("pair_weights", weights_that_pile_up, "second call"),
    ("multi_similarity_loss", ms_by_exp, "overflows"),
]
RANDOM = {
    "supcon_loss": lambda r: (*r.batch, r.real(0.05, 1)),
    "pair_weights": lambda r: (lambda s: s.logsumexp(1).square().sum(), r.cosines(r.n, r.c)),
    "multi_similarity_loss": lambda r: (*r.batch, r.real(1, 5), r.real(5, 50), r.real(0, 1)),
}
