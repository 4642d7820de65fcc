"""Photos and labels in."""

from typing import TYPE_CHECKING, Any

from .collection import Dataset, Examples, Individuals, Photos
from .decode import load_photo

if TYPE_CHECKING:
    from .sources import load_dogs, load_pets, real_pets

__all__ = [
    "Dataset",
    "Examples",
    "Individuals",
    "Photos",
    "load_dogs",
    "load_pets",
    "load_photo",
    "real_pets",
]


def __getattr__(name: str) -> Any:
    """The loaders are slow to import, and naming a photo does not need them."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import sources

    return getattr(sources, name)
