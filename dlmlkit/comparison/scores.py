"""Score embeddings by rules that need no class vectors, and sum the scores up."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from .. import metrics, scoring
from ..data import Examples
from ..losses import cosine_similarity
from ..metrics import class_centres
from .protocol import PLAIN, Entry
from .tasks import Task

FEW_SHOT = "5-way 1-shot"
SECONDS = "training (CPU s)"

Interval = Callable[[np.ndarray], tuple[float, float]]


def centre_accuracy(known: Tensor, known_labels: Tensor, new: Tensor, new_labels: Tensor) -> float:
    """The share of `new` whose nearest centre, among those of `known`, is of the right class."""
    centres = class_centres(known, known_labels)
    predicted = cosine_similarity(new, centres).argmax(dim=1)
    return float((predicted == new_labels).double().mean())


def score(
    entries: Iterable[Entry],
    task: Task,
    accuracy: Callable[..., float] = centre_accuracy,
    measures: Sequence[str] | None = None,
) -> pd.DataFrame:
    """A row of test scores for each entry, under its name. All meet the same few-shot episodes.

    `measures` picks the columns. By default they are all that the task can give.
    """
    labels, known = task.scored.y, task.known
    rules: dict[str, Callable[[Entry, Tensor], float]] = {}
    if known is not None:
        rules["accuracy"] = lambda entry, x: accuracy(entry.embed(known.x), known.y, x, labels)
    rules["MAP@R"] = lambda entry, x: metrics.retrieval(x, labels).map_at_r
    rules[scoring.TAR] = lambda entry, x: metrics.verification(x, labels).tar_at_far(scoring.FAR)
    rules[FEW_SHOT] = lambda entry, x: metrics.few_shot(x, labels, ways=5, shots=1).accuracy
    rules[SECONDS] = lambda entry, x: entry.cpu_seconds
    if unknown := set(measures or ()) - set(rules):
        raise ValueError(f"This task has no {min(unknown)!r}. Choose from: {', '.join(rules)}.")
    rows = []
    for entry in entries:
        embeddings = entry.embed(task.scored.x)
        found = {measure: rules[measure](entry, embeddings) for measure in measures or rules}
        rows.append({"loss": entry.name, **found})
    return pd.DataFrame(rows).set_index("loss")


def gains(entries: Iterable[Entry], task: Task) -> pd.DataFrame:
    """Each entry's MAP@R and TAR, minus those of the plain features on the same task."""
    scores = score([PLAIN, *entries], task, measures=["MAP@R", scoring.TAR])
    return scores.iloc[1:] - scores.iloc[0]


def map_by_class(entries: Iterable[Entry], scored: Examples) -> pd.DataFrame:
    """MAP@R with a row for each name and a column for each class of query: the mean over seeds."""
    classmates = torch.bincount(scored.y)[scored.y] - 1
    rows, names = [], []
    for entry in entries:
        embeddings = entry.embed(scored.x)
        cosines, queries = cosine_similarity(embeddings, embeddings), torch.arange(len(embeddings))
        found = metrics.nearest_others(cosines, queries, int(classmates.max()))
        each = metrics.map_at_r((scored.y[found] == scored.y[:, None]).double(), classmates)
        rows.append(pd.Series(each.numpy()).groupby(scored.y.numpy()).mean())
        names.append(entry.name)
    return pd.DataFrame(rows, pd.Index(names, name="loss")).groupby("loss", sort=False).mean()


def summary(
    scores: pd.DataFrame, interval: Interval = metrics.t_interval, digits: int = 3
) -> pd.DataFrame:
    """Each name's rows as "mean ± half-width". A single row has no spread, and stands alone."""

    def text(values: pd.Series) -> str:
        places = 2 if values.name == SECONDS else digits
        numbers = interval(values.to_numpy()) if len(values) > 1 else values
        return " ± ".join(f"{number:.{places}f}" for number in numbers)

    rows = {name: group.apply(text) for name, group in scores.groupby(level=0, sort=False)}
    return pd.DataFrame(rows).T.rename_axis(scores.index.name)


def describe(settings: Mapping[str, float]) -> str:
    """Settings as text, such as "scale = 16, margin = 0.5"."""
    return ", ".join(f"{name} = {value:g}" for name, value in settings.items())
