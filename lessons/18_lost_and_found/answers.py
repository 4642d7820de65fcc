"""Answers to lesson 18 as learners write them, for tests/lessons/test_exercises.py."""

import torch


def quantise_piece_by_piece(vectors, codebooks):
    pieces, _, width = codebooks.shape
    codes = torch.zeros(len(vectors), pieces, dtype=torch.long)
    for j in range(pieces):
        piece = vectors[:, j * width : (j + 1) * width]
        codes[:, j] = ((piece[:, None] - codebooks[j]) ** 2).sum(-1).argmin(1)
    return codes


def quantise_at_once(vectors, codebooks):
    pieces = vectors.reshape(len(vectors), len(codebooks), -1).transpose(0, 1)
    return torch.cdist(pieces, codebooks).argmin(-1).T


def dots_by_tables(queries, codes, codebooks):
    pieces, _, width = codebooks.shape
    total = 0
    for j in range(pieces):
        table = queries[:, j * width : (j + 1) * width] @ codebooks[j].T
        total = total + table[:, codes[:, j]]
    return total


def dots_by_einsum(queries, codes, codebooks):
    tables = torch.einsum("qpw,pkw->qpk", queries.view(len(queries), len(codebooks), -1), codebooks)
    return tables[:, torch.arange(len(codebooks)), codes].sum(-1)


def dots_by_unpacking(queries, codes, codebooks):
    rebuilt = torch.cat([book[codes[:, j]] for j, book in enumerate(codebooks)], dim=1)
    return queries @ rebuilt.T


RIGHT = [
    ("gallery_far", lambda f, size: 1 - torch.pow(1 - f, size)),
    ("gallery_far", lambda f, size: -torch.expm1(size * torch.log1p(-f))),
    ("quantise", quantise_piece_by_piece),
    ("quantise", quantise_at_once),
    ("coded_dots", dots_by_tables),
    ("coded_dots", dots_by_einsum),
    ("coded_dots", dots_by_unpacking),
]
WRONG = [
    ("coded_dots", lambda queries, codes, books: queries @ books[0], "`.T` missing"),
    ("gallery_far", lambda fs, size: [1 - (1 - f) ** size for f in fs], "any shape"),
]
RANDOM = {
    "gallery_far": lambda r: (torch.rand(r.n) ** 4, r.whole(1, 100)),
    "quantise": lambda r: (torch.randn(r.n, r.c * r.d), torch.randn(r.c, 7, r.d)),
    "coded_dots": lambda r: (
        torch.randn(3, r.c * r.d),
        torch.randint(7, (r.n, r.c)),
        torch.randn(r.c, 7, r.d),
    ),
}
