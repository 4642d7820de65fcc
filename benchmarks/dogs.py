"""The dog head on the official test dogs, over five seeds. Give a path for the README's figure."""

import sys

import pandas as pd
from dlmlkit.lessons.dog_figures import score_bars

from dlmlkit import data, features, heads, losses, metrics, plots, scoring

pets, dogs = data.load_pets(), data.load_dogs()
breeds, train, test = map(features.extract, (pets.train, dogs.train, dogs.test))
makers = {
    "Breed head": lambda seed: heads.fit_head(losses.ArcFace, breeds, seed=seed),
    "ArcFace, on other dogs": lambda seed: heads.fit_for_individuals(train, seed),
}
embedded = [("Plain features", test.x)]
embedded += [(name, make(seed).embed(test.x)) for name, make in makers.items() for seed in range(5)]
table = pd.DataFrame(
    [scoring.embedding_scores(embeddings, test.y) for _, embeddings in embedded],
    index=[name for name, _ in embedded],
)[["Recall@1", "MAP@R", scoring.TAR]]

print(100 * table.iloc[0])
for name in makers:
    for score, values in table.loc[name].items():
        print(
            "{}, {}: {:.2f} ± {:.2f}".format(name, score, *metrics.t_interval(100 * values.values))
        )

for path in sys.argv[1:]:
    plots.use_style(dogs.name)
    labels = {"MAP@R": "search: MAP@R", scoring.TAR: "same dog or not: TAR at FAR 0.001"}
    figure = score_bars(table[list(labels)].rename(columns=labels))
    plots.style.finish(figure, "A few seconds of ArcFace, on 139 dogs that it never saw", None)
    figure.savefig(path, facecolor="white")
