"""The reader's steps, in order."""

import datetime
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from aquamotif import _core
from aquamotif._base.errors import InputError, Option
from aquamotif._base.memory import release_memory
from aquamotif.data import periods
from aquamotif.data.duplicates import FINGERPRINTS, duplicate_notes
from aquamotif.data.notes import Note, join_notes, notes_table
from aquamotif.data.readings import MeterData, Readings
from aquamotif.io.describe.revising import revised
from aquamotif.io.describe.source import Described, Description, describe_source
from aquamotif.io.observed import Observed
from aquamotif.io.options import Column, Options
from aquamotif.io.parse.scan import Codebook, Piece, scan
from aquamotif.io.parse.verdict import judge
from aquamotif.io.place.plan import Plan, Scanned, make_plan
from aquamotif.io.place.ranking import latest_last
from aquamotif.io.place.role import decide_role, named_role
from aquamotif.io.sources import files
from aquamotif.io.spec import ColumnSpec, Form, Role

_MOST_SCANS = 4
"""One, one after further headers were found, one after the decimal mark changed, and one to spare."""
_MOST_LAYOUTS = 3
_MOST_NAMED = 8
MAX_CELLS = 1_000_000_000
MAX_CELLS_PER_READING = 1000
"""Past ten million cells, a grid so much larger than the data has the wrong step."""


def read_meters(
    source: Any,
    *,
    meter: Column | Sequence[Column] | None = None,
    time: Column | Sequence[Column] | None = None,
    value: Column | Sequence[Column] | None = None,
    ignore: Column | Sequence[Column] | None = None,
    multiplier: Column | None = None,
    kind: str | None = None,
    unit: str | None = None,
    timezone: str | datetime.tzinfo | None = None,
    country: str | None = None,
    dayfirst: bool | None = None,
    stamps: str | None = None,
    interval: Any = None,
    role: str | None = None,
    absent: str | None = None,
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
    source : path, table, stream, or a list of them
        CSV (also compressed), Excel or Parquet files, or a folder of them; a pandas, polars or
        Arrow table; an Arrow stream, or an iterator of tables.
    meter, time, value : str, int or a list of them, optional
        Columns, by name or by position from 0. Several for `meter` make an id together. For `time`
        they are a date and a time of day, a start and an end, or the year, month and so on. For
        `value` they are a meter each.
    ignore : str, int or a list of them, optional
        Columns that are no meters. ``""`` among them keeps the others that the reader would
        ask about.
    multiplier : str or int, optional
        A column by which the values are multiplied.
    kind : {"register", "volume", "flow"}, optional
    unit : str, optional
        The unit of the values, such as ``"m3"``, ``"kgal"``, ``"10 L"`` or ``"L/s"``. Columns that
        name another are converted to it. ``"unknown"`` takes the values as they are.
    timezone : str or tzinfo, optional
        The zone of the local clock, such as ``"Europe/Madrid"``.
    country : str, optional
        A code such as ``"IT"``. Stamps in UTC are moved to its clock, if it has only one.
    dayfirst : bool, optional
        Whether 01/02/2024 is in February.
    stamps : {"start", "end"}, optional
        Which end of its interval the stamp of a volume or a flow marks.
    interval : str or Timedelta, optional
        The step of the grid, such as ``"15min"``, ``"day"`` or ``"month"``.
    role : {"customer", "zone"}, optional
    absent : {"gap", "zero", "carried", "held", "sampled"}, optional
        What a row that is left out means: its water is unknown, is none, or is in the next row;
        the row before goes on; or the rows are samples of a flow, which runs straight between them.
    repeats : {"missing", "sum", "last"}
        What different values under one meter and time become. Exact repeats count once. The last is
        that of the file that reaches latest, and within a file that of the later row.
    where : dict, optional
        Keep only the rows in which each of these columns has this value, or one of a list.
    missing : str or list of str
        Further markers for "no value".
    decimal : {".", ",", "either"}, optional
    separator, encoding : str, optional
        Of a text file.
    sheet : str, optional
        Of a workbook. By default all visible sheets that hold readings are read.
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
    return read_with_plan(source, options).readings


class Read(NamedTuple):
    readings: Readings
    plan: Plan
    description: Description


class Pass(NamedTuple):
    """The outcome of going through all rows by one description."""

    seen: list[Observed]
    """Of each table."""
    book: Codebook
    counts: Any
    """The values that each stamp carries."""


def read_with_plan(source: Any, options: Options) -> Read:
    """Read a source, and also return how it was read."""
    ledger, description, scanned, plan = enter_source(describe_source(source, options))
    check_size(plan, MAX_CELLS, scanned.name)
    readings = plan.place(ledger, plan.meters, options.n_jobs)
    conclude(readings, plan, scanned, source)
    return Read(readings, plan, description)


class Entered(NamedTuple):
    """A source whose records are in a ledger, and how they are to be read."""

    ledger: _core.Ledger
    description: Description
    scanned: Scanned
    plan: Plan


def enter_source(description: Description, folder: str | None = None) -> Entered:
    """Decode a source into a ledger, which is in memory or else in a temporary file in `folder`."""
    n_jobs = description.options.n_jobs
    ledger = _core.Ledger()

    def into_ledger(description: Description) -> Pass:
        nonlocal ledger
        ledger = _core.Ledger(folder)
        book = Codebook()
        pieces = [Piece(table, spec) for table, spec, _ in description.tables]
        seen = scan(pieces, book, ledger, n_jobs, "Reading")
        return Pass(seen, book, ledger.close())

    description, scanned = scan_until_settled(description, into_ledger)
    release_memory()
    plan = make_plan(scanned, lambda meters, clock: ledger.survey(meters, clock, n_jobs))
    return Entered(ledger, description, scanned, plan)


def scan_until_settled(
    description: Description, go_through: Callable[[Description], Pass]
) -> tuple[Description, Scanned]:
    """Go through all rows, and again if they showed that the description must change."""
    for _ in range(_MOST_SCANS):
        seen, book, counts = go_through(description)
        if (better := revised(description, seen)) is None:
            break
        description = better
    else:
        raise InputError(
            f"{description.name} changes its header in ways that cannot be followed; save each part as a file"
        )
    if (ranked := latest_last(description, seen, book)) is not None:
        description = ranked
        seen, book, counts = go_through(description)
    layouts = {id(one.spec.columns): one for one in reversed(description.tables)}
    notes = [_layout_note(one) for one in list(layouts.values())[::-1][:_MOST_LAYOUTS]]
    notes += description.notes
    for (table, spec, _), own in zip(description.tables, seen, strict=True):
        notes += judge(table, spec, own, description.options)
    return description, Scanned(
        name=description.name,
        options=description.options,
        specs=[one.spec for one in description.tables],
        book=book,
        counts=counts,
        zone=next((own.zone for own in seen if own.zone), None),
        notes=notes,
    )


def _layout_note(described: Described) -> Note:
    def named(columns: list[ColumnSpec]) -> str:
        shown = [
            f"{column} ({column.remark})" if column.remark else str(column)
            for column in columns[:_MOST_NAMED]
        ]
        n_more = len(columns) - _MOST_NAMED
        return ", ".join(shown) + (f" and {n_more:,} more" if n_more > 0 else "")

    table, spec, header = described
    roles = {
        "meters": Role.METER,
        "times": Role.TIME,
        "ends": Role.UNTIL,
        "previous readings": Role.PREVIOUS,
        "units": Role.UNIT,
        "estimate flags": Role.FLAG,
    }
    parts = [
        f"{word} in {named(spec.having(role))}" for word, role in roles.items() if spec.having(role)
    ]
    if spec.form in (Form.LONG, Form.WIDE):
        parts.append(f"values in {named(spec.values)}")
    text = f"there is {spec.form} in {os.path.basename(table.name)}"
    if parts:
        text += f", with {'; '.join(parts)}"
    if spec.first_row > bool(header):
        text += (
            f". Its readings begin in {table.row_word} {table.lines_before + spec.first_row + 1}"
        )
    if unused := [column for column in spec.having(Role.UNUSED) if column.header or column.remark]:
        text += f". Not used: {named(unused)}"
    return Note("layout", text)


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


def conclude(readings: MeterData, plan: Plan, scanned: Scanned, source: Any) -> None:
    """Add what takes all meters to know: their role, and which of them are copies."""
    readings.sources = tuple(files.paths_read(source))
    readings.n_jobs = scanned.options.n_jobs
    prints = readings.result(FINGERPRINTS)
    per_hour = prints["mean"] * 3600 / periods.seconds(readings.interval)
    meters = plan.meters.assign(per_hour=per_hour)
    role, reason = decide_role(meters, named_role(scanned.specs[0], meters.index), plan.source_unit)
    readings.role = scanned.options.role or role
    notes = [*scanned.notes, *duplicate_notes(prints)]
    if reason and not scanned.options.role:
        notes.append(Note("role", f"the meters are taken for {role}s, since {reason}"))
    readings.notes = join_notes([notes_table(notes), readings.notes])
