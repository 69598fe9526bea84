"""Putting the decisions about one sample together into its `TableSpec`."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from aquamotif._base.checks import listed
from aquamotif._base.errors import InputError, Option
from aquamotif.data.units import Unit
from aquamotif.io.cells.numbers import is_number, parse_numbers
from aquamotif.io.describe import column_units, meters, slots
from aquamotif.io.describe.bystanders import Calendar
from aquamotif.io.describe.column_units import ColumnUnit
from aquamotif.io.describe.columns import Column, Holds, Keys, Sample, combined
from aquamotif.io.describe.headers import says
from aquamotif.io.describe.marks import decide_mark, usual_mark
from aquamotif.io.describe.questions import listing, named_by
from aquamotif.io.describe.series import Order, Series
from aquamotif.io.describe.times import Times, find_times
from aquamotif.io.describe.values import choose_values
from aquamotif.io.spec import ESTIMATED, Check, ColumnSpec, Form, Role, TableSpec

_MOST_STATUSES = 5


def describe_sample(sample: Sample, separator: str | None) -> TableSpec:
    """Return how a table is read. Its first row, its id and the source's unit are still to be set."""
    return _Describer(sample, separator).spec()


def _holds_flags(column: Column) -> bool:
    if (
        column.header.says("flag")
        and not column.header.says("time")
        and column.holds != Holds.STAMPS
    ):
        return column.holds != Holds.NUMBERS or (column.n_distinct <= 2 and not column.header.kind)
    if column.holds != Holds.TEXT or column.n_distinct > _MOST_STATUSES or column.header.is_id:
        return False
    return any(re.match(ESTIMATED, cell) and len(cell) > 1 for cell in set(column.filled))


def _calls_estimates(column: Column) -> bool:
    return "estim" in column.header.words or any(
        re.match(ESTIMATED, cell) for cell in set(column.filled)
    )


@dataclass
class _Describer:
    """Gives each column its role. The user's options come first, and what they name stays so."""

    sample: Sample
    separator: str | None
    roles: dict[Column, Role] = field(default_factory=dict)
    remarks: dict[Column, str] = field(default_factory=dict)
    checks: dict[Column, Check] = field(default_factory=dict)

    def _free(self) -> list[Column]:
        return [
            c for c in self.sample.columns if c not in self.roles and (c.header.text or c.filled)
        ]

    def _take(self, columns: list[Column], role: Role) -> list[Column]:
        self.roles |= dict.fromkeys(columns, role)
        return columns

    def _named(self, option: str, role: Role) -> list[Column]:
        return self._take(named_by(option, getattr(self.sample.options, option), self.sample), role)

    def spec(self) -> TableSpec:
        sample, options = self.sample, self.sample.options
        kept = {
            named_by("where", name, sample)[0]: tuple(str(v).strip() for v in listed(values))
            for name, values in (options.where or {}).items()
        }
        self.remarks |= dict.fromkeys(self._named("ignore", Role.UNUSED), "it is ignored")
        self._named("multiplier", Role.MULTIPLIER)
        ids = self._named("meter", Role.METER)
        values = self._named("value", Role.VALUE)
        usual = usual_mark(self.separator, sample.columns)
        decimal = self._read_numbers(usual)

        times = None if sample.is_across else find_times(sample, list(self.roles))
        keys = self._find_slots(times, values)
        values = list(keys) or values
        unit_columns = self._take(list(filter(column_units.holds_units, self._free())), Role.UNUSED)
        flags = self._take(
            [column for column in self._free()[:50] if _holds_flags(column)], Role.UNUSED
        )
        self._take(
            [column for column in flags if _calls_estimates(column)][:1] or flags[:1], Role.FLAG
        )
        ids = ids or self._find_meter(times, bool(values), kept)
        rows = combined(sample.origins, *(column.keys for column in ids))
        moments = [times.time.keys] if times else []
        self._refuse_mixed_rows(
            combined(rows, *moments, *(column.keys for column in [*kept, *unit_columns])), ids, kept
        )

        order = Order.of(rows, times.time.seconds if times else np.zeros(sample.n_rows))
        numeric = values or self._numeric(kept)
        units = self._units(numeric, unit_columns, order, is_timed=bool(keys))
        found = [Series(column, units[column], order) for column in numeric]
        if not values:
            found, ids = self._choose_values(found, ids, times)
        if times and times.until and len(found) == 1 and _is_register(found[0], options.kind):
            # A register is read when its period ends.
            times = Times(times.until)
        return self._assembled(found, ids, times, keys, kept, decimal, usual)

    def _read_numbers(self, usual: str) -> str:
        """Give all columns of numbers their values, in one go, and return the likely decimal mark."""
        options = self.sample.options
        numeric = [column for column in self.sample.columns if column.is_numeric]
        cells = pa.array([cell for column in numeric for cell in column.cells], pa.string())
        decimal = options.decimal or usual
        numbers = parse_numbers(cells, decimal, options.decimal is not None, options.markers)
        if options.decimal is None:
            decimal = decide_mark(numbers.signs, numbers.n_doubtful, usual) or usual
            if decimal != usual and numbers.n_doubtful:
                numbers = parse_numbers(cells, decimal, False, options.markers)
        for column, own in zip(
            numeric, numbers.values.reshape(len(numeric), self.sample.n_rows), strict=True
        ):
            column.numbers = own
        for column in self.sample.columns:
            if not column.is_numeric:
                column.numbers = np.full(self.sample.n_rows, np.nan)
        return decimal

    def _find_slots(self, times: Times | None, values: list[Column]) -> dict[Column, int]:
        """Take the columns of the time, and return those whose headers are times, with their keys."""
        if times is None:
            keys = slots.times_across(self.sample)
        else:
            self._take(times.until.columns if times.until else [], Role.UNTIL)
            self._take(times.time.columns, Role.TIME)
            keys = (
                {}
                if times.until
                else slots.find_slots(values or self._free(), times.time, self.sample)
            )
        if values:
            keys = {column: key for column, key in keys.items() if column in values} or keys
        self._take(list(keys), Role.VALUE)
        return keys

    def _find_meter(
        self, times: Times | None, has_values: bool, kept: dict[Column, tuple[str, ...]]
    ) -> list[Column]:
        meter = meters.find_meter(self.sample, times, self._free(), has_values)
        if meter is None:
            return []
        if meter not in kept:
            meters.refuse_other_quantities(meter, self.sample)
        return self._take([meter], Role.METER)

    def _refuse_mixed_rows(
        self, keys: Keys, ids: list[Column], kept: dict[Column, tuple[str, ...]]
    ) -> None:
        if self.sample.options.repeats == "missing":
            meters.refuse_mixed_rows(
                [column for column in self._free() if column not in kept], keys, ids, self.sample
            )

    def _numeric(self, kept: dict[Column, tuple[str, ...]]) -> list[Column]:
        free = [column for column in self._free() if not column.is_folder and column not in kept]
        numeric = [column for column in free if column.is_numeric]
        if not any(column.filled for column in numeric):
            # Markers for no value may outnumber the values.
            numeric += [
                column
                for column in free
                if not column.is_numeric and any(map(is_number, column.filled))
            ]
        if not numeric:
            raise InputError(
                f"{self.sample.name} has no column of numbers among {listing(free)}; name one with ",
                Option("value"),
            )
        return numeric

    def _units(
        self, numeric: list[Column], unit_columns: list[Column], order: Order, is_timed: bool
    ) -> dict[Column, ColumnUnit]:
        if (
            not is_timed
            or len(
                {
                    column.header.text.rpartition(" (")[2]
                    for column in numeric
                    if column.header.text.endswith(")")
                }
            )
            > 1
        ):
            return column_units.find_units(numeric, unit_columns, order.step, self.sample)
        # The headers are times, and differ in nothing else.
        first = next((column for column in numeric if column.filled), numeric[0])
        return dict.fromkeys(
            numeric, column_units.find_units([first], unit_columns, np.inf, self.sample)[first]
        )

    def _choose_values(
        self, found: list[Series], ids: list[Column], times: Times | None
    ) -> tuple[list[Series], list[Column]]:
        # One label beside several series names their site, and is no id of a meter.
        is_label = (
            len(ids) == 1
            and ids[0].n_distinct == 1
            and self.sample.options.meter is None
            and not ids[0].header.says("meter")
        )
        choice = choose_values(
            found,
            Calendar(times.time if times else None),
            self.sample,
            one_meter_a_row=bool(ids) and not is_label,
            has_spans=bool(times and times.until),
        )
        self.remarks |= choice.remarks
        self.checks |= choice.checks
        self._take([series.column for series in choice.left], Role.VALUE)
        if is_label and len(choice.left) > 1:
            self._take(ids, Role.UNUSED)
            ids = []
        return choice.left, ids

    def _assembled(
        self,
        found: list[Series],
        ids: list[Column],
        times: Times | None,
        keys: dict[Column, int],
        kept: dict[Column, tuple[str, ...]],
        decimal: str,
        usual: str,
    ) -> TableSpec:
        sample, options = self.sample, self.sample.options
        if keys:
            form = Form.SLOTS if times else Form.ACROSS
        else:
            form = Form.LONG if ids else Form.WIDE
        unit_columns = {series.unit.column for series in found}
        if len(unit_columns) > 1:
            raise InputError(
                f"{sample.name}: {listing([series.column for series in found])} have different columns of units; read one at a time with ",
                Option("value"),
            )
        self._take([column for column in unit_columns if column], Role.UNIT)
        used = times.columns if times else []
        for column, role in self.roles.items():
            if role in (Role.TIME, Role.UNTIL) and (
                column not in used or (times and not times.until)
            ):
                self.roles[column] = Role.TIME if column in used else Role.UNUSED
        values = {series.column: self._value_spec(series, keys) for series in found}
        if not keys and len(found) > 1:
            _refuse_same_names(values, sample)
        columns = [
            values.get(column) or self._other_spec(column, column in kept)
            for column in sample.columns
        ]
        headers = [column.header for column in (times.time.columns if times else [])]
        flags = [column for column, role in self.roles.items() if role == Role.FLAG]
        return TableSpec(
            form=form,
            first_row=0,
            width=sum(not column.is_folder for column in sample.columns),
            columns=tuple(
                replace(spec, kept=kept[column]) if column in kept else spec
                for column, spec in zip(sample.columns, columns, strict=True)
            ),
            time=times.time.spec if times else None,
            until=times.until.spec if times and times.until else None,
            flag_is_boolean=any("estim" in column.header.words for column in flags),
            units_in_cells=any(series.unit.in_cells for series in found),
            title_unit=column_units.unit_in_titles(sample.titles).unit,
            decimal=decimal,
            decimal_is_given=options.decimal is not None,
            usual_decimal=usual,
            markers=options.markers,
            dayfirst=next(
                (header.dayfirst for header in headers if header.dayfirst is not None), None
            ),
            says_end=any(header.says("end") for header in headers),
            says_read=any(header.says("register") for header in headers),
        )

    def _value_spec(self, series: Series, keys: dict[Column, int]) -> ColumnSpec:
        column = series.column
        unit = column_units.settled(series.unit, column, self.sample)
        return ColumnSpec(
            place=column.place,
            header=column.header.text,
            role=Role.VALUE,
            unit=unit,
            kind=self._kind(None if keys else column.header.kind, unit),
            meter=None if keys else column.header.name or f"column {column.place}",
            key=keys.get(column, 0),
        )

    def _kind(self, named: str | None, unit: Unit | None) -> str | None:
        if unit and unit.seconds:
            return "flow"
        if named or unit or self.sample.options.unit:
            return named
        # Flows without a unit would pass for volumes, so even the file's name is worth a question.
        return "flow" if self._is_named_flow else None

    @cached_property
    def _is_named_flow(self) -> bool:
        return any(
            says(text, "flow")
            for text in (self.sample.stem, *(cell for row in self.sample.titles for cell in row))
        )

    def _other_spec(self, column: Column, is_filter: bool) -> ColumnSpec:
        role = self.roles.get(column, Role.UNUSED)
        check = self.checks.get(column)
        return ColumnSpec(
            place=column.place,
            header=column.header.text,
            role=Role.FILTER if is_filter and role == Role.UNUSED else role,
            remark=self.remarks.get(column, ""),
            check=check,
            constant=float(column.known[0]) if check and len(column.known) else None,
        )


def _is_register(series: Series, kind: str | None) -> bool:
    return kind == "register" or (
        kind is None
        and series.rises
        and series.header.kind != "volume"
        and len(series.column.known) > 5
    )


def _refuse_same_names(values: dict[Column, ColumnSpec], sample: Sample) -> None:
    by_name: dict[str | None, list[Column]] = {}
    for column, spec in values.items():
        by_name.setdefault(spec.meter, []).append(column)
    for name, columns in by_name.items():
        if len(columns) > 1:
            raise InputError(
                f"{sample.name} has several columns named {name!r}: {listing(columns)}; choose by position with ",
                Option("value"),
            )
