"""Demands in whole networks, as the EPANET engine delivers them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import wntr
from wntr.epanet.toolkit import ENepanet

import aquamotif as am
from naive.homes import (
    homes,
    zones,
)

NETWORKS = Path(wntr.__file__).parent / "library" / "networks"
LITRES_AN_HOUR_IN_GPM = 227.124707
DURATION, START_CLOCK, DEMAND, N_NODES, JUNCTION = 0, 10, 9, 0, 0
"""The engine's codes."""


@pytest.fixture(scope="module")
def inflows():
    inflows = zones(np.random.default_rng(0), 2, 200, 28) * 30
    return inflows * np.where(inflows.columns.hour == 19, 1.5, 1)


def study(inflows):
    return am.demand_patterns(am.Readings(inflows, unit="L", role="zone"))


def delivered(path):
    """Return a week's demands in litres an hour, by junction and hour of the clock."""
    engine = ENepanet()
    engine.ENopen(str(path), str(path.with_suffix(".rpt")), "")
    engine.ENsettimeparam(DURATION, 167 * 3600)
    nodes = [
        node + 1
        for node in range(engine.ENgetcount(N_NODES))
        if engine.ENgetnodetype(node + 1) == JUNCTION
    ]
    names = [engine.ENgetnodeid(node) for node in nodes]
    first_hour = engine.ENgettimeparam(START_CLOCK) // 3600
    engine.ENopenH()
    engine.ENinitH(0)
    demands = {}
    while not demands or engine.ENnextH():
        hour = engine.ENrunH() / 3600
        demands[hour] = [engine.ENgetnodevalue(node, DEMAND) for node in nodes]
    engine.ENcloseH()
    engine.ENclose()
    table = pd.DataFrame(demands, names)[list(range(168))] * LITRES_AN_HOUR_IN_GPM
    return table.set_axis((table.columns.astype(int) + first_hour) % 24, axis=1)


def copy_of(name, folder, old="", new=""):
    path = folder / "own.inp"
    path.write_text((NETWORKS / f"{name}.inp").read_text().replace(old, new))
    return path


@pytest.mark.parametrize(
    ("name", "hourly", "peak"),
    [("Net1", False, [18, 19]), ("Net1", True, [19]), ("Net2", False, [19]), ("Net3", False, [19])],
)
def test_the_engine_delivers_the_measured_water_at_the_measured_hour(
    inflows, tmp_path, name, hourly, peak
):
    found = study(inflows[:1])
    path = found.to_epanet(tmp_path / "new.inp", network=NETWORKS / f"{name}.inp", hourly=hourly)
    demands = delivered(path).clip(lower=0).sum()
    assert demands.mean() == pytest.approx(inflows.iloc[0].mean(), rel=1e-5)
    by_hour = demands.groupby(level=0).mean()
    assert by_hour.index[by_hour > 0.9999 * by_hour.max()].tolist() == peak

    written = path.read_bytes()
    for network in path, NETWORKS / f"{name}.inp":
        assert found.to_epanet(path, network=network, hourly=hourly).read_bytes() == written


def test_a_source_keeps_supplying(inflows, tmp_path):
    own = copy_of("Net2", tmp_path)
    path = study(inflows[:1]).to_epanet(tmp_path / "new.inp", network=own)
    np.testing.assert_allclose(delivered(path).loc["1"], delivered(own).loc["1"], rtol=1e-5)


def test_districts_are_spread_by_present_demands_and_the_rest_stays(inflows, tmp_path):
    model = wntr.network.WaterNetworkModel(str(NETWORKS / "Net1.inp"))
    model.options.hydraulic.demand_multiplier = 1.6
    wntr.network.write_inpfile(model, str(own := tmp_path / "own.inp"))
    districts = {"M000": ["10", "11", "13"], "M001": ["22"]}
    found = study(inflows)
    demands = delivered(
        found.to_epanet(tmp_path / "new.inp", districts, network=model, hourly=True)
    )
    first, second = inflows.mean(axis=1)
    np.testing.assert_allclose(
        demands.loc[["10", "11", "13", "22"]].mean(axis=1),
        [0, 0.6 * first, 0.4 * first, second],
        rtol=1e-5,
    )
    np.testing.assert_allclose(
        demands.loc[["12", "31"]], delivered(own).loc[["12", "31"]], rtol=1e-5
    )
    assert model.pattern_name_list == ["1"]
    with pytest.raises(am.InputError, match="junctions of its own"):
        found.to_epanet(tmp_path / "new.inp", network=own)


def test_districts_that_share_a_junction_are_written_the_same_again(inflows, tmp_path):
    districts = {"M000": ["11", "12"], "M001": ["12", "13"]}
    path = study(inflows).to_epanet(tmp_path / "new.inp", districts, network=NETWORKS / "Net1.inp")
    written = path.read_bytes()
    assert study(inflows).to_epanet(path, districts, network=path).read_bytes() == written


def test_a_second_call_replaces_its_own_patterns_and_no_others(inflows):
    model = wntr.network.WaterNetworkModel(str(NETWORKS / "Net1.inp"))
    north, south = (study(inflows[row : row + 1].set_axis(["total"])) for row in (0, 1))
    ids = [
        found.to_wntr(model, {"total": at})
        for found, at in ((north, "11"), (south, "22"), (north, "11"), (south, "22"))
    ]
    assert ids[:2] == ids[2:]
    assert ids[0] != ids[1]
    assert len(model.pattern_name_list) == 3
    assert len(model.get_node("11").demand_timeseries_list) == 1


def test_no_network_is_replaced_and_a_bad_one_is_named(inflows, tmp_path):
    found, own = study(inflows[:1]), copy_of("Net1", tmp_path)
    edited = found.to_epanet(tmp_path / "new.inp", network=own)
    edited.write_bytes(edited.read_bytes().replace(b"[TITLE]", b"[TITLE]\nOurs"))
    for path in own, edited:
        before = path.read_bytes()
        with pytest.raises(am.InputError, match="would be replaced"):
            found.to_epanet(path, network=own)
        assert path.read_bytes() == before
    with pytest.raises(am.InputError, match=r"own\.inp cannot be read"):
        found.to_epanet(
            tmp_path / "other.inp", network=copy_of("Net1", tmp_path, "[PIPES]", "[PIPS]")
        )
    with pytest.raises(am.InputError, match="network"):
        found.to_epanet(tmp_path / "other.inp", "all")


def test_peaks_are_those_that_were_measured(inflows):
    found = study(inflows)
    for name, hours in [("total", inflows.sum()), *inflows.iterrows()]:
        peaks, days = found.peaks.loc[name], hours.resample("D").mean()
        assert (peaks["max_hour"], peaks["max_day"]) == (hours.idxmax(), days.idxmax())
        expected = [hours.max(), hours.quantile(0.99), days.max(), days.quantile(0.99)]
        factors = peaks[["max_hour_factor", "p99_hour_factor", "max_day_factor", "p99_day_factor"]]
        np.testing.assert_allclose(factors.to_numpy(float) * hours.mean(), expected)
    assert (found.peaks["max_hour_factor"][1:] > found.demands["daily_curve_peak"]).all()
    assert (
        f"highest hour was {found.peaks['max_hour_factor'].iloc[0]:.2f} times"
        in found.findings()[0]
    )


def test_each_group_of_customers_has_its_peaks(rng):
    use = homes(rng, 8, 21)
    groups = pd.Series(["north", "south"] * 4, use.index)
    peaks = am.demand_patterns(am.Readings(use), groups).peaks
    hours = use.groupby(groups).sum()
    np.testing.assert_allclose(peaks["max_hour_factor"][1:], hours.max(axis=1) / hours.mean(axis=1))
