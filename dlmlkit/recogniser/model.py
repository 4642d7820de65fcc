"""From a photo to its embedding: a backbone, which may be fine-tuned, and a linear head."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from .. import features, saved
from ..backbone import Backbone, squared
from ..data import load_photo
from ..data.decode import photo_bytes
from ..errors import CourseError, PhotoError
from ..system.arrays import as_array, as_tensor
from ..system.storage import digest
from .sources import Photo

if TYPE_CHECKING:
    from torch import Tensor

OnError = Callable[[PhotoError], object] | None


@dataclass(frozen=True, eq=False)
class Embedded:
    """The photos that could be read, each with the digest of its contents and its embedding."""

    rows: list[int]  # their places among those that were given
    photos: list[Photo]
    keys: list[str]
    vectors: np.ndarray


@dataclass(frozen=True, eq=False)
class Model:
    """With no `head`, the features are the embedding."""

    backbone: Backbone = field(repr=False)
    head: tuple[np.ndarray, np.ndarray] | None = field(default=None, repr=False)  # weight, bias
    description: str = "the plain features"

    @classmethod
    def with_head(cls, backbone: Backbone, weight: Any, bias: Any, description: str) -> Model:
        """From tensors or arrays, which are copied."""
        weight, bias = (np.array(as_array(part), np.float32, order="C") for part in (weight, bias))
        return cls(backbone, (weight, bias), description)

    @cached_property
    def record(self) -> dict[str, str | int]:
        """All that decides an embedding, as a gallery's `made_by`."""
        record = saved.record_of(self.backbone)
        if self.head is not None:
            record["head"] = digest(*(part.tobytes() for part in self.head))
        return record

    def embed(self, vectors: Tensor) -> Tensor:
        """Each feature vector's embedding."""
        if self.head is None:
            return vectors
        from torch.nn.functional import linear

        return linear(vectors, *map(as_tensor, self._head_for(vectors.shape[-1])))

    def embed_photos(
        self, photos: Sequence[Photo], *, cache: bool = False, on_error: OnError = None
    ) -> Embedded:
        """Features are read from the cache, but added to it only with `cache`.

        A photo that cannot be read is an error, unless `on_error` is there to hear of it.
        """
        keys, files, known = dict[int, str](), dict[str, Path](), dict[str, np.ndarray]()
        for row, photo in enumerate(photos):
            if isinstance(photo, Image.Image):
                pixels = squared(photo, self.backbone.size)
                keys[row] = digest(pixels.numpy().tobytes())
                known[keys[row]] = as_array(self.backbone.embed(pixels[None])[0])
            else:
                with _reported(on_error):
                    keys[row] = digest(photo_bytes(photo))
                    files[keys[row]] = photo
        try:
            known |= features.of_files(files, self.backbone, keep=cache)
        except PhotoError:  # only now is it worth decoding each file twice
            readable = {}
            for row, key in keys.items():
                if isinstance(path := photos[row], Path):
                    with _reported(on_error):
                        load_photo(path, at_least=self.backbone.size)
                        readable[key] = path
            known |= features.of_files(readable, self.backbone, keep=cache)
        keys = {row: key for row, key in keys.items() if key in known}
        vectors = np.array([self._embed_one(known[key]) for key in keys.values()])
        return Embedded(list(keys), [photos[row] for row in keys], list(keys.values()), vectors)

    def _embed_one(self, vector: np.ndarray) -> np.ndarray:
        """Alone, so that a photo's embedding does not depend on the others."""
        if self.head is None:
            return vector
        weight, bias = self._head_for(len(vector))
        return weight @ vector + bias

    def _head_for(self, given: int) -> tuple[np.ndarray, np.ndarray]:
        assert self.head is not None
        if given != (wanted := self.head[0].shape[1]):
            raise CourseError(f"The head takes {wanted} numbers, but the features have {given}.")
        return self.head

    def tensors(self) -> dict[str, Any]:
        """What a file must hold besides the `record`."""
        layers = getattr(self.backbone, "layers", {})
        head = dict(zip(("weight", "bias"), self.head or (), strict=False))
        return head | {f"layers.{name}": weights for name, weights in layers.items()}

    @classmethod
    def restored(cls, record: dict, tensors: dict[str, np.ndarray], description: str) -> Model:
        name, size = record["name"], record["size"]
        layers = {
            k.removeprefix("layers."): as_tensor(t)
            for k, t in tensors.items()
            if k.startswith("layers.")
        }
        if layers:
            from ..fine_tuning import TunedBackbone  # it brings the training code

            backbone: Backbone = TunedBackbone(name, size, layers)
        else:
            backbone = Backbone(name, size)
        if backbone.weights.stem != record["weights"]:
            raise CourseError(
                f"This recogniser was made with other weights of {name} than this machine has, so "
                "its answers would be wrong. Make it again from the photos."
            )
        head = (tensors["weight"], tensors["bias"]) if "weight" in tensors else None
        return cls(backbone, head, description)


@contextmanager
def _reported(on_error: OnError) -> Iterator[None]:
    try:
        yield
    except PhotoError as error:
        if on_error is None:
            raise
        on_error(error)
