"""What a lesson writes on the page besides its figures."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure

from .. import data, plots
from ..errors import Unreachable
from ..system import settings, threads
from .screen import FAIL, PASS, WARNING

_loaded: list[Any] = []  # the lesson's data sets, the one that it started with first


def start(loader: Callable[..., Any] = data.load_pets) -> Any:
    """`load` the lesson's main data set, and set the style of the figures."""
    _loaded.clear()
    threads.one_until_needed()
    dataset = load(loader)
    if isinstance(dataset, data.Dataset):
        plots.use_data(dataset)
    else:
        plots.use_style(dataset.name)
    return dataset


def load(loader: Callable[..., Any]) -> Any:
    """Call a loader such as `data.load_dogs`. With no host in reach, take its drawn stand-in."""
    try:
        dataset = loader()
    except Unreachable as error:
        if settings.dataset_choice() == "pets":
            raise
        dataset = replace(loader(drawn=True), notice=str(error))
    _loaded.append(dataset)
    _announce(dataset)
    return dataset


def _announce(dataset: Any) -> None:
    """Say which data the cells below use and, if it is a stand-in, how to get the real thing."""
    text = f"Running on real data: **{dataset.name}**."
    if not dataset.is_real:
        text = (
            f"{WARNING} **Running on {dataset.name}, not on real data.** Every cell works, but the "
            "text was written about the real data, so findings may differ.\n\n"
            + plain(dataset.notice)
        )
    say(text, data=dataset.name, is_real=dataset.is_real)


def claim(statement: str, holds: Any, evidence: str) -> None:
    """Show whether a conclusion holds in this run. `dlmlkit run --strict` fails if it does not."""
    _judge(statement, holds, evidence)


def _judge(statement: str, holds: Any, evidence: str) -> None:
    holds = bool(holds)
    verdict = f"{PASS} **Holds:**" if holds else f"{FAIL} **Does not hold in this run:**"
    text = f"{verdict} {plain(statement)}  \n{plain(evidence)}"
    if not holds and (stand_ins := [one.name for one in _loaded if not one.is_real]):
        text += f"  \nThe claim is about the real data, and this run is on {stand_ins[0]}."
    say(text, claim=statement, holds=holds, evidence=evidence)


def finding(
    figure: Figure,
    title: str,
    *,
    neutral: str,
    alt: str,
    holds: Any,
    evidence: str,
    claim: str | None = None,
    data: str | None = None,
) -> None:
    """Show a figure and its claim. The title and alt text state it only if it holds in this run."""
    plots.show(figure, *((title, alt) if holds else (neutral, neutral)), data)
    _judge(claim or f"{title.rstrip('.')}.", holds, evidence)


def table(frame: pd.DataFrame, digits: int = 3, data: str | None = None) -> None:
    """Show a table, and name the data behind it. Pass `data=""` for worked values."""

    def row(cells: Any) -> str:
        texts = (f"{c:.{digits}f}".replace("nan", "") if isinstance(c, float) else c for c in cells)
        return "| " + " | ".join(plain(str(text)) for text in texts) + " |"

    is_text = frame.map(lambda cell: isinstance(cell, str) and cell[:1].isalpha()).any()
    sides = (":--" if text else "--:" for text in is_text)
    lines = [row([frame.index.name or "", *frame.columns]), f"|:--|{'|'.join(sides)}|"]
    lines += map(row, frame.itertuples(name=None))
    source = _loaded[0].name if data is None and _loaded else data
    say("\n".join(lines) + (f"\n\n<sup>Data: {plain(source)}</sup>" if source else ""))


def say(markdown: str, **record: Any) -> None:
    """Display Markdown. `record` travels in the output's metadata, where the runner reads it."""
    bundle = {"text/markdown": markdown, "text/plain": markdown}
    display(bundle, metadata={"dlmlkit": record}, raw=True)


def plain(text: str) -> str:
    """Text that Markdown, HTML and MathJax will all leave as it is."""
    escaped = re.sub(r"([\\`*_\[\]<>|&~])", r"\\\1", " ".join(text.split()))
    return escaped.replace("$", "<span>&#36;</span>")
