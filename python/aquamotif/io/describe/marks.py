"""Which mark is decimal in a number such as 1,234, from what all the other numbers show."""

from collections.abc import Collection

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
)
from aquamotif.io.describe.columns import Column, Holds

_SEVERAL = 5


def usual_mark(separator: str | None, columns: list[Column]) -> str:
    """Return the mark that is decimal in files like this one."""
    if separator != ";":
        return "."
    numeric = [column for column in columns[:200] if column.holds == Holds.NUMBERS]
    has_commas = any("," in cell for column in numeric for cell in column.filled[:50])
    # Semicolons go with decimal commas. A point is still decimal in cubic metres or beside ISO dates.
    is_iso = any(
        column.holds == Holds.STAMPS and column.filled[0][:4].isdigit() for column in columns[:200]
    )
    is_cubic = any(
        (unit := column.header.named_unit.unit) and unit.amount == "m3" for column in numeric
    )
    return "." if not has_commas and (is_iso or is_cubic) else ","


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
    if sure or doubtful != [usual]:
        return None
    # 764 beside 1.012 and 2.236, with never a 0.5, points to thousands whatever is usual.
    beside_whole = WHOLE in signs if usual == "," else HUNDREDS in signs and n_doubtful >= _SEVERAL
    return None if beside_whole and UNGROUPED not in signs else usual
