"""The report's section on demand."""

from functools import partial

from aquamotif._base.document import Block, Picture, Plot, Section, Table, Text
from aquamotif.data import wording
from aquamotif.studies.declaration import Context
from aquamotif.studies.demand.study import DemandPatterns


def make_section(study: DemandPatterns, context: Context) -> Section:
    pattern = "daily" if study.weekly.isna().any(axis=None) else "weekly"
    per_hour = f"{wording.unit_name(study.unit)}/h"
    names = {
        "n_meters": "meters",
        "base_demand": f"base demand, {per_hour}",
        "per_meter": f"per meter, {per_hour}",
    }
    blocks: list[Block] = [
        Text(
            "Base demand times multiplier gives back the measured volume. "
            "demand_patterns.inp has these patterns for EPANET."
        ),
        Picture(f"Each group's {pattern} multipliers.", [Plot("demand", study, pattern)], 2.6),
        Table(study.demands.rename(columns=names), "demand.csv"),
    ]
    tables = {"demand.csv": study.demands.join(getattr(study, pattern).add_prefix("hour_"))}
    method = (
        "Summed volumes by hour of the week, with each meter's gaps filled from its own "
        "typical hour, over their mean."
    )
    return Section(
        blocks=blocks,
        findings=study.findings()[:1],
        method=method,
        tables=tables,
        files={"demand_patterns.inp": partial(study.to_epanet, pattern=pattern)},
        summary=study.summary(),
    )
