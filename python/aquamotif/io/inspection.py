"""Saying how a source was read, and how to read it so again."""

import datetime
import shlex
from itertools import groupby
from typing import Any

from aquamotif._base.checks import listed
from aquamotif.data import periods, wording
from aquamotif.data.countries import is_utc
from aquamotif.data.readings import Readings
from aquamotif.data.statistics import STATISTICS
from aquamotif.data.units import GALLON
from aquamotif.io.options import Options
from aquamotif.io.place.dates import DAY_FIRST, MONTH_FIRST
from aquamotif.io.place.plan import Plan
from aquamotif.io.read import read_with_plan
from aquamotif.io.spec import ColumnSpec, Form, Role, TableSpec

_SHOWN = 8
_WIDEST_HEADER = 40


def inspect(source: Any, **options: Any) -> str:
    """Return what was recognised in a source, its quality, and the options that repeat the reading."""
    readings, plan, description = read_with_plan(source, given := Options(**options))
    specs = [one.spec for one in description.tables]
    meters, notes = readings.result(STATISTICS), readings.notes
    measured, estimated, missing = meters[["measured", "estimated", "missing"]].mean()
    by_meter = notes.dropna(subset="meter").sort_values("amount", ascending=False, kind="stable")
    counts = by_meter.groupby("kind").agg(meters=("meter", "nunique"), readings=("count", "sum"))
    repeat = _repeating_options(readings, plan, specs, given)
    parts = {
        "Recognised": [
            f"{wording.plural(len(readings), 'meter')} from {readings.edges[0]} to "
            f"{readings.edges[-1]}",
            *notes.loc[notes["meter"].isna(), "note"],
        ],
        "Columns": _column_table(specs[0]),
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


def _column_table(spec: TableSpec) -> list[str]:
    """Return a line for each column, with its role. A long run of values takes two."""

    def cells(column: ColumnSpec) -> list[str]:
        details = [column.remark] if column.remark else []
        if column.unit:
            details.append(f"in {column.unit}")
        if column.kept:
            details.append(f"only {', '.join(column.kept)}")
        return [str(column.place), column.header[:_WIDEST_HEADER], column.role, "; ".join(details)]

    rows = []
    for role, run in groupby(spec.columns, lambda column: column.role):
        columns = [
            column for column in run if column.header or role != Role.UNUSED or column.remark
        ]
        if role == Role.VALUE and len(columns) > _SHOWN:
            rows += [
                cells(columns[0]),
                ["", f"and {len(columns) - 2:,} more", "", ""],
                cells(columns[-1]),
            ]
        else:
            rows += map(cells, columns)
    widths = [max(len(row[place]) for row in rows) for place in range(3)]
    return [
        f"{place:>{widths[0]}}  {header:<{widths[1]}}  {role:<{widths[2]}}  {details}".rstrip()
        for place, header, role, details in rows
    ]


def _repeating_options(
    readings: Readings, plan: Plan, specs: list[TableSpec], given: Options
) -> dict[str, Any]:
    def name(columns: list[ColumnSpec], spec: TableSpec) -> Any:
        headers = [column.header for column in spec.columns]
        names = [
            own.header if own.header and headers.count(own.header) == 1 else own.place
            for own in columns
        ]
        return names[0] if len(names) == 1 else names or None

    def columns(spec: TableSpec) -> dict[str, Any]:
        are_few = spec.form in (Form.LONG, Form.WIDE) and len(spec.values) <= _SHOWN
        times = (
            [spec.columns[place] for place in spec.time.places]
            if spec.time and not spec.until
            else []
        )
        return {
            "meter": name(spec.having(Role.METER), spec),
            "time": name(times, spec),
            "value": name(spec.values, spec) if are_few else None,
        }

    kinds, zone = plan.meters["kind"].unique(), plan.clock.zone
    if is_utc(zone):
        # It is the stamps' own, and naming it would call it the local clock.
        zone = None
    elif isinstance(zone, datetime.timezone):
        zone = f"{readings.times[0]:%z}"
    distinct = list({id(spec.columns): spec for spec in specs}.values())
    found = (
        columns(specs[0]) if all(columns(spec) == columns(specs[0]) for spec in distinct) else {}
    )
    found |= {
        "kind": str(kinds[0]).replace("counter", "register") if len(kinds) == 1 else None,
        "unit": None
        if plan.source_unit is None or plan.source_unit.amount == GALLON
        else str(plan.source_unit),
        "timezone": zone and str(zone),
        "dayfirst": {DAY_FIRST: True, MONTH_FIRST: False}.get(plan.clock.order or ""),
        "stamps": plan.stamps if set(kinds) != {"register"} else None,
        "interval": periods.in_words(plan.interval).replace(" ", ""),
        "role": readings.role,
    }
    if any(spec.having(Role.PREVIOUS) for spec in distinct):
        # No option names a difference of two columns.
        found |= {"value": None, "kind": None}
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
