"""From embedded photos to answers and scores."""

import numpy as np

from ..errors import CourseError
from ..system.arrays import as_tensor
from .answers import Answer, Evaluation, Neighbour, Share
from .model import Embedded
from .records import CENTRE, Records


def answers_for(
    embedded: Embedded, records: Records, threshold: float, top: int | None, nearest: int
) -> list[Answer]:
    if not embedded.photos:
        return []
    names, answers = records.gallery.arrays.names, []
    cosines, classes = records.gallery.search(embedded.vectors, top or len(names))
    neighbours = _nearest(embedded.vectors, records, nearest)
    for row, photo in enumerate(embedded.photos):
        best_first = (names[number] for number in classes[row].tolist())
        ranking = list(zip(best_first, cosines[row].tolist(), strict=True))
        name = ranking[0][0] if ranking[0][1] > threshold else None
        answers.append(Answer(photo, name, ranking, neighbours[row], threshold))
    return answers


def evaluation(
    embedded: Embedded, names: list[str], records: Records, threshold: float
) -> Evaluation:
    """The scores for photos that have these `names`."""
    from ..metrics.accuracy import balanced_accuracy

    if seen := (records.photo_keys() | set(records.rehearsed)) & set(embedded.keys):
        raise CourseError(
            f"This recogniser was made from {len(seen):,} of these photos, which would flatter "
            "its score. Test it on others."
        )
    truth = records.numbers_of(names)
    cosine, best = (part[:, 0] for part in records.gallery.search(embedded.vectors, 1))
    known, right, named = truth >= 0, best == truth, cosine.astype(float) > threshold
    pair = as_tensor(best[known]), as_tensor(truth[known])
    balanced = balanced_accuracy(*pair) if known.any() else float("nan")
    first, rightly = _share(right[known]), _share((right & named)[known])
    return Evaluation(first, rightly, balanced, _share(named[~known]))


def _nearest(vectors: np.ndarray, records: Records, count: int) -> list[list[Neighbour]]:
    if count == 0:
        return [[] for _ in vectors]
    table = records.gallery.arrays
    # The centres of format 1 are no photos, and may come first.
    centres = sum(key.startswith(CENTRE) for key in table.keys) if records.in_centres else 0
    cosines, rows = records.gallery.search(vectors, count + centres, members=True)
    return [
        [
            Neighbour(table.names[table.labels[row]], records.path(table.keys[row]), cosine)
            for row, cosine in zip(*pair, strict=True)
            if not table.keys[row].startswith(CENTRE)
        ][:count]
        for pair in zip(rows.tolist(), cosines.tolist(), strict=True)
    ]


def _share(hits: np.ndarray) -> Share:
    return Share(int(hits.sum()), len(hits))
