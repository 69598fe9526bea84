"""Putting the decisions about one sample together into its `TableSpec`."""

from dataclasses import replace

from aquamotif._base.errors import InputError, Option
from aquamotif.io.describe import column_units, flags
from aquamotif.io.describe.columns import Column, Sample
from aquamotif.io.describe.headers import says
from aquamotif.io.describe.marks import read_sample_numbers, usual_mark
from aquamotif.io.describe.questions import listing
from aquamotif.io.describe.roles import Roles, assign_roles
from aquamotif.io.describe.series import Series
from aquamotif.io.spec import ColumnSpec, Form, Role, TableSpec


def describe_sample(sample: Sample, separator: str | None) -> TableSpec:
    """Return how a table is read. Its first row, its id and the source's unit are still to be set."""
    usual = usual_mark(separator, sample.columns)
    decimal = read_sample_numbers(sample, usual)
    roles = assign_roles(sample)
    times = roles.times
    headers = [column.header for column in times.time.columns] if times else []
    orders = [header.dayfirst for header in headers if header.dayfirst is not None]
    return TableSpec(
        form=_form(roles),
        first_row=0,
        width=sum(not column.is_folder for column in sample.columns),
        columns=_column_specs(roles),
        time=times.time.spec if times else None,
        until=times.until.spec if times and times.until else None,
        flag_is_boolean=roles.flag is not None and flags.is_boolean(roles.flag),
        units_in_cells=any(series.unit.in_cells for series in roles.values),
        title_unit=column_units.unit_in_titles(sample.titles).unit,
        decimal=decimal,
        decimal_is_given=sample.options.decimal is not None,
        usual_decimal=usual,
        markers=sample.options.markers,
        dayfirst=orders[0] if orders else None,
        says_end=any(header.says("end") for header in headers),
        says_read=any(header.says("register") for header in headers),
    )


def _form(roles: Roles) -> Form:
    if roles.slots:
        return Form.SLOTS if roles.times else Form.ACROSS
    return Form.LONG if roles.ids else Form.WIDE


def _column_specs(roles: Roles) -> tuple[ColumnSpec, ...]:
    times = roles.times
    having = {
        Role.FILTER: list(roles.kept),
        Role.MULTIPLIER: roles.multiplier,
        Role.PREVIOUS: [roles.previous] if roles.previous else [],
        Role.FLAG: [roles.flag] if roles.flag else [],
        Role.UNIT: _unit_columns(roles),
        Role.UNTIL: times.until.columns if times and times.until else [],
        Role.TIME: times.time.columns if times else [],
        Role.METER: roles.ids,
    }
    role_of = {column: role for role, columns in having.items() for column in columns}
    values = _value_specs(roles)

    def spec_of(column: Column) -> ColumnSpec:
        check = roles.checks.get(column)
        spec = values.get(column) or ColumnSpec(
            place=column.place,
            header=column.header.text,
            role=role_of.get(column, Role.UNUSED),
            remark="" if column in role_of else roles.remarks.get(column, ""),
            check=check,
            constant=float(column.known[0]) if check and len(column.known) else None,
        )
        return replace(spec, kept=roles.kept[column]) if column in roles.kept else spec

    return tuple(map(spec_of, roles.sample.columns))


def _unit_columns(roles: Roles) -> list[Column]:
    found = {series.unit.column for series in roles.values}
    if len(found) > 1:
        values = listing([series.column for series in roles.values])
        raise InputError(
            f"{roles.sample.name}: {values} have different columns of units; read one at a time "
            "with ",
            Option("value"),
        )
    return [column for column in found if column]


def _value_specs(roles: Roles) -> dict[Column, ColumnSpec]:
    sample = roles.sample
    # Flows without a unit would pass for volumes, so even the file's name is worth a question.
    labels = [sample.stem, *(cell for row in sample.titles for cell in row)]
    may_be_flows = sample.options.unit is None and any(says(label, "flow") for label in labels)

    def spec_of(series: Series) -> ColumnSpec:
        column = series.column
        unit = column_units.settled(series.unit, column, sample)
        kind = None if roles.slots else column.header.kind
        if (unit and unit.seconds) or (may_be_flows and not kind and not unit):
            kind = "flow"
        elif roles.previous:
            kind = "volume"
        return ColumnSpec(
            place=column.place,
            header=column.header.text,
            role=Role.VALUE,
            unit=unit,
            kind=kind,
            meter=None if roles.slots else column.header.name or f"column {column.place}",
            key=roles.slots.get(column, 0),
        )

    specs = {series.column: spec_of(series) for series in roles.values}
    if not roles.slots:
        _refuse_same_names(specs, sample)
    return specs


def _refuse_same_names(values: dict[Column, ColumnSpec], sample: Sample) -> None:
    by_name: dict[str | None, list[Column]] = {}
    for column, spec in values.items():
        by_name.setdefault(spec.meter, []).append(column)
    for name, columns in by_name.items():
        if len(columns) > 1:
            raise InputError(
                f"{sample.name} has several columns named {name!r}: {listing(columns)}; choose by "
                "position with ",
                Option("value"),
            )
