"""The methods that are compared, and the settings that each is allowed to try."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar

from torch.quasirandom import SobolEngine

from .. import losses
from ..data import Examples
from ..heads import fit_head, fit_lda
from ..training import Run, seeded

Settings = dict[str, float]

EPOCHS = 10
LEARNING_RATES = (0.001, 0.03)
_SCALES = (2, 64)
_BATCH, _PER_CLASS = 128, 4


@dataclass(frozen=True)
class Contender:
    """A loss, made by `make(n_classes, dim, **settings)`, with a (low, high) for each setting."""

    make: Callable[..., Any]
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    takes_steps: ClassVar[bool] = True  # and so has a learning rate and a seed

    def trials(self, budget: int) -> list[Settings]:
        """`budget` settings, spread evenly over the ranges on a logarithmic scale.

        A Sobol sequence does that for any number of settings, which a grid cannot. Every loss
        tries the same learning rates, and a larger budget only adds to a smaller one's trials.
        """
        ranges = {"lr": LEARNING_RATES, **self.ranges} if self.takes_steps else self.ranges
        if budget < 1:
            raise ValueError(f"The budget must be at least 1 trial, but it is {budget}.")
        if not all(0 < low <= high for low, high in ranges.values()):
            raise ValueError(f"Each range needs 0 < low ≤ high, but got {dict(self.ranges)}.")
        points = SobolEngine(len(ranges)).draw(budget + 1)[1:]  # the first is a far corner
        return [
            {
                name: float(f"{low * (high / low) ** share:.2g}")  # as it will be printed
                for (name, (low, high)), share in zip(ranges.items(), point, strict=True)
            }
            for point in points.tolist()
        ]

    def fit(self, train: Examples, settings: Settings, seed: int = 0) -> Run:
        """Given a seed, every contender gets the same first weights and the same batches.

        The exception is a loss on pairs among more classes than a batch has rows. A random batch
        would hold few pairs of one class, so it gets P×K batches.
        """
        make_loss = partial(self.make, **{name: settings[name] for name in self.ranges})
        with seeded(seed):  # only so that the caller's random state is left alone
            on_pairs = isinstance(make_loss(2, 1), losses.PairLoss)
        per_class = _PER_CLASS if on_pairs and len(train.y.unique()) > _BATCH else None
        options: dict[str, Any] = {"epochs": EPOCHS, "batch_size": _BATCH, "per_class": per_class}
        return fit_head(make_loss, train, seed=seed, lr=settings["lr"], **options)


class ClosedForm(Contender):
    """A head that `make(train, **settings)` works out by a formula, with no loss and no seed."""

    takes_steps = False

    def fit(self, train: Examples, settings: Settings, seed: int = 0) -> Run:
        """Work the head out. The seed changes nothing."""
        return Run(self.make(train, **settings), losses.Loss(), epochs=0)


LDA = ClosedForm(fit_lda, {"shrinkage": (0.01, 1)})
CONTENDERS = {
    "Hinge": Contender(losses.CrammerSinger, {"margin": (1, 100)}),
    "Softmax": Contender(losses.Softmax),
    "Soft-margin": Contender(losses.SoftMarginSoftmax, {"margin": (1, 100)}),
    "Centre loss": Contender(losses.CentreLoss, {"pull": (0.001, 0.3)}),
    "L-Softmax": Contender(losses.LSoftmax, {"lambda_end": (0.3, 30)}),
    "SphereFace": Contender(losses.SphereFace, {"lambda_end": (0.3, 30)}),
    "NormFace": Contender(losses.NormFace, {"scale": _SCALES}),
    "CosFace": Contender(losses.CosFace, {"scale": _SCALES, "margin": (0.1, 0.8)}),
    "ArcFace": Contender(losses.ArcFace, {"scale": _SCALES, "margin": (0.1, 1)}),
    "AdaCos": Contender(losses.AdaCos),
    "Koch": Contender(lambda n_classes, dim: losses.Koch(dim)),
    "Contrastive": Contender(
        lambda n_classes, dim, margin: losses.Contrastive(margin, normalise=True),
        {"margin": (0.5, 2)},
    ),
    "Triplet": Contender(
        lambda n_classes, dim, margin: losses.Triplet(margin, "semihard"), {"margin": (0.05, 2)}
    ),
}
