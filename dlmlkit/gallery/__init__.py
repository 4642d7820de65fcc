"""Enrol classes from a few embeddings each, name new embeddings, and turn strangers away."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .. import saved
from ..errors import CourseError
from ..system.arrays import as_array, as_tensor
from .kinds import threshold_for_new_kinds
from .table import Members, Table, search, table_of, unit_rows

if TYPE_CHECKING:
    from torch import Tensor

    from .thresholds import best_or_unknown, stranger_threshold

__all__ = ["Calibration", "Gallery", "Match", "best_or_unknown", "stranger_threshold"]

_KIND, _VERSION = "gallery", 1
Source = Mapping[str, str | int]


class Match(NamedTuple):
    name: str | None  # None means unknown, so that no class's name can be mistaken for it
    nearest: str
    cosine: float


class Calibration(NamedTuple):
    threshold: float
    far: float  # the rate that was asked for
    strangers: int  # how many embeddings it rests on


class Gallery:
    """Named classes, each known by the centre of the embeddings that were enrolled for it.

    `made_by` records what made the embeddings. Those of two models cannot be compared, and
    nothing in the numbers would show it.
    """

    def __init__(self, made_by: Source) -> None:
        if not (isinstance(made_by, Mapping) and made_by) or not all(
            isinstance(key, str) and isinstance(value, str | int) for key, value in made_by.items()
        ):
            raise ValueError(
                "made_by says what made the embeddings, in text and whole numbers, as in "
                f"{{'backbone': 'resnet18', 'size': 224}}, but got {made_by!r}."
            )
        self.made_by = dict(made_by)
        self._members: dict[str, Members] = {}
        self._table: Table[np.ndarray] | None = None
        self._calibration: Calibration | None = None
        self._history = saved.History[Gallery](_KIND)

    @classmethod
    def of(
        cls,
        made_by: Source,
        names: Sequence[str],
        vectors: Any,
        labels: Any,
        keys: Sequence[str] | None = None,
    ) -> Gallery:
        """The gallery whose `table` has these parts: float32 unit vectors, class by class."""
        gallery, vectors, labels = cls(made_by), as_array(vectors), as_array(labels)
        keys = ("",) * len(vectors) if keys is None else tuple(keys)
        sizes = np.bincount(labels, minlength=len(names))
        if (
            not len(keys) == len(vectors) == len(labels)
            or 0 in sizes
            or (np.diff(labels) < 0).any()
        ):
            raise ValueError("Expected the rows class by class, with a row or more for each name.")
        for name, (start, end) in zip(names, pairwise([0, *sizes.cumsum().tolist()]), strict=True):
            gallery._members[name] = Members(vectors[start:end], keys[start:end])
        if len(gallery) < len(names):
            raise ValueError("Expected each name once.")
        gallery._table = table_of(gallery._members, vectors) if gallery else None
        return gallery

    def __len__(self) -> int:
        return len(self._members)

    def __contains__(self, name: str) -> bool:
        return name in self._members

    @property
    def names(self) -> tuple[str, ...]:
        """The classes, in the order in which they were first enrolled."""
        return tuple(self._members)

    @property
    def table(self) -> Table[Tensor]:
        """The embeddings and centres, which are kept until the next change."""
        names, vectors, labels, keys, centres = self.arrays
        return Table(names, as_tensor(vectors), as_tensor(labels), keys, as_tensor(centres))

    @property
    def arrays(self) -> Table[np.ndarray]:
        """The `table`, in NumPy's arrays."""
        if not self._members:
            raise CourseError("This gallery is empty. Enrol a class first.")
        self._table = self._table or table_of(self._members)
        return self._table

    @property
    def size(self) -> int:
        """How many embeddings are enrolled."""
        return sum(len(members.keys) for members in self._members.values())

    @property
    def calibrated(self) -> bool:
        return self._calibration is not None

    @property
    def calibration(self) -> Calibration:
        if self._calibration is None:
            raise CourseError(
                "This gallery has no threshold for the classes that it holds now. Call "
                "calibrate(strangers, far), and call it again after every enrolment."
            )
        return self._calibration

    @calibration.setter
    def calibration(self, calibration: Calibration | None) -> None:
        self._calibration = calibration

    def members(self, name: str) -> Members:
        """The embeddings of one class."""
        if name not in self._members:
            like = "".join(
                f" Did you mean {one!r}?" for one in get_close_matches(name, self.names, 1)
            )
            raise CourseError(f"Nothing is enrolled as {name!r}.{like}")
        return self._members[name]

    def enrol(self, name: str, embeddings: Any, keys: Sequence[str] | None = None) -> None:
        """Add a class, or add photos to one. Either changes the scores, so the threshold goes.

        `keys` tell the photos apart. One whose key the class already has is not added again.
        """
        _check_name(name)
        rows = self._checked(embeddings).astype(np.float32)
        old = self._members.get(name, Members(rows[:0], ()))
        new = Members(rows, ("",) * len(rows))
        if keys is not None:
            places = dict(zip(keys, range(len(rows)), strict=True))
            new = Members(rows[list(places.values())], tuple(places)).without(set(old.keys))
        members = old.joined(new)
        if np.linalg.norm(members.vectors.mean(axis=0)) < 1e-6:
            raise ValueError(f"The embeddings of {name!r} cancel out, so they have no centre.")
        if new.keys:
            self._set(name, members)

    def remove(self, name: str, keys: Sequence[str] | None = None) -> None:
        """Forget a class, or only its photos with these keys."""
        members = self.members(name)
        self._set(name, None if keys is None else members.without(set(keys)))

    def rename(self, name: str, new_name: str, *, merge: bool = False) -> None:
        """With `merge`, the new name may be another class's, and the two become one."""
        _check_name(new_name)
        members = self.members(name)
        if new_name == name or new_name not in self._members:
            self._members = {new_name if n == name else n: m for n, m in self._members.items()}
            self._table = None
        elif merge:
            self._add(new_name, members)
            self.remove(name)
        else:
            raise CourseError(f"{new_name!r} is already enrolled. If the two are one, merge them.")

    def cosines(self, embeddings: Any) -> Tensor:
        """A row for each embedding, and a column for each of `names`."""
        return as_tensor(self._checked(embeddings)).float() @ self.table.centres.T

    def best_classes(self, embeddings: Any, k: int) -> tuple[Tensor, Tensor]:
        """Each embedding's k highest cosines with the centres, and those classes' numbers."""
        cosines, classes = self.search(embeddings, k)
        return as_tensor(cosines), as_tensor(classes)

    def best_members(self, embeddings: Any, k: int) -> tuple[Tensor, Tensor]:
        """Each embedding's k highest cosines with those enrolled, and their rows of `table`."""
        cosines, rows = self.search(embeddings, k, members=True)
        return as_tensor(cosines), as_tensor(rows)

    def search(self, embeddings: Any, k: int, members: bool = False) -> tuple[np.ndarray, ...]:
        """`best_classes`, or `best_members`, in NumPy's arrays."""
        queries, table = self._checked(embeddings), self.arrays
        return search(queries, table.vectors if members else table.centres, k)

    def calibrate(self, strangers: Any, far: float, kinds: Any = None) -> float:
        """Set the threshold so that a share `far` of strangers get a name, any name.

        `strangers` are validation embeddings that belong to no enrolled class. With their `kinds`,
        a label for each such as its breed, the threshold allows for strangers of other kinds.
        """
        from ..metrics.inputs import label_list, numbered
        from .thresholds import stranger_threshold

        scores = self.best_classes(strangers, 1)[0][:, 0]
        if kinds is None:
            threshold = stranger_threshold(scores, far)
        else:
            labels = numbered(label_list(kinds, len(scores)))
            threshold = threshold_for_new_kinds(scores, labels, far)
        self._calibration = Calibration(threshold, float(far), len(scores))
        return threshold

    def match(self, embeddings: Any) -> list[Match]:
        best, numbers = (part[:, 0].tolist() for part in self.search(embeddings, 1))
        names, threshold = self.arrays.names, self.calibration.threshold
        return [
            Match(names[number] if cosine > threshold else None, names[number], cosine)
            for number, cosine in zip(numbers, best, strict=True)
        ]

    def copy(self) -> Gallery:
        """The same classes, in a gallery that can change on its own."""
        other = Gallery(self.made_by)
        other._members, other._calibration = dict(self._members), self._calibration
        return other

    def merge(self, theirs: Gallery, base: Gallery) -> None:
        """This gallery and `theirs` both grew from `base`. Take on their changes too."""
        merged = theirs.copy()
        for name in dict.fromkeys([*base._members, *self._members]):
            before, now = base._members.get(name), self._members.get(name)
            if before is not now:
                was, kept = (set(one.identities() if one else ()) for one in (before, now))
                if name in merged:
                    merged.remove(name, list(was - kept))
                if now:
                    merged._add(name, now.without(was))
        self._members, self._calibration, self._table = merged._members, merged._calibration, None

    def save(self, path: saved.FilePath, *, replace: bool = False) -> None:
        """Write the gallery. Without `replace`, nothing that the file holds is lost unasked.

        If this gallery came from the file, what others have saved there since is merged in.
        """

        def reconcile(file: Path, base: Gallery | None) -> None:
            theirs = Gallery.load(file, self.made_by)
            if base is not None:
                self.merge(theirs, base)
            elif lost := [name for name in theirs.names if not self._covers(theirs, name)]:
                raise CourseError(
                    f"{path} was kept, because this gallery lacks embeddings of {len(lost):,} "
                    f"of its classes, such as {lost[0]!r}. Load it and enrol into it, use "
                    "another name, or pass replace=True."
                )

        def contents() -> tuple[bytes, Gallery]:
            table = self.arrays
            calibration = self._calibration._asdict() if self._calibration else None
            facts = {"made_by": self.made_by, "names": table.names, "calibration": calibration}
            tensors = {"embeddings": table.vectors, "labels": table.labels}
            return saved.packed(_KIND, _VERSION, tensors, facts), self.copy()

        self._history.save(path, None if replace else reconcile, contents)

    @classmethod
    def load(cls, path: saved.FilePath, made_by: Source | None = None) -> Gallery:
        """Open a saved gallery. Pass what will make your queries, and a mismatch is refused."""
        sighting = saved.Sighting.of(path)
        _, tensors, facts = saved.read_arrays(path, _KIND, _VERSION)
        with saved.unpacking(path, _KIND):
            vectors = tensors["embeddings"]
            if vectors.dtype == np.float64:  # the first release kept these, of any length
                vectors = unit_rows(vectors).astype(np.float32)
            gallery = cls.of(facts["made_by"], facts["names"], vectors, tensors["labels"])
            if facts["calibration"]:
                gallery._calibration = Calibration(**facts["calibration"])
        if made_by is not None and made_by != gallery.made_by:
            raise CourseError(
                f"{path} holds embeddings made by {gallery.made_by}, which cannot be compared "
                f"with those of {made_by}. Use the same model, or enrol the photos again."
            )
        gallery._history.note(sighting, gallery.copy())
        return gallery

    def _covers(self, other: Gallery, name: str) -> bool:
        ours = self._members[name].identities() if name in self else ()
        return set(ours).issuperset(other._members[name].identities())

    def _add(self, name: str, members: Members) -> None:
        if old := self._members.get(name):
            members = old.joined(members.without(set(old.identities())))
        self._set(name, members)

    def _set(self, name: str, members: Members | None) -> None:
        if members and members.keys:
            self._members[name] = members
        else:
            self._members.pop(name, None)
        self._table = self._calibration = None

    def _checked(self, embeddings: Any) -> np.ndarray:
        rows = unit_rows(embeddings)
        dim = next((one.vectors for one in self._members.values()), rows).shape[1]
        if rows.shape[1] != dim:
            raise ValueError(
                f"This gallery's embeddings have {dim} numbers each, but these have "
                f"{rows.shape[1]}. Use the model that made the gallery: {self.made_by}."
            )
        return rows


def __getattr__(name: str) -> Any:
    """The lessons' two functions are in torch, which a gallery itself does without."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import thresholds

    return getattr(thresholds, name)


def _check_name(name: str) -> None:
    if not isinstance(name, str) or not name.strip():
        raise ValueError(f"A class needs a name, as text, but got {name!r}.")
