"""The plumbing behind a course in deep metric learning. Import the part that you need."""

import os

# Torch's threads spin for milliseconds while they wait, which starves another notebook's. A short
# spin is as quick alone. OpenMP reads this as torch loads, so it serves the kernels that we start.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")

# ONNX Runtime would otherwise report its use to Microsoft, and keep an identifier for the machine.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
