"""Train a model on a user's own photos, and find out whether that helped."""

from dataclasses import replace

import torch
from torch import Tensor

from .. import features, heads
from ..data import Examples, Photos
from ..gallery import Gallery
from .model import Model
from .unknown import rival_scores

_ONE_SIDED_95 = 1.645


def trained_model(start: Model, photos: Photos, seed: int, upper_layers: bool) -> Model:
    """`start` with a new head on top of its own, or with its upper layers tuned as well."""

    def fit_head(examples: Examples, seed: int) -> heads.Run:
        x, y = balanced(examples)
        run = heads.fit_for_accuracy(Examples(start.embed(x), y), seed)
        if start.head is not None:  # two linear maps in a row are one
            weight, bias = map(torch.from_numpy, start.head)
            both = torch.nn.utils.skip_init(torch.nn.Linear, *reversed(weight.shape))
            own = run.model.state_dict()["weight"]
            both.load_state_dict({"weight": own @ weight, "bias": run.embed(bias[None])[0]})
            run = replace(run, model=both)
        return run

    if upper_layers:
        from ..fine_tuning import TunedBackbone, tune_upper_layers

        layers, head = tune_upper_layers(photos, start.backbone, seed=seed, fit_head=fit_head)
        backbone = TunedBackbone(start.backbone.name, start.backbone.size, layers)
        return Model.with_head(backbone, *head, "upper layers trained on your photos")
    state = fit_head(features.extract(photos, start.backbone), seed).model.state_dict()
    description = "a head trained on your photos"
    return Model.with_head(start.backbone, state["weight"], state["bias"], description)


def balanced(examples: Examples) -> Examples:
    """About as many examples, or as many as the largest class has, with the classes level."""
    x, y = examples
    sizes = torch.bincount(y)
    # Every example comes at least once, unless that would make the set over four times as large.
    each = min(int(sizes.max()), 4 * len(y) // len(sizes))
    groups = y.argsort(stable=True).split(sizes.tolist())
    rows = torch.cat([group[torch.arange(each) * len(group) // each] for group in groups])
    return Examples(x[rows], y[rows])


def clearly_better(new: Tensor, old: Tensor, labels: Tensor, n_classes: int) -> bool:
    """Whether balanced accuracy rose by more than luck explains. `new` and `old` say who was right.

    It is McNemar's test, with each class weighted equally. A class with few photos, or none,
    could hide a loss, so each is also given a share of two imagined disagreements.
    """
    change = new.double() - old.double()
    sizes = torch.bincount(labels, minlength=n_classes).clamp(min=1)
    gains = torch.bincount(labels, change, n_classes) / sizes
    variances = (torch.bincount(labels, change.abs(), n_classes) + 2 / n_classes) / sizes**2
    return bool(gains.sum() > _ONE_SIDED_95 * variances.sum().sqrt())


def rehearse(start: Model, photos: Photos, seed: int, upper_layers: bool) -> dict[str, float]:
    """Each photo's score as a stranger, by its key, under a twin that never saw its class."""
    folds, scores = min(2 if upper_layers else 3, len(photos.classes)), dict[str, float]()
    for fold in range(folds):
        seen = photos.take((photos.labels % folds != fold).nonzero()[:, 0].tolist())
        kept, labels = seen.labels.unique(return_inverse=True)
        seen = replace(seen, labels=labels, classes=tuple(photos.classes[j] for j in kept))
        twin = trained_model(start, seen, seed, upper_layers) if len(kept) > 1 else start
        embedded, gallery = twin.embed_photos(photos.paths), Gallery(twin.record)
        groups = photos.labels.argsort(stable=True).split(torch.bincount(photos.labels).tolist())
        for label, group in enumerate(groups):
            keys = [embedded.keys[row] for row in group.tolist()]
            gallery.enrol(str(label), embedded.vectors[group.numpy()], keys)
        rows = (gallery.arrays.labels % folds == fold).nonzero()[0]
        keys = [gallery.arrays.keys[row] for row in rows.tolist()]
        scores.update(zip(keys, rival_scores(gallery, rows).tolist(), strict=True))
    return scores
