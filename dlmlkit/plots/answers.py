"""A recogniser's answers: each photo, its ranking, and the nearest enrolled photos."""

import io
from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from .. import saved
from ..data import load_photo
from ..errors import CourseError, PhotoError
from ..recogniser import Answer
from ..system.storage import write_atomically
from .style import BLUE, DPI, GREY, INK, RED, finish, panels, use_style

MOST = 12
_SIDE, _SUFFIXES = 200, (".png", ".jpg", ".jpeg", ".pdf", ".svg")


def answer_figure(answers: Sequence[Answer]) -> tuple[Figure, str]:
    """A row for each answer, and a title."""
    _check_count(len(answers), MOST)
    columns = max(len(answer.nearest) for answer in answers)
    size = 5.2 + 1.6 * columns, 0.7 + 1.95 * len(answers)
    widths = [1, 1.5] + [1] * columns
    figure, axes = panels(2 + columns, len(answers), size=size, squeeze=False, width_ratios=widths)
    for (own, bars, *others), answer in zip(axes, answers, strict=True):
        asked = _short(answer.photo.name, 20) if isinstance(answer.photo, Path) else "this photo"
        verdict = "unknown" if answer.name is None else f"it is {_short(answer.name, 16)}"
        _photo(own, answer.photo, f"{asked}\n{verdict}", RED if answer.name is None else BLUE)
        _ranking(bars, answer)
        for ax in others:
            ax.set_axis_off()
        for ax, near in zip(others, answer.nearest, strict=False):
            _photo(ax, near.photo, f"enrolled: {_short(near.name, 12)}\ncosine {near.cosine:.2f}")
    for bars in axes[:, 1]:  # one scale, whose numbers stand once, at the bottom
        bars.set_xlim(min(0, *(c for answer in answers for _, c in answer.ranking[:5])), 1)
        bars.tick_params(labelbottom=bars is axes[-1, 1])
    axes[-1, 1].set_xlabel("cosine with the centre")
    named = [answer.name for answer in answers if answer.name is not None]
    if len(answers) > 1:
        return figure, f"{len(named)} named, and {len(answers) - len(named)} unknown"
    return figure, f"This is {named[0]}" if named else "Unknown: nobody enrolled is near enough"


def save_answer_figure(answers: Sequence[Answer], path: saved.FilePath) -> None:
    """Write `answer_figure` to a new file, in the format that its extension names."""
    path = saved.new_file(path, _SUFFIXES)
    use_style("")
    figure, title = answer_figure(answers)
    finish(figure, title, "")
    figure.savefig(
        drawn := io.BytesIO(), format=path.suffix[1:].lower(), facecolor="white", dpi=DPI
    )
    write_atomically(path, drawn.getvalue())


def check(path: Path, count: int, most: int) -> None:
    """Refuse a figure that cannot be made, before the work of answering."""
    saved.new_file(path, _SUFFIXES)
    _check_count(count, most)


def _check_count(count: int, most: int) -> None:
    if not 1 <= count <= most:
        room = "one photo" if most == 1 else f"1 to {most} photos"
        raise CourseError(f"This figure shows {room}, but there are {count:,}.")


def _photo(ax: Axes, photo: Path | Image.Image | None, caption: str, colour: str = INK) -> None:
    try:
        image = load_photo(photo, at_least=_SIDE) if isinstance(photo, Path) else photo
    except PhotoError:
        image = None
    if image is None:
        ax.text(0.5, 0.5, "the photo is\nnot on disk", ha="center", va="center", color=GREY)
    else:
        ax.imshow(image.resize((_SIDE, _SIDE)))
    ax.set_title(caption, fontsize=8.5, color=colour, pad=3, parse_math=False)
    ax.set_axis_off()


def _ranking(ax: Axes, answer: Answer) -> None:
    names, cosines = zip(*answer.ranking[:5], strict=True)
    ax.barh(range(len(names)), cosines, color=[BLUE if n == answer.name else GREY for n in names])
    ax.set_yticks(range(len(names)), [_short(name, 18) for name in names], parse_math=False)
    ax.axvline(answer.threshold, color=INK, linestyle=":")
    ax.set_ylim(4.5, -0.5)
    ax.set_title(f"dotted: the threshold, {answer.threshold:.2f}", fontsize=8.5, pad=3)


def _short(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"
