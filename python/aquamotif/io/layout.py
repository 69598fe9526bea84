"""Which columns hold the times, the meters and the values."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from aquamotif._base.checks import listed
from aquamotif._base.errors import InputError, Option
from aquamotif.io import stamps
from aquamotif.io.columns import Column, find_column, listing
from aquamotif.io.numbers import decimal_mark
from aquamotif.io.options import Options
from aquamotif.io.outline import find_outline
from aquamotif.io.tables import Table
from aquamotif.io.time_columns import day_columns, time_columns
from aquamotif.io.value_columns import refuse_factors, value_candidates, value_columns


@dataclass(frozen=True)
class Layout:
    """How one table is read."""

    form: str
    """"long" (a row a reading), "wide" (a column a meter), "across" (a column a time) or "days"
    (a row a day)."""
    first_row: int
    width: int
    time: list[Column]
    """The stamp's column, or those of its date and its time of day."""
    until: list[Column]
    time_form: str | None
    meter: Column | None
    values: list[Column]
    day_seconds: list[int]
    """In the form "days", each value column's time of day."""
    unit: Column | None
    flag: Column | None
    where: dict[Column, list[str]]
    decimal: str | None
    usual_decimal: str | None
    unused: list[Column]

    @property
    def wanted(self) -> list[int]:
        columns = [
            *self.time,
            *self.until,
            self.meter,
            *self.values,
            self.unit,
            self.flag,
            *self.where,
        ]
        return sorted({column.place for column in columns if column is not None})


def find_layout(table: Table, options: Options) -> Layout:
    outline, name = find_outline(table), table.name
    columns = outline.columns
    where = {
        find_column(column, columns, "where", name): [str(value).strip() for value in listed(kept)]
        for column, kept in (options.where or {}).items()
    }
    named_meter = [
        find_column(choice, columns, "meter", name) for choice in listed(options.meter)[:1]
    ]
    values = [find_column(choice, columns, "value", name) for choice in listed(options.value)]
    time, until, time_form = time_columns(outline, [*named_meter, *values], options, name)
    taken = {*time, *until, *named_meter, *values}
    free = [c for c in columns if c not in taken and (c.header.text or c.holds != "nothing")]

    form, day_seconds = "across" if outline.across else "long", []
    if outline.across:
        values = [column for column in columns if stamps.is_stamp(column.header.text)]
    elif len(time) == 1 and (day := day_columns(values or free, time[0], name)):
        form, values, day_seconds = "days", list(day), list(day.values())
    taken.update(values)
    free = [column for column in free if column not in taken]
    unit = next((column for column in free if column.holds_units), None)
    flags = [column for column in free if column.holds_flags]
    free = [column for column in free if column is not unit and column not in flags]
    keys = [" ".join(cells) for cells in zip(*(column.cells for column in time), strict=True)]
    keys = keys or [""] * len(columns[0].cells)
    meter = named_meter[0] if named_meter else _meter_column(free, keys, time, bool(values))
    free = [column for column in free if column is not meter]
    if meter:
        keys = [f"{key} {cell}" for key, cell in zip(keys, meter.cells, strict=True)]
    _refuse_mixed_rows(free, keys, where, unit, name)

    usual = _usual_decimal(table, time, [*values, *free])
    candidates = values or value_candidates(free, where, name)
    sample = (
        cell
        for column in candidates[:200]
        for cell in column.filled[: 2000 // len(candidates[:200])]
    )
    decimal = options.decimal or _mark_or_none(sample, usual, name)
    if not values:
        values = value_columns(candidates, meter, decimal)
        refuse_factors(free, values, name)
    if (
        len(values) > 1
        and meter
        and meter.n_distinct == 1
        and not (named_meter or meter.header.is_id)
    ):
        # One label beside several series names their site.
        meter = meter if form != "long" else None
    if form == "long" and meter is None:
        form = "wide"
    elif form == "long" and len(values) > 1:
        raise InputError(
            f"{name}: there are several columns of values, {listing(values)}; choose one with ",
            Option("value"),
        )
    used = {*values, *where}
    unused = [column for column in free if column not in used and column.holds != "nothing"]
    return Layout(
        form, outline.first_row, outline.width, time, until, time_form, meter, values, day_seconds,
        unit, next(iter(flags), None), where, decimal, usual, unused,
    )  # fmt: skip


def _mark_or_none(cells: Iterable[str], usual: str | None, name: str) -> str | None:
    """Leave the mark to each batch where the first rows do not settle it."""
    try:
        return decimal_mark(cells, usual, name)
    except InputError:
        return None


def _usual_decimal(table: Table, time: list[Column], others: list[Column]) -> str | None:
    """Return the mark that is decimal in ``1,234`` or ``1.234`` in a file like this."""
    if table.separator != ";":
        return "."
    marks = {
        mark
        for column in others[:200]
        for cell in column.filled[:50]
        for mark in ".,"
        if mark in cell
    }
    # Semicolons go with decimal commas. A point is still decimal in cubic metres or beside ISO dates.
    iso = all(cell[:4].isdigit() for column in time[:1] for cell in column.filled[:1])
    cubic = any(c.header.unit and c.header.unit.amount == "m3" for c in others[:200])
    return "." if "," not in marks and (iso or cubic) else ","


def _n_repeats(*columns: list[str]) -> int:
    return len(columns[0]) - len(set(zip(*columns, strict=True)))


def _meter_column(
    free: list[Column], keys: list[str], time: list[Column], has_values: bool
) -> Column | None:
    repeats = _n_repeats(keys)
    n_numeric = sum(column.holds in ("numbers", "nothing") for column in free)

    def rank(column: Column) -> tuple[int, int, int] | None:
        header, settles = column.header, repeats - _n_repeats(keys, column.cells)
        only_value = not has_values and column.holds == "numbers" and n_numeric == 1
        if not column.may_be_id or only_value or (column.counts_rows and 2 * repeats < len(keys)):
            return None
        if header.is_id:
            # Without repeats, a column "meter" that is another number in every row is a reading.
            if (
                column.holds == "numbers"
                and not repeats
                and not has_values
                and 1 < len(keys) < 2 * column.n_distinct
            ):
                return (1, 0, 0) if header.says("id") else None
            return 2 + header.says("meter"), settles, column.n_distinct
        if header.says("label", "other", "unit") or header.kind:
            return None
        leads = bool(time) and column.place < time[0].place
        if column.holds == "numbers":
            steady = column.n_distinct == 1 and (
                leads or (len(column.filled[0]) > 3 and n_numeric == 2)
            )
            return (
                (0, settles, 0)
                if 5 * settles >= len(keys) or steady or (leads and settles)
                else None
            )
        runs = 1 + sum(a != b for a, b in zip(column.cells, column.cells[1:], strict=False))
        return (
            (0, settles, column.n_distinct)
            if settles or runs == column.n_distinct < len(keys)
            else None
        )

    ranks = {column: found for column in free[:50] if (found := rank(column))}
    # A name counts for less than telling apart the rows that share a time.
    most = max((found[1] for found in ranks.values()), default=0)
    return max(ranks, key=lambda c: (2 * ranks[c][1] >= most, *ranks[c], -c.place), default=None)


def _refuse_mixed_rows(
    free: list[Column],
    keys: list[str],
    where: dict[Column, list[str]],
    unit: Column | None,
    name: str,
) -> None:
    """Refuse rows of several sorts under one meter and time, such as hourly and daily ones."""
    known = [keys, *(column.cells for column in [*where, *filter(None, [unit])])]
    repeats = _n_repeats(*known)
    for column in free[:50] if repeats else ():
        sorts = Counter(column.filled)
        labels = column.holds == "text" or column.header.says("label")
        settled = repeats - _n_repeats(*known, column.cells)
        if labels and 1 < len(sorts) <= 10 and settled > 1 and 2 * settled >= repeats:
            choice = sorts.most_common(1)[0][0]
            raise InputError(
                f"{name} mixes several sorts of row for the same times, told apart by {column} "
                f"({listing(sorted(sorts))}); keep one with ",
                Option("where", {column.header.text or column.place: choice}),
            )
