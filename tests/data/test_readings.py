import numpy as np
import pandas as pd
import pytest

import aquamotif as am
from aquamotif._base.gappy import slot_sums

HOURS = pd.date_range("2024-01-01", periods=24 * 21, freq="h")
DAY = np.arange(24) + 1.0


def regular(n_meters=20):
    return pd.DataFrame(np.tile(DAY, (n_meters, 21)), [f"m{n}" for n in range(n_meters)], HOURS)


def test_an_outage_does_not_read_as_low_demand():
    volumes = regular()
    for hour, n_missing in enumerate([1, 2, 10, 11]):
        volumes.iloc[:n_missing, hour] = np.nan
    total = am.Readings(volumes).total()
    np.testing.assert_allclose(total.volumes.iloc[0, :5], [20, 40, 60, np.nan, 100])
    assert total.estimated.iloc[0, :5].tolist() == [False, True, True, False, False]


def test_a_meter_without_readings_does_not_count():
    volumes = regular(3)
    volumes.iloc[1:] = np.nan
    np.testing.assert_equal(
        am.Readings(volumes).total().volumes.to_numpy(), volumes.iloc[:1].to_numpy()
    )


def test_sums_over_time_follow_the_same_rule():
    volumes = regular(1)
    volumes.iloc[0, [0, *range(36, 48), *range(48, 61)]] = np.nan
    days = am.Readings(volumes).resample("day")
    np.testing.assert_allclose(days.volumes.iloc[0, :4], [300, 300, np.nan, 300])
    assert days.estimated.iloc[0, :4].tolist() == [False, True, False, False]


@pytest.mark.parametrize("period", ["6h", "day", "week", "month"])
def test_resampling_conserves_volume_through_a_clock_change(period):
    town = am.datasets.make_town(5, 70, start="2024-02-07", timezone="Europe/Madrid", fault_share=0)
    coarse = town.readings.resample(period)
    np.testing.assert_allclose(coarse.volumes.sum(axis=1), town.readings.volumes.sum(axis=1))
    assert coarse.estimated.iloc[0].sum() == (2 if period in ("week", "month") else 0)


def test_groups_across_blocks(town):
    sound = town.readings.select(town.readings.volumes.notna().all(axis=1))
    groups = sound.group(town.meters["district"])
    expected = sound.volumes.groupby(town.meters["district"]).sum()
    np.testing.assert_allclose(groups.volumes, expected)
    assert list(groups.meters) == list(expected.index)


def test_select_and_convert():
    readings = am.Readings(regular(), unit="L")
    part = readings.select(["m3", "m1"], "2024-01-02", "2024-01-03")
    assert (list(part.meters), part.volumes.shape) == (["m3", "m1"], (2, 48))
    assert part.to_unit("m³").volumes.sum(axis=1).tolist() == pytest.approx([0.6, 0.6])
    assert "2 meters, every hour from 2024-01-02 to 2024-01-03, in L" in repr(part)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r: r.select("m99"), "no meter 'm99'"),
        (lambda r: r.select(start="2030"), "no readings lie"),
        (lambda r: r.resample("15min"), "there is one every hour"),
        (lambda r: r.resample("fortnight"), "not a period"),
        (lambda r: r.group({"other": 1}), "none of the meters"),
        (lambda r: r.to_unit("gallon"), "ambiguous"),
        (lambda r: r.to_unit("m3"), "no unit"),
        (lambda r: am.Readings(-r.volumes), "negative"),
        (lambda r: am.Readings(r.volumes.iloc[:, [0, 1, 3]]), "evenly spaced"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(am.InputError, match=message):
        call(am.Readings(regular()))


@pytest.mark.parametrize("run", [1, 3, 8, 24, 31])
def test_sums_by_slot_equal_a_plain_loop(run):
    rng = np.random.default_rng(run)
    values = np.where(rng.random((5, 200)) < 0.3, np.nan, rng.integers(0, 3, (5, 200)))
    values[0], slots, weights = np.nan, np.arange(200) // run % 5, rng.random(200)
    sums, seen = slot_sums(values, slots, weights)
    for slot in range(5):
        own = values[:, slots == slot]
        np.testing.assert_array_equal(sums[:, slot], np.nansum(own, axis=1))
        np.testing.assert_allclose(seen[:, slot], ~np.isnan(own) @ weights[slots == slot])
