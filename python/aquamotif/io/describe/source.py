"""A spec for each table of a source. Tables with one header are judged together, and all get one unit."""

import os
import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from aquamotif._base.errors import InputError, Option
from aquamotif.data import units
from aquamotif.data.notes import Note
from aquamotif.io.cells.months import month_number
from aquamotif.io.cells.text import bare
from aquamotif.io.describe.column_units import unit_in_titles
from aquamotif.io.describe.columns import Column, Sample, without_markers
from aquamotif.io.describe.headers import Header
from aquamotif.io.describe.outline import OUTLINE_ROWS, NoReadings, Outline, find_outline
from aquamotif.io.describe.separator import find_separator
from aquamotif.io.describe.table import describe_sample
from aquamotif.io.describe.times import NoTimeColumn
from aquamotif.io.options import Options
from aquamotif.io.sources import delimited, files
from aquamotif.io.sources.table import N_WINDOWS, Rows, Table, reading
from aquamotif.io.sources.text import TextTable
from aquamotif.io.sources.workbooks import SheetTable
from aquamotif.io.spec import Form, Role, TableSpec

_HEAD_ROWS = 1200
_MOST_POOLED = 8
"""The tables of one header that are sampled, evenly spread among them."""
_MOST_NAMED = 3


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

    @property
    def unit(self) -> units.Unit | None:
        return self.tables[0].spec.unit


class _Outlined(NamedTuple):
    table: Table
    outline: Outline
    first_text: str
    """Its first row of data."""


def describe_source(source: Any, options: Options) -> Description:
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
        ),
        tables,
    )


def describe_tables(about: Description, tables: list[Table]) -> Description:
    """Describe some tables. Those without readings are left out, unless all are."""
    passed_over: list[InputError] = []
    groups = _by_header(tables, about.options, passed_over)
    described: dict[Table, Described] = {}
    for group in groups:
        try:
            sample = _sample(group, about.options)
            spec = describe_sample(sample, group[0].table.separator)
        except (NoReadings, NoTimeColumn) as error:
            # Workbooks often have a sheet of remarks beside the readings.
            if isinstance(error, NoTimeColumn) and not isinstance(group[0].table, SheetTable):
                raise
            passed_over.append(error)
            continue
        for member in group:
            described[member.table] = Described(
                member.table, _fitted(spec, member, about.names_by_file), member.outline.header
            )
    if not described:
        raise next(
            (error for error in passed_over if isinstance(error, NoTimeColumn)), None
        ) or next(iter(passed_over), InputError(f"{about.name} is empty"))
    notes = [Note("left_out", f"{_problem(error)}, and is left out") for error in passed_over]
    in_order = [described[table] for table in tables if table in described]
    return replace(
        about, tables=_in_one_unit(in_order, about.options), notes=[*about.notes, *notes]
    )


def _problem(error: InputError) -> str:
    return os.path.basename(str(error.parts[0]).partition(": no dates")[0])


def _bare(rows: Rows) -> Rows:
    return [[cell if cell.isalnum() else bare(cell) for cell in row] for row in rows]


def _by_header(
    tables: list[Table], options: Options, passed_over: list[InputError]
) -> list[list[_Outlined]]:
    groups: dict[object, list[_Outlined]] = {}
    for table in tables:
        if table.kin in groups:
            groups[table.kin].append(groups[table.kin][0]._replace(table=table))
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
        groups.setdefault(table.kin or key, []).append(outlined)
    return list(groups.values())


def _outlined(table: Table, options: Options) -> _Outlined:
    if isinstance(table, TextTable):
        table.separator = options.separator or find_separator(table.first_lines(OUTLINE_ROWS))
    rows = _bare(table.head(OUTLINE_ROWS))
    if isinstance(table, TextTable):
        _refuse_open_quote(table, rows)
    outline = find_outline(table, rows)
    first_rows = outline.data_in(rows[outline.first_row :][:3])
    return _Outlined(table, outline, " ".join(first_rows[0][:_MOST_POOLED]) if first_rows else "")


def _refuse_open_quote(table: TextTable, rows: Rows) -> None:
    width = max(map(len, rows), default=0)
    line = table.lines_before
    for row in rows:
        text = "".join(row)
        if "\n" in text and delimited.swallows_rows(text, table.separator, width):
            raise InputError(f"{table.name}, line {line + 1}: ", *delimited.open_quote(line).parts)
        line += 1 + text.count("\n")


def _sample(group: list[_Outlined], options: Options) -> Sample:
    pooled = [
        group[place]
        for place in np.unique(np.linspace(0, len(group) - 1, _MOST_POOLED).round().astype(int))
    ]
    rows: Rows = []
    origins: list[int] = []
    is_whole = len(pooled) == len(group)
    for number, (table, outline, _) in enumerate(pooled):
        with reading(table.name):
            head = table.head(max(_HEAD_ROWS // len(pooled), 2 * OUTLINE_ROWS))
            n_each = max(len(head) // (N_WINDOWS + 2), 2)
            later = (
                []
                if outline.is_across and len(head[-1]) > _HEAD_ROWS
                else table.later_rows(len(head), n_each)
            )
        is_whole &= len(later) < N_WINDOWS * (n_each - 1)
        own = outline.data_in(_bare([*head[outline.first_row :], *later])) or _without_numbers(
            head, outline
        )
        rows += [[*row, *table.folders.values()] for row in own] if table.folders else own
        # The frames of a stream, and the sections of a file, are one table.
        origins += [
            0
            if table.stem == pooled[0].table.stem and table.name == pooled[0].table.name
            else number
        ] * len(own)
    table, outline, _ = group[0]
    if not rows:
        raise NoReadings(f"{table.name} has a header and no readings")
    names = [*outline.names, *table.folders]
    digit_free = Counter(re.sub(r"\d+", "#", name) for name in set(names))
    columns = [
        Column(
            place,
            Header(name, is_numbered=digit_free[re.sub(r"\d+", "#", name)] > 1),
            without_markers(cells, options.markers),
            is_folder=place >= len(outline.names),
        )
        for place, (name, cells) in enumerate(zip(names, zip(*rows, strict=True), strict=True))
    ]
    return Sample(
        name=table.name,
        stem=table.stem,
        columns=columns,
        origins=np.array(origins),
        is_whole=is_whole,
        titles=outline.titles,
        is_across=outline.is_across,
        options=options,
    )


def _without_numbers(head: Rows, outline: Outline) -> Rows:
    """Return the rows of a table in which none looks like data, so that the error can show them."""
    width = len(outline.names)
    return [[*row, *[""] * width][:width] for row in _bare(head[outline.first_row :]) if any(row)]


def _fitted(spec: TableSpec, member: _Outlined, names_by_file: bool) -> TableSpec:
    """Return a group's spec for one of its tables."""
    table = member.table
    if merged := [column for column in spec.values if column.place in table.merged_numbers]:
        raise InputError(
            f"{table.name}: {merged[0]} has a value that is merged over several rows; unmerge it, and put it in one"
        )
    own_meter = None
    if not spec.having(Role.METER):
        is_named_column = spec.form == Form.WIDE and (
            len(spec.values) > 1 or (spec.values[0].header and not names_by_file)
        )
        own_meter = (
            None if is_named_column else _file_id(member, spec) if names_by_file else table.stem
        )
    return replace(spec, first_row=member.outline.first_row, own_meter=own_meter)


def _file_id(member: _Outlined, spec: TableSpec) -> str:
    """Name a lone series after its file, less any part that only says which year or month it holds."""
    stem = member.table.stem
    for year in re.findall(r"(?:19|20)\d\d", member.first_text)[:1]:
        months = (
            "|".join(word for word in re.findall(r"[^\W\d_]+", stem) if month_number(word)) or "-"
        )
        after = rf"(?:[-_ ]?(?:[01]\d|q[1-4]|{months})(?:[-_ ]?[0-3]\d)?)?"
        dated = rf"(?i)(?<![a-z\d])(?:(?:{months}|\d\d)[-_ ])?{year}{after}(?![a-z\d])"
        return (
            re.sub(dated, "", stem).strip("-_ .")
            or (spec.values[0].header and spec.values[0].meter)
            or "meter"
        )
    return stem


def _in_one_unit(described: list[Described], options: Options) -> list[Described]:
    """Give all specs the source's unit: the user's, or the first that is named."""
    places: dict[units.Unit | None, list[str]] = {}
    for table, spec, _ in described:
        for column in spec.values:
            if len(own := places.setdefault(column.unit, [])) < _MOST_NAMED:
                own.append(f"{column} in {table.name}")
    named = [unit for unit in places if unit]
    given = options.named_unit
    if None in places and named and given is None:
        raise InputError(
            f"{', '.join(places[None])} names no unit, and {places[named[0]][0]} is in {named[0]}; say which unit it has with ",
            Option("unit"),
        )
    # A gallon of a known sort says more than a bare one.
    sorted_gallons = [
        unit for unit in named if unit.amount.endswith(" gal") and named[0].amount == units.GALLON
    ]
    first = given or next(iter([*sorted_gallons, *named]), None)
    if first and named and None not in places and not first.seconds:
        first = replace(first, seconds=named[0].seconds)
    target = first and replace(first, factor=1)
    for unit in named:
        if target and units.ratio(unit, target) is None:
            _refuse_mixed_units(unit, target, places)
    return [
        one._replace(spec=replace(one.spec, unit=target, unnamed_unit=given)) for one in described
    ]


def _refuse_mixed_units(
    unit: units.Unit, target: units.Unit, places: dict[units.Unit | None, list[str]]
) -> None:
    each = "; ".join(f"{', '.join(columns)}: {own}" for own, columns in places.items() if own)
    problem = f"{unit} cannot be converted to {target} ({each}); "
    if (
        units.GALLON in (unit.amount, target.amount)
        and unit.is_water
        and target.is_water
        and bool(unit.seconds) == bool(target.seconds)
    ):
        raise InputError(
            problem,
            "say which gallon with ",
            Option("unit", "US gal"),
            " or ",
            Option("unit", "imp gal"),
        )
    raise InputError(
        problem, "choose columns with ", Option("value"), ", or rows with ", Option("where")
    )
