"""Which mark is decimal in a number such as 1,234, from what all the other numbers show."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa

from aquamotif.io.cells.numbers import (
    DECIMAL,
    DOUBTFUL,
    GROUPED,
    HUNDREDS,
    MARKS,
    THREE_PLACES,
    UNGROUPED,
    WHOLE,
    Sign,
    other_mark,
    parse_numbers,
)
from aquamotif.io.describe.columns import Column, Holds, Sample, leading

_SEVERAL = 5
"""Fewer numbers with three decimals may be chance."""
_MANY = 50
"""An export that writes 764 for 764.000 would have written one of so many with two decimals."""


def usual_mark(separator: str | None, columns: list[Column]) -> str:
    """Return the mark that is decimal in files like this one."""
    if separator != ";":
        return "."
    numeric = [column for column in leading(columns) if column.holds == Holds.NUMBERS]
    if any("," in "".join(column.filled) for column in numeric):
        return ","
    # Semicolons go with decimal commas, but a point is decimal beside ISO dates.
    dates = [column.filled[0] for column in leading(columns) if column.holds == Holds.STAMPS]
    return "." if any(date[:4].isdigit() for date in dates) else ","


def read_sample_numbers(sample: Sample, usual: str) -> str:
    """Give all columns their numbers, in one go, and return the likely decimal mark."""
    given, markers = sample.options.decimal, sample.options.markers
    numeric = [column for column in sample.columns if column.is_numeric]
    cells = pa.array([cell for column in numeric for cell in column.cells], pa.string())
    numbers = parse_numbers(cells, given or usual, given is not None, markers)
    decimal = given or decide_mark(numbers.signs, numbers.n_doubtful, usual) or usual
    if not given and decimal != usual:
        numbers = parse_numbers(cells, decimal, False, markers)
    rows = iter(numbers.values.reshape(len(numeric), sample.n_rows))
    for column in sample.columns:
        column.numbers = next(rows) if column.is_numeric else np.full(sample.n_rows, np.nan)
    return decimal


def decide_mark(signs: Collection[Sign], n_doubtful: int, usual: str) -> str | None:
    """Return the decimal mark, or None if the doubtful numbers could be read in two ways."""
    sure = [mark for mark in MARKS if DECIMAL[mark] in signs]
    doubtful = [mark for mark in MARKS if DOUBTFUL[mark] in signs]
    if not doubtful:
        return sure[0] if len(sure) == 1 else usual
    if len(sure) == 1:
        # 230,912 beside 0.012 or 1234.5 is more likely from another export than in thousands.
        looks_mixed = GROUPED not in signs and (THREE_PLACES in signs or UNGROUPED in signs)
        return None if other_mark(sure[0]) in doubtful and looks_mixed else sure[0]
    are_thousands = HUNDREDS in signs and UNGROUPED not in signs and n_doubtful >= _MANY
    if not sure and doubtful == [other_mark(usual)] and are_thousands:
        return usual
    if sure or doubtful != [usual]:
        return None
    # 764 beside 1.012 and 2.236, with never a 0.5, points to thousands whatever is usual.
    has_hundreds = HUNDREDS in signs and n_doubtful >= _SEVERAL
    beside_whole = WHOLE in signs if usual == "," else has_hundreds
    return None if beside_whole and UNGROUPED not in signs else usual
