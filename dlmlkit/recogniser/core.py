"""The recogniser itself."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from .. import saved
from ..backbone import Backbone
from ..data import Examples, Photos
from ..errors import CourseError
from ..gallery import Gallery
from ..gallery.kinds import check_rate
from ..gallery.table import unit_rows
from ..system.arrays import as_tensor
from ..system.storage import write_atomically
from . import asking, exporting, files, sources, unknown
from .answers import Answer, Comparison, Evaluation
from .kept_heads import model_with
from .model import Model, OnError
from .records import FAR, Records
from .sources import AnyPhotos, each_photo

if TYPE_CHECKING:
    from torch import Tensor

    from .kept_heads import Head


class Recogniser:
    """Enrols photos under names, and names new photos or answers "unknown".

    `head` is "dogs" for the dog head, None for the plain features, the dogs whose training split
    is to make a head, or a linear layer of your own. `far` is the share of strangers that may get
    a name.
    """

    def __init__(
        self, head: Head | Model = None, *, far: float = FAR, backbone: Backbone | None = None
    ) -> None:
        self.model = head if isinstance(head, Model) else model_with(head, backbone or Backbone())
        self._records = Records(Gallery(self.made_by), Gallery(self.made_by), check_rate(far))
        self._history = saved.History[Records](files.KIND)
        self._fitted_in: set[Path] = set()  # the folders of the photos that `fit` was given

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self.gallery):,} names, {self.model.description}>"

    # What it knows

    @property
    def gallery(self) -> Gallery:
        """The enrolled embeddings."""
        return self._records.gallery

    @property
    def classes(self) -> tuple[str, ...]:
        """The names, in the order in which they were first enrolled."""
        return self.gallery.names

    @property
    def backbone(self) -> Backbone:
        return self.model.backbone

    @property
    def made_by(self) -> dict[str, str | int]:
        """The record of its backbone and head, for a `Gallery` of its embeddings."""
        return dict(self.model.record)

    @property
    def trained(self) -> bool:
        """Whether its model was trained on classes of its own."""
        return bool(self._records.rehearsed)

    @property
    def far(self) -> float:
        """The share of strangers that may get a name. Set it, and the threshold follows."""
        return self._records.far

    @far.setter
    def far(self, far: float) -> None:
        self._records.far, self.gallery.calibration = check_rate(far), None

    @property
    def threshold(self) -> float:
        """The cosine that a photo must beat to be named. It is set again after every change."""
        if not self.gallery:
            raise CourseError("This recogniser is empty. Enrol some photos first.")
        if not self.gallery.calibrated:
            self.gallery.calibration = unknown.calibration(self._records)
        return self.gallery.calibration.threshold

    def photos_of(self, name: str) -> list[Path | None]:
        """Where each photo of that name was when it was enrolled, or None if that is unknown."""
        members = self.gallery.members(self._records.spelling(name))
        return [self._records.path(key) for key in members.keys]

    @property
    def photo_count(self) -> int:
        return self.gallery.size

    @property
    def strangers(self) -> list[Path | None]:
        """The photos that `add_strangers` was given."""
        strangers = self._records.strangers
        return [self._records.path(key) for key in strangers.arrays.keys] if strangers else []

    # Changing it

    def enrol(
        self, photos: AnyPhotos, name: str | None = None, *, on_error: OnError = None
    ) -> list[str]:
        """Add a folder of classes, a labels CSV, `data.Photos`, or any photos of one `name`.

        Gives notes on what was left out or looks wrong. No photo is added twice to one name.
        """
        found, names, notes = sources.labelled(photos, name)
        embedded = self.model.embed_photos(found, cache=True, on_error=on_error)
        self._records.enrol(embedded, names)
        return notes

    def add_strangers(self, photos: AnyPhotos, *, on_error: OnError = None) -> None:
        """Calibrate on photos of animals that are not enrolled, but are like those that will come.

        The photos in one subfolder, or of one class of `data.Photos`, are taken for one animal.
        """
        found, kinds = sources.by_kind(photos)
        embedded = self.model.embed_photos(found, cache=True, on_error=on_error)
        self._records.add_strangers(embedded, kinds)

    def forget_strangers(self) -> None:
        for kind in self._records.strangers.names:
            self._records.strangers.remove(kind)
        self.gallery.calibration = None

    def remove(
        self, name: str, photos: Sequence[saved.FilePath] | saved.FilePath | None = None
    ) -> None:
        """Forget a name, or only some of its photos, by the paths that `photos_of` gives."""
        paths = None if photos is None else list(map(sources.absolute, each_photo(photos)))
        self._records.remove(name, paths)

    def rename(self, name: str, new_name: str, *, merge: bool = False) -> None:
        """With `merge`, the new name may be another animal's, and the two become one."""
        self._records.rename(name, new_name, merge)

    # Asking it

    def ask(
        self, photos: AnyPhotos, *, top: int | None = 5, nearest: int = 3, on_error: OnError = None
    ) -> list[Answer]:
        """An answer for each photo, with its `top` classes and `nearest` enrolled photos.

        Nothing of these photos is written to the cache. One that cannot be read is an error,
        unless `on_error` is there to hear of it.
        """
        if nearest < 0 or (top is not None and top < 1):
            raise ValueError(f"Expected top ≥ 1 and nearest ≥ 0, but got {top} and {nearest}.")
        threshold = self.threshold
        embedded = self.model.embed_photos(each_photo(photos), on_error=on_error)
        return asking.answers_for(embedded, self._records, threshold, top, nearest)

    def rank(self, photo: AnyPhotos) -> list[tuple[str, float]]:
        """Every class with its cosine, best first, for one path or image."""
        return self.ask(sources.one_photo(photo), top=None, nearest=0)[0].ranking

    def compare(self, first: AnyPhotos, second: AnyPhotos, *, far: float = 0.01) -> Comparison:
        """Do two photos show the same animal? About a share `far` of different pairs will pass."""
        a, b = self._unit_vectors([sources.one_photo(first), sources.one_photo(second)])
        threshold = unknown.pair_threshold(self.gallery, check_rate(far))
        if self.trained and self.gallery:  # training has pushed the enrolled pairs apart
            threshold = max(threshold, self.threshold)
        return Comparison(float(a @ b) > threshold, float(a @ b), threshold)

    def evaluate(self, photos: AnyPhotos) -> Evaluation:
        """Score it on labelled photos that it has never seen. Other names count as strangers."""
        found, given, _ = sources.labelled(photos, None)
        threshold, embedded = self.threshold, self.model.embed_photos(found)
        return asking.evaluation(embedded, given, self._records, threshold)

    def embeddings(self, photos: AnyPhotos) -> Tensor:
        """A unit vector for each photo."""
        return as_tensor(self._unit_vectors(photos))

    def embed(self, vectors: Tensor) -> Tensor:
        """The embedding of each of its backbone's feature vectors."""
        return self.model.embed(vectors)

    def cosines(self, vectors: Tensor) -> Tensor:
        """The cosine between each feature vector's embedding and every class's centre."""
        from ..losses import cosine_similarity

        return cosine_similarity(self.embed(vectors), self.gallery.table.centres)

    def scores(self, examples: Examples) -> dict[str, float]:
        """From features: balanced accuracy and, if any two of them share a class, MAP@R."""
        from .. import metrics
        from ..metrics.accuracy import balanced_accuracy

        x, y = examples
        found = {"balanced accuracy": balanced_accuracy(self.cosines(x).argmax(dim=1), y)}
        if y.bincount().max() > 1:
            found["MAP@R"] = metrics.retrieval(self.embed(x), y).map_at_r
        return found

    # Training it

    @classmethod
    def fit(
        cls,
        photos: Photos,
        *,
        trained: bool,
        head: Head = None,
        upper_layers: bool = False,
        seed: int = 0,
        backbone: Backbone | None = None,
    ) -> Recogniser:
        """Enrol the photos, with or without training on them. Training starts from `head`."""
        if len(photos.classes) < 2 or len(photos.labels.unique()) < len(photos.classes):
            raise CourseError("Training needs two classes or more, and a photo of each.")
        start = model_with(head, backbone or Backbone())
        if not trained:
            return _enrolled(start, photos)
        from . import learning  # asking does not need the training code

        made = _enrolled(learning.trained_model(start, photos, seed, upper_layers), photos)
        made._records.rehearsed = learning.rehearse(start, photos, seed, upper_layers)
        return made

    @classmethod
    def train(
        cls,
        train: Photos,
        val: Photos,
        *,
        head: Head = None,
        upper_layers: bool = False,
        seed: int = 0,
        backbone: Backbone | None = None,
    ) -> Recogniser:
        """`fit` with training if that is clearly better on `val`, and without it if not."""
        from . import learning

        if val.classes != train.classes:
            raise CourseError("The training and validation photos need the same list of classes.")
        baseline = cls.fit(train, trained=False, head=head, backbone=backbone)
        if len(val) == 0:
            return baseline
        made = _enrolled(learning.trained_model(baseline.model, train, seed, upper_layers), train)
        new, old = (one._ranks_first(val) for one in (made, baseline))
        if not learning.clearly_better(new, old, val.labels, len(train.classes)):
            return baseline
        made._records.rehearsed = learning.rehearse(baseline.model, train, seed, upper_layers)
        return made

    # Keeping it

    def save(self, path: saved.FilePath, *, replace: bool = False) -> None:
        """Write the recogniser. Without `replace`, nothing that the file holds is lost unasked.

        If this one came from the file, what others have saved there since is merged in.
        """

        def reconcile(file: Path, base: Records | None) -> None:
            model, theirs = files.read(file)
            if base is not None and model.record == self.made_by:
                return self._records.merge(theirs, base)
            loss = f"it has changed meanwhile, and now uses {model.description}"
            if base is None:
                ours = self.model, self._records
                loss = files.what_is_lost(ours, (model, theirs), self._fitted_in)
            if loss:
                mend = "Load it and enrol into it, or use another name."
                raise CourseError(f"{path} was kept, because {loss}. {mend}")

        self._history.save(
            path, None if replace else reconcile, lambda: (self.as_bytes(), self._records.copy())
        )

    def as_bytes(self) -> bytes:
        """What `save` writes."""
        if self.gallery:
            _ = self.threshold  # saved too, so that asking never waits for it
        return files.packed(self.model, self._records)

    @classmethod
    def load(cls, path: saved.FilePath) -> Recogniser:
        sighting = saved.Sighting.of(path)
        model, contents = files.read(path)
        made = Recogniser(model)
        made._records = contents
        made._history.note(sighting, contents.copy())
        return made

    @classmethod
    def open(cls, path: saved.FilePath, head: Head = None) -> Recogniser:
        """Load the file, or start a recogniser that is to be saved there. `head` must fit it."""
        if not (sighting := saved.Sighting.of(path)).file.exists():
            made = Recogniser(head)
            made._history.note(sighting, made._records.copy())
            return made
        made = cls.load(path)
        has_it = head == "dogs" and made.model.description == "the dog head"
        if not (head is None or has_it or model_with(head, made.backbone).record == made.made_by):
            raise CourseError(
                f"{path} uses {made.model.description}, and a recogniser's head cannot change. "
                "Leave out the head, or enrol into a new file."
            )
        return made

    def export(self, path: saved.FilePath, *, replace: bool = False) -> None:
        """Write the enrolled vectors as .npz or .jsonl, or the model as .onnx."""
        target = saved.new_file(path, exporting.BY_SUFFIX, replace=replace)
        content = exporting.BY_SUFFIX[target.suffix.lower()](self.model, self._records)
        write_atomically(target, content)

    def _unit_vectors(self, photos: AnyPhotos) -> np.ndarray:
        vectors = self.model.embed_photos(each_photo(photos)).vectors
        return unit_rows(vectors).astype(np.float32) if len(vectors) else np.empty((0, 0), "f4")

    def _ranks_first(self, photos: Photos) -> Tensor:
        vectors = self.model.embed_photos(photos.paths, cache=True).vectors
        truth = as_tensor(self._records.numbers_of(photos.classes))
        return self.gallery.best_classes(vectors, 1)[1][:, 0] == truth[photos.labels]


def _enrolled(model: Model, photos: Photos) -> Recogniser:
    made = Recogniser(model)
    made.enrol(photos)
    made._fitted_in = {path.absolute().parent for path in photos.paths}
    return made
