"""Stuck values, coarse registers and energy."""

import re

import numpy as np
import pytest

import aquamotif as am
from naive.homes import (
    alerted,
    dials,
    homes,
    read,
    zones,
)


@pytest.mark.parametrize("as_register", [False, True])
def test_a_stuck_value_is_no_leak(rng, as_register):
    use = homes(rng, 6, 100)
    use.iloc[0, 900:] = 17
    use.iloc[1, 1200:] += 25
    readings = read(dials(use) / 1000, "register (m3)") if as_register else read(use)
    assert (alerted(readings, "stuck"), alerted(readings, "leak")) == (["M000"], ["M001"])
    stuck = am.meter_alerts(readings, segments=False).query("kind == 'stuck'").iloc[0]
    assert (stuck["start"], stuck["ongoing"]) == (use.columns[900], True)


def test_a_steady_leak_in_an_empty_home_is_not_stuck(rng):
    use = homes(rng, 2, 60)
    use.iloc[:, 700:1000] = 0
    use.iloc[0, 500:] += 20
    use.iloc[1, 800:1000] += 20
    readings = read(use)
    assert (alerted(readings, "stuck"), alerted(readings, "leak")) == ([], ["M000", "M001"])


@pytest.mark.parametrize("hour", [3, 19])
def test_a_zone_that_is_stuck(rng, hour):
    inflows = zones(rng, 3, 150, 30)
    inflows.iloc[1, 480 + hour :] = inflows.iloc[1, 480 + hour]
    readings = read(inflows)
    alerts = am.meter_alerts(readings)
    assert alerts[["meter", "kind", "ongoing"]].to_numpy().tolist() == [["M001", "stuck", True]]
    assert alerted(am.Readings(inflows, role="zone"), "stuck") == ["M001"]
    base = am.demand_patterns(readings).demands.loc["M001", "base_demand"]
    assert base == pytest.approx(inflows.iloc[1, :480].mean(), rel=0.01)
    assert am.night_flows(readings).nights.loc["M001"].iloc[21:].isna().all()


@pytest.mark.parametrize(("step", "rate"), [(1000, 400), (1000, 250), (10, 6)])
def test_a_leak_of_less_than_a_step_an_hour(rng, step, rate):
    use = homes(rng, 30, 100)
    use.iloc[0, 1200:] += rate
    alerts = am.meter_alerts(read(dials(use) // step * step, "register (L)"), segments=False)
    leaks = alerts[alerts["kind"] == "leak"]
    assert set(leaks["meter"]) == {"M000"}
    assert leaks["volume"].sum() == pytest.approx(1200 * rate, rel=0.5)


@pytest.mark.parametrize(
    ("header", "ids", "title"),
    [
        ("use (kWh)", "meter", "Energy"),
        ("use (kWh)", "zone", "Energy"),
        ("gas (m3)", "meter", "Gas"),
    ],
)
def test_energy_raises_no_leak_and_is_not_called_water(tmp_path, header, ids, title):
    use = homes(np.random.default_rng(0), 14, 20) / 50 + 0.05
    analysis = am.analyze(read(use, header, ids))
    assert analysis.alerts.empty
    page = analysis.write(tmp_path).read_text()
    text = re.sub(r"<(script|style|svg).*?</\1>|<[^>]*>", " ", page, flags=re.DOTALL)
    assert f"{title} use of 14" in text
    assert not re.findall(r"(?i).{0,30}\b(?:water|leak|epanet).{0,30}", text)


def test_gas_beside_electricity_is_energy_and_a_street_is_not(rng):
    use = homes(rng, 2, 5) + 1
    for names, supply in (
        (["Gas", "Electricity delivered"], "energy"),
        (["Gas Street", "Gas Lane"], "water"),
    ):
        table = use.set_axis(names).T.rename_axis("time").reset_index()
        assert am.read_meters(table, value=names).supply == supply
