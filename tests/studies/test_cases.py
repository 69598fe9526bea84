"""One trouble is one case, with all its water, and keeps its id from week to week."""

import numpy as np
import pandas as pd
import pytest

import aquamotif as am
from aquamotif.cli import main
from naive import zones

HOURS = pd.date_range("2024-01-01", periods=24 * 150, freq="h", tz="Europe/Rome")
DAYS = pd.date_range("2024-01-01", periods=300)
DAY = pd.Timedelta(days=1)


def homes(rng, n_meters=6):
    use = rng.exponential(25, (n_meters, len(HOURS))).round() * (HOURS.hour > 6)
    use *= rng.random(use.shape) < 0.6
    return pd.DataFrame(use, [f"m{n}" for n in range(n_meters)], HOURS)


def cases(volumes, unit="L", role="customer", **options):
    return am.meter_alerts(am.Readings(volumes, unit=unit, role=role), segments=False, **options)


def test_a_toilet_that_runs_on_and_off_is_one_case(rng):
    volumes = homes(rng)
    extra = 30.0 * np.repeat(rng.random(80) > 0.4, 6)
    volumes.iloc[0, 1000:1480] += extra
    (case,) = cases(volumes).itertuples()
    assert abs(case.start - HOURS[1000]) <= 2 * DAY
    assert (case.rate, case.volume) == pytest.approx((30, extra.sum()), rel=0.15)
    assert "on and off" in case.reason


def test_scraps_are_left_out_and_the_unit_changes_nothing(rng):
    volumes = homes(rng)
    volumes.iloc[0, 1000:1040] += 2
    volumes.iloc[1, 1000:1200] += 8
    volumes.iloc[2, 2000:2006] += 600
    found = cases(volumes)
    assert found[["meter", "kind"]].to_numpy().tolist() == [["m2", "burst"], ["m1", "leak"]]
    for unit in None, "m3":
        np.testing.assert_allclose(cases(volumes / 1000, unit)["volume"], found["volume"] / 1000)
    assert "m0" in set(cases(volumes, least_volume=10)["meter"])


def test_a_registers_rise_proves_a_burst_in_unread_hours(rng):
    use = homes(rng).iloc[0]
    use.iloc[2000:2020] += 700
    export = use.cumsum().drop(HOURS[1999:2019]).to_frame("register (L)")
    (case,) = am.meter_alerts(am.read_meters(export)).itertuples()
    assert (case.kind, case.volume) == ("burst", pytest.approx(14_000, rel=0.05))


def school(rng):
    is_open = (DAYS.day_of_week < 5) & ~DAYS.month.isin([7, 8])
    return pd.DataFrame([rng.normal(8, 1, len(DAYS)).round(2) * is_open], ["school"], DAYS)


@pytest.mark.parametrize(
    ("first", "last"), [("2024-07-08", "2024-08-20"), ("2024-04-06", "2024-10-26")]
)
def test_a_school_that_leaks_in_daily_readings(rng, first, last):
    volumes = school(rng)
    assert cases(volumes, "m3").query("kind == 'leak'").empty
    volumes.loc[:, first:last] += rng.normal(3.5, 0.03, len(pd.date_range(first, last))).round(2)
    (case,) = cases(volumes, "m3").query("kind != 'no_flow'").itertuples()
    assert case.kind == "leak"
    assert abs(case.start - pd.Timestamp(first)) <= 5 * DAY
    assert 24 * case.rate == pytest.approx(3.5, rel=0.05)
    assert case.ongoing == (last == "2024-10-26")


def test_the_end_of_a_leak_is_no_drop(rng):
    volumes = homes(rng)
    volumes.iloc[0, :2400] += 40
    assert cases(volumes)["kind"].tolist() == ["leak"]


def test_a_meter_that_all_but_stops_is_raised_after_four_weeks(rng):
    volumes = homes(rng)
    volumes.iloc[0, -24 * 29 :] = rng.binomial(1, 0.01, 24 * 29)
    (case,) = cases(volumes).itertuples()
    assert (case.kind, case.ongoing) == ("drop", True)
    assert abs(case.start - HOURS[-24 * 29]) <= DAY


def test_an_outage_of_many_meters_is_one_case(rng):
    volumes = homes(rng, 30)
    for row in range(12):
        volumes.iloc[row, 1000 : 1100 + 3 * row] = np.nan
    volumes.iloc[20, -200:] = np.nan
    found = cases(volumes)
    assert found[["meter", "ongoing"]].to_numpy().tolist() == [["m20", True], ["12 meters", False]]
    assert found.loc[1, "meters"].splitlines() == volumes.index[:12].tolist()


@pytest.mark.parametrize(
    ("n_hours", "extra", "kind"),
    [(5, 3600, "burst"), (72, 720, "burst"), (12 * 24, 3600, "burst"), (40 * 24, 3600, "rise")],
)
@pytest.mark.parametrize("n_after", [0, 500])
def test_a_districts_bursts_and_rises(rng, n_hours, extra, kind, n_after):
    flows = zones.flows(rng, HOURS, drift=0.01)
    first = len(HOURS) - n_after - n_hours
    flows.iloc[0, first : first + n_hours] += extra
    (case,) = cases(flows, role="zone").itertuples()
    assert (case.kind, case.ongoing) == (kind, not n_after)
    assert abs(case.start - HOURS[first]) <= pd.Timedelta(hours=1)
    assert (case.rate, case.volume) == pytest.approx((extra, extra * n_hours), rel=0.12)
    assert "L/s" in case.reason


def test_night_flow_gives_its_steps(rng):
    flows = zones.flows(rng, HOURS, drift=0.005)
    flows.loc[:, "2024-02-10":] += 720
    flows.loc[:, "2024-04-02":] -= 180
    flows.loc[:, "2024-05-02":] += 360
    study = am.night_flows(am.Readings(flows, unit="L", role="zone"))
    dates = study.steps["date"] - pd.to_datetime(["2024-02-10", "2024-04-02", "2024-05-02"])
    assert (dates.abs() <= DAY).all()
    np.testing.assert_allclose(
        study.steps["after"] - study.steps["before"], [720, -180, 360], atol=90
    )
    assert "on 10 February 2024" in study.findings()[1]


@pytest.fixture
def leaking(rng):
    volumes = homes(rng).rename({"m0": "=007"})
    volumes.loc["=007", "2024-04-03":] += 10
    volumes.loc["m1", "2024-04-20":"2024-05-02"] += 20
    volumes.loc["m2", "2024-05-03":] += 30
    return volumes


def statuses(table):
    return dict(zip(table["meter"], table["status"], strict=True))


@pytest.mark.parametrize("start", [None, "2024-04-15"])
def test_cases_from_week_to_week(leaking, start):
    first = cases(leaking.loc[:, :"2024-04-28"])
    assert statuses(first) == {"=007": "new", "m1": "new"}
    second = cases(leaking.loc[:, start:"2024-05-05"], previous=first)
    assert statuses(second) == {"=007": "continuing", "m1": "resolved", "m2": "new"}
    third = cases(leaking.loc[:, "2024-05-04" if start else None : "2024-05-12"], previous=second)
    assert statuses(third) == {"=007": "continuing", "m1": "resolved", "m2": "continuing"}
    ids = [table.set_index("meter")["case"] for table in (first, second, third)]
    assert ids[2][ids[0].index].equals(ids[0])
    assert ids[2][ids[1].index].equals(ids[1])
    oldest = third.set_index("meter").loc["=007"]
    assert oldest["start"] == first.set_index("meter").loc["=007", "start"]
    assert oldest["volume"] == pytest.approx(10 * 24 * 40, rel=0.05)


def weekly(volumes, n_weeks, **options):
    """Yield the results of a run on each Monday, from an export of the last few weeks."""
    previous = None
    for end in pd.date_range("2024-02-04", "2024-05-26", freq="7D"):
        previous = cases(
            volumes.loc[:, f"{end - (7 * n_weeks - 1) * DAY:%F}" : f"{end:%F}"],
            previous=previous,
            **options,
        )
        yield previous


def district(rng):
    flows = zones.flows(rng, HOURS, drift=0.005)
    flows.loc[:, "2024-03-07":"2024-05-07"] += 2000
    return flows, {"role": "zone"}, 2000


def daily_home(rng):
    days = am.Readings(homes(rng)).resample("day").volumes
    days.loc["m0", "2024-03-07":"2024-05-07"] += 2400
    return days, {}, 100


@pytest.mark.parametrize("n_weeks", [6, 8])
@pytest.mark.parametrize("trouble", [district, daily_home])
def test_a_case_stays_open_when_its_beginning_has_left_the_export(rng, trouble, n_weeks):
    volumes, options, rate = trouble(rng)
    runs = pd.concat(weekly(volumes, n_weeks, **options))
    assert runs["case"].nunique() == 1
    assert runs["status"].tolist() == ["new", *["continuing"] * (len(runs) - 4), *["resolved"] * 3]
    assert runs["volume"].iloc[-1] == pytest.approx(rate * 24 * 62, rel=0.15)


def test_a_stuck_meter_does_not_become_a_leak(rng):
    volumes = homes(rng)
    volumes.loc["m0", "2024-03-07":] = 7
    runs = pd.concat(weekly(volumes, 4))
    assert set(zip(runs["kind"], runs["ongoing"], strict=True)) == {("stuck", True)}
    assert runs["case"].nunique() == 1


def test_an_outage_of_other_meters_is_new(rng):
    volumes = homes(rng, 20)
    volumes.loc[:"m4", "2024-03-01":"2024-03-11"] = np.nan
    volumes.loc["m10":"m14", "2024-03-12":] = np.nan
    later = cases(volumes.loc[:, :"2024-03-17"], previous=cases(volumes.loc[:, :"2024-03-10"]))
    assert later[["ongoing", "status"]].to_numpy().tolist() == [[True, "new"], [False, "resolved"]]


def test_a_leak_that_worsens_has_its_water(rng):
    volumes = homes(rng)
    volumes.iloc[0, 1000:] += 15
    volumes.iloc[0, 1800:] += 150
    (case,) = cases(volumes).itertuples()
    assert (case.rate, case.volume) == pytest.approx((165, 15 * 2600 + 150 * 1800), rel=0.05)


def test_an_earlier_run_in_another_unit(leaking):
    first = cases(leaking.loc[:, :"2024-04-28"])
    later = cases(leaking.loc[:, "2024-04-15":"2024-05-12"] / 1000, "m3", previous=first)
    assert later.set_index("meter").loc["=007", "volume"] == pytest.approx(9.6, rel=0.05)


def test_a_case_whose_meter_is_not_in_the_readings_stays_open(leaking):
    later = cases(leaking[1:], previous=cases(leaking.loc[:, :"2024-04-28"]))
    assert statuses(later)["=007"] == "continuing"
    assert "not checked again" in later.set_index("meter").loc["=007", "reason"]


def test_last_weeks_folder_is_all_the_state(leaking, tmp_path):
    def run(end, *options):
        leaking.loc[:, :end].T.add_suffix(" (L)").to_csv(tmp_path / "export.csv")
        arguments = [
            str(tmp_path / "export.csv"),
            "--studies",
            "alerts",
            "-o",
            str(tmp_path / "out"),
        ]
        assert main(["analyze", *arguments, "--timezone", "Europe/Rome", *options]) == 0
        return pd.read_csv(tmp_path / "out/alerts.csv")

    first = run("2024-04-28")
    second = run(
        "2024-05-05",
        "--previous",
        str(tmp_path / "out"),
        "--price",
        "3",
        "--threshold",
        "leak_rate=5",
    )
    assert statuses(second) == {"'=007": "continuing", "m1": "resolved", "m2": "new"}
    assert set(first["case"]) < set(second["case"])
    np.testing.assert_allclose(second["cost"], 3 * second["volume"] / 1000)
    assert len(run("2024-05-05", "--threshold", "leak_rate=25")) == 1


def test_the_table_of_release_0_1_serves_as_previous(leaking, tmp_path):
    first = cases(leaking.loc[:, :"2024-04-28"])[1:]
    pd.DataFrame(first).drop(columns=["case", "status", "meters", "unit"]).to_csv(
        tmp_path / "alerts.csv", index=False
    )
    assert statuses(cases(leaking, previous=tmp_path))[first["meter"].iloc[0]] != "new"


def test_refusals(leaking, tmp_path):
    with pytest.raises(am.InputError, match="there is no"):
        cases(leaking, previous=tmp_path)
    with pytest.raises(am.InputError, match="earlier result"):
        cases(leaking, previous=pd.DataFrame({"meter": ["a"]}))
    with pytest.raises(am.InputError, match="later time"):
        cases(leaking.loc[:, :"2024-02"], previous=cases(leaking))
    with pytest.raises(am.InputError, match="needs the readings' unit"):
        cases(leaking, None, price=2)


def test_alicante_has_few_cases_and_its_largest_burst(alicante):
    found = am.meter_alerts(alicante)
    assert found["kind"].isin(["leak", "burst"]).sum() <= 30
    largest = found[found["kind"] == "burst"].iloc[0]
    assert (largest["meter"][:8], f"{largest['start']:%F}") == ("a3eee6b3", "2016-12-02")
    assert largest["volume"] == pytest.approx(23_000, rel=0.05)
