"""Whether a right answer is quick and small enough for its lesson."""

import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .results import Function
from .slips import Watch

_MOST_SECONDS, _MOST_BYTES = 5, 1e9  # for one call
_SURE_SECONDS, _SURE_BYTES = 0.1, 3e7  # a trial that takes this much is more than fixed costs


class Size(NamedTuple):
    """The largest call that a lesson makes."""

    arguments: Callable[[int], tuple]  # from a number of rows, of 8 or more
    rows: int
    power: int = 1  # the work grows as this power of the rows: 2 for a table of pairs


def burden(answer: Function, size: Size) -> str | None:
    """Why the lesson cannot afford the answer, or None. It is judged from ever larger calls."""
    rows, memory = 8, 0.0
    while True:
        growth = (size.rows / rows) ** size.power
        call = partial(answer, *size.arguments(rows))
        try:
            seconds = min(_seconds(call), _seconds(call))
        except Exception as error:
            return f"with {rows} rows of the lesson's width it stops with `{type(error).__name__}`"
        if seconds <= _SURE_SECONDS or not memory:  # watching a slow answer would be slower still
            memory = _largest_array(call) * growth
        is_sure = rows >= size.rows or seconds > _SURE_SECONDS or memory / growth > _SURE_BYTES
        if seconds * growth <= _MOST_SECONDS and memory <= _MOST_BYTES:
            return None
        if is_sure:
            cost = _cost(seconds * growth, memory)
            return f"one call on the lesson's {size.rows:,} rows would {cost}"
        rows = min(2 * rows, size.rows)


def _cost(seconds: float, memory: float) -> str:
    if memory > _MOST_BYTES:  # which makes it slow too
        return (
            f"need about {memory / 1e9:,.0f} GB of memory. Broadcasting stores every product, "
            "where `@` and `torch.cdist` add them up as they go"
        )
    return (
        f"take about {float(f'{seconds:.1g}'):,.0f} seconds. Python's loops are slow, and one "
        "operation on a whole tensor is quick"
    )


def _seconds(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def _largest_array(call: Callable[[], object]) -> int:
    """In bytes. Tracemalloc sees NumPy's arrays, but not PyTorch's."""
    largest = 0

    def note(name: str, inputs: list[Any], result: Any) -> None:
        nonlocal largest
        if isinstance(result, Tensor):
            largest = max(largest, result.untyped_storage().nbytes())
        if name in ("cosine_similarity", "pairwise_distance"):  # these broadcast out of sight
            largest = max(largest, torch.broadcast_tensors(*inputs[:2])[0].nbytes)

    tracemalloc.start()
    try:
        with Watch(note):
            call()
        return max(largest, tracemalloc.get_traced_memory()[1])
    finally:
        tracemalloc.stop()
