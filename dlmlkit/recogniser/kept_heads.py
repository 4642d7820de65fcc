"""Heads that are trained on the course's data sets on first use, and kept in the cache."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from .. import data, features
from ..backbone import Backbone
from ..data import Examples, Individuals, Photos
from ..errors import CourseError
from ..system import settings
from ..system.storage import cached_file, code_digest, digest
from .model import Model

if TYPE_CHECKING:
    from torch import Tensor, nn

    Head = str | Individuals | nn.Linear | tuple[Tensor, Tensor] | None

# The code that makes a head. A change to any of it trains a new one.
TRAINED_BY = ".heads", ".training", ".losses", ".metrics"


def kept_head(
    name: str,
    photos: Photos,
    backbone: Backbone,
    train: Callable[[Examples], dict[str, Tensor]],
    *depends_on: object,
) -> dict[str, Tensor]:
    """What `train` makes of the photos' features, made again if they or the code change.

    A photo is known by its name and size in bytes. That spares `match` from reading thousands of
    files, and stays the same in a copy on another machine.
    """
    import safetensors.torch

    def make() -> bytes:
        print(f"Training the {name} head (once)…", file=sys.stderr)
        return safetensors.torch.save(train(features.extract(photos, backbone)))

    files = [(path.name, path.stat().st_size) for path in photos.paths]
    labels = photos.labels.tolist(), photos.classes
    key = name, backbone.identity, files, labels, code_digest(*TRAINED_BY), depends_on
    return safetensors.torch.load(cached_file(f"heads/{digest(repr(key))}", make).read_bytes())


def dog_model(dogs: Individuals | None = None, backbone: Backbone | None = None) -> Model:
    """The head that tells dogs apart, trained on `dogs.train`: by default, the real dogs."""
    if dogs is None and settings.dataset_choice() == "drawn":
        raise CourseError("The dog head cannot be made from drawn dogs. Unset DLMLKIT_DATASET.")
    dogs, backbone = dogs or data.load_dogs(), backbone or Backbone()

    def train(examples: Examples) -> dict[str, Tensor]:
        from .. import heads  # a kept head does not need the training code

        return heads.fit_for_individuals(examples).model.state_dict()

    kept = kept_head("dog", dogs.train, backbone, train)
    description = "the dog head" if dogs.is_real else "a head for drawn dogs"
    return Model.with_head(backbone, kept["weight"], kept["bias"], description)


def model_with(head: Head, backbone: Backbone) -> Model:
    """The model for any kind of head that a `Recogniser` takes."""
    if head is None:
        tuned = hasattr(backbone, "layers")
        return Model(backbone, None, "fine-tuned features" if tuned else Model.description)
    if head == "dogs" or isinstance(head, Individuals):
        return dog_model(head if isinstance(head, Individuals) else None, backbone)
    from torch import nn, zeros

    if isinstance(head, nn.Linear):
        head = head.weight, zeros(head.out_features) if head.bias is None else head.bias
    if not isinstance(head, tuple):
        raise CourseError(f"There is no head {head!r}. Use dogs, or none for the plain features.")
    return Model.with_head(backbone, *head, "a head of your own")
