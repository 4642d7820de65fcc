"""Run the backbone over each photo once, and remember the result.

A vector is filed under the backbone's identity and a digest of the photo's bytes, so a changed
photo is never given an old vector, and a moved or renamed one is not embedded again.
"""

from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

from .backbone import Backbone
from .data import Examples, Photos
from .data.decode import photo_bytes
from .data.files import photo_files
from .errors import CourseError
from .saved import FilePath
from .system import vector_store
from .system.arrays import as_tensor
from .system.progress import progress_bar
from .system.storage import digest


def extract(
    photos: Photos | FilePath | Iterable[FilePath], backbone: Backbone | None = None
) -> Examples:
    """Each photo's feature vector and label. Plain files and folders all get the label 0."""
    if not isinstance(photos, Photos):
        photos = Photos.of({"": photo_files(photos)})
    if len(photos) == 0:
        raise CourseError("There are no photos to take features from.")
    keys = photo_keys(photos.paths)
    known = of_files(dict(zip(keys, photos.paths, strict=True)), backbone or Backbone())
    return Examples(as_tensor(np.stack([known[key] for key in keys])), photos.labels.clone())


def of_files(
    files: Mapping[str, Path], backbone: Backbone, keep: bool = True
) -> vector_store.Vectors:
    """The features of each key's file. They are read from the cache, and added to it to `keep`."""
    if not files:
        return {}
    part, compute = cache_part(backbone), partial(_one_by_one, backbone)
    if keep:
        return vector_store.cached_arrays(part, files, compute, "Photos to features (once)")
    known = vector_store.read(part, files)
    if missing := [key for key in files if key not in known]:
        with (
            closing(compute([files[key] for key in missing])) as vectors,
            progress_bar("Photos to features", len(missing), "photo", len(missing) > 1) as bar,
        ):
            for key, vector in zip(missing, vectors, strict=True):
                known[key] = vector
                bar.update()
    return known


def cache_part(backbone: Backbone) -> str:
    return f"features/{backbone.identity}"


def photo_keys(paths: Sequence[Path]) -> list[str]:
    return [digest(photo_bytes(path)) for path in paths]


def _one_by_one(backbone: Backbone, paths: list[Path]) -> Generator[np.ndarray, None, None]:
    with closing(backbone.arrays_for(paths)) as batches:
        for batch in batches:
            yield from batch
