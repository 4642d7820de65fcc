"""Give each loss of lesson 17 the same number of trials, and choose by MAP@R on validation dogs.

The winners are the lesson's settings, and the defaults of SupCon, Multi-Similarity, Circle and
Proxy-Anchor. A tie at three decimals goes to the setting nearer the usual one. No test dog is used.
Run: python benchmarks/tune_family.py
"""

from functools import partial
from itertools import product
from typing import Any

from dlmlkit import data, features, heads, losses, metrics

TRIALS = 8
GRIDS: dict[type[losses.Loss], dict[str, list[float]]] = {
    losses.SupCon: {"temperature": [0.02, 0.03, 0.05, 0.07, 0.1, 0.12, 0.15, 0.2]},
    losses.MultiSimilarity: {"beta": [15, 50], "base": [0.3, 0.5, 0.7, 0.9]},
    losses.Circle: {"margin": [0.25, 0.4], "scale": [3, 10, 30, 80]},
    losses.ProxyAnchor: {"margin": [0.1, 0.4], "scale": [2, 4, 10, 32]},
    losses.Triplet: {"margin": [0.1, 0.2, 0.3, 0.5, 0.7, 1.0, 1.4, 2.0]},
    losses.NormFace: {"scale": [2, 3, 4, 6, 8, 12, 16, 32]},
    losses.ArcFace: {"scale": [4, 8, 16, 32], "margin": [0.2, 0.5]},
}

dogs = data.load_dogs()
train, val = features.extract(dogs.train), features.extract(dogs.val)


def map_at_r(kind: Any, settings: dict[str, float]) -> float:
    if issubclass(kind, losses.PairLoss):
        run = heads.fit_head(lambda *_: kind(**settings), train, warm=True, epochs=3, per_class=4)
    else:
        run = heads.fit_head(partial(kind, **settings), train, warm=True, epochs=3)
    return metrics.retrieval(run.embed(val.x), val.y).map_at_r


print(f"plain features: {metrics.retrieval(*val).map_at_r:.3f}")
for kind, grid in GRIDS.items():
    trials = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    assert len(trials) == TRIALS
    scores = [round(map_at_r(kind, settings), 3) for settings in trials]
    for score, settings in zip(scores, trials, strict=True):
        print(
            f"{kind.__name__}: {score:.3f}", settings, "best" * (score == max(scores)), flush=True
        )
