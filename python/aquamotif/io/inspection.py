"""Saying how a source was read, and how to read it so again."""

import datetime
import shlex
from typing import Any

from aquamotif._base.checks import listed
from aquamotif.data import periods, wording
from aquamotif.data.readings import Readings
from aquamotif.data.statistics import STATISTICS
from aquamotif.data.units import GALLON
from aquamotif.io.columns import Column
from aquamotif.io.dates import DAY_FIRST, MONTH_FIRST
from aquamotif.io.layout import Layout
from aquamotif.io.options import Options
from aquamotif.io.plan import Plan
from aquamotif.io.read import read_with_plan

_SHOWN = 8


def inspect(source: Any, **options: Any) -> str:
    """Return what was recognised in a source, its quality, and the options that repeat the reading."""
    readings, plan, layouts = read_with_plan(source, given := Options(**options))
    meters, notes = readings.result(STATISTICS), readings.notes
    measured, estimated, missing = meters[["measured", "estimated", "missing"]].mean()
    by_meter = notes.dropna(subset="meter").sort_values("amount", ascending=False, kind="stable")
    counts = by_meter.groupby("kind").agg(meters=("meter", "nunique"), readings=("count", "sum"))
    repeat = _repeating_options(readings, plan, layouts, given)
    parts = {
        "Recognised": [
            f"{wording.plural(len(readings), 'meter')} from {readings.edges[0]} to "
            f"{readings.edges[-1]}",
            *notes.loc[notes["meter"].isna(), "note"],
        ],
        "Quality": [
            f"{meters['volume'].sum():,.10g} {wording.unit_name(readings.unit)} in all",
            f"{measured:.1%} of the intervals are measured, {estimated:.1%} estimated and "
            f"{missing:.1%} missing",
            f"{wording.plural(int((meters['measured'] < 0.5).sum()), 'meter')} with less "
            "than half measured, "
            f"{int((meters['volume'] == 0).sum()):,} with no use",
            *(
                f"{kind}: {wording.plural(n, 'reading')} of {wording.plural(m, 'meter')}"
                for kind, m, n in counts.itertuples()
            ),
        ],
        "Largest repairs": [
            f"{row.meter}, {row.start}: {row.note}"
            for row in by_meter.dropna(subset="amount")[:_SHOWN].itertuples()
        ],
        "To read it the same way": [
            " ".join(_flags(repeat)),
            f"read_meters(..., {', '.join(f'{name}={value!r}' for name, value in repeat.items())})",
        ],
    }
    lines = (
        line
        for title, part in parts.items()
        if part
        for line in [title, *(f"  {text}" for text in part)]
    )
    return "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines)


def _repeating_options(
    readings: Readings, plan: Plan, layouts: list[Layout], given: Options
) -> dict[str, Any]:
    def name(columns: list[Column]) -> Any:
        names = [column.header.text or column.place for column in columns]
        return names[0] if len(names) == 1 else names or None

    def columns(layout: Layout) -> dict[str, Any]:
        few = layout.form in ("long", "wide") and len(layout.values) <= _SHOWN
        return {
            "meter": name([layout.meter] if layout.meter else []),
            "time": None if layout.until else name(layout.time),
            "value": name(layout.values) if few else None,
            "decimal": layout.decimal,
        }

    kinds, zone = plan.meters["kind"].unique(), plan.clock.zone
    if isinstance(zone, datetime.timezone):
        zone = f"{readings.times[0]:%z}" if zone.utcoffset(None) else "UTC"
    found = (
        columns(layouts[0])
        if all(columns(layout) == columns(layouts[0]) for layout in layouts)
        else {}
    )
    found |= {
        "kind": str(kinds[0]) if len(kinds) == 1 else None,
        "unit": None
        if plan.source_unit is None or plan.source_unit.amount == GALLON
        else str(plan.source_unit),
        "timezone": zone and str(zone),
        "dayfirst": {DAY_FIRST: True, MONTH_FIRST: False}.get(plan.clock.order or ""),
        "stamps": plan.stamps if set(kinds) != {"register"} else None,
        "interval": periods.in_words(plan.interval).replace(" ", ""),
        "role": readings.role,
    }
    own = {key: value for key, value in vars(given).items() if value != getattr(Options, key)}
    return {key: value for key, value in (found | own).items() if value is not None}


def _flags(options: dict[str, Any]) -> list[str]:
    flags = []
    for name, value in options.items():
        if isinstance(value, bool):
            flags.append(f"--{'' if value else 'no-'}{name}")
        else:
            values = (
                [f"{k}={v}" for k, kept in value.items() for v in listed(kept)]
                if name == "where"
                else listed(value)
            )
            flags += [f"--{name.replace('_', '-')}={shlex.quote(str(one))}" for one in values]
    return flags
