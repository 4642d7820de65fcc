"""From a photo to what a network is given. Every way of running a backbone comes through here."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from ..system.arrays import as_tensor

if TYPE_CHECKING:
    from torch import Tensor


def squared_array(image: Image.Image, size: int) -> np.ndarray:
    resized = image.resize((size, size), Image.Resampling.BICUBIC, reducing_gap=3.0)
    return np.array(resized).transpose(2, 0, 1)


def squared(image: Image.Image, size: int) -> Tensor:
    """The whole photo squeezed into a square, as bytes of shape (3, size, size)."""
    return as_tensor(squared_array(image, size))


def standardise(pixels: Tensor, mean: Tensor, std: Tensor) -> Tensor:
    """Take (N, 3, H, W) from 0-255 to 0-1, then centre and scale each colour by its own figures."""
    return (pixels / 255 - mean[:, None, None]) / std[:, None, None]


def colour_statistics(network: Any) -> tuple[Tensor, Tensor]:
    """The `mean` and `std` that a timm model was trained with."""
    mean, std = (as_tensor(np.float32(network.pretrained_cfg[key])) for key in ("mean", "std"))
    return mean, std
