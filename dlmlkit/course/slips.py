"""The slips that any exercise invites, named from an error or from an answer's working."""

import copy
import re
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from torch import Tensor
from torch.overrides import TorchFunctionMode

# What to say, by a pattern in the error's text. `\1` is the pattern's first group.
_ERRORS = {
    r"^(\w+)\(\): argument 'input' .*must be Tensor, not (?:float|int)": (
        r"`torch.\1` takes only tensors, and you gave it a plain number. Use Python's own "
        "functions on plain numbers, such as `math.sin`, `math.log` and `max`."
    ),
    r"'(?:float|int)' object has no attribute '(\w+)'": (
        r"You called `.\1` on a plain number. Only tensors have such methods: use `math`."
    ),
    r"only one element tensors can be converted|a Tensor with \d+ elements cannot be converted": (
        "`math`, `float` and `.item()` take one number, and you gave a whole tensor. Use "
        "PyTorch's functions, such as `torch.cos`, which work on every entry."
    ),
    r"Boolean value of Tensor with more than one": (
        "`if`, `and`, `or`, `max`, `min` and `a < b < c` cannot decide for a whole tensor. Use "
        "`torch.where`, `&`, `|` or `.clamp`, which decide entry by entry."
    ),
    r"torch\.return_types\.(\w+)": (
        r"`\1` gives a pair when it has a `dim`. Pick `.values` or `.indices`."
    ),
    r"(?:iteration over|len\(\) of) a 0-d tensor": (
        "The lesson also passes a tensor with no dimensions, which holds one number. Work on "
        "the whole tensor at once, so that any shape will do."
    ),
    r"call numpy\(\) on Tensor that requires grad": (
        "The lesson trains with this function, and NumPy carries no gradient. Keep to PyTorch."
    ),
    r"modified by an inplace operation": (
        "You overwrote a tensor that the gradient still needs. Change a `.clone()` of it, or "
        "write `x = x + y` in place of `x += y`."
    ),
    r"derivative for \S*floor_divide": (
        "PyTorch cannot take a gradient through `//`. Divide, and then use `torch.floor`."
    ),
    r"Got:? (?:Long|Bool)|not implemented for '(?:Long|Bool)'|support bool input|a bool tensor": (
        "This needs real numbers, and you gave it booleans or whole numbers. Call `.float()` first."
    ),
    r"mat1 and mat2 shapes cannot be multiplied": (
        "`a @ b` needs as many columns in `a` as rows in `b`. Is a `.T` missing?"
    ),
    r"name '(\w+)' is not defined": (
        r"Python does not know `\1`. Check its spelling, and that you have run the cells above."
    ),
}
# Calls that look as if they changed their tensor, and return a new one instead.
_COPYING = re.compile("clamp.*|clip|relu|normalize|where|masked_fill|scatter|index_(add|fill)")
# Where an argument of each of these names has its classes.
_CLASS_AXES = ("logits", -1), ("cosines", -1), ("centres", 0), ("class_vectors", 0)


class SlipError(Exception):
    """Its text is all that the learner needs to read."""


class Watch(TorchFunctionMode):
    """Within this context, `note(name, inputs, result)` hears of each call to PyTorch."""

    def __init__(self, note: Callable[[str, list[Any], Any], object]) -> None:
        super().__init__()
        self.note = note

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        self.note(getattr(func, "__name__", ""), [*args, *(kwargs or {}).values()], result)
        return result


def in_error(error: Exception, answer: Callable) -> str:
    """The likely cause if it is a usual one, then the error and the line that raised it."""
    if isinstance(error, SlipError):
        return str(error)
    text = " ".join(str(error).replace("`", "'").split())
    said = f"Your function stopped with `{type(error).__name__}: {text}`"
    source = getattr(getattr(answer, "__code__", None), "co_filename", None)
    lines = [f.line for f in traceback.extract_tb(error.__traceback__) if f.filename == source]
    said += f", at `{lines[-1]}`." if lines and lines[-1] else "."
    for pattern, advice in _ERRORS.items():
        if found := re.search(pattern, text):
            return f"{found.expand(advice)}\n\n{said}"
    return said


def in_working(answer: Callable, case: dict[str, Any]) -> str | None:
    """A slip that shows in the calls that a wrong answer makes, whatever its result."""
    calls: list[tuple[str, list[Any], Any]] = []
    arguments, finished = copy.deepcopy(case), False
    with suppress(Exception), Watch(lambda *call: calls.append(call)):
        calls.append(("return", [answer(*arguments.values())], None))
        finished = True
    used = {id(x) for _, inputs, _ in calls for x in _flat(inputs)}
    labels = arguments.get("labels")
    classes = max((case[name].shape[d] for name, d in _CLASS_AXES if name in case), default=0)
    names = {name for name, *_ in calls}
    if "backward" in names:  # a training loop hands tensors to modules, out of our sight
        return None

    for name, inputs, result in calls:
        copies = _COPYING.fullmatch(name) and not name.endswith("_") and isinstance(result, Tensor)
        if copies and finished and id(result) not in used:
            return (
                f"You call `{name}`, and its result is never used. It returns a new tensor and "
                "leaves the old one as it was, so keep the result, and go on from that."
            )
        if name in ("__getitem__", "__setitem__") and not names & {"diag", "diagonal"}:
            match inputs[1]:
                case (slice(start=None, stop=None), Tensor() as columns) if columns is labels:
                    return (
                        "`table[:, labels]` picks every photo's class in every row. To pair each "
                        "row with its own label, write `table[torch.arange(len(labels)), labels]`."
                    )
        if name == "one_hot" and not finished and len(inputs) == 1 and result.shape[-1] < classes:
            return (
                "`F.one_hot(labels)` stops at the highest label, and a batch may have no photo of "
                "the last class. Pass the number of classes as well."
            )
    return None


def _flat(inputs: Any) -> Iterator[Any]:
    for x in inputs:
        if isinstance(x, list | tuple):
            yield from _flat(x)
        else:
            yield x
