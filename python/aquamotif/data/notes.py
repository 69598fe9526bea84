"""The table of everything that was recognised, repaired or set aside."""

from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

STUCK_DAYS = 2
"""Nothing that people do repeats to the last digit through two days and nights."""
SUPPLY_NOTE = "the meters measure "
"""The start of a note of the kind ``supply``, which ends in the name of one."""
FLOW_NOTE = "the values are flow rates, in "
"""The start of a note of the kind ``kind``, which ends in their unit."""


class Note(NamedTuple):
    """One row of ``Readings.notes``. A note on the whole source has no meter."""

    kind: str
    note: str
    meter: str | None = None
    start: Any = pd.NaT
    end: Any = pd.NaT
    count: int = 1  # type: ignore[assignment]
    amount: float = np.nan


def notes_table(notes: Iterable[Note]) -> pd.DataFrame:
    rows = list(notes)
    # Most blocks of meters have none, and building a table takes a millisecond.
    return _table(rows) if rows else _empty_table().copy()


def _table(rows: list[Note]) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=Note._fields)
    table = table.astype({"count": "int64", "amount": "float64"})
    return table[["meter", "kind", "start", "end", "count", "amount", "note"]]


@cache
def _empty_table() -> pd.DataFrame:
    return _table([])


def join_notes(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Stack tables of notes. Going through the rows keeps the dates typed where one has none."""
    return notes_table(
        Note(*row)
        for table in tables
        if len(table)
        for row in table[list(Note._fields)].itertuples(index=False, name=None)
    )
