"""Which columns hold the times."""

import numpy as np

from aquamotif._base.checks import listed
from aquamotif._base.errors import InputError, Option
from aquamotif.io import stamps
from aquamotif.io.columns import Column, find_column, listing, narrowed
from aquamotif.io.options import Options
from aquamotif.io.outline import NoTimeColumn, Outline


def time_columns(
    outline: Outline, taken: list[Column], options: Options, name: str
) -> tuple[list[Column], list[Column], str | None]:
    """Return the columns of the stamp, those of the time until which it holds, and their number form."""
    if outline.across:
        return [], [], None
    columns = [column for column in outline.columns if column not in taken]
    named = [find_column(choice, columns, "time", name) for choice in listed(options.time)]
    dated = named[:1] or [column for column in columns if column.holds == "stamps"]
    form = None
    if not dated or dated[0].holds != "stamps":
        # A register or an id can look like an epoch, so a number needs a name or the first place.
        unnamed = not any(column.header.text for column in columns)
        likely = [
            c for c in columns[:50] if c.header.says("time") or (unnamed and c.n_distinct > 1)
        ]
        forms = {
            c: stamps.number_form(c.filled[:200]) for c in dated or likely if c.holds == "numbers"
        }
        dated = [c for c, form in forms.items() if form and (form != "serial" or not unnamed)][:1]
        if not dated:
            if named:
                example = (named[0].filled or [""])[0]
                raise NoTimeColumn(
                    f"{name}: {named[0]} holds no dates that can be read, such as {example!r}"
                )
            raise NoTimeColumn(
                f"{name} has no time column: no dates in {listing(outline.columns)}; name one with ",
                Option("time"),
            )
        form = forms[dated[0]]
    if len(named) > 1:
        return named[:2], [], form

    def with_clock(date: Column) -> list[Column]:
        beside = sorted(columns, key=lambda c: (c.place < date.place, abs(c.place - date.place)))[
            1:50
        ]
        hours = (c for c in beside if c.holds == "clocks" or _holds_hours(c))
        whole_days = all(":" not in cell or "00:00:00" in cell for cell in date.filled)
        return [date, *[c for c in hours if whole_days][:1]]

    # An installation date stands beside the stamps, and varies less.
    dated = narrowed(dated, lambda column: not column.header.says("transfer"))
    found = [with_clock(date) for date in dated[:6]]
    spread = [len(set(zip(*(column.cells for column in parts), strict=True))) for parts in found]
    found = [parts for parts, count in zip(found, spread, strict=True) if 2 * count >= max(spread)]
    # Readings are taken on the minute, and arrive when they will.
    if all(parts[0].header.text for parts in found):
        found.sort(key=lambda parts: -round(np.mean([":00" in c for c in parts[-1].cells[:200]])))
    found.sort(key=lambda parts: parts[0].header.says("end"))
    is_pair = len(found) > 1 and (found[1][0].header.says("end") or not found[1][0].header.text)
    return found[0], found[1] if is_pair else [], form


def _holds_hours(column: Column) -> bool:
    whole = all(cell.isascii() and cell.isdigit() and int(cell[:3]) <= 24 for cell in column.filled)
    return (
        column.holds == "numbers"
        and column.header.says("hour")
        and whole
        and not column.header.kind
    )


def day_columns(columns: list[Column], date: Column, name: str) -> dict[Column, int]:
    """Return the columns that each hold one time of the row's day, with that time in seconds."""
    if len(columns) < 12 or any(":" in cell and "00:00:00" not in cell for cell in date.filled):
        return {}
    timed = {
        column: column.header.minutes for column in columns if column.header.minutes is not None
    }
    if len(timed) >= 12:
        minutes = list(timed.values())
        if minutes[-1] == 0:
            minutes[-1] = 1440
        if len(set(minutes)) < len(minutes):
            raise InputError(
                f"{name}: a time of day heads two columns; save the file with one row a reading"
            )
        return {
            column: 60 * int(minute or 0) for column, minute in zip(timed, minutes, strict=True)
        }
    numeric = [c for c in columns if c.holds in ("numbers", "nothing") and not c.header.is_id]
    numbered = [c for c in numeric if c.header.words[-1:].isdigit() or not c.header.text]
    stems = {column.header.words.rstrip("0123456789 ") for column in numbered}
    slots = stems <= {
        "",
        "h",
        "he",
        "hh",
        "hr",
        "hour",
        "q",
        "t",
        "p",
        "v",
        "i",
        "int",
        "interval",
        "ora",
        "hora",
    }
    digits = [
        int("".join(filter(str.isdigit, column.header.words)) or n)
        for n, column in enumerate(numbered)
    ]
    if not slots or digits not in (list(range(len(digits))), list(range(1, len(digits) + 1))):
        return {}
    if len(numbered) in (25, 50, 100) and not any(column.filled[10:] for column in numbered[-1:]):
        raise InputError(
            f"{name} has {len(numbered)} columns a day, the last for the day when clocks go back, "
            "and does not say which hour repeats; save it with one row a reading"
        )
    return (
        {c: n * 86_400 // len(numbered) for n, c in enumerate(numbered)}
        if len(numbered) in (24, 48, 96)
        else {}
    )
