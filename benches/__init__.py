"""Timings of aquamotif beside its peers. Run ``python -m benches --help``."""

import os
import sys
from pathlib import Path

# The pure-Python baselines are the tests' naive twins.
sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

# Some machines hold OpenBLAS to older instructions, which would slow the peers.
if "AQUAMOTIF_SIMD" not in os.environ:
    os.environ.pop("OPENBLAS_CORETYPE", None)
    os.environ.pop("OPENBLAS_L2_SIZE", None)
