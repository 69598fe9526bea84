"""The whole job.

Generated towns with a year of hourly readings. Wall time on all cores, in fresh processes. Only a
command's time includes its imports. DuckDB just sums the file by meter and day.
"""

import tempfile
from contextlib import contextmanager
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute
import pyarrow.csv

from aquamotif.datasets import make_town
from benches.harness import Cost, in_fresh_process, run_program

HEADER = "| work | ours | peer | peer's time | ratio | limit | peak memory |\n|---|--:|---|--:|--:|--:|---|"
RUNS = 3
VOLUME = '"volume (L)"'
READING = "import aquamotif as am; am.read_meters"
SUMMARIZING = "import aquamotif as am; am.summarize(am.datasets.make_town(3, 9).readings.volumes)"
TOLERANCE = 1e-3
"""The reader sets aside the few readings that a town's planted faults make impossible."""


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def least(setup, code, runs=RUNS):
    elapsed, _, peak = min(in_fresh_process(setup, code) for _ in range(runs))
    return elapsed, peak


def summed_by_duckdb(source, runs=RUNS):
    """Its fastest way: the sums stay inside it, and only their total comes back."""
    days = f"select sum({VOLUME}) as volume from '{source}' group by meter, time::date"
    query = f"select sum(volume) from ({days})"
    return least("import duckdb", f"assert duckdb.sql({query!r}).fetchall()[0][0] > 0", runs)[0]


def analysis(path, *options, runs=RUNS):
    arguments = "-m", "aquamotif", "analyze", path, "-o", path.parent / "results", *options
    return min(run_program(*arguments) for _ in range(runs))


def reading(path, total):
    in_fresh_process(
        READING,
        f"assert abs(am.read_meters('{path}').volumes.sum().sum() / {total} - 1) < {TOLERANCE}",
    )
    return least(READING, f"am.read_meters('{path}')")


def cost(work, measured, peer, theirs, limit=None, most_megabytes=None):
    ours, peak = measured
    note = f"{peak:,.0f} MB" + (f" (at most {most_megabytes:,})" if most_megabytes else "")
    return Cost(work, ours, peer, theirs, limit, note, peak <= (most_megabytes or np.inf))


def bench_town():
    town = make_town(2000)
    with scratch() as folder:
        path = town.write(folder / "town.csv")
        theirs = summed_by_duckdb(path)
        work = "`aquamotif analyze`, CSV of 2,000 meters (17 million rows)"
        yield cost(work, analysis(path), "DuckDB", theirs, 3.5)
        ours = reading(path, town.readings.volumes.sum(axis=None))
        yield cost("`read_meters`, that file", ours, "DuckDB", theirs, 1.1, 700)


def bench_orders():
    with scratch() as folder:
        by_meter = make_town(10_000).write(folder / "town.parquet")
        by_time, by_day = folder / "by_time.parquet", folder / "by_day"
        duckdb.sql(f"copy (from '{by_meter}' order by time, meter) to '{by_time}'")
        duckdb.sql("set partitioned_write_max_open_files = 400")
        with_days = f"select *, time::date as day from '{by_time}'"
        duckdb.sql(f"copy ({with_days}) to '{by_day}' (format parquet, partition_by (day))")
        for work, path, files, limit in (
            ("`summarize`, Parquet of 10,000 meters", by_meter, by_meter, 3),
            ("the same, sorted by time", by_time, by_time, None),
            ("the same, in a file for each day", by_day, by_day / "*/*.parquet", None),
        ):
            ours = least(SUMMARIZING, f"assert len(am.summarize('{path}')) == 10_000")
            yield cost(work, ours, "DuckDB", summed_by_duckdb(files), limit)


def bench_city():
    with scratch() as folder:
        path = make_town(100_000).write(folder / "city.parquet")
        work = "`aquamotif analyze`, Parquet of 100,000 meters"
        yield cost(work, analysis(path, runs=1), "DuckDB", summed_by_duckdb(path, 1), 5, 2000)
        assert (folder / "results/report.html").stat().st_size < 10e6


def bench_zones():
    homes = make_town(5000).readings.volumes
    zones = homes.groupby(np.arange(len(homes)) // 10).sum().rename("Z{:03}".format)
    table = zones.stack().rename("volume (L)").rename_axis(["meter", "time"]).reset_index()
    with scratch() as folder:
        table.to_parquet(path := folder / "zones.parquet")
        streamed = analysis(path, "--role", "zone", "--stream", runs=1)
        loaded, _ = analysis(path, "--role", "zone", "--no-stream", runs=1)
    yield cost("`aquamotif analyze`, 500 zones, streamed", streamed, "ours in memory", loaded, 1.2)


def fastest_pandas(calls):
    times = {name: least("import pandas as pd", code)[0] for name, code in calls.items()}
    name = min(times, key=times.get)
    return f"pandas with {name}", times[name]


def bare_csv(path, options=""):
    return fastest_pandas(
        {
            name: f"pd.read_csv('{path}', engine='{engine}', {options})"
            for name, engine in {"its own parser": "c", "pyarrow": "pyarrow"}.items()
        }
    )


def bench_wide():
    """pandas only loads these, and checks no date, unit or register."""
    volumes = make_town(2000, fault_share=0).readings.volumes
    total = volumes.sum(axis=None)
    with scratch() as folder:
        for name, table in ("down", volumes.T), ("across", volumes):
            table.to_csv(path := folder / "export.csv")
            work = f"`read_meters`, CSV of 2,000 meters with time {name}"
            yield cost(work, reading(path, total), *bare_csv(path, "index_col=0"), 1)
        volumes[:200].T.to_excel(path := folder / "export.xlsx")
        peer = fastest_pandas({"calamine": f"pd.read_excel('{path}', engine='calamine')"})
        ours = reading(path, volumes[:200].sum(axis=None))
        yield cost("`read_meters`, a workbook of 200 meters", ours, *peer, 1 / 0.9)


def bench_spellings():
    volumes = make_town(500, fault_share=0).readings.volumes
    total, times = volumes.sum(axis=None), volumes.columns
    rows, columns = np.divmod(np.arange(volumes.size), len(times))
    options = pyarrow.csv.WriteOptions(delimiter=";", quoting_style="none")
    meters = pa.array(volumes.index).take(rows)
    with scratch() as folder:
        path = folder / "export.csv"
        points = pa.array(volumes.to_numpy().ravel() / 8).cast(pa.string())
        table = {
            "meter": meters,
            "time": pa.array(times.strftime("%d/%m/%Y %H:%M")).take(columns),
            "volume (L)": pa.compute.replace_substring(points, ".", ","),
        }
        pyarrow.csv.write_csv(pa.table(table), path, options)
        work = "`read_meters`, 500 meters, day first and decimal commas"
        yield cost(work, reading(path, total / 8), *bare_csv(path, "sep=';', decimal=','"))

        late = np.random.default_rng(0).integers(0, 3600, len(volumes)).astype("timedelta64[s]")
        table = {
            "meter": meters,
            "time": pa.array(times.to_numpy("datetime64[s]")[columns] + late[rows]),
            "register": volumes.cumsum(axis=1).to_numpy().ravel(),
        }
        pyarrow.csv.write_csv(pa.table(table), path, options)
        work = "`read_meters`, 500 registers, each read at its own second"
        yield cost(work, reading(path, total), *bare_csv(path, "sep=';'"))
