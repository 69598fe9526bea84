"""Giving each column of a sample its role. The user's options come first, and are never changed."""

from dataclasses import dataclass, field

import numpy as np

from aquamotif._base.checks import listed
from aquamotif._base.errors import InputError, Option
from aquamotif.io.cells.numbers import is_number
from aquamotif.io.describe import column_units, flags, meters, slots
from aquamotif.io.describe.bystanders import Calendar
from aquamotif.io.describe.column_units import ColumnUnit
from aquamotif.io.describe.columns import MOST_LEADING, Column, Sample, combined
from aquamotif.io.describe.questions import listing, named_by
from aquamotif.io.describe.relations import Setting, repeats_earlier
from aquamotif.io.describe.series import Order, Series
from aquamotif.io.describe.times import Times, find_times
from aquamotif.io.describe.values import choose_values
from aquamotif.io.spec import Check

_FEWEST_READINGS = 6
"""Fewer bills may rise throughout by chance."""


@dataclass
class Roles:
    """What has been decided about the columns of a sample."""

    sample: Sample
    kept: dict[Column, tuple[str, ...]] = field(default_factory=dict)
    """The cells that `where` keeps."""
    multiplier: list[Column] = field(default_factory=list)
    ids: list[Column] = field(default_factory=list)
    times: Times | None = None
    slots: dict[Column, int] = field(default_factory=dict)
    """The columns whose headers are times, with their keys."""
    flag: Column | None = None
    previous: Column | None = None
    """The register at the start of each row's period, where the values are that at its end."""
    values: list[Series] = field(default_factory=list)
    remarks: dict[Column, str] = field(default_factory=dict)
    checks: dict[Column, Check] = field(default_factory=dict)
    taken: set[Column] = field(default_factory=set)

    def free(self) -> list[Column]:
        others = (column for column in self.sample.columns if column not in self.taken)
        return [column for column in others if column.header.text or column.filled]

    def take(self, columns: list[Column]) -> list[Column]:
        self.taken.update(columns)
        return columns


def assign_roles(sample: Sample) -> Roles:
    options = sample.options
    roles = Roles(sample)
    for name, cells in (options.where or {}).items():
        for column in named_by("where", name, sample):
            roles.kept[column] = tuple(str(cell).strip() for cell in listed(cells))
    for column in roles.take(named_by("ignore", options.ignore, sample)):
        roles.remarks[column] = "it is ignored"
    roles.multiplier = roles.take(named_by("multiplier", options.multiplier, sample))
    roles.ids = roles.take(named_by("meter", options.meter, sample))
    values = roles.take(named_by("value", options.value, sample))

    _find_times(roles, values)
    values = list(roles.slots) or values
    unit_columns = roles.take(list(filter(column_units.holds_units, roles.free())))
    statuses = roles.take(list(filter(flags.holds_flags, roles.free()[:MOST_LEADING])))
    roles.flag = max(statuses, key=flags.calls_estimates, default=None)
    _find_meter(roles, bool(values), unit_columns)
    _find_values(roles, values, unit_columns)
    return roles


def _find_times(roles: Roles, values: list[Column]) -> None:
    sample = roles.sample
    if sample.is_across:
        roles.times, roles.slots = slots.times_across(sample, roles.free())
    else:
        roles.times = find_times(sample, roles.taken)
    if roles.times:
        roles.take(roles.times.columns)
    if roles.times and not roles.times.until and not sample.is_across:
        roles.slots = slots.find_slots(values or roles.free(), roles.times.time, sample)
    if chosen := [column for column in values if column in roles.slots]:
        roles.slots = {column: roles.slots[column] for column in chosen}
    roles.take(list(roles.slots))


def _find_meter(roles: Roles, has_values: bool, unit_columns: list[Column]) -> None:
    sample = roles.sample
    sorts = combined(sample.origins, *(column.keys for column in unit_columns))
    rows = meters.SampleRows(sample, roles.times, sorts, roles.free(), has_values)
    if not roles.ids and (meter := meters.find_meter(rows, roles.free())):
        roles.ids = roles.take([meter])
        if meter not in roles.kept:
            meters.refuse_other_quantities(meter, sample)
    if sample.options.repeats != "missing":
        return
    keys = [column.keys for column in [*roles.ids, *roles.kept]]
    if roles.times:
        keys.append(roles.times.time.keys)
    others = [column for column in roles.free() if column not in roles.kept]
    meters.refuse_mixed_rows(others, combined(sorts, *keys), roles.ids, sample)


def _find_values(roles: Roles, named: list[Column], unit_columns: list[Column]) -> None:
    sample, times = roles.sample, roles.times
    numeric = named or _numeric(roles)
    _forget_other_rows(numeric, roles.kept)
    sorts = [column.keys for column in [*roles.ids, *roles.kept, *unit_columns]]
    seconds = times.time.seconds if times else np.zeros(sample.n_rows)
    order = Order.of(combined(sample.origins, *sorts), seconds)
    units = _units(roles, numeric, unit_columns, order.step)
    roles.values = [Series(column, units[column], order) for column in numeric]
    if not named:
        found = roles.values
        _choose(roles)
        roles.previous = _previous_reading(roles, found)
    if (
        times
        and times.until
        and not roles.previous
        and _is_register(roles.values, sample.options.kind)
    ):
        # A register is read when its period ends.
        roles.times = Times(times.until)


def _numeric(roles: Roles) -> list[Column]:
    free = [column for column in roles.free() if not column.is_folder and column not in roles.kept]
    numeric = [column for column in free if column.is_numeric]
    if not any(column.filled for column in numeric):
        # Markers for no value may outnumber the values.
        texts = [column for column in free if not column.is_numeric]
        numeric += [column for column in texts if any(map(is_number, column.filled))]
    if not numeric:
        raise InputError(
            f"{roles.sample.name} has no column of numbers among {listing(free)}; name one with ",
            Option("value"),
        )
    return numeric


def _forget_other_rows(numeric: list[Column], kept: dict[Column, tuple[str, ...]]) -> None:
    """Judge the values on the rows that `where` keeps, if the sample has any."""
    rows = np.all([np.isin(column.cells, cells) for column, cells in kept.items()], axis=0)
    if kept and rows.any():
        for column in numeric:
            column.numbers = np.where(rows, column.numbers, np.nan)


def _units(
    roles: Roles, numeric: list[Column], unit_columns: list[Column], step: float
) -> dict[Column, ColumnUnit]:
    if not roles.slots:
        return column_units.find_units(numeric, unit_columns, step, roles.sample)
    # The headers are times, so one stands for all that have the same in brackets.
    brackets = {column: column.header.text.partition("(")[2] for column in numeric}
    examples = {
        brackets[column]: column for column in sorted(numeric, key=lambda c: bool(c.filled))
    }
    units = column_units.find_units(list(examples.values()), unit_columns, np.inf, roles.sample)
    return {column: units[examples[brackets[column]]] for column in numeric}


def _choose(roles: Roles) -> None:
    sample, times = roles.sample, roles.times
    # One label beside several series names their site, and is no id of a meter.
    is_label = sample.options.meter is None and any(
        column.n_distinct == 1 and not column.header.says("meter") for column in roles.ids
    )
    setting = Setting(
        one_meter_a_row=bool(roles.ids) and not is_label,
        has_spans=times is not None and times.are_periods,
    )
    choice = choose_values(roles.values, Calendar(times.time if times else None), sample, setting)
    roles.values = choice.left
    roles.remarks |= choice.remarks
    roles.checks |= choice.checks
    if is_label and len(choice.left) > 1:
        roles.ids = []


def _previous_reading(roles: Roles, found: list[Series]) -> Column | None:
    """Find it on bills. A month alone does not say when its register was read, and two readings do."""
    register, *others = roles.values
    are_bills = roles.times is not None and roles.times.are_periods
    if others or not are_bills or not register.rises or roles.sample.options.kind:
        return None
    earlier = (series for series in found if repeats_earlier(series, register))
    return next((series.column for series in earlier if series is not register), None)


def _is_register(values: list[Series], kind: str | None) -> bool:
    if kind is not None or len(values) > 1:
        return kind == "register"
    series = values[0]
    is_long = len(series.column.known) >= _FEWEST_READINGS
    return series.rises and is_long and series.header.kind != "volume"
