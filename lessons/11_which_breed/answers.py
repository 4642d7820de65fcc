"""Answers to lesson 11 as learners write them, for tests/lessons/test_exercises.py."""

import itertools

import numpy as np
import torch


def unit(x):
    return x / x.norm(dim=-1, keepdim=True)


def cover(pixels, grid, fill, by_column=False, pile=False, keep=False, floor=False):
    def edges(size):
        return [n * (size // grid) if floor else n * size // grid for n in range(grid + 1)]

    ys, xs, copies, copy = edges(pixels.shape[1]), edges(pixels.shape[2]), [], pixels
    for r, c in itertools.product(range(grid), repeat=2):
        r, c = (c, r) if by_column else (r, c)
        square = torch.zeros_like(pixels, dtype=torch.bool)
        square[:, ys[r] : ys[r + 1], xs[c] : xs[c + 1]] = True
        copy = (copy if pile else pixels).masked_fill(~square if keep else square, fill)
        copies.append(copy)
    return torch.stack(copies)


def products(a, g, average):
    return torch.einsum("k,kij->kij", g.flatten(1).mean(1), a) if average else a * g


RIGHT = [
    ("cosines_together", lambda x, b: torch.cosine_similarity(unit(x).sum(0)[None], b)),
    ("cover_squares", cover),
    ("evidence_map", lambda a, g, m: products(a, g, m).sum(0).clamp(min=0)),
    ("cosines_together", lambda x, b: [float(unit(unit(x).mean(0)) @ unit(row)) for row in b]),
    ("cover_squares", lambda *case: cover(*case).float()),
    ("cover_squares", lambda *case: list(cover(*case))),
    ("evidence_map", lambda a, g, m: np.maximum(products(a, g, m).numpy().sum(0), 0)),
]
WRONG = []
RANDOM = {
    "cosines_together": lambda r: (torch.randn(r.n, r.d), torch.randn(r.c, r.d)),
    "cover_squares": lambda r: (
        torch.randint(256, (3, r.n, r.n + r.d)).byte(),
        r.c,
        r.whole(0, 255),
    ),
    "evidence_map": lambda r: (*torch.randn(2, r.n, r.c, r.d), r.whole(0, 1) == 1),
}
