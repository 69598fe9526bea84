"""The tables of a report as one Excel workbook, with units in their headers."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from aquamotif import _core
from aquamotif._base.document import Measure
from aquamotif._base.gappy import Floats, row_statistics
from aquamotif._base.spreadsheets import flat
from aquamotif.data import wording
from aquamotif.data.flows import FlowUnit, VolumeUnit

FILE = "results.xlsx"
MOST_CELLS = 1_000_000
"""Of one sheet. Writing more takes longer than the studies do."""
_MOST_COLUMNS = 16_384
_LONGEST_TEXT = 32_767
_WIDEST = 70
_NUMBER_WIDTH = 12
_TIME_WIDTH = 16
"""In characters."""
_ROWS_FOR_A_WIDTH = 200
_EXCEL_EPOCH = pd.Timestamp("1899-12-30")


class Sheet(NamedTuple):
    table: pd.DataFrame
    measures: Mapping[str, Measure]
    """Of its columns. Those that are dates all have the measure under the key ``""``."""


class SheetColumn(NamedTuple):
    header: str | float
    """Text, or a date as a spreadsheet counts it."""
    width: float
    number_format: str | None
    cells: Floats | list[bool | None] | list[str | None]


class LaidOutSheet(NamedTuple):
    name: str
    columns: list[SheetColumn]
    footer: str | None


def write_workbook(
    sheets: Mapping[str, Sheet], unit: str | None, flow: FlowUnit, path: Path
) -> None:
    """Write each cell by its type, so that text is never read as a number or a formula."""
    laid_out = [_lay_out(name, _in_units(sheet, unit, flow)) for name, sheet in sheets.items()]
    _core.write_workbook(laid_out, path)


def _in_units(sheet: Sheet, unit: str | None, flow: FlowUnit) -> pd.DataFrame:
    table = flat(sheet.table).iloc[:, :_MOST_COLUMNS]
    if measure := sheet.measures.get(""):
        shown = flow if measure == "flow" else VolumeUnit.of(unit, _usual(sheet.table))
        table = pd.concat([table.iloc[:, :1], table.iloc[:, 1:] * shown.factor], axis=1)
        return table.rename(
            columns={table.columns[0]: f"{table.columns[0]} (values in {shown.name})"}
        )
    names = {}
    for name in table.columns.intersection(list(sheet.measures)):
        shown = (
            flow
            if sheet.measures[name] == "flow"
            else VolumeUnit.of(unit, table[name].abs().median())
        )
        table[name] = table[name] * shown.factor
        names[name] = f"{name} ({shown.name})"
    return table.rename(columns=names)


def _usual(table: pd.DataFrame) -> float:
    """Return the median of the columns' medians."""
    return float(pd.Series(row_statistics(table.to_numpy().T)["median"]).median())


def _lay_out(name: str, table: pd.DataFrame) -> LaidOutSheet:
    shown = table[: MOST_CELLS // max(table.shape[1], 1)]
    footer = None
    if len(shown) < len(table):
        n_more = wording.plural(len(table) - len(shown), "more row")
        footer = f"{n_more} are in the CSV file of this name."
    return LaidOutSheet(name, [_column(label, values) for label, values in shown.items()], footer)


def _as_days(times: Any) -> Any:
    return (times - _EXCEL_EPOCH) / pd.Timedelta(days=1)


def _column(label: object, values: pd.Series) -> SheetColumn:
    header = _as_days(label) if isinstance(label, pd.Timestamp) else str(label)
    header_width = len(header) if isinstance(header, str) else 0
    if pd.api.types.is_datetime64_any_dtype(values):
        are_dates = (values.dropna() == values.dropna().dt.normalize()).all()
        number_format = "yyyy-mm-dd" if are_dates else "yyyy-mm-dd hh:mm"
        return SheetColumn(header, _TIME_WIDTH, number_format, _as_days(values).to_numpy())
    width = max(_NUMBER_WIDTH, header_width + 4)
    if pd.api.types.is_bool_dtype(values):
        return SheetColumn(header, width, None, values.to_numpy(object, na_value=None).tolist())
    if pd.api.types.is_numeric_dtype(values):
        return SheetColumn(header, width, None, values.to_numpy(np.float64, na_value=np.nan))
    cells = values.to_numpy(object, na_value=None)
    texts = [None if cell is None else str(cell)[:_LONGEST_TEXT] for cell in cells]
    longest = max([header_width, *map(len, filter(None, texts[:_ROWS_FOR_A_WIDTH]))])
    return SheetColumn(header, min(longest + 2, _WIDEST), None, texts)
