"""The report's section on demand."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from aquamotif._base.document import Block, Picture, Plot, Section, Table, Text
from aquamotif.data.flows import FlowUnit
from aquamotif.studies.declaration import Context
from aquamotif.studies.demand.study import DemandPatterns


def make_section(study: DemandPatterns, context: Context) -> Section:
    pattern = "daily" if study.weekly.isna().any(axis=None) else "weekly"
    unit = FlowUnit.of(context.readings)
    per_hour = unit.name
    flows = ["base_demand", "per_meter"]
    demands = study.demands.assign(**{name: study.demands[name] * unit.factor for name in flows})
    peaks = study.peaks.assign(mean=study.peaks["mean"] * unit.factor)
    names = {
        "n_meters": "meters",
        "base_demand": f"base demand, {per_hour}",
        "per_meter": f"per meter, {per_hour}",
    }
    names |= {
        "daily_curve_peak": "top of the average day",
        "weekly_curve_peak": "top of the average week",
    }
    peak_names = {
        "mean": f"mean, {per_hour}",
        "max_day_factor": "highest day",
        "max_day": "on",
        "p99_day_factor": "99% of days within",
        "max_hour_factor": "highest hour",
        "max_hour": "at",
        "p99_hour_factor": "99% of hours within",
    }
    text = "Base demand times multiplier gives back the measured volume."
    files: dict[str, Callable[[Path], object]] = {}
    if context.readings.supply == "water":
        text += " demand_patterns.inp has these patterns for EPANET."
        files["demand_patterns.inp"] = partial(study.to_epanet, pattern=pattern)
    blocks: list[Block] = [
        Text(text),
        Picture(f"Each group's {pattern} multipliers.", [Plot("demand", study, pattern)], 2.6),
        Table(demands.rename(columns=names), "demand.csv"),
        Text(
            "An averaged curve is lower than most real days. These peaks were measured, as multiples of the mean."
        ),
        Table(peaks.rename(columns=peak_names), "demand_peaks.csv"),
    ]
    tables = {
        "demand.csv": study.demands.join(getattr(study, pattern).add_prefix("hour_")),
        "demand_peaks.csv": study.peaks,
    }
    method = (
        "Each meter's measured use by hour of the week, scaled to all its use while in service, "
        "then summed and divided by the mean. Gaps are filled from the meter's own typical hour."
    )
    return Section(
        blocks=[],
        details=blocks,
        measures={"demand.csv": dict.fromkeys(flows, "flow"), "demand_peaks.csv": {"mean": "flow"}},
        findings=study.findings()[:1],
        method=method,
        tables=tables,
        files=files,
        summary=study.summary(),
    )
