"""Files and the command line."""

import contextlib
import io
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

import aquamotif as am
from aquamotif import cli
from benches.harness import Line, ratio_text, seconds, wall
from benches.interfaces.case import Case, over_sizes


def command(*arguments):
    with contextlib.redirect_stdout(io.StringIO()):
        assert cli.main(list(map(str, arguments))) == 0


def bench_files():
    def cases(town):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            path = town.write(folder / "town.parquet")
            model = am.annual_segments(town.readings, by="week").save(folder / "model.json")

            def load():
                return pd.read_parquet(path)

            saved = am.summarize(path).save(folder / "summary.parquet")
            summary = am.summarize(path)
            results = "-o", folder / "results"
            yield Case("Summary.save", lambda: summary.save(saved))
            yield Case("load", lambda: am.load(saved))
            n_meters = len(town.meters)
            yield Case("aquamotif demo", lambda: command("demo", "--meters", n_meters, *results))
            for call, ours in (
                ("read_meters", lambda: am.read_meters(path)),
                ("summarize", lambda: am.summarize(path)),
                ("aquamotif inspect", lambda: command("inspect", path)),
                ("aquamotif assign", lambda: command("assign", model, path)),
                ("aquamotif analyze", lambda: command("analyze", path, *results)),
                ("aquamotif forecast", lambda: command("forecast", path, *results)),
            ):
                yield Case(call, ours, "pandas loading the rows; wall time", load, least=0)

    return over_sizes(cases, time.perf_counter)


def bench_start():
    def started(*arguments):
        run = [sys.executable, *arguments]
        return wall(lambda: subprocess.run(run, check=True, capture_output=True), budget=1)[0]

    theirs = started("-c", "import numpy")
    for call, arguments in {
        "import aquamotif": ("-c", "import aquamotif"),
        "aquamotif --help": ("-m", "aquamotif", "--help"),
    }.items():
        ours = started(*arguments)
        cell = f"{seconds(ours)}, {ratio_text(theirs / ours)}"
        yield Line([f"`{call}`", "importing NumPy; wall time", cell, "", "", ""], ours < theirs)
