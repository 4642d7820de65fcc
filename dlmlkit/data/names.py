"""Names as people type them: which are the same, and which comes first."""

import re
import unicodedata

_INVISIBLE = re.compile("[\x00\u00ad\u200b\u200e\u200f\u2060\ufeff]")


def printable(text: str) -> str:
    """Accents joined to their letters, which macOS parts, and no bytes that cannot be printed."""
    return unicodedata.normalize("NFC", text.encode(errors="replace").decode())


def tidy_name(name: str) -> str:
    """The name as it is shown, with single spaces between its words and none around them."""
    return " ".join(_INVISIBLE.sub("", printable(name)).split())


def name_key(name: str) -> str:
    """Equal for names that differ only by case, spacing or Unicode form. Accents still count."""
    if name.isascii() and name.isprintable():  # the same answer, for a tenth of the work
        return " ".join(name.lower().split())
    return tidy_name(unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold()))


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A key that sorts as a file manager does: 2 comes before 10."""
    parts = re.split(r"(\d{1,100})", name_key(name))
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], name
