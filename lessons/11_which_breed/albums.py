"""Albums of one pet with another's photos mixed in, for lesson 11's open task."""

import torch
from torch import Tensor

from dlmlkit.data import Examples
from dlmlkit.open_set import a_few


def mixed_albums(examples: Examples, count: int) -> tuple[Tensor, Tensor]:
    """(count, 5, dim): three rows of one class and two of another, shuffled. And the main class."""
    chance, classes = torch.Generator().manual_seed(0), examples.y.unique()
    albums, labels = [], []
    for _ in range(count):
        main, other = classes[torch.randperm(len(classes), generator=chance)[:2]].tolist()
        rows = torch.cat([a_few(examples, main, 3, chance), a_few(examples, other, 2, chance)])
        albums.append(rows[torch.randperm(5, generator=chance)])
        labels.append(main)
    return torch.stack(albums), torch.tensor(labels)
