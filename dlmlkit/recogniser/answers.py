"""What a recogniser says, and how that is written as text, JSON and CSV."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..data.names import printable
from .sources import Photo

# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_NOT_TEXT = re.compile(
    rf"\s*[=+\-@＝＋－＠].*|[\t\r\n].*|true|false|(?=.*\d)([\d\s.,:/%$£€()e+\-]|[ap]m|{_MONTH})+",
    re.IGNORECASE | re.DOTALL,
)
_SHOWN_AS_WRITTEN = re.compile(r"0|[1-9]\d{0,10}")


class Neighbour(NamedTuple):
    """An enrolled photo. It has no path if it was given as an image."""

    name: str
    photo: Path | None
    cosine: float


class Answer(NamedTuple):
    photo: Photo
    name: str | None  # None means unknown, so that no class's name can be mistaken for it
    ranking: list[tuple[str, float]]  # classes and their cosines, best first
    nearest: list[Neighbour]
    threshold: float

    @property
    def source(self) -> str:
        return str(self.photo) if isinstance(self.photo, Path) else "an image"

    def __str__(self) -> str:
        verdict = "unknown (nothing is above" if self.name is None else f"{self.name} (above"
        lines = [f"{self.source}: {verdict} the threshold, {self.threshold:.3f})"]
        lines += [f"  {cosine:6.3f}  {name}" for name, cosine in self.ranking[:5]]
        lines += ["  nearest enrolled photos:"] if self.nearest else []
        lines += [f"  {one.cosine:6.3f}  {one.name}  {one.photo or ''}" for one in self.nearest]
        return "\n".join(lines)

    def as_json(self) -> dict[str, Any]:
        """A row of `dlmlkit match --json`."""
        nearest = [
            {"name": name, "photo": photo and str(photo), "cosine": round(cosine, 4)}
            for name, photo, cosine in self.nearest
        ]
        return {
            "photo": self.source,
            "answer": self.name,
            "threshold": round(self.threshold, 4),
            "matches": [{"breed": name, "cosine": round(c, 4)} for name, c in self.ranking],
            "nearest": nearest,
        }


def as_csv(answers: Sequence[Answer]) -> bytes:
    """A row for each answer, in the UTF-8 that Excel recognises. An empty answer is unknown."""
    table = csv.writer(text := io.StringIO())
    names = "photo answer threshold best cosine second second_cosine nearest_photo"
    table.writerow(names.split())
    for answer in answers:
        row = [_as_text(answer.source), _as_text(answer.name or ""), f"{answer.threshold:.4f}"]
        for name, cosine in answer.ranking[:2]:
            row += [_as_text(name), f"{cosine:.4f}"]
        nearest = answer.nearest[0].photo if answer.nearest else None
        table.writerow([*[*row, "", ""][:7], _as_text(str(nearest or ""))])
    return text.getvalue().encode("utf-8-sig")


def _as_text(cell: str) -> str:
    risky = _NOT_TEXT.fullmatch(cell) and not _SHOWN_AS_WRITTEN.fullmatch(cell)
    return printable(f"'{cell}" if risky else cell)


class Comparison(NamedTuple):
    """Whether two photos show the same animal. It is true in an `if` when they do."""

    same: bool
    cosine: float
    threshold: float

    def __bool__(self) -> bool:
        return self.same

    def __str__(self) -> str:
        verdict, side = ("same", "above") if self.same else ("different", "not above")
        return f"{verdict} (cosine {self.cosine:.3f}, {side} the threshold, {self.threshold:.3f})"


class Share(NamedTuple):
    """So many photos out of so many."""

    hits: int
    total: int

    @property
    def value(self) -> float:
        return self.hits / self.total if self.total else float("nan")

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%."""
        from ..metrics.accuracy import wilson_interval  # it brings torch

        low, high = wilson_interval(self.hits, self.total) if self.total else (0, 1)
        return max(0.0, low), min(1.0, high)

    def __str__(self) -> str:
        low, high = self.interval
        return (
            f"{self.hits} of {self.total}, {self.value:.1%} (95% interval {low:.1%} to {high:.1%})"
        )


class Evaluation(NamedTuple):
    first: Share  # of the photos of enrolled classes: the right class is ranked first
    named: Share  # of the same photos: it is also above the threshold
    balanced_accuracy: float  # `first`, with every class counting the same
    false_accepts: Share  # of the photos of other classes: they get a name

    def __str__(self) -> str:
        lines = []
        if self.first.total:
            lines.append(f"Right class first: {self.first}")
            lines.append(f"  with every class counting the same: {self.balanced_accuracy:.1%}")
            lines.append(f"Given the right name: {self.named}")
        if self.false_accepts.total:
            lines.append(f"Strangers given a name: {self.false_accepts}")
        return "\n".join(lines)
