"""Tune the backbone's top on the dogs, and score the official test dogs once.

The validation dogs choose the final embedding and each threshold.
Run: python benchmarks/tuned_dogs.py [--blocks 1] [--seed 0] [--retrain]
"""

import argparse
import time
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from dlmlkit import data, fine_tuning, heads, metrics, scoring
from dlmlkit.backbone import Backbone
from dlmlkit.data import Examples, Photos
from dlmlkit.fine_tuning import embed_tokens

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--blocks", type=int, default=1)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--retrain", action="store_true", help="then train on validation dogs too")
arguments = parser.parse_args()

Embedder = Callable[[Tensor], dict[str, Tensor]]  # from tokens to each embedding, by its name
BASELINES = "plain features", "head"


def joined(*embeddings: Tensor) -> Tensor:
    return torch.cat([F.normalize(one, dim=1) for one in embeddings], dim=1)


def trained_on(examples: Examples) -> Embedder:
    frozen = Examples(embed_tokens(upper, examples.x), examples.y)
    head = heads.fit_for_individuals(frozen, arguments.seed)
    tuned = fine_tuning.tune_on_tokens(upper, head, examples, seed=arguments.seed)
    tuned_upper, tuned_head = tuned.model.children()
    retuned = Examples(embed_tokens(tuned_upper, examples.x), examples.y)
    lda, new_head = heads.fit_lda(retuned), heads.fit_for_individuals(retuned, arguments.seed)

    @torch.no_grad()
    def embeddings(tokens: Tensor) -> dict[str, Tensor]:
        before, after = embed_tokens(upper, tokens), embed_tokens(tuned_upper, tokens)
        return dict(zip(BASELINES, (before, head.embed(before)), strict=True)) | {
            "tuned": tuned_head(after),
            "tuned, with a new head": new_head.embed(after),
            "tuned, joined to its LDA": joined(tuned_head(after), lda(after)),
            "tuned, joined to the frozen head": joined(tuned_head(after), head.embed(before)),
        }

    return embeddings


def best_threshold(embeddings: Tensor, labels: Tensor) -> float:
    roc = metrics.verification(embeddings, labels)
    return float(roc.thresholds[(roc.tar - roc.far).argmax()])


def report(name: str, embeddings: Tensor, labels: Tensor, threshold: float) -> float:
    """Print a row, and return MAP@R. Accuracy is over all pairs, the two kinds weighed alike."""
    same, different = metrics.pair_scores(embeddings, labels)
    accuracy = ((same >= threshold).double().mean() + (different < threshold).double().mean()) / 2
    found = metrics.retrieval(embeddings, labels)
    tar = metrics.verification(embeddings, labels).tar_at_far(scoring.FAR)
    figures = found.recall_at_1, found.map_at_r, tar, float(accuracy)
    print(f"| {name} | {' | '.join(f'{100 * one:.1f}' for one in figures)} |", flush=True)
    return found.map_at_r


dogs, backbone = data.load_dogs(), Backbone()
upper = fine_tuning.UpperLayers(backbone, arguments.blocks)
splits = dogs.train, dogs.val, dogs.test
everything = Photos.of({"": [path for split in splits for path in split.paths]})
started = time.process_time()
tokens = fine_tuning.tokens_on_disk(everything, fine_tuning.LowerLayers(backbone, arguments.blocks))
frozen_seconds = time.process_time() - started
train, val, test = tokens.split([len(split) for split in splits])

print(f"| embedding | Recall@1 | MAP@R | {scoring.TAR} | verification |\n|:--{'|--:' * 4}|")
embedder = trained_on(Examples(train, dogs.train.labels))
on_val = embedder(val)
thresholds = {name: best_threshold(one, dogs.val.labels) for name, one in on_val.items()}
scores = {
    name: report(f"validation: {name}", one, dogs.val.labels, thresholds[name])
    for name, one in on_val.items()
}
chosen = max(scores, key=scores.__getitem__)

if arguments.retrain:
    labels = torch.cat([dogs.train.labels, dogs.val.labels + len(dogs.train.classes)])
    embedder = trained_on(Examples(tokens[: len(labels)], labels))
on_test = embedder(test)
for name in dict.fromkeys((*BASELINES, chosen)):
    report(f"test: {name}", on_test[name], dogs.test.labels, thresholds[name])
rest = time.process_time() - started - frozen_seconds
print(f"\nCPU-seconds: {frozen_seconds:.0f} in the frozen blocks, and {rest:.0f} after them.")
