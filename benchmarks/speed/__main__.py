"""Time dlmlkit beside the usual way to do each job. It needs the real pets, prepared.

Run, on a quiet machine: uv run python -m benchmarks.speed [WORD ...]
With words, only the rows whose names hold one of them are run.
"""

import sys

from . import commands, first_figure, gallery, maps, photos, steps, training
from .timing import Result, measure


def cells(result: Result | None) -> list[str]:
    if result is None:
        return ["", ""]
    seconds = result.seconds
    time = f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"
    return [time + (f" ({result.note})" if result.note else ""), f"{result.megabytes:,.0f}"]


if __name__ == "__main__":
    print("| work | beside | ours | MB | theirs | MB | times as fast |")
    print("|:--|:--|--:|--:|--:|--:|--:|")
    parts = photos, training, steps, maps, commands, gallery, first_figure
    for row in (row for part in parts for row in part.ROWS):
        if not sys.argv[1:] or any(word.lower() in row.work.lower() for word in sys.argv[1:]):
            ours, theirs, *_ = *measure(row), None
            ratio = f"**{theirs.seconds / ours.seconds:.2f}**" if theirs else ""
            line = [row.work, row.beside, *cells(ours), *cells(theirs), ratio]
            print("|", " | ".join(line), "|", flush=True)
