"""A study and an alert kind are each declared once, and all else follows from that."""

import dataclasses
import json
import sys
import types

import numpy as np
import pandas as pd
import pytest

import aquamotif as am
from aquamotif import _core
from aquamotif._base.document import Picture, Plot, Section, Text
from aquamotif.data.steps import Step
from aquamotif.studies import analysis, registry, summarizing
from aquamotif.studies.alerts import kinds, section, stoppages, study
from aquamotif.studies.alerts.kind import AlertKind, Urgency
from aquamotif.studies.declaration import Study


@pytest.fixture(scope="module")
def readings():
    return am.datasets.make_town(5, 40, fault_share=0).readings


def use_kinds(monkeypatch, table):
    for kind in table:
        monkeypatch.setitem(kinds.BY_NAME, kind.name, kind)
    for module in kinds, section, study:
        monkeypatch.setattr(module, "KINDS", table)


def test_a_new_study_needs_only_its_module_and_its_name(readings, tmp_path, monkeypatch):
    peaks = Step("peaks", lambda block: block.volumes.max(axis=1).to_frame("peak"))
    module = types.ModuleType("peaks")
    module.STUDY = Study(
        title="Peak hours",
        needs=lambda readings: [peaks],
        run=lambda context: context.chosen.result(peaks),
        section=lambda table, context: Section(
            blocks=[Text("Peaks."), Picture("Bars", [Plot(table.plot.bar)])],
            findings=[f"The highest hour is {table['peak'].max():.0f}."],
            tables={"peaks.csv": table},
            by_meter=table,
            summary=table,
        ),
        files=("peaks.csv",),
    )
    monkeypatch.setitem(sys.modules, "aquamotif.studies.peaks", module)
    for reader in analysis, summarizing:
        monkeypatch.setattr(reader, "STUDIES", (*registry.STUDIES, "peaks"))

    saved = am.summarize(readings.volumes).save(tmp_path / "summary.parquet")
    found = am.analyze(am.load(saved), studies="peaks")
    assert found.peaks["peak"].tolist() == readings.volumes.max(axis=1).tolist()
    assert "Peak hours" in found.write(tmp_path).read_text()
    assert "peak" in pd.read_csv(tmp_path / "meters.csv")
    assert len(json.loads((tmp_path / "summary.json").read_text())["studies"]["peaks"]) == 5


def test_a_new_alert_kind_needs_only_its_rule_and_its_row(readings, tmp_path, monkeypatch):
    def rules(meters, calendar, limits):
        peaks = np.argwhere(meters.cells.values > limits["peak_rate"])
        return [("peak", row, column, column + 1, False, np.nan, 1.0, 1) for row, column in peaks]

    monkeypatch.setattr(_core, "alerts", rules)
    highest = readings.volumes.max(axis=None)
    peak = AlertKind(
        name="peak",
        noun="a peak",
        urgency=Urgency.WRONG,
        thresholds={"peak_rate": highest - 0.5},
        reason=lambda alert, unit: "it peaked",
        method=lambda limits, readings: f"A peak is over {limits['peak_rate']}.",
    )
    use_kinds(monkeypatch, (*kinds.KINDS, peak))
    page = am.analyze(readings, studies="alerts").write(tmp_path).read_text()
    assert all(text in page for text in ("it peaked", f"over {highest - 0.5}."))
    assert "peak" not in set(am.meter_alerts(readings, peak_rate=highest)["kind"])


def test_the_words_for_a_threshold_follow_its_value(readings, tmp_path, monkeypatch):
    sooner = dataclasses.replace(stoppages.NO_FLOW, thresholds={"no_flow_days": 9})
    use_kinds(
        monkeypatch, tuple(sooner if kind.name == "no_flow" else kind for kind in kinds.KINDS)
    )
    assert "No flow is 9 days" in am.analyze(readings, studies="alerts").write(tmp_path).read_text()


def test_each_study_declares_the_files_that_it_writes():
    volumes = am.datasets.make_town(20, 320).readings.volumes
    inflow = (1.25 * volumes.sum()).to_frame("main").T + 1
    found = am.analyze(am.Readings(pd.concat([volumes, inflow]), unit="L"))
    written = {
        chapter.anchor: {*chapter.section.tables, *chapter.section.files}
        for chapter in found._chapters
    }
    for name in registry.STUDIES:
        assert written[name] == set(registry.declared(name).files)


def test_no_two_steps_share_a_name(readings):
    functions = {}
    for step in summarizing.usual_steps(readings):
        assert functions.setdefault(step.name, step.function) is step.function


def test_a_study_that_did_not_run(readings):
    found = am.analyze(readings, studies=["night"])
    assert isinstance(found, am.Analysis)
    assert (found.night, found.days, list(found.skipped)) == (None, {}, ["night"])
    assert "night" not in am.analyze(readings).skipped
