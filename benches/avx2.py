"""The headline kernels at the AVX2 level.

Most laptops have no AVX-512. Here neither we nor NumPy and OpenBLAS may use it.
"""

import os
import subprocess
import sys

from benches.harness import Line

HEADER = "| work | ours | peer | peer's time | ratio |\n|---|--:|---|--:|--:|"
WITHOUT_AVX512 = {
    "AQUAMOTIF_SIMD": "avx2",
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}
BENCHMARKS = (
    ("real_curves", "bench_kmeans"),
    ("real_curves", "ward"),
    ("real_curves", "spectral"),
    ("kernels", "dtw_matrix"),
    ("kernels", "barycenter"),
    ("events", "generated"),
    ("patterns", "exact"),
)


def bench_headlines():
    for suite, word in BENCHMARKS:
        command = [sys.executable, "-m", "benches", suite, "-k", word]
        output = subprocess.check_output(command, env=os.environ | WITHOUT_AVX512, text=True)
        rows = [line[2:].split(" | ")[:5] for line in output.splitlines() if line.startswith("| ")]
        yield from (Line(cells) for cells in rows if cells[-1].endswith("x"))
