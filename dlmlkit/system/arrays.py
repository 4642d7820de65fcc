"""Between NumPy's arrays and torch's tensors, without importing torch until a tensor is wanted.

That import takes longer than all the rest of `dlmlkit match`. So whatever the command needs works
on arrays, and gives tensors only to callers who ask for them.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from torch import Tensor


def as_tensor(array: Any) -> Tensor:
    """The same memory, as a tensor."""
    import torch

    return torch.from_numpy(array)


def as_array(values: Any) -> np.ndarray:
    """A tensor from any device, or anything that NumPy takes. It is copied only if it must be."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        values = values.float() if "bfloat16" in str(values.dtype) else values  # NumPy has none
        return values.numpy()
    return np.asarray(values)
