import numpy as np
import pandas as pd
import pytest

import aquamotif as am
from aquamotif.preprocessing import annual_profiles
from aquamotif.studies.segments.models import merge_sparse
from naive import planted


def test_profiles_are_equation_1_from_measured_hours():
    readings = planted.customers(5, 2, 0, start="2023-07-01")[0]
    volumes, estimated = readings.volumes.copy(), np.zeros(readings.volumes.shape, bool)
    volumes.iloc[0, :40], estimated[0, :40] = 1e6, True
    measured = volumes.mask(estimated)
    expected = measured.T.groupby(volumes.columns.month).mean().T.div(measured.mean(axis=1), axis=0)
    np.testing.assert_allclose(
        annual_profiles(am.Readings(volumes, estimated)), expected, rtol=5e-3
    )


def test_the_town_has_its_four_kinds_of_year(town):
    found = am.annual_segments(town.readings)
    sound = town.meters.drop(town.faults["meter"])["segment"].replace("business", "steady")
    assert planted.agreement(found.labels, pd.Series(pd.factorize(sound)[0], sound.index)) >= 0.95
    assert found.groups["description"].str.contains("falls by .* in August").sum() == 1
    assert (found.groups["stability"] > 0.7).all()
    assert found.groups["volume_share"].sum() == pytest.approx(1, abs=0.06)
    assert set(found.scores.index.get_level_values("model")) == {
        "A",
        "B",
        *(f"C{a}{b}" for a in range(4, 9) for b in (1, 2)),
    }


def test_the_choice_can_be_overridden():
    readings = planted.customers(120, 4, 0)[0]
    assert len(am.annual_segments(readings, n_segments=2).groups) == 2
    assert am.annual_segments(readings, choice=("C52", 3)).scores.loc[("C52", 3), "chosen"]
    with pytest.raises(am.InputError, match="row of scores"):
        am.annual_segments(readings, choice=("Z", 3))


def test_a_short_file_is_segmented_by_its_week():
    town = am.datasets.make_town(150, 42, start="2023-07-01", n_events=0, fault_share=0)
    with pytest.raises(am.TooLittleData, match="by='week'"):
        am.annual_segments(town.readings)
    found = am.annual_segments(town.readings, by="week")
    (offices,) = found.labels[town.meters["kind"] == "business"].unique()
    assert "stops at weekends" in found.groups.loc[offices, "description"]
    assert found.groups.loc[offices, "size"] == (town.meters["kind"] == "business").sum()


def test_merging_by_the_rule_of_the_paper():
    rows = np.array([-1, 1, -1, 1, -1, 1, 0.5, 1.5, 50, 51, 90.0])[:, None]
    labels = np.array([0] * 6 + [1, 2, 3, 4, 5])
    assert merge_sparse(rows, labels, 6, paper=True).tolist() == [0] * 7 + [-1, 1, 1, -1]
    assert merge_sparse(rows, labels, 6, paper=False).tolist() == [0] * 8 + [-1] * 3


def test_alicante(alicante):
    found = am.annual_segments(alicante)
    assert len(found.table) == 92
    assert found.labels.count() >= 65
    assert found.groups["description"].iloc[0] == "use is steady all year"
