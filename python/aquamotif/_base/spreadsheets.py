"""Tables that a spreadsheet opens rightly: text stays text, and times are those of the local clock."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from aquamotif._base.errors import InputError

CSV_ENCODING = "utf-8-sig"
"""Without the mark at the start, Excel takes UTF-8 for its own code page."""
EXCEL_OPTIONS = {"strings_to_formulas": False, "strings_to_urls": False}
"""For XlsxWriter."""

_FORMULA = re.compile(r"^(?![-+]?[\d.]+$)(?=\s*[-=+@]|[\t\r])")
_NEEDS_QUOTES = re.compile(r'[",\r\n]')
_MAY_NEED_CARE = r'^[^0-9A-Za-z]|[",\r\n]'
_DIGITS = 10
_MOST_DECIMALS = 22
"""A higher power of ten is no exact float, and would spoil the digits."""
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
    table = flat(table)
    header = _as_cells(pa.array([str(name) for name in table.columns], pa.string()))
    columns = [_column_text(values) for _, values in table.items()]
    lines = pc.binary_join_element_wise(*columns, ",", null_handling="replace")
    return "\n".join([",".join(header.to_pylist()), *lines.to_pylist(), ""])


def _column_text(values: pd.Series) -> pa.Array:
    if pd.api.types.is_float_dtype(values):
        numbers = values.to_numpy(np.float64, na_value=np.nan)
        return pa.array(_rounded(numbers), from_pandas=True).cast(pa.string())
    cells = values.astype(str).to_numpy(object)
    texts = pa.array(cells, pa.string(), mask=values.isna().to_numpy())
    is_text = pd.api.types.is_string_dtype(values.dtype) or isinstance(
        values.dtype, pd.CategoricalDtype
    )
    return _as_cells(texts) if is_text else texts


def _rounded(numbers: NDArray[np.float64]) -> NDArray[np.float64]:
    """Keep `_DIGITS` of each number, so that the last bits of a sum do not show."""
    with np.errstate(all="ignore"):
        n_decimals = _DIGITS - 1 - np.floor(np.log10(np.abs(numbers)))
        scales = 10.0 ** n_decimals.clip(0, _MOST_DECIMALS)
        return np.where(n_decimals <= _MOST_DECIMALS, np.round(numbers * scales) / scales, numbers)


def _as_cells(texts: pa.Array) -> pa.Array:
    """Guard the texts that look like formulas, and quote those that need it."""
    cells = texts.to_pylist()
    is_odd = pc.match_substring_regex(texts, _MAY_NEED_CARE).fill_null(False)
    for place in np.flatnonzero(is_odd.to_numpy(zero_copy_only=False)).tolist():
        cell = _FORMULA.sub("'", cells[place])
        cells[place] = '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell
    return pa.array(cells, pa.string())


def read_own_csv(path: Path) -> pd.DataFrame:
    """Return the cells that `csv_text` wrote, as text."""
    try:
        table = pd.read_csv(path, dtype=str, keep_default_na=False, encoding=CSV_ENCODING)
    except ValueError:
        raise InputError(f"{path} is no CSV file that aquamotif wrote") from None
    return table.map(lambda cell: _GUARDED.sub("", cell))
