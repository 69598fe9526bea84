"""The reader's steps, in order."""

import datetime
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pyarrow as pa

from aquamotif import _core
from aquamotif._base.errors import InputError, Option
from aquamotif.data import periods
from aquamotif.data.duplicates import FINGERPRINTS, duplicate_notes
from aquamotif.data.notes import Note, join_notes, notes_table
from aquamotif.data.readings import MeterData, Readings
from aquamotif.io import sources
from aquamotif.io.columns import listing
from aquamotif.io.kinds import decide_role
from aquamotif.io.layout import Layout, find_layout
from aquamotif.io.options import Column, Options
from aquamotif.io.outline import NoTimeColumn
from aquamotif.io.plan import Plan, make_plan
from aquamotif.io.records import Records
from aquamotif.io.tables import Part, SheetTable, Table

MAX_CELLS = 1_000_000_000
MAX_CELLS_PER_READING = 1000
"""Past ten million cells, a grid so much larger than the data has the wrong step."""


def read_meters(
    source: Any,
    *,
    meter: Column | None = None,
    time: Column | Sequence[Column] | None = None,
    value: Column | Sequence[Column] | None = None,
    kind: str | None = None,
    unit: str | None = None,
    timezone: str | datetime.tzinfo | None = None,
    dayfirst: bool | None = None,
    stamps: str | None = None,
    interval: Any = None,
    role: str | None = None,
    repeats: str = "missing",
    where: Mapping[Column, Any] | None = None,
    missing: Sequence[str] | str = (),
    decimal: str | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    n_jobs: int | None = None,
) -> Readings:
    """Read a meter export into volumes on a time grid.

    Every option is worked out from the data where the data decide it. Where they do not, the
    error names the option that does.

    Parameters
    ----------
    source : path, list of paths, or a pandas, polars or Arrow table
        CSV (also compressed), Excel or Parquet files, or a folder of them.
    meter, time, value : str or int, optional
        Columns, by name or by position from 0. `time` may be a date and a time of day, and
        `value` several columns that are a meter each.
    kind : {"register", "volume", "flow"}, optional
    unit : str, optional
        The unit of the values, such as ``"m3"`` or ``"L/s"``. Columns that name another are
        converted to it.
    timezone : str or tzinfo, optional
        The zone of the local clock, such as ``"Europe/Madrid"``.
    dayfirst : bool, optional
        Whether 01/02/2024 is in February.
    stamps : {"start", "end"}, optional
        Which end of its interval the stamp of a volume or a flow marks.
    interval : str or Timedelta, optional
        The step of the grid, such as ``"15min"``, ``"day"`` or ``"month"``.
    role : {"customer", "zone"}, optional
    repeats : {"missing", "sum", "last"}
        What different values under one meter and time become. Exact repeats count once.
    where : dict, optional
        Keep only the rows in which each of these columns has this value, or one of a list.
    missing : str or list of str
        Further markers for "no value".
    decimal : {".", ","}, optional
    separator, encoding : str, optional
        Of a text file.
    sheet : str, optional
        Of a workbook. By default all sheets that hold readings are read.
    n_jobs : int, optional
        Threads; by default one for each core.

    Returns
    -------
    Readings

    Raises
    ------
    InputError
        If the source cannot be read, or could be read in two ways.

    Examples
    --------
    >>> import pandas as pd
    >>> export = pd.DataFrame({
    ...     "meter": ["007"] * 3,
    ...     "time": ["2024-05-01 00:00", "2024-05-01 01:00", "2024-05-01 03:00"],
    ...     "register (L)": [5200, 5230, 5270],
    ... })
    >>> readings = read_meters(export)
    >>> readings.volumes.loc["007"].tolist(), readings.estimated.loc["007"].tolist()
    ([30.0, 20.0, 20.0], [False, True, True])
    """
    options = Options(**{name: given for name, given in locals().items() if name != "source"})
    return read_with_plan(source, options)[0]


def read_with_plan(source: Any, options: Options) -> tuple[Readings, Plan, list[Layout]]:
    """Read a source, and also return how it was read."""
    ledger, name = _core.Ledger(), name_of(source)
    records = Records(ledger, options)
    layouts = read_tables(sources.tables(source, options), records, sources.is_several(source))
    records.report_troubles()
    plan = make_plan(
        records, layouts, ledger.stamp_counts(),
        lambda meters, clock: ledger.survey(meters, clock, options.n_jobs), name,
    )  # fmt: skip
    check_size(plan, MAX_CELLS, name)
    pa.default_memory_pool().release_unused()
    readings = plan.place(ledger, plan.meters, options.n_jobs)
    conclude(readings, records, source)
    return readings, plan, layouts


def name_of(source: Any) -> str:
    if isinstance(source, str | os.PathLike):
        return str(source)
    if isinstance(source, list | tuple) and source:
        return name_of(source[0]) + (f" and {len(source) - 1} more" if len(source) > 1 else "")
    return "the table"


def read_tables(
    tables: Iterable[Table], records: Records, several: bool, part: Part = (0, 1)
) -> list[Layout]:
    """Read tables into `records`, and return their layouts. `several` says that a file's name may be its meter's."""
    layouts: list[Layout] = []
    skipped: list[NoTimeColumn] = []
    for table in tables:
        with sources.reading(table.name):
            try:
                layout = find_layout(table, records.options)
            except NoTimeColumn as error:
                # Workbooks often have a sheet of remarks beside the readings.
                if not isinstance(table, SheetTable):
                    raise
                skipped.append(error)
                continue
            records.read(
                table,
                layout,
                _own_id(table, layout) if several or table.has_siblings else None,
                part,
            )
        if len(layouts) < 1000:
            layouts.append(layout)
        records.notes += _describe(table, layout) if len(layouts) <= 3 else []
    if skipped and not layouts:
        raise skipped[0]
    records.notes += [Note("left_out", str(error).partition(";")[0]) for error in skipped]
    return layouts


def _own_id(table: Table, layout: Layout) -> str:
    """Name a lone series after its file, less any part that only says which year or month it holds."""
    first = " ".join(cell for column in layout.time[:1] for cell in column.filled[:1])
    months = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
    for year in re.findall(r"(?:19|20)\d\d", first)[:1]:
        after = rf"(?:[-_ ]?(?:[01]\d|q[1-4]|{months})(?:[-_ ]?[0-3]\d)?)?"
        dated = rf"(?i)(?<![a-z\d])(?:(?:{months}|\d\d)[-_ ])?{year}{after}(?![a-z\d])"
        return (
            re.sub(dated, "", table.stem).strip("-_ .") or layout.values[0].header.name or "meter"
        )
    return table.stem


def _describe(table: Table, layout: Layout) -> list[Note]:
    forms = {
        "long": "a row for each reading",
        "wide": "a column for each meter",
        "across": "a column for each time",
        "days": "a row for each day",
    }
    parts = [
        f"{role} in {listing(columns)}"
        for role, columns in (
            ("meters", [layout.meter] if layout.meter else []),
            ("times", layout.time),
            ("ends", layout.until),
            ("values", layout.values if layout.form in ("long", "wide") else []),
            ("estimate flags", [layout.flag] if layout.flag else []),
        )
        if columns
    ]
    text = f"there is {forms[layout.form]} in {os.path.basename(table.name)}"
    text += f", with {'; '.join(parts)}" * bool(parts)
    return [
        Note("layout", text + (f". Not used: {listing(layout.unused)}" if layout.unused else ""))
    ]


def check_size(plan: Plan, most_cells: float, name: str) -> None:
    n_cells, n_readings = len(plan.meters) * len(plan.times), plan.meters["n_readings"].sum()
    size = (
        f"{name}: {len(plan.meters):,} meters by {len(plan.times):,} intervals of "
        f"{periods.in_words(plan.interval)}"
    )
    if n_cells > max(1e7, MAX_CELLS_PER_READING * n_readings):
        raise InputError(
            f"{size} would hold only {n_readings:,} readings, past the limit of "
            f"{MAX_CELLS_PER_READING:,} cells a reading; pass a longer ",
            Option("interval"),
        )
    if n_cells > most_cells:
        raise InputError(
            f"{size} are past the limit of {most_cells:,} cells; use summarize, or a longer ",
            Option("interval"),
        )


def conclude(readings: MeterData, records: Records, source: Any) -> None:
    """Add what takes all meters to know: their role, and which of them are copies."""
    readings.sources = tuple(sources.paths_read(source))
    readings.n_jobs = records.options.n_jobs
    prints = readings.result(FINGERPRINTS)
    per_hour = prints["mean"] * 3600 / periods.seconds(readings.interval)
    readings.role = records.options.role or decide_role(per_hour, readings.unit)
    notes = [*records.notes, *duplicate_notes(prints)]
    if readings.role == "zone" and not records.options.role:
        notes.append(
            Note("role", "the flows are so large that these are taken for zones, not customers")
        )
    readings.notes = join_notes([notes_table(notes), readings.notes])
