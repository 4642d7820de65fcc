"""From a photo to its embedding: a backbone, which may be fine-tuned, and a linear head."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from .. import features, saved
from ..backbone import Backbone, squared
from ..data import load_photo
from ..data.decode import photo_bytes
from ..errors import CourseError, PhotoError
from ..system.arrays import as_tensor
from ..system.storage import digest
from .sources import Photo

OnError = Callable[[PhotoError], object] | None


@dataclass(frozen=True, eq=False)
class Embedded:
    """The photos that could be read, each with the digest of its contents and its embedding."""

    rows: list[int]  # their places among those that were given
    photos: list[Photo]
    keys: list[str]
    vectors: Tensor


@dataclass(frozen=True, eq=False)
class Model:
    """With no `head`, the features are the embedding."""

    backbone: Backbone = field(repr=False)
    head: tuple[Tensor, Tensor] | None = field(default=None, repr=False)  # weight and bias
    description: str = "the plain features"

    @cached_property
    def record(self) -> dict[str, str | int]:
        """All that decides an embedding, as a gallery's `made_by`."""
        record = saved.record_of(self.backbone)
        if self.head is not None:
            record["head"] = digest(b"".join(part.numpy().tobytes() for part in self.head))
        return record

    def embed(self, vectors: Tensor) -> Tensor:
        """Each feature vector's embedding."""
        if self.head is None:
            return vectors
        if (given := vectors.shape[-1]) != (wanted := self.head[0].shape[1]):
            raise CourseError(f"The head takes {wanted} numbers, but the features have {given}.")
        return F.linear(vectors, *self.head)

    def embed_photos(
        self, photos: Sequence[Photo], *, cache: bool = False, on_error: OnError = None
    ) -> Embedded:
        """Features are read from the cache, but added to it only with `cache`.

        A photo that cannot be read is an error, unless `on_error` is there to hear of it.
        """
        keys, files, known = dict[int, str](), dict[str, Path](), dict[str, Tensor]()
        for row, photo in enumerate(photos):
            if isinstance(photo, Image.Image):
                pixels = squared(photo, self.backbone.size)
                keys[row] = digest(pixels.numpy().tobytes())
                known[keys[row]] = self.backbone.embed(pixels[None])[0]
            else:
                with _reported(on_error):
                    keys[row] = digest(photo_bytes(photo))
                    files[keys[row]] = photo
        try:
            self._add_features(files, known, cache)
        except PhotoError:  # only now is it worth decoding each file twice
            files = {}
            for row, key in keys.items():
                if key not in known and isinstance(path := photos[row], Path):
                    with _reported(on_error):
                        load_photo(path, at_least=self.backbone.size)
                        files[key] = path
            self._add_features(files, known, cache)
        keys = {row: key for row, key in keys.items() if key in known}
        # One at a time, so that a photo's embedding does not depend on the others.
        vectors = [self.embed(known[key]) for key in keys.values()]
        stacked = torch.stack(vectors) if vectors else torch.empty(0, 0)
        return Embedded(list(keys), [photos[row] for row in keys], list(keys.values()), stacked)

    def _add_features(self, files: dict[str, Path], known: dict[str, Tensor], cache: bool) -> None:
        found = features.of_files(files, self.backbone, keep=cache) if files else {}
        known.update((key, as_tensor(vector)) for key, vector in found.items())

    def tensors(self) -> dict[str, Tensor]:
        """What a file must hold besides the `record`."""
        layers = getattr(self.backbone, "layers", {})
        head = dict(zip(("weight", "bias"), self.head or (), strict=False))
        return head | {f"layers.{name}": weights for name, weights in layers.items()}

    @classmethod
    def restored(cls, record: dict, tensors: dict[str, Tensor], description: str) -> "Model":
        name, size = record["name"], record["size"]
        layers = {
            k.removeprefix("layers."): t for k, t in tensors.items() if k.startswith("layers.")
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
