"""Tables that a spreadsheet opens rightly: text stays text, and times are those of the local clock."""

import re
from pathlib import Path

import pandas as pd

from aquamotif._base.errors import InputError

CSV_ENCODING = "utf-8-sig"
"""Without the mark at the start, Excel takes UTF-8 for its own code page."""
EXCEL_OPTIONS = {"strings_to_formulas": False, "strings_to_urls": False}
"""For XlsxWriter."""

_FORMULA = re.compile(r"^(?![-+]?[\d.]+$)(?=\s*[-=+@]|[\t\r])")
_GUARDED = re.compile(r"^'(?=\s*[-=+@]|[\t\r])")


def on_wall_clock(table: pd.DataFrame) -> pd.DataFrame:
    """Return a table whose times have no zone, since a spreadsheet's have none."""
    table = table.copy(deep=False)
    for place, dtype in enumerate(table.dtypes):
        if isinstance(dtype, pd.DatetimeTZDtype):
            table.isetitem(place, table.iloc[:, place].dt.tz_localize(None))
    for axis in "index", "columns":
        if isinstance(labels := getattr(table, axis), pd.DatetimeIndex):
            setattr(table, axis, labels.tz_localize(None))
    return table


def with_plain_text(table: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe in front of text that a spreadsheet would run as a formula."""

    def as_text(cell: object) -> object:
        return _FORMULA.sub("'", cell) if isinstance(cell, str) else cell

    table = table.copy(deep=False)
    for place, dtype in enumerate(table.dtypes):
        if pd.api.types.is_string_dtype(dtype) or isinstance(dtype, pd.CategoricalDtype):
            table.isetitem(place, table.iloc[:, place].astype(object).map(as_text))
    return table.rename(columns=as_text)


def flat(table: pd.DataFrame) -> pd.DataFrame:
    """Return a table on the wall clock, with its index among its columns if that has a name."""
    return on_wall_clock(on_wall_clock(table).reset_index(drop=not any(table.index.names)))


def csv_text(table: pd.DataFrame) -> str:
    """Return a table as CSV, to be written in `CSV_ENCODING`."""
    if isinstance(table.columns, pd.DatetimeIndex):
        table = table.set_axis(table.columns.tz_localize(None).astype(str), axis=1)
    return with_plain_text(flat(table)).to_csv(
        index=False, float_format="%.10g", lineterminator="\n"
    )


def read_own_csv(path: Path) -> pd.DataFrame:
    """Return the cells that `csv_text` wrote, as text."""
    try:
        table = pd.read_csv(path, dtype=str, keep_default_na=False, encoding=CSV_ENCODING)
    except ValueError:
        raise InputError(f"{path} is no CSV file that aquamotif wrote") from None
    return table.map(lambda cell: _GUARDED.sub("", cell))
