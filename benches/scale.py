"""Dask.

Generated towns with a year of hourly readings, in Parquet. Wall time on all cores.
"""

import tempfile
from pathlib import Path

from aquamotif.datasets import make_town
from benches.harness import Row, wall


def bench_workers():
    from distributed import Client, LocalCluster

    import aquamotif as am

    def summarize(n_workers):
        settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
        with LocalCluster(n_workers=n_workers, **settings) as cluster, Client(cluster) as client:
            client.run(am.summarize, warm_up)
            return wall(lambda: am.meter_alerts(am.summarize(path, client), segments=False))

    with tempfile.TemporaryDirectory() as folder:
        warm_up = make_town(3, 9).write(Path(folder, "small.parquet"))
        path = make_town(10_900).write(Path(folder, "town.parquet"))
        (one, expected), (two, found) = summarize(1), summarize(2)
    assert found.equals(expected)
    yield Row("`summarize`, 10,900 meters, two Dask workers", two, "one worker", one, 1.6, "equal")
