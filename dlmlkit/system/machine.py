"""What can be told of the machine without importing torch."""

import ctypes
import os
import sys
from contextlib import suppress
from pathlib import Path

from . import settings


def cores() -> int:
    """How many this process may use. OMP_NUM_THREADS lowers it, as it does for torch."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    asked = os.environ.get("OMP_NUM_THREADS", "").strip()
    return max(1, min(allowed or 1, int(asked))) if asked.isdecimal() else allowed or 1


def surely_on_the_cpu() -> bool:
    """Whether `device.best_device` must be the CPU. If this cannot tell, torch has to."""
    choice = settings.device_choice()
    if choice != "auto":
        return choice == "cpu"
    return "torch" not in sys.modules and not _has_a_gpu_driver()


def _has_a_gpu_driver() -> bool:
    if sys.platform == "darwin" or Path("/dev/kfd").exists() or Path("/dev/dxg").exists():
        return True  # Apple's, AMD's, or any that Windows lends to Linux
    for library in ("nvcuda.dll", "amdhip64.dll") if sys.platform == "win32" else ("libcuda.so.1",):
        with suppress(OSError):
            return bool(ctypes.CDLL(library))
    return False
