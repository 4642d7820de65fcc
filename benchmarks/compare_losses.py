"""Compare losses on seen breeds, held-out breeds and unseen dogs, and print Markdown tables.

The method is in docs/comparison.md. Run: python benchmarks/compare_losses.py
"""

import argparse
from collections.abc import Mapping, Sequence

import pandas as pd
import torch

from dlmlkit import comparison, data, scoring
from dlmlkit.comparison import CONTENDERS, LDA, PLAIN, Contender, Task
from dlmlkit.errors import CourseError

# The losses that go on to new classes, where each costs several times as much.
SHORT_LIST = ["Softmax", "SphereFace", "NormFace", "ArcFace", "AdaCos", "Contrastive", "Triplet"]


def show(title: str, table: pd.DataFrame) -> None:
    header = f"| {' | '.join(['', *table.columns]).strip()} |\n|:--{'|--:' * table.shape[1]}|"
    rows = (f"| {' | '.join(row)} |" for row in table.fillna("").itertuples(name=None))
    print(f"### {title}\n", header, *rows, "", sep="\n", flush=True)


def over_seeds(
    contenders: Mapping[str, Contender], task: Task, budget: int, seeds: int
) -> pd.DataFrame:
    """Each contender's scores, and the settings that were chosen for it."""
    chosen = comparison.choose(comparison.tune(contenders, task, budget))
    entries = comparison.repeat(contenders, chosen, task.train, seeds)
    measures = ["MAP@R", scoring.TAR] if task.known is None else ["accuracy", "MAP@R", scoring.TAR]
    table = comparison.summary(comparison.score([PLAIN, *entries], task, measures=measures))
    return table.assign(chosen=pd.Series(chosen).map(comparison.describe))


def over_deals(contenders: Mapping[str, Contender], tasks: list[Task], budget: int) -> pd.DataFrame:
    """Each contender's gain over the plain features, alone and beside them."""
    rows = []
    for task in tasks:
        entries = comparison.tuned_once(contenders, task, budget)
        alone = comparison.gains(entries, task).add_suffix(", alone")
        beside = comparison.gains(map(comparison.with_features, entries), task)
        rows.append(alone.join(beside.add_suffix(", beside")))
    return comparison.summary(pd.concat(rows))


def main(
    pets: data.Dataset,
    dogs: data.Individuals,
    budget: int,
    seeds: int,
    deals: int,
    short_list: Sequence[str] = SHORT_LIST,
) -> None:
    print(f"Data: {pets.name}, {dogs.name}. Trials: {budget}. Seeds: {seeds}. Deals: {deals}.\n")
    everyone = {"LDA": LDA, **CONTENDERS}
    few = {name: everyone[name] for name in ["LDA", *short_list]}
    show("Unseen dogs", over_seeds(few, comparison.individuals_task(dogs), budget, seeds))
    groups = [comparison.random_breeds(pets, seed) for seed in range(deals)]
    show("Held-out breeds", over_deals(few, comparison.held_out_tasks(pets, groups), budget))
    show("Seen breeds", over_seeds(everyone, comparison.seen_task(pets), budget, seeds))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budget", type=int, default=5, help="trials for each loss and task")
    parser.add_argument("--seeds", type=int, default=3, help="repeats of each chosen setting")
    parser.add_argument("--deals", type=int, default=5, help="random sets of held-out breeds")
    parser.add_argument(
        "--losses", nargs="+", choices=CONTENDERS, default=SHORT_LIST, help="to try on new classes"
    )
    options = parser.parse_args()
    if options.budget < 1 or min(options.seeds, options.deals) < 2:
        parser.error("the budget must be at least 1, and the seeds and the deals at least 2")
    torch.set_num_threads(1)  # small heads gain nothing from more
    try:
        sizes = options.budget, options.seeds, options.deals
        main(data.load_pets(), data.load_dogs(), *sizes, options.losses)
    except CourseError as error:
        parser.exit(1, f"{error}\n")
