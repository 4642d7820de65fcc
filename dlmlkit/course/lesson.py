"""All that a notebook asks of the course: `from dlmlkit.course import lesson`."""

import gc

from ..system.progress import progress
from .checking import check, use
from .page import claim, finding, load, start, table
from .screen import suit_jupyterlab
from .watching import watch

__all__ = ["check", "claim", "finding", "load", "progress", "start", "table", "use", "watch"]

suit_jupyterlab()
gc.freeze()  # the libraries' objects live for good, so the collector need not go through them
