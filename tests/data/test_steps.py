"""The results of steps are kept by name, for readings and summaries alike."""

import threading

import numpy as np
import pandas as pd
import pytest

import aquamotif as am
from aquamotif.data import readings as readings_module
from aquamotif.data.steps import Step
from aquamotif.preprocessing import describe, period_means


@pytest.fixture
def frame():
    return am.datasets.make_town(16, 30, fault_share=0).readings.volumes.copy()


@pytest.fixture(params=["readings", "summary"])
def source(request, frame):
    return am.Readings(frame) if request.param == "readings" else am.summarize(frame)


def test_each_name_and_setting_has_its_own_result_and_runs_once(source, frame):
    calls = []

    def scaled(block, factor):
        calls.append(factor)
        return factor * block.volumes.sum(axis=1).to_frame()

    for _ in range(2):
        for factor in 1, 2:
            found = source.result(Step("scaled", scaled).using(factor=factor))
            np.testing.assert_array_equal(found[0], factor * frame.sum(axis=1))
    assert calls == [1, 2]
    assert source.result(Step("meters", lambda block: len(block), summed=True)) == 16
    assert source.result(Step("times", lambda block: len(block.times), summed=True)) == 720


def test_changing_a_result_does_not_change_what_is_kept(source):
    means = period_means(source)
    expected = means.to_numpy(copy=True)
    means.iloc[0, 0] = -1
    np.testing.assert_array_equal(period_means(source), expected)


def test_editing_the_volumes_is_noticed(frame):
    readings = am.read_meters(frame).resample("day")
    before = describe(readings)["volume"].iloc[0]
    readings.volumes.iloc[0, 5] += 1000
    assert describe(readings)["volume"].iloc[0] == before + 1000
    readings.estimated.iloc[0] = True
    assert describe(readings)["measured"].iloc[0] == 0


def test_a_report_takes_few_passes(frame, monkeypatch):
    passes, map_blocks = [], am.Readings.map_blocks

    def counted(self, task):
        # A step that resamples its one block makes no pass of its own.
        if len(self) == len(frame) and "resample" not in repr(task).partition("[")[0]:
            passes.append(task)
        return map_blocks(self, task)

    monkeypatch.setattr(am.Readings, "map_blocks", counted)
    am.analyze(am.Readings(frame)).findings()
    # One looks for an inflow, and one serves all studies.
    assert len(passes) == 2


@pytest.mark.parametrize(
    "call",
    [
        lambda frame: am.analyze(am.Readings(frame), n_jobs=1).findings(),
        lambda frame: am.local_patterns(am.Readings(frame), n_jobs=1),
        lambda frame: am.daily_patterns(am.Readings(frame), n_jobs=1),
        lambda frame: am.meter_alerts(am.Readings(frame), n_jobs=1),
        lambda frame: am.demand_patterns(am.Readings(frame), n_jobs=1),
        lambda frame: am.night_flows(am.Readings(frame), n_jobs=1),
        lambda frame: am.water_balance(am.Readings(frame), "M01", n_jobs=1),
        lambda frame: describe(am.read_meters(frame, n_jobs=1).resample("day")),
        lambda frame: describe(am.summarize(frame, n_jobs=1).resample("day")),
    ],
)
def test_one_job_starts_no_thread(frame, monkeypatch, call):
    started, start = [], threading.Thread.start

    def counted(thread):
        started.append(thread)
        start(thread)

    monkeypatch.setattr(readings_module, "BLOCK_CELLS", 2000)
    monkeypatch.setattr(threading.Thread, "start", counted)
    call(frame)
    assert not started
    am.local_patterns(am.Readings(frame), n_jobs=2)
    assert started


def test_keys_do_not_depend_on_how_a_period_is_spelt():
    step = Step("means", max)
    assert (
        step.using(period=pd.Timedelta(hours=24), n=1).key
        == step.using(n=1, period=pd.Timedelta(days=1)).key
    )
