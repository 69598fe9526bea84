"""Tables in spreadsheets, and results in a notebook."""

import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from matplotlib import pyplot

import aquamotif as am
from naive import zones

IDS = ["=1+1", "007", "http://example.invalid", "Zähler"]


@pytest.fixture(scope="module")
def analysis():
    volumes = am.datasets.make_town(
        20, 90, timezone="Europe/Rome", fault_share=0, n_events=0
    ).readings.volumes
    volumes = volumes.rename(dict(zip(volumes.index, IDS, strict=False)))
    volumes = volumes.copy()
    volumes.iloc[:4, -300:] += 25
    return am.analyze(am.Readings(volumes, unit="L"), price=2)


def rows_of(path, sheet):
    return [list(row) for row in openpyxl.load_workbook(path)[sheet].iter_rows()]


def test_the_workbook_has_units_real_dates_and_text(analysis, tmp_path):
    path = analysis.write(tmp_path).with_name("results.xlsx")
    header, *rows = rows_of(path, "alerts")
    table = pd.DataFrame(
        [[cell.value for cell in row] for row in rows], columns=[cell.value for cell in header]
    )
    alerts = analysis.alerts
    assert table["meter"].tolist() == alerts["meter"].tolist()
    assert set(table["meter"]) >= set(IDS)
    assert {row[0].data_type for row in rows} == {"s"}
    assert table["start"].dt.round("s").tolist() == alerts["start"].dt.tz_localize(None).tolist()
    np.testing.assert_allclose(table["rate (L an hour)"], alerts["rate"])
    np.testing.assert_allclose(table["cost"], 2 * alerts["volume"] / 1000)

    for sheet, period in ("daily volumes", "day"), ("monthly volumes", "month"):
        header, *rows = rows_of(path, sheet)
        factor = {"meter (values in L)": 1, "meter (values in m³)": 1000}[header[0].value]
        assert header[1].value == datetime.datetime(2023, 1, 1)
        cells = factor * np.array([[cell.value for cell in row[1:]] for row in rows])
        np.testing.assert_allclose(cells, analysis.readings.resample(period).volumes)


def test_csv_files_have_the_mark_and_the_times_that_excel_reads(analysis, tmp_path):
    folder = analysis.write(tmp_path).parent
    for file in folder.glob("*.csv"):
        text = file.read_text("utf-8")
        assert text.startswith("\ufeff"), file
        assert "+01:00" not in text, file


def test_alerts_go_to_excel(analysis, tmp_path):
    leaks = analysis.alerts.query("kind == 'leak'")
    leaks.to_excel(tmp_path / "own.xlsx", index=False)
    with pd.ExcelWriter(tmp_path / "shared.xlsx", engine="openpyxl") as writer:
        leaks.to_excel(writer, index=False)
    for name in "own.xlsx", "shared.xlsx":
        _, *rows = rows_of(tmp_path / name, "Sheet1")
        assert [row[0].value.lstrip("'") for row in rows] == leaks["meter"].tolist()
        assert {row[0].data_type for row in rows} == {"s"}
        assert all(row[2].is_date for row in rows)


def test_districts_speak_in_the_unit_of_their_source(tmp_path):
    times = pd.date_range("2023-01-02", periods=24 * 90, freq="h")
    flows = zones.flows(np.random.default_rng(0), times, 2, drift=0.005) / 100
    flows.iloc[0, -100:] += 18
    export = flows.T.add_suffix(" (m3/h)")
    analysis = am.analyze(am.read_meters(export), studies=["alerts", "night"])
    assert analysis.alerts["reason"].str.match(r"1[78]\S* m³/h above").tolist() == [True]
    header, *rows = rows_of(analysis.write(tmp_path).with_name("results.xlsx"), "nights")
    assert header[0].value == "date (values in m³/h)"
    np.testing.assert_allclose([row[1].value for row in rows], analysis.night.nights.iloc[0])


def test_every_result_has_a_plot(analysis):
    readings = analysis.readings
    inflow = am.Readings(readings.total().volumes * 1.2, unit="L", role="zone")
    results = [
        getattr(analysis, name)
        for name in ("alerts", "forecast", "segments", "patterns", "demand", "shapes", "coclusters")
    ]
    results += [
        analysis,
        analysis.days["total"],
        am.night_flows(inflow),
        am.water_balance(readings, inflow),
    ]
    results += [am.compare(readings, "2023-01", "2023-02"), analysis.events]
    for result in results:
        ax = result.plot()
        assert ax.has_data() or ax.texts, type(result)
        pyplot.close(ax.figure)
    assert len(analysis.alerts.plot.bar(y="volume").patches) == len(analysis.alerts)
    pyplot.close("all")


def test_a_meter_and_the_total_are_drawn_by_day(analysis):
    readings = analysis.readings
    ax = am.plot.meter(readings, "007", analysis.alerts)
    days = readings.select("007").resample("day").volumes.iloc[0]
    np.testing.assert_allclose(ax.patches[0].get_data().values, days, rtol=0.05)
    assert [text.get_text() for text in ax.texts] == ["leak"]

    litres = pd.DataFrame([np.arange(500.0)] * 2, columns=pd.date_range("2022-01-01", periods=500))
    earlier, now = (patch.get_data().values for patch in am.plot.total(am.Readings(litres)).patches)
    np.testing.assert_allclose(now, 2 * np.arange(500))
    np.testing.assert_allclose(earlier[364:], now[:136])
    pyplot.close("all")


def test_readings_show_a_short_summary():
    readings = am.Readings(
        pd.DataFrame([[1, 2, None, 4]], ["<b>"], pd.date_range("2024-01-01", periods=4)), unit="L"
    )
    html = readings._repr_html_()
    assert all(
        text in html for text in ("&lt;b&gt;", "1 to 4 January 2024", "7 L", "25.0% missing")
    )
