"""Answers to lesson 04 as learners write them, for tests/lessons/test_exercises.py."""

import math

import numpy as np
import torch


def piecewise(theta, m):
    result = torch.zeros_like(theta)
    for k in range(m):
        result = torch.where(
            theta >= k * math.pi / m, (-1) ** k * (m * theta).cos() - 2 * k, result
        )
    return result


def from_count(theta, m, k):
    return torch.cos(m * theta - k * math.pi) - 2 * k


def in_logs(t, a, b):
    return math.expm1((1 - t) * math.log1p(a) + t * math.log1p(b))


RIGHT = [
    ("psi", piecewise),
    ("psi", lambda t, m: from_count(t, m, (t * m / math.pi).long())),
    ("psi", lambda t, m: (-1) ** (k := torch.floor(m * t / math.pi)) * (m * t).cos() - 2 * k),
    ("blend", lambda a, b, lam: torch.lerp(a, b, 1 / (1 + lam))),
    ("annealed_lambda", in_logs),
    ("blend", lambda a, b, lam: lam / (1 + lam) * a + 1 / (1 + lam) * b),
    ("annealed_lambda", lambda t, a, b: np.exp(np.interp(t, [0, 1], np.log([1 + a, 1 + b]))) - 1),
]
WRONG = [
    ("psi", lambda t, m: piecewise(t.detach(), m), "gradient"),
    ("psi", lambda t, m: from_count(t, m, m * t // math.pi), "`torch.floor`"),
]
RANDOM = {
    "psi": lambda r: (math.pi * torch.rand(r.n), r.whole(1, 5)),
    "blend": lambda r: (torch.randn(r.n, 1), torch.randn(r.n, 1), r.real(0, 30)),
    "annealed_lambda": lambda r: (r.real(0, 1), r.real(10, 2000), r.real(0, 10)),
}
