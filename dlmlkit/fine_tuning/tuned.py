"""What fine-tuning gives back, and the backbone that uses it."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import safetensors.torch
from torch import Tensor

from ..backbone import Backbone
from ..errors import CourseError
from ..system.storage import digest


class Tuned(NamedTuple):
    """The backbone's changed tensors, by their timm names, and the head's weight and bias.

    A photo's embedding is `F.linear(features, *head)`, with features from a `TunedBackbone`.
    """

    layers: dict[str, Tensor]
    head: tuple[Tensor, Tensor]


class TunedBackbone(Backbone):
    """A backbone with some of its tensors replaced. The cache keeps its features apart."""

    def __init__(self, name: str | None, size: int, layers: Mapping[str, Tensor]) -> None:
        super().__init__(name, size)
        # Copies, so that the identity stays true if the caller trains on.
        self.layers = {
            key: t.detach().cpu().float().contiguous().clone() for key, t in layers.items()
        }

    @property
    def identity(self) -> str:
        """A digest of the backbone, and of the tuned tensors."""
        return digest(repr((super().identity, self._layers_digest)))

    def new_network(self) -> Any:
        """A fresh copy of the timm model, with the tuned tensors in place."""
        network = super().new_network()
        own = network.state_dict()
        for key, weights in self.layers.items():
            if key not in own or own[key].shape != weights.shape:
                raise CourseError(
                    f"These layers were not tuned from {self.name}, which has no {key!r} of "
                    f"shape {tuple(weights.shape)}."
                )
        network.load_state_dict(own | self.layers)
        return network

    @cached_property
    def _layers_digest(self) -> str:
        return digest(safetensors.torch.save(self.layers))
