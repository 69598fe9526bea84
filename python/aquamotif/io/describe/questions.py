"""Naming columns in a question, and finding the ones that an answer names."""

from collections.abc import Sequence

from aquamotif._base.checks import listed
from aquamotif._base.errors import InputError, Option
from aquamotif.io.describe.columns import Column, Sample

_MOST_LISTED = 40
_VALUES_SHOWN = 3
_LONGEST_SHOWN = 40


def shown(column: Column) -> str:
    """Return a column's position, its header and a few of its values."""
    values = [cell.removesuffix("e0")[:_LONGEST_SHOWN] for cell in dict.fromkeys(column.filled)]
    header = f" {column.header.text[: 2 * _LONGEST_SHOWN]!r}" if column.header.text else ""
    return " ".join(
        f"column {column.place}{header} ({'; '.join(values[:_VALUES_SHOWN]) or 'empty'})".split()
    )


def listing(columns: Sequence[Column]) -> str:
    text = ", ".join(map(shown, columns[:_MOST_LISTED]))
    n_more = len(columns) - _MOST_LISTED
    return f"{text} and {n_more:,} more" if n_more > 0 else text or "none"


def name_for(column: Column, sample: Sample) -> str | int:
    """Return what an option must say to name a column."""
    n_alike = sum(other.header.text == column.header.text for other in sample.columns)
    return column.header.text if column.header.text and n_alike == 1 else column.place


def named_by(option: str, choice: object, sample: Sample) -> list[Column]:
    """Return the columns that an option names, by their headers in any case or their positions."""
    return [_find(option, one, sample) for one in listed(choice) if one != ""]


def _find(option: str, choice: object, sample: Sample) -> Column:
    wanted = str(choice).strip()
    by_header = (
        lambda column: column.header.text == wanted,
        lambda column: (
            wanted.casefold() in (column.header.text.casefold(), column.header.name.casefold())
        ),
    )
    for same in (*by_header, lambda column: str(column.place) == wanted):
        found = list(filter(same, sample.columns))
        if len(found) > 1:
            raise InputError(
                f"{sample.name}: {choice!r} is {listing(found)}; give a position to ",
                Option(option),
            )
        if found:
            return found[0]
    raise InputError(
        f"{sample.name} has no column {choice!r} for ",
        Option(option),
        f"; it has {listing(sample.columns)}",
    )
