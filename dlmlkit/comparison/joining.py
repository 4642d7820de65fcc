"""Use a head on classes that it never met, without losing what the backbone knew of them."""

from collections.abc import Callable
from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor

from .protocol import Entry

Join = Callable[[Tensor, Tensor, float], Tensor]


def side_by_side(features: Tensor, embeddings: Tensor, share: float) -> Tensor:
    """Unit rows whose cosine is (1 − share) × the features' cosine + share × the embeddings'."""
    if not 0 <= share <= 1:
        raise ValueError(f"share must be between 0 and 1, but it is {share}.")
    old, new = F.normalize(features, dim=1), F.normalize(embeddings, dim=1)
    return torch.cat([(1 - share) ** 0.5 * old, share**0.5 * new], dim=1)


def with_features(entry: Entry, join: Join = side_by_side) -> Entry:
    """The same head, with an equal say for the plain features."""
    return replace(entry, embed=lambda features: join(features, entry.embed(features), 0.5))
