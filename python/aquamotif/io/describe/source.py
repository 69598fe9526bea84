"""A spec for each table of a source. Tables with one header are judged together, and all get one unit."""

import os
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from aquamotif._base.errors import InputError, Option
from aquamotif.data import units
from aquamotif.data.notes import Note
from aquamotif.io.cells.months import month_number
from aquamotif.io.cells.text import bare
from aquamotif.io.cells.times import is_dated, part_number
from aquamotif.io.describe.column_units import names_factor, unit_in_titles
from aquamotif.io.describe.columns import MOST_LEADING, Column, Sample, without_markers
from aquamotif.io.describe.headers import Header
from aquamotif.io.describe.outline import OUTLINE_ROWS, NoReadings, Outline, find_outline, padded
from aquamotif.io.describe.separator import find_separator
from aquamotif.io.describe.source_unit import source_unit
from aquamotif.io.describe.table import describe_sample
from aquamotif.io.describe.times import NoTimeColumn
from aquamotif.io.options import Options
from aquamotif.io.sources import delimited, files
from aquamotif.io.sources.table import N_WINDOWS, Rows, Table, reading
from aquamotif.io.sources.text import TextTable
from aquamotif.io.sources.workbooks import SheetTable
from aquamotif.io.spec import Form, Role, TableSpec

_HEAD_ROWS = 1200
_DIGITS = re.compile(r"\d+")
_PADDING = re.compile(r'\0[\s"=\ufeff]|\s\0')
"""What `bare` would take off some cell of a row, when a NUL stands on either side of each."""
_MOST_POOLED = 8
"""The tables of one header that are sampled, evenly spread among them."""


Describer = Callable[[Sample, str | None], TableSpec]
"""Gives the spec of a sample, given its separator."""


class Described(NamedTuple):
    table: Table
    spec: TableSpec
    header: list[str]
    """Its row of names as it stands."""


@dataclass(frozen=True, kw_only=True)
class Description:
    name: str
    tables: list[Described]
    options: Options
    names_by_file: bool
    """Whether a table that is one series takes its id from its file's name."""
    notes: list[Note]
    """On what was passed over."""
    describer: Describer

    @property
    def unit(self) -> units.Unit | None:
        return self.tables[0].spec.unit


class _Outlined(NamedTuple):
    table: Table
    outline: Outline
    first_text: str
    """The dates of its first row of data, or else all its cells."""
    head: Rows | None
    """Its first rows, if asking for more would give no more. Wide ones are slow to split."""


def describe_source(
    source: Any, options: Options, describer: Describer = describe_sample
) -> Description:
    notes: list[Note] = []
    tables = list(files.tables(source, options, notes))
    names_by_file = files.is_collection(source) or len({table.stem for table in tables}) > 1
    return describe_tables(
        Description(
            name=files.name_of(source),
            tables=[],
            options=options,
            names_by_file=names_by_file,
            notes=notes,
            describer=describer,
        ),
        tables,
    )


def describe_tables(about: Description, tables: list[Table]) -> Description:
    """Describe some tables. Those without readings are left out, unless all are."""
    passed_over: list[InputError] = []
    tables = _of_one_supply(tables, about, passed_over)
    groups = _by_header(tables, about.options, passed_over)
    described: dict[Table, Described] = {}
    for group in groups:
        try:
            sample = _sample(group, about.options)
            spec = about.describer(sample, group[0].table.separator)
        except (NoReadings, NoTimeColumn) as error:
            # Workbooks often have a sheet of remarks beside the readings.
            if isinstance(error, NoTimeColumn) and not isinstance(group[0].table, SheetTable):
                raise
            passed_over.append(error)
            continue
        except InputError as error:
            if len(groups) == 1 or not isinstance(group[0].table, SheetTable):
                raise
            advice = ". If the readings are on another sheet, name it with ", Option("sheet")
            raise InputError(*error.parts, *advice) from None
        for member in group:
            described[member.table] = Described(
                member.table, _fitted(spec, member, about.names_by_file), member.outline.header
            )
    if not described:
        # A missing time column says more than an empty part does.
        errors = [*passed_over, InputError(f"{about.name} is empty")]
        raise max(errors, key=lambda error: isinstance(error, NoTimeColumn))
    notes = [Note("left_out", f"{_problem(error)}, and is left out") for error in passed_over]
    in_order = [described[table] for table in tables if table in described]
    return replace(about, tables=_with_unit(in_order, about.options), notes=[*about.notes, *notes])


def _of_one_supply(
    tables: list[Table], about: Description, passed_over: list[InputError]
) -> list[Table]:
    """Beside a sheet or a file named "Water", leave out one named "Gas"."""
    supplies = {table: Header(table.stem).only_supply for table in tables}
    named = set(supplies.values()) - {None}
    if len(named) < 2:
        return tables
    if "water" not in named:
        stems = ", ".join(repr(table.stem) for table in tables if supplies[table])
        raise InputError(
            f"{about.name} holds several supplies ({stems}); read one file, or one ",
            Option("sheet"),
        )
    others = [table for table in tables if supplies[table] not in (None, "water")]
    passed_over += [NoReadings(f"{table.name} is of another supply") for table in others]
    return [table for table in tables if table not in others]


def _problem(error: InputError) -> str:
    return os.path.basename(str(error.parts[0]).partition(": no dates")[0])


def _bare(rows: Rows) -> Rows:
    return [
        list(map(bare, row)) if _PADDING.search("\0".join(["", *row, ""])) else row for row in rows
    ]


def _by_header(
    tables: list[Table], options: Options, passed_over: list[InputError]
) -> list[list[_Outlined]]:
    groups: dict[object, list[_Outlined]] = {}
    for table in tables:
        if table.kin in groups:
            groups[table.kin].append(groups[table.kin][0]._replace(table=table, head=None))
            continue
        try:
            with reading(table.name):
                outlined = _outlined(table, options)
        except NoReadings as error:
            passed_over.append(error)
            continue
        if "" in table.folders.values():
            passed_over.append(NoReadings(f"{table.name} lies under a folder that has no value"))
            continue
        outline = outlined.outline
        key = (
            outline.names,
            tuple(table.folders),
            table.separator,
            table.has_names,
            unit_in_titles(outline.titles),
        )
        group = groups.setdefault(table.kin or key, [])
        group.append(outlined._replace(head=None) if group else outlined)
    return list(groups.values())


def _outlined(table: Table, options: Options) -> _Outlined:
    if isinstance(table, TextTable):
        table.separator = options.separator or find_separator(table.first_lines(OUTLINE_ROWS))
    rows = _bare(table.head(OUTLINE_ROWS))
    if isinstance(table, TextTable):
        _refuse_open_quote(table, rows)
    outline = find_outline(table, rows)
    first_rows = outline.data_in(rows[outline.first_row :][:3])
    first_row = first_rows[0][:MOST_LEADING] if first_rows else []
    first_text = " ".join(list(filter(is_dated, first_row)) or first_row)
    return _Outlined(table, outline, first_text, rows if len(rows) < OUTLINE_ROWS else None)


def _refuse_open_quote(table: TextTable, rows: Rows) -> None:
    width = max(map(len, rows), default=0)
    line = table.lines_before
    for row in rows:
        text = "".join(row)
        if "\n" in text and delimited.swallows_rows(text, table.separator, width):
            raise InputError(f"{table.name}, line {line + 1}: ", *delimited.open_quote(line).parts)
        line += 1 + text.count("\n")


def _sample(group: list[_Outlined], options: Options) -> Sample:
    places = np.linspace(0, len(group) - 1, _MOST_POOLED).round().astype(int)
    pooled = [group[place] for place in np.unique(places)]
    rows: Rows = []
    factors: Rows = []
    origins: list[int] = []
    is_whole = len(pooled) == len(group)
    names_seen: dict[str, int] = {}
    for member in pooled:
        table = member.table
        with reading(table.name):
            own, footers, is_all = _sampled_rows(member, _HEAD_ROWS // len(pooled))
        factors += filter(names_factor, footers)
        is_whole &= is_all
        rows += [[*row, *table.folders.values()] for row in own] if table.folders else own
        # The frames of a stream, and the sections of a file, have one name and are one table.
        origins += [names_seen.setdefault(table.name, len(names_seen))] * len(own)
    table, outline, *_ = group[0]
    if not rows:
        raise NoReadings(f"{table.name} has a header and no readings")
    return Sample(
        name=table.name,
        stem=table.stem,
        columns=_columns(outline.names, list(table.folders), rows, options.markers),
        origins=np.array(origins),
        is_whole=is_whole,
        titles=[*outline.titles, *factors],
        is_across=outline.is_across,
        options=options,
    )


def _columns(
    own: tuple[str, ...], folders: list[str], rows: Rows, markers: tuple[str, ...]
) -> list[Column]:
    names = [*own, *folders]
    shapes = {name: _DIGITS.sub("#", name) for name in names}
    n_alike = Counter(shapes.values())
    cells = zip(*without_markers(rows, markers), strict=True)
    return [
        Column(place, Header(name, n_alike[shapes[name]] > 1), column, is_folder=place >= len(own))
        for place, (name, column) in enumerate(zip(names, cells, strict=True))
    ]


class _Sampled(NamedTuple):
    rows: Rows
    """Of data, from the start and from later on."""
    footers: Rows
    is_whole: bool


def _sampled_rows(member: _Outlined, n_head: int) -> _Sampled:
    table, outline, *_ = member
    head = member.head or _bare(table.head(max(n_head, 2 * OUTLINE_ROWS)))
    n_each = max(len(head) // (N_WINDOWS + 2), 2)
    # Each of a few rows with thousands of times already shows all that more would.
    is_enough = outline.is_across and len(head[-1]) > _HEAD_ROWS
    later = [] if is_enough else table.later_rows(len(head), n_each)
    rows = [*head[outline.first_row :], *_bare(later)]
    return _Sampled(
        rows=outline.data_in(rows) or _without_numbers(head, outline),
        footers=list(takewhile(lambda row: not outline.data_in([row]), reversed(rows))),
        is_whole=len(later) < N_WINDOWS * (n_each - 1),
    )


def _without_numbers(head: Rows, outline: Outline) -> Rows:
    """Return the rows of a table in which none looks like data, so that the error can show them."""
    width = len(outline.names)
    return [padded(row, width) for row in head[outline.first_row :] if any(row)]


def _fitted(spec: TableSpec, member: _Outlined, names_by_file: bool) -> TableSpec:
    """Return a group's spec for one of its tables."""
    table = member.table
    if merged := [column for column in spec.values if column.place in table.merged_numbers]:
        raise InputError(
            f"{table.name}: {merged[0]} has a value that is merged over several rows; unmerge it, "
            "and put it in one"
        )
    own_meter = _own_meter(spec, member, names_by_file)
    return replace(spec, first_row=member.outline.first_row, own_meter=own_meter)


def _own_meter(spec: TableSpec, member: _Outlined, names_by_file: bool) -> str | None:
    """Return the id of a table that is one series, unless its column's header is that."""
    is_wide = spec.form == Form.WIDE
    if spec.having(Role.METER) or (is_wide and len(spec.values) > 1):
        return None
    column = spec.values[0]
    header = column.meter if is_wide and column.header else None
    if not names_by_file:
        return None if header else member.table.stem
    return _without_period(member.table.stem, member.first_text) or header or "meter"


def _without_period(stem: str, first_row: str) -> str:
    """Return a file's name, less any part that only says which period it holds, or which copy it is."""
    stem = re.sub(r" ?\(\d{1,3}\)$", "", stem)
    words = re.findall(r"[^\W\d_]+", stem)
    in_row = set(map(part_number, re.findall(r"[^\W\d_]+|\d+", first_row)))
    names = [word for word in words if month_number(word) and month_number(word) in in_row]
    periods = [rf"(?<![^\W_]){name}(?![^\W_])" for name in names]
    if year := re.search(r"(?:19|20)\d\d", first_row):
        month = "|".join([r"[01]\d", "q[1-4]", *names])
        before = rf"(?:(?:{month}|\d\d)[-_ ])?"
        after = rf"(?:[-_ ]?(?:{month})(?:[-_ ]?[0-3]\d)?)?"
        periods.insert(0, rf"(?<![a-z\d]){before}{year[0]}{after}(?![a-z\d])")
    return re.sub("(?i)" + "|".join(periods), "", stem).strip("-_ .")


def _with_unit(described: list[Described], options: Options) -> list[Described]:
    unit = source_unit([(one.table.name, one.spec) for one in described], options)
    is_ranked = options.repeats == "last" and len(described) > 1
    return [
        one._replace(
            spec=replace(one.spec, unit=unit, unnamed_unit=options.named_unit, is_ranked=is_ranked)
        )
        for one in described
    ]
