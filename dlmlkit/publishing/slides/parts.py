"""What a deck takes from its lesson by name, so that nothing is computed or stated twice."""

import ast
import base64
import io
import re
from collections.abc import Mapping
from html import escape

from nbformat import NotebookNode
from PIL import Image

from ...course.exercises import EXERCISES
from ...plots.projector import SHARPNESS
from .. import running, solutions
from ..cells import PREDICT
from . import markup
from .pictures import name_of

KINDS = "figure", "formula", "code", "table", "output", "claim", "stub", "solution", "predict"


class Parts:
    """A method for each of the KINDS, which gives HTML, or raises a LookupError."""

    def __init__(self, notebook: NotebookNode, pictures: Mapping[str, bytes]) -> None:
        self.notebook, self.pictures = notebook, pictures
        self.cells = {c.metadata.name: c for c in notebook.cells if "name" in c.metadata}
        self.text = "\n\n".join(c.source for c in notebook.cells if c.cell_type == "markdown")

    def figure(self, name: str, number: str = "1") -> str:
        picture = self.pictures[name_of(name, number)]
        alt = self._recorded(name, "photos")[int(number) - 1].data["text/plain"]
        width, height = (round(side / SHARPNESS) for side in Image.open(io.BytesIO(picture)).size)
        address = f"data:image/webp;base64,{base64.b64encode(picture).decode()}"
        return f'<img src="{address}" width="{width}" height="{height}" alt="{escape(alt)}">'

    def formula(self, name: str) -> str:
        pattern = rf"<!-- formula: {re.escape(name)} -->\s*(\$\$.*?\$\$)"
        return markup.prose(re.findall(pattern, self.text, re.DOTALL)[0])

    def code(self, name: str, definition: str = "") -> str:
        source = self.cells[name].source
        if definition:
            nodes = {getattr(node, "name", ""): node for node in ast.parse(source).body}
            source = ast.get_source_segment(source, nodes[definition])
        return markup.code(source)

    def table(self, name: str, number: str = "1") -> str:
        texts = (out.get("data", {}).get("text/markdown", "") for out in self.cells[name].outputs)
        table = [text for text in texts if text.startswith("|")][int(number) - 1]
        return markup.prose(re.sub("</?sup>", "", table))

    def output(self, name: str) -> str:
        printed = [out.text for out in self.cells[name].outputs if out.get("name") == "stdout"]
        if not printed:
            raise LookupError(name)
        return f"<pre>{escape(''.join(printed))}</pre>"

    def claim(self, name: str, number: str = "1") -> str:
        shown = self._recorded(name, "claim")[int(number) - 1]
        return markup.prose(shown.data["text/markdown"].replace("  \n", "\n\n"))

    def stub(self, name: str) -> str:
        stubs = {
            e.solution.__name__: c for c in self.notebook.cells if (e := solutions.exercise_in(c))
        }
        return markup.code(stubs[name].source.rpartition("\n")[0])

    def solution(self, name: str) -> str:
        return markup.code(solutions.source_of(EXERCISES[name]))

    def predict(self, number: str) -> str:
        questions = [part for part in self.text.split("\n\n") if part.startswith(PREDICT)]
        return markup.prose(questions[int(number) - 1])

    def is_in_doubt(self, name: str) -> bool:
        """Whether that cell has a claim that failed in this run."""
        cells = [self.cells[name]] if name in self.cells else []
        return bool(running.failed_claims(NotebookNode(cells=cells)))

    def _recorded(self, name: str, key: str) -> list[NotebookNode]:
        outputs = self.cells[name].outputs
        return [out for out in outputs if key in out.get("metadata", {}).get("dlmlkit", {})]
