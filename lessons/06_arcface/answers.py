"""Answers to lesson 06 as learners write them, for tests/lessons/test_exercises.py."""

import math

import numpy as np
import torch
import torch.nn.functional as F


def guarded(t, m, near, flip=False):
    return torch.where((t > math.pi - m) ^ flip, t.cos() - m * math.sin(m), near)


def replaced(c, y, penalise):
    c, rows = c.clone(), torch.arange(len(y))
    c[rows, y] = penalise(c[rows, y])
    return c


def in_place(c, y, penalise, s):
    rows = torch.arange(len(y))
    c[rows, y] = penalise(c[rows, y])
    return F.cross_entropy(s * c, y)


def no_grad_margin(c, y, penalise, s):
    return F.cross_entropy(s * (c + (replaced(c, y, penalise) - c).detach()), y)


def dropped(c):
    c.clamp(-1 + 1e-7, 1 - 1e-7)
    return c.acos()


def filled(t, m):
    result, near = torch.zeros(t.shape), t + m <= math.pi
    result[near], result[~near] = (t[near] + m).cos(), t[~near].cos() - m * np.sin(m)
    return result


def by_one_hot(c, y, penalise, s):
    is_target = F.one_hot(y, c.shape[1]).float()
    return F.cross_entropy(s * (is_target * penalise(c) + (1 - is_target) * c), is_target)


RIGHT = [
    ("safe_angle", lambda c: c.clamp(-1 + 1e-7, 1 - 1e-7).acos()),
    ("safe_angle", lambda c: c.clamp(-0.99999, 0.99999).acos()),
    ("arcface_target", lambda t, m: guarded(t, m, t.cos() * math.cos(m) - t.sin() * math.sin(m))),
    ("margin_loss", lambda c, y, p, s: F.cross_entropy(s * replaced(c, y, p), y)),
    ("arcface_target", filled),
    ("margin_loss", by_one_hot),
]
WRONG = [
    ("safe_angle", torch.acos, "NaN"),
    ("safe_angle", lambda c: c.clamp(-1, 1).acos(), "strictly inside"),
    ("safe_angle", lambda c: c.clamp(-1 + 1e-9, 1 - 1e-9).acos(), "strictly inside"),
    ("safe_angle", lambda c: c.clamp(-1, 1 - 1e-7).acos(), "strictly inside"),
    ("safe_angle", lambda c: c.clamp(-0.99, 0.99).acos(), "so wide"),
    ("margin_loss", no_grad_margin, "gradient is not"),
    ("margin_loss", in_place, "in place"),
    ("margin_loss", lambda c, y, p, s: None, "return missing"),
    ("safe_angle", dropped, "`clamp`, and its result is never used"),
    ("arcface_target", lambda t, m: t.cos() - m * torch.sin(m), "`torch.sin` takes only tensors"),
    ("arcface_target", lambda t, m: math.cos(t + m), "`torch.cos`"),
]
RANDOM = {
    "safe_angle": lambda r: (r.cosines(r.n, r.c),),
    "arcface_target": lambda r: (math.pi * torch.rand(r.n, r.c), r.real(0, 1)),
    "margin_loss": lambda r: (r.cosines(r.n, r.c), r.labels, lambda c: c**3 - 0.3, r.real(1, 64)),
}
