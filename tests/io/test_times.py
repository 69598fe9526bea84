"""The forms in which times are written, and stamps in UTC."""

import pandas as pd
import pytest

import aquamotif as am

MONTHS = pd.date_range("2022-01-01", periods=24, freq="MS")
BILLS = [40 + 7 * n % 23 for n in range(24)]


def series(readings):
    return readings.volumes.iloc[0].to_dict()


@pytest.fixture
def inn(wide):
    return wide.set_index("when")["Inn"].to_dict()


@pytest.mark.parametrize("month", [MONTHS.month, MONTHS.month_name()])
def test_year_and_month_apart(month, read_table):
    table = pd.DataFrame({"ev": MONTHS.year, "honap": month, "use": BILLS})
    table["downloaded"] = "2024-06-01 09:12:44"
    assert series(read_table(table)) == dict(zip(MONTHS, BILLS, strict=True))


def test_a_month_that_is_not_known_is_named(read_table):
    months = MONTHS.month_name().str.replace("March", "Lenzing")
    with pytest.raises(am.InputError, match="'Lenzing' is not known"):
        read_table(pd.DataFrame({"year": MONTHS.year, "month": months, "use": BILLS}))


def test_a_row_for_each_year(read_table):
    table = pd.DataFrame([BILLS[:12], BILLS[12:]], columns=MONTHS[:12].strftime("%b"))
    table.insert(0, "Year", [2022, 2023])
    assert series(read_table(table)) == dict(zip(MONTHS, BILLS, strict=True))


def test_a_column_for_each_year(read_table):
    table = pd.DataFrame({"Month": MONTHS[:12].month_name(), 2022: BILLS[:12], 2023: BILLS[12:]})
    assert series(read_table(table)) == dict(zip(MONTHS, BILLS, strict=True))


def test_a_month_spelt_like_a_number(read):
    rows = "".join(f"{month:%m.%Y};{use}\n" for month, use in zip(MONTHS, BILLS, strict=True))
    assert series(read("Zeitraum;Menge\n" + rows)) == dict(zip(MONTHS, BILLS, strict=True))


def test_fiscal_years_are_not_taken_for_the_calendars(read_table):
    months = MONTHS + pd.DateOffset(months=6)
    long = pd.DataFrame({"Year": MONTHS.year + 1, "Month": months.strftime("%b"), "use": BILLS})
    grid = long.pivot_table("use", "Year", "Month", sort=False)
    for table in long, long[:12], grid.reset_index(), grid.T.reset_index():
        with pytest.raises(am.InputError, match="fiscal"):
            read_table(table)


def test_a_row_for_each_month_with_31_days(read_table):
    table = pd.DataFrame([[5] * 28 + [0] * 3, [7] * 28 + [0] * 3], columns=range(1, 32))
    table.insert(0, "month", "2023-02")
    table.insert(0, "account", ["A", "B"])
    found = read_table(table.rename(columns=lambda day: f"day_{day}" if day in range(32) else day))
    assert found.volumes.sum(axis=1).to_dict() == {"A": 140, "B": 196}
    assert len(found.times) == 28


def test_a_column_for_each_day(wide, inn, read):
    days, clocks = wide["when"].dt.strftime("%d-%m-%Y"), wide["when"].dt.strftime("%H:%M")
    table = wide["Inn"].set_axis([clocks, days]).unstack().rename_axis(index="hora")
    assert series(read(table.to_csv())) == inn


@pytest.mark.parametrize("joint", [" to ", " - ", " bis ", "/"])
def test_both_ends_in_one_cell(joint, wide, inn, read_table):
    ends = wide["when"] + pd.Timedelta(hours=1)
    spans = wide["when"].astype(str) + joint + ends.astype(str)
    assert series(read_table(pd.DataFrame({"period": spans, "use": wide["Inn"]}))) == inn


def test_midnight_under_the_day_before(wide, inn, read_table):
    ends = wide["when"] + pd.Timedelta(hours=1)
    table = {"date": wide["when"].dt.date, "time": ends.dt.strftime("%H:%M"), "use": wide["Inn"]}
    assert series(read_table(pd.DataFrame(table))) == inn


def test_a_date_of_installation_is_not_the_time(wide, inn, read_table):
    table = pd.DataFrame({"od": "2019-03-04", "kdy": wide["when"], "use": wide["Inn"]})
    assert series(read_table(table)) == inn


@pytest.fixture(scope="module")
def in_utc():
    """A town in Rome, as a database gives it."""
    town = am.datasets.make_town(14, 35, start="2024-05-06", timezone="Europe/Rome", fault_share=0)
    return town.readings.volumes.T.tz_convert("UTC")


def test_a_country_with_one_clock_gives_the_zone(in_utc):
    assert str(am.read_meters(in_utc, country="IT").times[0]) == "2024-05-06 00:00:00+02:00"
    local = am.daily_patterns(am.read_meters(in_utc, timezone="Europe/Rome"), country="IT")
    assert am.daily_patterns(am.read_meters(in_utc), country="IT").findings() == local.findings()


@pytest.mark.parametrize("country", [None, "US"])
def test_hours_that_stay_in_utc_say_so(country, in_utc):
    readings = am.read_meters(in_utc, country=country)
    assert "utc" in set(readings.notes["kind"])
    analysis = am.analyze(readings, country=country)
    studies = [*analysis.days.values(), analysis.demand]
    findings = [finding for study in studies for finding in study.findings()]
    with_hours = [finding for finding in findings if ":00" in finding]
    assert with_hours
    assert all("UTC" in finding for finding in with_hours)


def test_a_zone_that_was_asked_for_is_kept(in_utc):
    assert str(am.read_meters(in_utc, timezone="UTC", country="IT").times.tz) == "UTC"
