"""Tables of weather, as services and people write them."""

import numpy as np
import pandas as pd
import pytest

import aquamotif as am
from aquamotif.io.weather import read_weather

HOURS = pd.date_range("2024-03-10", periods=24 * 30, freq="h", tz="Europe/Rome")
READINGS = am.Readings(pd.DataFrame(1.0, ["a"], HOURS))
DEGREES = np.resize([-2.5, 0, 7.5, 11, 20], len(HOURS))
RAIN = np.resize([0, 0, 2.54], len(HOURS))
TABLE = pd.DataFrame({"temperature": DEGREES, "rain": RAIN}, HOURS)


def german(path):
    table = pd.DataFrame(
        {
            "Station": 433,
            "Datum": HOURS.strftime("%d.%m.%Y"),
            "Uhrzeit": HOURS.strftime("%H:%M"),
            "Lufttemperatur [°C]": DEGREES,
            "Wind": 3.5,
            "Niederschlag (mm)": RAIN,
        }
    )
    text = table[::-1].to_csv(sep=";", decimal=",", index=False)
    path.write_text(f"Wetterdaten\n\n{text}\n", encoding="cp1252")
    return path


def american(path):
    columns = {
        "time": HOURS.tz_convert("UTC").strftime("%Y-%m-%dT%H:%MZ"),
        "Temp (°F)": DEGREES * 1.8 + 32,
        "Dew point temp (°F)": 30,
        "Precipitation (in)": RAIN / 25.4,
        "Precipitation probability": 40,
    }
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


def two_stations(path):
    stations = [
        TABLE.assign(station=name, temperature=DEGREES + off) for name, off in (("A", -1), ("B", 1))
    ]
    return pd.concat(stations).rename_axis("time").reset_index()


@pytest.mark.parametrize(
    "source",
    [
        lambda path: TABLE,
        lambda path: TABLE.tz_localize(None),
        lambda path: TABLE.tz_convert("UTC").assign(temperature=DEGREES + 273.15),
        lambda path: (10 * TABLE).set_axis(["temperature (0.1 °C)", "rain (0.1 mm)"], axis=1),
        lambda path: (10 * TABLE).set_axis(["TAVG", "PRCP"], axis=1),
        lambda path: pd.DataFrame({"TAVG": DEGREES * 1.8 + 32, "PRCP": RAIN / 25.4}, HOURS),
        lambda path: TABLE.assign(rain=RAIN / 1000).rename(columns={"rain": "precipitation (m)"}),
        lambda path: TABLE.assign(rain=np.where(RAIN > 0, RAIN, np.nan)).rename_axis("t"),
        lambda path: TABLE.rename(columns={"rain": "precip"}).assign(precipprob=30, precipcover=4),
        german,
        american,
        two_stations,
    ],
)
def test_each_spelling_gives_the_same_hours(source, tmp_path):
    hours = read_weather(source(tmp_path / "weather.csv"), READINGS).hours.dropna()
    assert hours.index.equals(HOURS.tz_localize(None))
    np.testing.assert_allclose(hours, TABLE, atol=1e-9)


def test_days_with_extremes_and_markers():
    days = pd.date_range("2024-03-10", periods=30)
    table = pd.DataFrame(
        {"date": days, "TMAX": 20.0, "TMIN": np.resize([-4.0, -2], 30), "PRCP": 12.0}
    )
    table.loc[3, ["TMIN", "PRCP"]] = -999
    by_day = (
        read_weather(table, READINGS)
        .hours.resample("D")
        .agg({"temperature": "mean", "rain": "sum"})
    )
    np.testing.assert_allclose(by_day[:4], [[8, 12], [9, 12], [8, 12], [np.nan, 0]])


def test_one_quantity_is_enough():
    hours = read_weather(TABLE["temperature"], READINGS).hours
    assert hours["rain"].isna().all()
    np.testing.assert_array_equal(hours["temperature"].dropna(), DEGREES)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (TABLE.set_axis(["a", "b"], axis=1), "name a column 'temperature' or 'rain'"),
        (TABLE.set_axis(["temp north", "temp south"], axis=1), "keep one of them"),
        (TABLE.shift(400, freq="D"), "must cover their time"),
        (TABLE.reset_index(drop=True), "the weather cannot be read"),
        (TABLE * np.nan, "the weather cannot be read"),
        (TABLE * 0 - 999, "no temperature or rain"),
    ],
)
def test_refusals(table, words):
    with pytest.raises(am.InputError, match=words):
        read_weather(table, READINGS)
