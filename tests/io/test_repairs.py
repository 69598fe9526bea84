"""A repair neither makes nor loses water."""

import numpy as np
import pandas as pd
import pytest

import aquamotif as am
from naive.homes import (
    DAY,
    HOUR,
    alerted,
    dials,
    homes,
    notes,
    read,
    rows,
    sent,
    sums,
    water,
)

REGISTER = "register (L)"


@pytest.mark.parametrize("period", ["D", "M"])
@pytest.mark.parametrize("stamped_at_end", [False, True])
def test_a_count_that_begins_again(rng, period, stamped_at_end):
    use = homes(rng, 8, 20 if period == "D" else 120, "2022-05-01")
    so_far = use.T.groupby(use.columns.to_period(period)).cumsum().T
    # A count that is still 0 says nothing of which end its stamp marks.
    so_far.iloc[0] += 1
    use.iloc[0] += ~use.columns.to_period(period).duplicated()
    readings = read(so_far.set_axis(use.columns + int(stamped_at_end) * HOUR, axis=1), "value")
    np.testing.assert_array_equal(readings.volumes.fillna(0), use)


def test_the_year_to_date(rng):
    months = pd.DataFrame(
        [rng.integers(8, 20, 36)], ["a"], pd.date_range("2021-01", periods=36, freq="MS")
    )
    readings = read(months.T.groupby(months.columns.year).cumsum().T, "use (m3)")
    np.testing.assert_array_equal(readings.volumes, months)


def test_a_higher_dial_after_a_gap_is_another_meter(rng):
    use = homes(rng, 4, 200)
    counts = dials(use)
    counts.iloc[0, 2300:] += 5 * 8760 * round(use.iloc[0].mean())
    counts.iloc[0, 2001:2300] = np.nan
    readings = read(counts, REGISTER)
    use.iloc[0, 2000:2300] = np.nan
    np.testing.assert_array_equal(readings.volumes, use)
    assert len(notes(readings, "swap")) == 1


@pytest.mark.parametrize(("extra_months", "is_water"), [(100, False), (12, True)])
def test_a_leap_between_monthly_visits(rng, extra_months, is_water):
    visits = pd.date_range("2020-01", periods=36, freq="MS")
    counts = pd.DataFrame(rng.integers(8, 14, (5, 36)).cumsum(axis=1) + 400.0, columns=visits)
    counts.iloc[0, 20:] += 11 * extra_months
    counts.iloc[0, 18:20] = np.nan
    volumes = read(counts, "register (m3)").volumes.iloc[0]
    assert volumes.notna().all() == is_water
    assert volumes.sum() == pytest.approx(
        np.ptp(counts.iloc[0].dropna()) if is_water else 350, rel=0.1
    )


@pytest.mark.parametrize("header", [REGISTER, "register"])
def test_a_burst_of_one_hour_is_water(rng, header):
    use = homes(rng, 3, 90)
    use.iloc[0, 1000] += 20_000
    readings = read(dials(use), header)
    np.testing.assert_array_equal(readings.volumes, use)
    assert alerted(readings, "burst") == ["M000"]


def test_a_frozen_register_catches_up(rng):
    use = homes(rng, 3, 300)
    counts = dials(use)
    counts.iloc[0, 1000:3000] = counts.iloc[0, 1000]
    readings = read(counts, REGISTER)
    np.testing.assert_allclose(readings.volumes.sum(axis=1), use.sum(axis=1))
    assert readings.estimated.iloc[0, 1000:3000].all()
    assert not alerted(readings, "burst")
    assert alerted(readings, "register") == ["M000"]


def test_a_pool_that_is_filled_after_a_holiday_is_left_as_it_is(rng):
    use = homes(rng, 3, 100)
    use.iloc[0, 1000:1100] = 0
    use.iloc[0, 1100:1108] = 1500
    np.testing.assert_array_equal(read(dials(use), REGISTER).volumes, use)


@pytest.mark.parametrize("offset", [-600, 600])
def test_a_long_dip_or_bump(rng, offset):
    use = homes(rng, 3, 30)
    counts = dials(use)
    counts.iloc[0, 200:300] += offset
    readings = read(counts, REGISTER)
    np.testing.assert_allclose(readings.volumes.sum(axis=1), use.sum(axis=1))
    assert readings.volumes.max(axis=None) <= use.max(axis=None)


@pytest.mark.parametrize("apart", [1, -1, 9])
def test_a_correction_and_its_reversal(rng, apart):
    use = sums(homes(rng, 1, 80), "D")
    booked = use.copy()
    booked.iloc[0, [30, 30 + apart]] += [-500_000, 500_000]
    readings = read(booked)
    assert water(readings) == pytest.approx(use.sum(axis=None))
    assert readings.estimated.sum(axis=None) == 2


def test_a_correction_that_shares_its_date_with_that_days_use(rng):
    use = sums(homes(rng, 1, 40), "D")
    export = rows(use)
    export.loc[21, "volume (L)"] += 900_000
    export.loc[len(export)] = ["M000", use.columns[20], -900_000]
    assert water(am.read_meters(export)) == pytest.approx(use.sum(axis=None))


@pytest.mark.parametrize(
    "wrap",
    [
        lambda r: r % 2**16,
        lambda r: (r + 2**15) % 2**16 - 2**15,
        lambda r: r % 50_000,
        lambda r: r % 4096,
    ],
)
def test_wraps_that_are_no_power_of_ten(rng, wrap):
    use = homes(rng, 3, 300).clip(upper=100)
    readings = read(wrap(dials(use)), REGISTER)
    np.testing.assert_array_equal(readings.volumes, use)
    assert len(notes(readings, "rollover")) >= 3


def test_a_new_meter_in_place_of_one_near_its_top_is_no_wrap(rng):
    counts = 600.0 + rng.integers(11, 16, 30).cumsum()
    counts[20:] -= counts[20] - 3
    readings = read(
        pd.DataFrame([counts], columns=pd.date_range("2020-01", periods=30, freq="MS")),
        "register (m3)",
    )
    assert readings.volumes.max(axis=None) <= 15
    assert len(notes(readings, "swap")) == 1


def test_months_in_which_an_unread_register_is_written_as_0(rng):
    counts = pd.DataFrame(
        [500.0 + rng.integers(8, 16, 36).cumsum()],
        columns=pd.date_range("2020-01", periods=36, freq="MS"),
    )
    expected = np.ptp(counts.iloc[0])
    counts.iloc[0, [4, 16, 28]] = 0
    assert water(read(counts, "register (m3)")) == pytest.approx(expected)


@pytest.mark.parametrize("n_registers", [3, 9])
def test_registers_among_volumes_even_if_one_is_idle(rng, n_registers):
    use = homes(rng, 12, 30)
    use.iloc[0] = 0
    export = pd.concat([rows(dials(use[:n_registers]), "value"), rows(use[n_registers:], "value")])
    np.testing.assert_array_equal(am.read_meters(export).volumes, use)


@pytest.mark.parametrize(
    "reader", [am.read_meters, lambda *given, **options: am.summarize(*given, **options).load()]
)
@pytest.mark.parametrize("dates", ["%Y-%m-%d %H:%M", "%d/%m/%Y %H:%M"])
def test_the_file_that_reaches_later_wins(tmp_path, reader, dates):
    use = homes(np.random.default_rng(0), 2, 77)
    for week in range(11):
        part = use.iloc[:, max(168 * week - 24, 0) : 168 * (week + 1)].copy()
        if week < 10:
            part.iloc[:, -24:] += 5
        rows(part).to_csv(tmp_path / f"week{week + 1}.csv", index=False, date_format=dates)
    np.testing.assert_array_equal(reader(tmp_path, repeats="last").volumes, use)


def _glitch(counts, at):
    counts[at : at + 3] += 250_000


def _offline(counts, at):
    counts[at : at + 20] = 0


def _dip(counts, at):
    counts[at : at + 60] -= 2500


def _frozen(counts, at):
    counts[at : at + 200] = counts[at]


def _unread(counts, at):
    counts[at : at + 100] = np.nan


def _burst(counts, at):
    counts[at:] += 9000


@pytest.mark.parametrize("seed", range(60))
def test_water_is_conserved_through_any_mix_of_repairs_and_resampling(seed):
    rng = np.random.default_rng(seed)
    start = pd.Timestamp("2022-01-01") + int(rng.integers(365)) * DAY
    counts = dials(homes(rng, 5, 63, start))
    cells = counts.to_numpy(copy=True)
    for own in cells:
        for at in rng.choice(np.arange(50, 1300, 250), rng.integers(4), replace=False):
            rng.choice([_glitch, _offline, _dip, _frozen, _unread, _burst])(own, at)
    expected = cells[:, -1] - cells[:, 0]
    cells[~sent(rng, cells, rng.choice([0, 0.1, 0.3]))] = np.nan
    if seed % 3 == 0:
        cells[0, np.arange(cells.shape[1]) % 24 > 0] = np.nan
    if seed % 4 == 0:
        counts.columns = pd.date_range(start, periods=cells.shape[1], freq="h", tz="Europe/Madrid")
    readings = read(pd.DataFrame(cells, counts.index, counts.columns), REGISTER)

    for period in [
        None,
        *sorted(rng.choice(["3h", "5h", "24h", "168h", "month"], 3), key=hours_in),
    ]:
        readings = readings if period is None else readings.resample(period)
        np.testing.assert_allclose(readings.volumes.sum(axis=1), expected)
        assert water(readings) == pytest.approx(expected.sum())


def hours_in(period):
    return 730 if period == "month" else int(period[:-1])
