"""Columns that say how good a reading is."""

import re

from aquamotif.io.describe.columns import Column, Holds
from aquamotif.io.spec import ESTIMATED

_MOST_STATUSES = 5


def holds_flags(column: Column) -> bool:
    header = column.header
    if header.says("flag") and not header.says("time") and column.holds != Holds.STAMPS:
        is_yes_or_no = column.n_distinct <= 2 and not header.kind
        return column.holds != Holds.NUMBERS or is_yes_or_no
    if column.holds != Holds.TEXT or column.n_distinct > _MOST_STATUSES or header.is_id:
        return False
    # Under any other header, a lone E or S may be a side of town.
    return any(re.match(ESTIMATED, cell) and len(cell) > 1 for cell in set(column.filled))


def is_boolean(flag: Column) -> bool:
    """Return whether its header asks "estimated?", so that yes or 1 means an estimate."""
    return "estim" in flag.header.words


def calls_estimates(flag: Column) -> bool:
    return is_boolean(flag) or any(re.match(ESTIMATED, cell) for cell in set(flag.filled))
