import os
import pickle
import threading
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dateutil import tz
from distributed import Client, LocalCluster

import aquamotif as am
from aquamotif import cli
from aquamotif.io.stream import cluster_blocks, pieces, saved
from aquamotif.preprocessing import describe, period_means
from aquamotif.preprocessing.summaries import MEANS
from aquamotif.studies.summarizing import usual_steps


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr("aquamotif.data.readings.BLOCK_CELLS", 30_000)
    monkeypatch.setattr(cluster_blocks, "BLOCK_READINGS", 30_000)
    monkeypatch.setattr(pieces, "PIECE_READINGS", 10_000)


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    """One town's registers, on a local clock with day-first dates, in each way that a source can be split."""
    folder = tmp_path_factory.mktemp("exports")
    town = am.datasets.make_town(
        45, 120, start="2023-08-01", timezone="Europe/Madrid", fault_share=0.2
    )
    registers = (
        town.readings.volumes.fillna(0).cumsum(axis=1).where(town.readings.volumes.notna()) + 5000
    )
    long = registers.iloc[::-1].stack().dropna().rename("register (L)").reset_index()
    months, long["time"] = long["time"].dt.month, long["time"].dt.strftime("%d/%m/%Y %H:%M")
    long.to_parquet(folder / "sorted.parquet", row_group_size=7000)
    long.astype({"register (L)": object}).replace({5000.0: "?!"}).to_csv(
        folder / "sorted.csv", index=False
    )
    for name, keys, suffix in (
        ("by_meter", long["meter"].str[:2], "csv.gz"),
        ("by_month", months, "parquet"),
    ):
        (folder / name).mkdir()
        for key, part in long.groupby(keys):
            (part.to_parquet if suffix == "parquet" else part.to_csv)(
                folder / name / f"{key:0>2}.{suffix}", index=False
            )
    return folder


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def assert_same(summary, readings):
    for result in (
        describe,
        am.meter_alerts,
        lambda data: data.total().volumes,
        lambda data: data.notes.dropna(subset="meter").reset_index(drop=True),
        lambda data: period_means(data, "month", "minmax"),
        lambda data: am.local_patterns(data).mined.to_frame(),
        lambda data: am.annual_segments(data, by="week").table,
        lambda data: am.demand_patterns(data.select(data.meters[::-2]), by="day_type").daily,
    ):
        pd.testing.assert_frame_equal(result(summary), result(readings))


@pytest.mark.parametrize("name", ["sorted.parquet", "sorted.csv", "by_meter", "by_month"])
def test_a_summary_gives_the_answers_of_the_readings(exports, name):
    summary, readings = am.summarize(exports / name), am.read_meters(exports / name)
    assert_same(summary, readings)
    assert sorted(summary.notes["note"]) == sorted(readings.notes["note"])


def test_a_saved_summary_stands_alone_and_remembers_its_source(exports, tmp_path):
    source = tmp_path / "source.parquet"
    source.write_bytes((exports / "sorted.parquet").read_bytes())
    summary = am.summarize(source, timezone="Europe/Madrid")
    path = summary.save(tmp_path / "summary.parquet")
    assert len(pd.read_parquet(path)) == 45
    assert_same(am.load(path), am.read_meters(source, timezone="Europe/Madrid"))

    assert_same(pickle.loads(pickle.dumps(summary)), summary)

    expected = am.analyze(summary).findings()
    pd.read_parquet(source)[5000:].to_parquet(source)
    for stale in pickle.loads(pickle.dumps(summary)), am.load(path):
        with pytest.raises(am.InputError, match="has changed"):
            period_means(stale, "month")
    source.unlink()
    assert am.analyze(am.load(path)).findings() == expected
    content = bytearray(path.read_bytes())
    content[3000:3004] = b"oops"
    path.write_bytes(content)
    with pytest.raises(am.InputError, match=r"summary\.parquet"):
        am.load(path)


@pytest.mark.parametrize("role", ["customer", "zone", "inflow"])
def test_a_saved_summary_gives_the_same_page_without_its_source(role, tmp_path):
    volumes = am.datasets.make_town(12, 60, fault_share=0.3).readings.volumes.copy()
    if role != "customer":
        volumes.loc["main"] = 1.2 * volumes.sum() + 50
        volumes.loc["main", "2023-02-10":"2023-02-14"] += 900
    source = tmp_path / "source.csv"
    volumes.T.to_csv(source)
    summary = am.summarize(source, unit="L", ignore="", role="zone" if role == "zone" else None)
    path = summary.save(tmp_path / "summary.parquet")
    analysis = am.analyze(summary)
    assert (analysis.settings["inflow"] == "main") == (role == "inflow")
    expected = analysis.write(tmp_path / "before").read_text("utf-8")
    assert "The readings around the first cases" in expected
    source.unlink()
    alone = am.analyze(am.load(path))
    assert alone.skipped == analysis.skipped
    assert alone.write(tmp_path / "after").read_text("utf-8") == expected


@pytest.mark.parametrize(("name", "regrouped"), [("sorted.csv", False), ("by_month", True)])
def test_a_cluster_gives_the_same(exports, client, name, regrouped):
    summary = am.summarize(exports / name, client)
    assert summary._origin.blocks.regrouped == regrouped
    assert_same(summary, am.read_meters(exports / name))


def test_a_source_is_decoded_once(exports, tmp_path):
    source = tmp_path / "source.parquet"
    source.write_bytes((exports / "sorted.parquet").read_bytes())
    expected = period_means(am.read_meters(source), "month")
    summary = am.summarize(source)
    source.write_bytes(b"")
    pd.testing.assert_frame_equal(period_means(summary, "month"), expected)


def test_a_temporary_folder_that_fails_is_named(exports, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "gone"))
    with pytest.raises(OSError, match="set TMPDIR"):
        am.summarize(exports / "sorted.parquet")


@pytest.mark.parametrize("on_cluster", [False, True])
def test_a_dask_frame_is_a_source(exports, client, on_cluster):
    summary = am.summarize(dd.read_parquet(exports / "by_month"), client if on_cluster else None)
    pd.testing.assert_frame_equal(describe(summary), describe(am.read_meters(exports / "by_month")))


def test_a_worker_that_ends_midway_changes_nothing(exports, client, monkeypatch):
    run, ended = cluster_blocks.ClusterBlocks.map, []

    def map_and_lose_a_worker(self, *arguments):
        results = run(self, *arguments)
        if not ended:
            first = next(results)
            ended.append(min(client.run(os.getpid).values()))
            threading.Thread(target=os.kill, args=(ended[0], 9)).start()
            yield first
        yield from results

    monkeypatch.setattr(cluster_blocks.ClusterBlocks, "map", map_and_lose_a_worker)
    assert_same(am.summarize(exports / "by_month", client), am.read_meters(exports / "by_month"))
    client.wait_for_workers(2)
    assert ended[0] not in client.run(os.getpid).values()


@pytest.mark.parametrize("on_cluster", [False, True])
def test_a_corrupt_file_is_named(exports, client, tmp_path, on_cluster):
    content = bytearray((exports / "by_month/09.parquet").read_bytes())
    content[100:30_000] = np.random.default_rng(0).bytes(29_900)
    (tmp_path / "09.parquet").write_bytes(content)
    with pytest.raises(am.InputError, match=r"09\.parquet"):
        am.summarize(
            [exports / "by_month/08.parquet", tmp_path / "09.parquet"],
            client if on_cluster else None,
        )


def test_the_command_line_streams_by_itself_or_on_a_scheduler(
    exports, client, tmp_path, monkeypatch
):
    common = ["analyze", str(exports / "by_month"), "--studies", "alerts,demand", "-o"]
    assert cli.main([*common, str(tmp_path / "memory")]) == 0
    monkeypatch.setattr(cli, "_MOST_IN_MEMORY", 1000)
    monkeypatch.setitem(vars(am), "read_meters", None)
    assert cli.main([*common, str(tmp_path / "streamed")]) == 0
    assert (
        cli.main([*common, str(tmp_path / "cluster"), "--scheduler", client.scheduler.address]) == 0
    )
    assert (
        len(
            {
                (tmp_path / name / "meters.csv").read_text()
                for name in ("memory", "streamed", "cluster")
            }
        )
        == 1
    )


def test_a_summary_of_format_1_opens():
    summary = am.load(Path(__file__).with_name("summary-format-1.parquet"))
    assert (summary.meters.tolist(), summary.unit, len(summary.times)) == (
        ["M1", "M2", "M3"],
        "L",
        192,
    )
    assert describe(summary)["volume"].sum() == summary.total().volumes.to_numpy().sum() == 2759
    assert am.analyze(summary).demand.demands["base_demand"].sum() == pytest.approx(2759 / 192)


@pytest.mark.parametrize("version", [2, 3])
def test_a_summary_of_a_later_format_opens(version):
    summary = am.load(Path(__file__).with_name(f"summary-format-{version}.parquet"))
    assert summary.notes["kind"].eq("saved").any() == (version == 2)
    assert isinstance(summary, am.Summary)
    assert (summary.unit, len(summary.times)) == ("m3", 168)
    analysis = am.analyze(summary)
    assert analysis.demand.demands["base_demand"].sum() == pytest.approx(2.373 / 168)
    assert "alerts" not in analysis.skipped


def test_an_old_summary_serves_when_its_source_is_read_in_another_way(tmp_path):
    summary = am.load(Path(__file__).with_name("summary-format-1.parquet"))
    expected = am.analyze(summary).findings()
    summary._origin.paths = [str(am.datasets.make_town(3, 9).write(tmp_path / "other.csv"))]
    with pytest.raises(am.SourceGone, match="an earlier release"):
        summary.load()
    assert am.analyze(summary).findings() == expected


def test_format_1_holds_enough_for_a_report(tmp_path):
    summary = am.load(Path(__file__).with_name("summary-format-1.parquet"))
    lacking = {step.key for step in usual_steps(summary)} - set(summary._results)
    hours = MEANS.using(period=pd.Timedelta(hours=1), scaling=None).key
    assert lacking == {hours, 'sums{"period": "day"}', 'sums{"period": "month"}'}
    assert "Look up a meter" in am.analyze(summary).write(tmp_path).read_text()
    assert "source" in am.analyze(summary).skipped["events"]
    month = saved._key_from_format_1("block_means(period=<DateOffset: months=1>, scaling=None)")
    assert month == MEANS.using(period=pd.DateOffset(months=1), scaling=None).key


@pytest.mark.parametrize(
    "change",
    [
        lambda data: data.resample("day"),
        lambda data: data.to_unit("m3"),
        lambda data: data.select(start="2023-09", end="2023-10-29"),
        lambda data: (
            data.select(data.meters[:3:-2], end="2023-10")
            .resample("6h")
            .to_unit("hL")
            .select(start="2023-08-09")
        ),
    ],
)
def test_a_changed_summary_equals_the_changed_readings(exports, tmp_path, change):
    summary = change(am.summarize(exports / "by_month"))
    readings = change(am.read_meters(exports / "by_month"))
    for data in summary, am.load(summary.save(tmp_path / "summary.parquet")):
        assert isinstance(data, am.Summary)
        assert (data.unit, data.interval, len(data.notes)) == (
            readings.unit,
            readings.interval,
            len(readings.notes),
        )
        pd.testing.assert_frame_equal(data.load().volumes, readings.volumes)
        pd.testing.assert_frame_equal(describe(data), describe(readings))
        assert (
            am.analyze(data, studies=["alerts", "demand"]).findings()
            == am.analyze(readings, studies=["alerts", "demand"]).findings()
        )


@pytest.mark.parametrize("in_memory", [False, True])
def test_a_summary_carries_on_after_its_client_has_closed(exports, client, in_memory):
    source = pd.read_parquet(exports / "by_month") if in_memory else exports / "by_month"
    with Client(client.scheduler.address, set_as_default=False) as own:
        summary = am.summarize(source, own)
    pd.testing.assert_frame_equal(
        period_means(summary, "month"), period_means(am.read_meters(source), "month")
    )


@pytest.mark.parametrize(
    "zone", [tz.gettz("Europe/Madrid"), tz.tzoffset("CET", 3600), tz.UTC, "-03:30"]
)
def test_any_time_zone_is_saved(tmp_path, zone):
    source = am.datasets.make_town(3, 9).write(tmp_path / "town.csv")
    summary = am.summarize(source, timezone=zone)
    loaded = am.load(summary.save(tmp_path / "summary.parquet"))
    assert loaded.times.strftime("%F %R%z").equals(summary.times.strftime("%F %R%z"))
    np.testing.assert_array_equal(loaded.load().volumes, summary.load().volumes)


@pytest.mark.parametrize(
    "edit",
    [
        lambda rows: rows.assign(volume=rows["volume"][::-1].to_numpy()),
        lambda rows: rows.assign(time=rows["time"] + pd.Timedelta(days=7)),
        lambda rows: rows.replace("A", "B"),
        lambda rows: rows[:-1],
    ],
)
def test_other_values_in_the_source_are_noticed_and_a_copy_is_not(tmp_path, edit):
    times = pd.date_range("2024-01-01", periods=5)
    rows = pd.DataFrame({"meter": "A", "time": times, "volume": [3, 1, 4, 1, 5]})
    # The summary of a single meter would hold its readings, and never look at the source.
    rows = pd.concat([rows, rows.assign(meter="C", volume=[2, 7, 1, 8, 2])], ignore_index=True)
    rows.to_csv(source := tmp_path / "source.csv", index=False)
    path = am.summarize(source).save(tmp_path / "summary.parquet")
    rows.to_csv(source, index=False, sep=";")
    assert am.load(path).load().volumes.sum(axis=None) == 34
    edit(rows).to_csv(source, index=False)
    with pytest.raises(am.InputError, match="has changed"):
        am.load(path).load()
