"""Give every contender the same number of trials, then train its best setting afresh."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import pandas as pd
from torch import Tensor

from .. import metrics
from ..data import Examples
from ..system.progress import progress_bar
from .contenders import Contender, Settings
from .tasks import Task


@dataclass(frozen=True)
class Entry:
    """One embedding to be scored, and what it cost to train."""

    name: str
    embed: Callable[[Tensor], Tensor]
    cpu_seconds: float = 0.0


PLAIN = Entry("Plain features", lambda features: features)


def tune(contenders: Mapping[str, Contender], task: Task, budget: int) -> pd.DataFrame:
    """A row for each trial, under its loss's name: the settings, and the MAP@R that they gave."""
    x, y = task.tuning_scored
    rows = []
    with progress_bar("Tuning", len(contenders) * budget, "head") as bar:
        for name, contender in contenders.items():
            for settings in contender.trials(budget):
                run = contender.fit(task.tuning_train, settings)
                rows.append((name, settings, metrics.retrieval(run.embed(x), y).map_at_r))
                bar.update()
    return pd.DataFrame(rows, columns=["loss", "settings", "MAP@R"]).set_index("loss")


def choose(trials: pd.DataFrame) -> dict[str, Settings]:
    """The settings of each loss's best trial."""
    by_loss = trials.groupby("loss", sort=False)
    return {name: rows["settings"].iloc[rows["MAP@R"].argmax()] for name, rows in by_loss}


def repeat(
    contenders: Mapping[str, Contender], chosen: Mapping[str, Settings], train: Examples, seeds: int
) -> list[Entry]:
    """Train each loss with seeds 1 to `seeds`. Seed 0 tuned it, and may have been lucky.

    A closed form gives the same head every time, so it has one entry.
    """
    if seeds < 2:
        raise ValueError(f"An interval needs two seeds or more, but got {seeds}.")
    return _train(contenders, chosen, train, seeds)


def tuned_once(contenders: Mapping[str, Contender], task: Task, budget: int) -> list[Entry]:
    """One tuned head for each contender, for when it is the task that is repeated."""
    return _train(contenders, choose(tune(contenders, task, budget)), task.train, seeds=1)


def _train(
    contenders: Mapping[str, Contender], chosen: Mapping[str, Settings], train: Examples, seeds: int
) -> list[Entry]:
    counts = {name: seeds if one.takes_steps else 1 for name, one in contenders.items()}
    entries = []
    with progress_bar("Training", sum(counts.values()), "head") as bar:
        for name, contender in contenders.items():
            for seed in range(1, counts[name] + 1):
                start = time.process_time()
                run = contender.fit(train, chosen[name], seed)
                entries.append(Entry(name, run.embed, time.process_time() - start))
                bar.update()
    return entries
