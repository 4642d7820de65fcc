"""The exercises of lesson 13."""

import torch.nn.functional as F
from dlmlkit.lessons.straying import drift_degrees, leash_penalty, warmed_rate

from dlmlkit.course.exercise import Exercise, Function, noise, values
from dlmlkit.losses import cosine_similarity

_PAIRS = [
    (values((2, 0), (0, 1)), values((3, 3), (-1, 0))),
    (noise(5, 3), noise(5, 3, seed=1)),
]


def _survives_rounding(answer: Function) -> str | None:
    rows = noise(64, 7)
    if not answer(rows, rows.clone()).isfinite():
        return (
            "You get NaN for embeddings that have not moved. Rounding can put a cosine just above "
            "1, so clamp it before `acos`."
        )
    return None


EXERCISES = [
    Exercise(
        drift_degrees,
        cases=_PAIRS,
        mistakes={
            "That is in radians. Convert it with `torch.rad2deg`.": (
                lambda before, after: drift_degrees(before, after).deg2rad()
            ),
            "You compared every photo with every other. Compare each only with itself.": (
                lambda before, after: cosine_similarity(before, after).acos().rad2deg().mean()
            ),
            "You took the angle of the mean cosine. Take each photo's angle, and then the mean.": (
                lambda before, after: F.cosine_similarity(before, after).mean().acos().rad2deg()
            ),
            "That is each photo's angle. Return their mean.": (
                lambda before, after: F.cosine_similarity(before, after).acos().rad2deg()
            ),
        },
        hints=[
            "`F.cosine_similarity(before, after, dim=1)` gives one cosine for each row.",
            "Clamp the cosines to the range from −1 to 1. Then take `acos`, `rad2deg` and `mean`.",
        ],
        probe=_survives_rounding,
        trains=(),
    ),
    Exercise(
        leash_penalty,
        cases=_PAIRS,
        mistakes={
            "That is the cosine, and lowering it would push each photo away from its start. Take "
            "it from 1.": lambda embeddings, starts: 1 - leash_penalty(embeddings, starts),
            "Minus the cosine pulls the right way, but add 1, so that staying put costs nothing.": (
                lambda embeddings, starts: leash_penalty(embeddings, starts) - 1
            ),
            "You added up the photos' penalties. Take their mean, as ArcFace does.": (
                lambda embeddings, starts: len(starts) * leash_penalty(embeddings, starts)
            ),
            "You used the dot product, which a longer embedding would raise. Use the cosine.": (
                lambda embeddings, starts: (1 - (embeddings * starts).sum(dim=1)).mean()
            ),
            "You tied each photo to every photo's start. Tie it only to its own.": (
                lambda embeddings, starts: (1 - cosine_similarity(embeddings, starts)).mean()
            ),
        },
        hints=[
            "You need the cosines of exercise 1, and no angle.",
            "Take `F.cosine_similarity(embeddings, starts, dim=1)` from 1, and then the mean.",
        ],
        trains=("embeddings",),
    ),
    Exercise(
        warmed_rate,
        cases=[(step, 10, 4) for step in (1, 0, 3, 4, 7, 9)] + [(5, 72, 24), (50, 72, 24)],
        mistakes={
            "Your first step has a rate of zero, and is wasted. Rise by `step + 1`.": (
                lambda step, steps, warm_up: min(step / warm_up, warmed_rate(step, steps, warm_up))
            ),
            "Your rate goes on rising after the warm-up. From there it must fall.": (
                lambda step, steps, warm_up: (step + 1) / warm_up
            ),
            "Your rate stays at its peak. After the warm-up it must fall.": (
                lambda step, steps, warm_up: min(1, (step + 1) / warm_up)
            ),
            "Your rate drops suddenly after the warm-up. It has `steps - warm_up` steps to fall.": (
                lambda step, steps, warm_up: (
                    (step + 1) / warm_up if step < warm_up else (steps - step) / steps
                )
            ),
        },
        hints=[
            "There are two straight lines. `if step < warm_up:` picks the rising one.",
            "It rises as `(step + 1) / warm_up`, and falls as the steps that are left, "
            "`steps - step`, over the steps that were left at the peak.",
        ],
        trains=(),
    ),
]
