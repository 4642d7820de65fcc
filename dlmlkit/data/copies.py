"""Find photos that show the same picture: saved again, resized, cropped, turned or recoloured.

Each photo is checked against only a few others, those that look most like it from afar. The check
is of every part of the picture, so another small animal on the same backdrop is another photo.
"""

import math
from collections.abc import Iterable

import numpy as np
import torch
import torch.nn.functional as F
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from torch import Tensor

from .alignment import MIRRORED, VIEWS, WHOLE, inner, recoloured, refined, resized, seen_through
from .readable import COARSE_SIDE, COPY_DISTANCE

_AT_ONCE, _DISTANCES_AT_ONCE = 128, 2**22
_SHORTLIST = 256  # the most photos of its class that a photo's crops are held against
_CHECKED = 2  # for each photo, of each kind of candidate


def copy_groups(
    thumbnails: Tensor, labels: Tensor | None = None, known: Iterable[tuple[int, int]] = ()
) -> Tensor:
    """A number for each photo, which it shares with its copies and edits, and with theirs.

    Copies are sought everywhere, and edits among photos with one label. `known` holds pairs of
    photos that belong together on other evidence.
    """
    count = len(thumbnails)
    labels = torch.zeros(count) if labels is None else labels
    small = torch.empty(count, 3, COARSE_SIDE, COARSE_SIDE)
    for rows, place in zip(thumbnails.split(_AT_ONCE), small.split(_AT_ONCE), strict=True):
        place.copy_(resized(_pictures(rows), COARSE_SIDE))
    colours = (small - small.mean(dim=0)).flatten(1)
    outlines = _unit(small.mean(dim=1).flatten(1))
    classes = labels.argsort(stable=True).split(labels.unique(return_counts=True)[1].tolist())

    pairs = torch.tensor(list(known), dtype=torch.long).view(-1, 2)
    groups, asking = _joined(pairs, count), torch.ones(count, dtype=torch.bool)
    # A photo's nearest may all be its copies, so one that has found some looks again beyond them.
    while asking.any():
        found = [_copies(thumbnails, colours, groups, asking)]
        asking[found[0].flatten()] = False  # the dearer search can wait until these find no more
        found += [_edits(thumbnails, outlines, groups, asking, members) for members in classes]
        pairs = torch.cat([pairs, *found])
        groups = _joined(pairs, count)
        asking = torch.isin(torch.arange(count), torch.cat(found))
    return groups


def _copies(thumbnails: Tensor, colours: Tensor, groups: Tensor, asking: Tensor) -> Tensor:
    """Pairs from different groups that agree as they stand."""
    rows, pairs = asking.nonzero()[:, 0], [torch.empty(0, 2, dtype=torch.long)]
    for block in rows.split(max(1, _DISTANCES_AT_ONCE // len(colours))):
        distances = torch.cdist(colours[block], colours) / colours.shape[1] ** 0.5
        distances.masked_fill_(groups[block, None] == groups, math.inf)
        nearest = distances.topk(min(_CHECKED, len(colours)), largest=False)
        row, rank = (nearest.values < COPY_DISTANCE).nonzero().T
        for some in torch.stack([block[row], nearest.indices[row, rank]], dim=1).split(_AT_ONCE):
            if len(some):
                pairs.append(some[_agree(*(_pictures(thumbnails[side]) for side in some.T))])
    return torch.cat(pairs)


def _edits(
    thumbnails: Tensor, outlines: Tensor, groups: Tensor, asking: Tensor, members: Tensor
) -> Tensor:
    """Pairs of an original and its edit among these members, from different groups."""
    pairs = [torch.empty(0, 2, dtype=torch.long)]
    theirs = outlines[members]
    rows = members[asking[members]]
    for block in rows.split(_AT_ONCE) if len(rows) and len(members) > 1 else ():
        originals = _pictures(thumbnails[block])
        grey = resized(_grey(originals), 12)
        crops = _unit(seen_through(VIEWS[None], grey, COARSE_SIDE).view(len(block), len(VIEWS), -1))
        likeness = torch.maximum(crops[:, WHOLE] @ theirs.T, crops[:, MIRRORED] @ theirs.T)
        shortlist = members[likeness.topk(min(_SHORTLIST, len(members))).indices]
        fits = outlines[shortlist] @ crops.mT
        best = fits.amax(dim=2).masked_fill(groups[block, None] == groups[shortlist], -1)
        nearest = best.topk(min(_CHECKED, len(members)))
        row, rank = (nearest.values > 0.7).nonzero().T
        if len(row):
            column = nearest.indices[row, rank]
            views, edits = VIEWS[fits[row, column].argmax(dim=1)], shortlist[row, column]
            right = _are_edits(views, originals[row], _pictures(thumbnails[edits]))
            pairs.append(torch.stack([block[row], edits], dim=1)[right])
    return torch.cat(pairs)


def _are_edits(views: Tensor, originals: Tensor, edits: Tensor) -> Tensor:
    """Whether each edit is its original, seen through about that view and perhaps recoloured."""
    side, greys = edits.shape[-1], [_grey(originals), _grey(edits)]
    coarse = [resized(grey, 16) for grey in greys]
    views = refined(views, coarse[0], coarse[1], steps=4)
    seen = seen_through(views[:, None], coarse[0], 16)
    right = (_unit(inner(seen).flatten(1)) * _unit(inner(coarse[1]).flatten(1))).sum(dim=1) > 0.88
    if not right.any():
        return right
    views = refined(views[right], _blurred(greys[0][right]), _blurred(greys[1][right]), steps=4)
    seen, edits = inner(seen_through(views[:, None], originals[right], side)), inner(edits[right])
    # Moving and recolouring a blob on a bare backdrop would make it any other blob.
    detail = _detail(_blurred(edits))
    busy = (detail > 0.1 * detail.amax(dim=1, keepdim=True)).float().mean(dim=1) > 0.35
    # Where most colours already match, a change of colour could only explain the animal away.
    matching = (seen - edits).abs().amax(dim=1).flatten(1).median(dim=1).values < 2
    filtered = ~matching & _keep_their_hues(seen, edits)
    seen = torch.where(filtered[:, None, None, None], recoloured(seen, edits), seen)
    # Dark or pale pictures are all close together, so they are judged at an ordinary contrast.
    gain = (30 / edits.std(dim=(1, 2, 3), keepdim=True).clamp(min=1)).clamp(min=1)
    return right.masked_scatter(right, busy & _agree(gain * seen, gain * edits))


def _keep_their_hues(originals: Tensor, edits: Tensor) -> Tensor:
    """A filter tints a picture and makes its colours stronger or weaker. It does not swap them."""
    hues = [picture - _grey(picture) for picture in (originals, edits)]
    before, after = ((hue - hue.mean(dim=(2, 3), keepdim=True)).flatten(1) for hue in hues)
    before = F.normalize(before, dim=1)
    new = after - (before * after).sum(dim=1, keepdim=True).clamp(min=0) * before
    return _root_mean_square(new) < 0.11 * edits.flatten(1).std(dim=1)


def _agree(a: Tensor, b: Tensor) -> Tensor:
    """Whether two pictures are close all over, with no patch that stands out from the rest.

    The figures are levels out of 255. Resampling and compression err most where there is detail.
    """
    a, b = _blurred(a), _blurred(b)
    # A change of hue counts half, since JPEG keeps hues roughly.
    errors, detail = _by_patch((a - b + _grey(a - b)) / 2), _detail(b)
    close = _root_mean_square(errors) < 0.5 + 0.4 * _root_mean_square(detail)
    usual = errors.median(dim=1, keepdim=True).values
    return close & (errors < 1.5 + 2.5 * usual + 0.3 * detail).all(dim=1)


def _detail(pictures: Tensor) -> Tensor:
    """How much the brightness changes from one pixel to the next, in each patch."""
    return _by_patch(torch.hypot(*torch.gradient(_grey(pictures), dim=(2, 3))))


def _by_patch(values: Tensor) -> Tensor:
    """The root mean square in each of a picture's overlapping patches of 4 × 4 pixels."""
    return F.avg_pool2d(values.square().mean(dim=1), 4, stride=2).sqrt().flatten(1)


def _root_mean_square(rows: Tensor) -> Tensor:
    return rows.square().mean(dim=1).sqrt()


def _grey(pictures: Tensor) -> Tensor:
    return pictures.mean(dim=1, keepdim=True)


def _blurred(pictures: Tensor) -> Tensor:
    """Without the finest detail, which resampling changes."""
    wide = F.pad(pictures, (1, 1, 1, 1), mode="replicate")
    wide = wide[..., :-2] + 2 * wide[..., 1:-1] + wide[..., 2:]
    return (wide[..., :-2, :] + 2 * wide[..., 1:-1, :] + wide[..., 2:, :]) / 16


def _pictures(thumbnails: Tensor) -> Tensor:
    side = math.isqrt(thumbnails.shape[1] // 3)
    return thumbnails.view(-1, side, side, 3).permute(0, 3, 1, 2).contiguous().float()


def _unit(rows: Tensor) -> Tensor:
    """Centred and of length one, so that a dot product is a correlation."""
    return F.normalize(rows - rows.mean(dim=-1, keepdim=True), dim=-1)


def _joined(pairs: Tensor, count: int) -> Tensor:
    links = coo_array((np.ones(len(pairs)), tuple(pairs.numpy().T)), shape=(count, count))
    return torch.from_numpy(connected_components(links, directed=False)[1]).long()
