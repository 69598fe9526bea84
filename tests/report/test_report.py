import errno
import json
import re
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import aquamotif as am
from aquamotif.bicluster import CCC, Lagged
from aquamotif.report import writing
from naive import workloads

IDS = [
    "<script>alert(1)</script>",
    "=1+1",
    r"$\x{$",
    '"><img src=x onerror=alert(2)>',
    "007",
    "住宅 @1",
]


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    town = am.datasets.make_town(120, fault_share=0.1, seed=1)
    names = dict(zip(town.faults["meter"], IDS, strict=False))
    readings = am.Readings(town.readings.volumes.rename(names), unit="L")
    attributes = town.meters.rename(names).assign(
        district=lambda table: "=" + table["district"] + "<b>"
    )
    before = dict(matplotlib.rcParams)
    analysis = am.analyze(readings, attributes=attributes)
    path = analysis.write(tmp_path_factory.mktemp("results"))
    assert (dict(matplotlib.rcParams), pyplot.get_fignums()) == (before, [])
    return analysis, path


def test_the_folder_holds_every_study(written):
    analysis, path = written
    summary = json.loads(path.with_name("summary.json").read_text())
    assert sorted([*summary["files"], "summary.json"]) == sorted(
        file.name for file in path.parent.iterdir()
    )
    assert set(summary["studies"]) == {
        "alerts",
        "segments",
        "days",
        "events",
        "forecast",
        "patterns",
        "demand",
        "shapes",
        "coclusters",
    }
    assert summary["readings"]["volume"] == analysis.readings.volumes.sum().sum()
    assert am.load(path.with_name("segments.json")).labels.equals(analysis.segments.labels)
    assert not re.search(r'(src|href)="(https?:)?//', path.read_text())


def test_ids_stay_text(written):
    analysis, path = written
    meters = pd.read_csv(path.with_name("meters.csv"), dtype=str)
    assert meters.columns[0] == "meter"
    assert meters["meter"].tolist() == [
        "'=1+1" if name == "=1+1" else name for name in analysis.readings.meters
    ]
    for file in path.parent.glob("*.csv"):
        assert not re.search(r'(^|,)"?=', file.read_text(), re.MULTILINE), file
    assert not any(
        text in path.read_text() + analysis._repr_html_()
        for text in ("<script>alert", "<img src=x", "<b>")
    )


@pytest.mark.parametrize(
    ("n_meters", "days", "period"),
    [
        (1, 1, None),
        (1, 40, None),
        (3, 10, None),
        (30, 45, None),
        (30, 400, "month"),
        (30, 100, "day"),
        (14, 20, "6h"),
    ],
)
def test_whatever_the_data_a_report_is_written(n_meters, days, period, tmp_path):
    readings = am.datasets.make_town(n_meters, days, start="2023-06-01").readings
    analysis = am.analyze(readings.resample(period) if period else readings)
    assert analysis.skipped
    assert all("needs" in reason for reason in analysis.skipped.values())
    page = analysis.write(tmp_path).read_text()
    assert page.count("Not run: ") == len(analysis.skipped)
    assert not re.search(
        r"\b(nan|None|inf)\b", re.sub(r"<script.*|base64,[^\"]*", "", page, flags=re.DOTALL)
    )
    assert len(pd.read_csv(tmp_path / "meters.csv")) == n_meters


@pytest.mark.parametrize("value", [0, 5, np.nan])
def test_readings_that_never_vary(value, tmp_path):
    times = pd.date_range("2023-01-01", periods=8760, freq="h")
    analysis = am.analyze(am.Readings(pd.DataFrame(value, range(20), times, float), unit="L"))
    assert "Findings" in analysis.write(tmp_path).read_text()


def test_zones_each_get_their_days(districts, tmp_path):
    analysis = am.analyze(
        districts.select(districts.meters[:3]), studies=["days", "night", "demand"]
    )
    analysis.write(tmp_path)
    assert pd.read_csv(tmp_path / "days.csv")["series"].value_counts().to_dict() == dict.fromkeys(
        districts.meters[:3], 820
    )
    assert len(analysis.demand.demands) == len(analysis.night.zones) == 3


def test_attributes_filter_and_an_inflow_gives_the_balance(tmp_path):
    town = am.datasets.make_town(60, 100, fault_share=0)
    volumes = town.readings.volumes
    readings = am.Readings(
        pd.concat([volumes, (1.25 * volumes.sum()).to_frame("main").T + 1]), unit="L"
    )
    (tmp_path / "a.csv").write_text(
        "Customers\n\n" + town.meters.reset_index().iloc[::-1, ::-1].to_csv(sep=";", index=False)
    )
    analysis = am.analyze(
        readings,
        studies=["balance", "demand"],
        attributes=tmp_path / "a.csv",
        only={"occupants": [1, 2]},
    )
    assert analysis.demand.demands["n_meters"].item() == town.meters["occupants"].isin([1, 2]).sum()
    assert "(20%) reached no customer" in analysis.write(tmp_path / "out").read_text()
    assert (
        pd.read_csv(tmp_path / "out/meters.csv", index_col=0).loc["main", "left_out"]
        == "it is the inflow"
    )


@pytest.mark.parametrize(
    "failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()]
)
def test_a_failed_write_leaves_the_earlier_results_whole(tmp_path, monkeypatch, failure):
    small, other = (
        am.analyze(am.datasets.make_town(3, 10, seed=seed).readings, studies=studies)
        for seed, studies in enumerate((["demand"], []))
    )
    small.write(tmp_path)
    (tmp_path / "mine.csv").write_text("keep")
    before = {file.name: file.read_bytes() for file in tmp_path.iterdir()}

    def fail(*_):
        raise failure

    with monkeypatch.context() as patch:
        patch.setattr(writing, "_write_table", fail)
        with pytest.raises(type(failure)):
            other.write(tmp_path)
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == before
    other.write(tmp_path)
    assert sorted(set(before) - {file.name for file in Path(tmp_path).iterdir()}) == [
        "demand.csv",
        "demand_patterns.inp",
        "demand_peaks.csv",
    ]


@pytest.mark.parametrize(
    ("miner", "labels"),
    [
        (CCC(5, 5, 1), ["error"]),
        (CCC(5, 5, 0, 1), ["no shift", "shift +1"]),
        (Lagged(5, 5), ["own start"]),
    ],
)
def test_a_plot_shows_errors_shifts_and_lags(miner, labels):
    found = miner.fit(workloads.resort(60, 60)).patterns_
    ax = am.plot.pattern(
        next(p for p in found if p.errors.any() or p.shifts.max() > 0 or np.ptp(p.starts))
    )
    assert set(labels) <= {text.get_text() for text in ax.get_legend().get_texts()}
    pyplot.close(ax.figure)


def test_attributes_that_differ_by_case_are_one():
    readings = am.datasets.make_town(4, 2).readings
    classes = pd.Series(["Home", "home", "home", "hotel"], readings.meters, name="class")
    analysis = am.analyze(readings, studies=[], attributes=classes, only={"class": "HOME"})
    assert analysis.attributes["class"].tolist() == ["home", "home", "home", "hotel"]
    assert analysis.left_out.index.tolist() == ["M4"]
