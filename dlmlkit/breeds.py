"""Rank the 37 breeds for a photo, with an ArcFace head that is trained once and kept."""

from functools import partial

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from . import features, losses
from .backbone import Backbone
from .data import Dataset, Examples
from .gallery import Calibration
from .recogniser import Recogniser, records
from .recogniser.kept_heads import kept_head
from .recogniser.model import Model
from .system.storage import code_digest

# The share of known breeds' photos that may fall below the threshold. It is small because a
# crossbreed, or a poor photo of a pet, still deserves a ranking.
TURNED_AWAY = 0.002


def cosines_together(embeddings: Tensor, breeds: Tensor) -> Tensor:
    """The cosine from the mean direction of one pet's photos to each breed's vector."""
    direction = F.normalize(embeddings, dim=1).mean(dim=0)
    return F.normalize(breeds, dim=1) @ F.normalize(direction, dim=0)


class BreedRanker(Recogniser):
    """A recogniser that knows each breed by its class vector, and turns away what is no pet."""

    def __init__(self, pets: Dataset, backbone: Backbone | None = None) -> None:
        backbone, n_train = backbone or Backbone(), len(pets.train)
        self._photos, train = pets.train + pets.val, partial(_trained_head, n_train=n_train)
        kept = kept_head("breed", self._photos, backbone, train, n_train, code_digest(".breeds"))
        super().__init__(Model.with_head(backbone, kept["weight"], kept["bias"], "the breed head"))
        self.breeds, self.breed_vectors, self.data_name = pets.breeds, kept["breeds"], pets.name
        self._records = records.of_centres(
            self.model, list(self.breeds), self.breed_vectors, 1, self.far, trained=True
        )
        self.gallery.calibration = Calibration(float(kept["threshold"]), self.far, 0)

    def like_no_breed(self, best_cosine: float) -> bool:
        """Whether a photo's highest cosine is lower than nearly every known breed's photo gets."""
        return best_cosine < self.threshold

    def typical(self, breed: str, count: int) -> list[Image.Image]:
        """The training photos of a breed that lie nearest its vector."""
        photos = self._photos.only([breed])
        cosines = self.cosines(features.extract(photos, self.backbone).x)
        nearest = cosines[:, self.breeds.index(breed)].argsort(descending=True)[:count]
        return [photos.image(index) for index in nearest.tolist()]


def _trained_head(examples: Examples, n_train: int) -> dict[str, Tensor]:
    from . import heads  # a kept head does not need the training code

    x, y = examples
    run = heads.fit_for_accuracy(examples)
    tensors = run.model.state_dict() | {"breeds": run.loss.state_dict()["weight"]}
    # The kept head has trained on the validation photos, and would flatter them. So the
    # threshold comes from a twin that has not.
    twin = heads.fit_for_accuracy(Examples(x[:n_train], y[:n_train]))
    held_back, vectors = twin.embed(x[n_train:]), twin.loss.state_dict()["weight"]
    best = losses.cosine_similarity(held_back, vectors).amax(dim=1)
    threshold = best.quantile(TURNED_AWAY) if len(best) else torch.tensor(-1.0)
    return tensors | {"threshold": threshold}
