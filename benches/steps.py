"""The cost of each step at scale.

CPU time on one thread for a year of hourly readings, in Parquet that is sorted by meter.
"""

import tempfile
import time
from pathlib import Path

import aquamotif as am
from aquamotif.io.describe.source import describe_source
from aquamotif.io.options import Options
from aquamotif.io.stream.blocks import LocalBlocks
from benches.harness import Line, seconds

HEADER = "| step | 3,000 meters | 30,000 meters | each further meter |\n|---|--:|--:|--:|"


def costs(n_meters):
    found = {}

    def measure(step, call):
        began = time.process_time()
        result = call()
        found[step] = time.process_time() - began
        return result

    with tempfile.TemporaryDirectory() as folder:
        path = am.datasets.make_town(n_meters).write(Path(folder, "town.parquet"))
        options = Options(n_jobs=1)
        blocks = measure(
            "decoding and surveying", lambda: LocalBlocks(describe_source(path, options))
        )
        meters = blocks.plan.meters.index
        measure("a pass over the readings", lambda: list(blocks.map(len, meters, "customer")))
        summary = measure("`summarize` in all", lambda: am.summarize(path, n_jobs=1))
        for study in "segments", "alerts", "days", "events", "patterns", "shapes", "coclusters":
            measure(study, lambda study=study: am.analyze(summary, studies=study, n_jobs=1))
        analysis = measure("`analyze` in all", lambda: am.analyze(summary, n_jobs=1))
        measure("writing the results", lambda: analysis.write(folder))
    return found


def bench_steps():
    costs(50)
    small, large = costs(3000), costs(30_000)
    for step in small:
        each = max(large[step] - small[step], 0) / 27_000
        yield Line([step, seconds(small[step]), seconds(large[step]), seconds(each)])
