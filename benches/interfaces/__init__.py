"""Every interface, at three sizes.

Each cell is our CPU time on one thread, the peer's time over ours, and the memory that our call
adds. The towns have 17 meters by 43 days, 701 by 371 and 7,013 by 371. A study's peer is the
shortest pandas and scikit-learn script for the same question, and gives less. A peer marked * is
timed on some of the rows and scaled up.
"""

from benches.interfaces.commands import bench_files, bench_start
from benches.interfaces.estimators import bench_estimators
from benches.interfaces.functions import bench_metrics, bench_preprocessing
from benches.interfaces.studies import bench_plots, bench_studies

__all__ = [
    "bench_estimators",
    "bench_files",
    "bench_metrics",
    "bench_plots",
    "bench_preprocessing",
    "bench_start",
    "bench_studies",
]

HEADER = (
    "| call | peer | tiny | paper-sized | ten times | result, paper-sized |\n"
    "|---|---|--:|--:|--:|---|"
)
