"""Drawn dogs that differ in one trait, on which a heat map has a known answer."""

from dataclasses import replace
from typing import Any

from PIL import Image

from dlmlkit.data import drawn

# A breed that has each trait, and the change that takes it away.
TRAITS: dict[str, tuple[str, dict[str, Any]]] = {
    "bib and muzzle": ("Bibbed Hound", {"bib": 0}),
    "upright ears": ("Gold Toy", {"ear_droop": 1}),
    "dark patches": ("Patch Terrier", {"patch": 0}),
}


def litter(trait: str, count: int, seed: int) -> list[list[Image.Image]]:
    """Dogs with the trait, and then their twins without it, in the same poses and rooms."""
    breed, change = TRAITS[trait]
    kinds = drawn.BREEDS[breed], replace(drawn.BREEDS[breed], **change)
    return [[drawn.draw(kind, 1000 * seed + n)[0] for n in range(count)] for kind in kinds]
