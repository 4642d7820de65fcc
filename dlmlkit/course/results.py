"""What an answer gives back: read as numbers, compared, described and converted."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .slips import SlipError

Function = Callable[..., Any]


def numbers(result: Any, dtype: torch.dtype = torch.float64) -> Tensor:
    """A number, array or tensor, or any nesting of them, as one tensor that keeps its gradient."""
    if isinstance(result, Tensor):
        return result.to(dtype)
    if result is None:
        raise SlipError("Your function gave back None. Is the return missing?")
    if type(result).__module__ == torch.return_types.__name__:
        raise SlipError(
            f"`{type(result).__name__}` gives a pair, and you return both halves. Pick `.values` "
            "or `.indices`."
        )
    try:
        if isinstance(result, list | tuple) and not all(map(np.isscalar, result)):
            return torch.stack([numbers(part, dtype) for part in result])
        return torch.tensor(np.array(result, order="C")).to(dtype)
    except (TypeError, ValueError, RuntimeError):
        if inspect.isroutine(result):
            raise SlipError(f"You return `{result.__name__}` without calling it. Add ().") from None
        raise SlipError(
            f"Your function gave back a {type(result).__name__}, which cannot be read as a number "
            "or as one table of numbers."
        ) from None


def converted(result: Any, sample: Any) -> Any:
    """The result, in the type of the solution's `sample`."""
    if isinstance(sample, Tensor):
        return numbers(result, sample.dtype)
    if isinstance(sample, tuple):
        return tuple(converted(*pair) for pair in zip(result, sample, strict=True))
    return type(sample)(numbers(result).tolist())


def first_difference(got: Tensor, expected: Tensor, exact: bool = False) -> str | None:
    """Where two results first differ by more than the rounding of 32-bit numbers, or None."""
    if got.shape != expected.shape:
        return "The shapes differ."
    largest = expected.nan_to_num(0, 0, 0).abs().max().clamp(min=1)
    rtol, atol = (0, 0) if exact else (2e-4, 1e-5 * float(largest))
    places = (~torch.isclose(got, expected, rtol, atol, equal_nan=True)).nonzero()
    if not len(places):
        return None
    place = tuple(places[0].tolist())
    contrast = f"yours is {got[place]:.6g}, where {expected[place]:.6g} is expected"
    if not place:
        return f"The value differs: {contrast}."
    return (
        f"The first difference is at `{list(place)}`: {contrast}. "
        f"In all, {len(places)} of {expected.numel()} entries differ."
    )


def kind(result: Any) -> str:
    """In a learner's words. Two results of one kind can be used in the same ways."""
    if isinstance(result, Tensor):
        return f"a tensor of {str(result.dtype).removeprefix('torch.')}"
    if isinstance(result, np.ndarray):
        return "a NumPy array"
    return "a plain number" if np.isscalar(result) else f"a {type(result).__name__}"


def brief(value: Any) -> str:
    if isinstance(value, Tensor):
        if value.numel() > 24:
            return f"a tensor of shape {tuple(value.shape)}"
        if value.is_floating_point():
            value = value.double().round(decimals=4) + 0  # which turns −0 into 0
        return str(value.tolist())
    return (inspect.getdoc(value) or "a function") if inspect.isroutine(value) else str(value)
