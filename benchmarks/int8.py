"""What int8 costs: the table under "Features" in docs/data.md.

Run: python benchmarks/int8.py
The first run also takes every photo through the unquantised network, and caches its features.
"""

import numpy as np
import pandas as pd
import torch

from dlmlkit import data, features, heads, metrics
from dlmlkit.backbone import Backbone
from dlmlkit.data import Examples, Photos
from dlmlkit.system.storage import digest

SEEDS = range(5)
Pair = tuple[Examples, Examples]  # unquantised, and in int8


class Unquantised(Backbone):
    in_int8 = False

    @property
    def identity(self) -> str:
        return digest(f"{super().identity} unquantised")


def both(photos: Photos, size: int = 224) -> Pair:
    exact, quick = (features.extract(photos, kind(size=size)) for kind in (Unquantised, Backbone))
    return exact, quick


def map_at_r(enrolled: torch.Tensor, asked: torch.Tensor, labels: torch.Tensor) -> float:
    """Every other photo is enrolled, and the rest are asked about; then they change places."""
    halves = slice(0, None, 2), slice(1, None, 2)
    found = (
        metrics.retrieval(asked[a], labels[a], gallery=enrolled[b], gallery_labels=labels[b])
        for a, b in (halves, halves[::-1])
    )
    return float(np.mean([one.map_at_r for one in found]))


def scores(train: Pair, test: Pair, made_with: int, asked_with: int, breeds: bool) -> dict:
    """The head and the gallery come from one kind of features, and the queries from one."""
    fit = heads.fit_for_accuracy if breeds else heads.fit_for_individuals
    runs = [fit(train[made_with], seed) for seed in SEEDS]
    (enrolled, y), asked = test[made_with], test[asked_with]
    with_head = [map_at_r(run.embed(enrolled), run.embed(asked.x), y) for run in runs]
    found = {"MAP@R, plain": map_at_r(enrolled, asked.x, y), "MAP@R, head": np.mean(with_head)}
    if breeds:
        found["accuracy"] = np.mean([run.accuracy(asked) for run in runs])
    return found


def report(name: str, train: Pair, test: Pair, breeds: bool = False) -> None:
    cosines = torch.cosine_similarity(test[0].x, test[1].x)
    print(f"{name}: a mean cosine of {cosines.mean():.4f}, and {cosines.min():.4f} at the least")
    ways = {"unquantised": (0, 0), "int8": (1, 1), "made unquantised, asked in int8": (0, 1)}
    table = pd.DataFrame({way: scores(train, test, *kinds, breeds) for way, kinds in ways.items()})
    print((100 * table).round(2).to_string(), flush=True)


if __name__ == "__main__":
    if not Backbone().in_int8:
        raise SystemExit("This backbone does not run in int8 here.")
    pets, dogs = data.load_pets(), data.load_dogs()
    report("Pets", both(pets.train + pets.val), both(pets.test), breeds=True)
    report("Dogs", both(dogs.train), both(dogs.test))
    report("Dogs at 112 pixels", both(dogs.val, 112), both(dogs.test, 112))
