"""The tables of a report as one Excel workbook, with units in their headers."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xlsxwriter

from aquamotif._base.document import Measure
from aquamotif._base.spreadsheets import flat
from aquamotif.data import wording
from aquamotif.data.flows import FlowUnit, VolumeUnit

FILE = "results.xlsx"
MOST_CELLS = 1_000_000
"""Of one sheet. Writing more takes longer than the studies do."""
_MOST_COLUMNS = 16_384
_LONGEST_TEXT = 32_767
_WIDEST = 70
_EXCEL_EPOCH = pd.Timestamp("1899-12-30")


class Sheet(NamedTuple):
    table: pd.DataFrame
    measures: Mapping[str, Measure]
    """Of its columns. Those that are dates all have the measure under the key ``""``."""


def write_workbook(
    sheets: Mapping[str, Sheet], unit: str | None, flow: FlowUnit, path: Path
) -> None:
    """Write each cell by its type, so that text is never read as a number or a formula."""
    with xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": str(path.parent)}) as book:
        styles = {
            "header": book.add_format({"bold": True, "bottom": 1}),
            "day": book.add_format({"num_format": "yyyy-mm-dd"}),
            "time": book.add_format({"num_format": "yyyy-mm-dd hh:mm"}),
        }
        for name, sheet in sheets.items():
            _write_sheet(book.add_worksheet(name), _in_units(sheet, unit, flow), styles)


def _in_units(sheet: Sheet, unit: str | None, flow: FlowUnit) -> pd.DataFrame:
    table = flat(sheet.table).iloc[:, :_MOST_COLUMNS]
    if measure := sheet.measures.get(""):
        shown = flow if measure == "flow" else VolumeUnit.of(unit, sheet.table.median().median())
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


def _write_sheet(page: Any, table: pd.DataFrame, styles: dict[str, Any]) -> None:
    shown = table[: MOST_CELLS // max(table.shape[1], 1)]
    writers = []
    cells = []
    for place, (name, values) in enumerate(shown.items()):
        width = 12
        if pd.api.types.is_datetime64_any_dtype(values):
            style = "day" if (values.dropna() == values.dropna().dt.normalize()).all() else "time"
            page.set_column(place, place, 16, styles[style])
            values = (values - _EXCEL_EPOCH) / pd.Timedelta(days=1)
        elif not pd.api.types.is_numeric_dtype(values):
            values = values.map(lambda cell: str(cell)[:_LONGEST_TEXT], na_action="ignore").astype(
                object
            )
            width = int(min(max([len(str(name)), *map(len, values.dropna()[:200])]) + 2, _WIDEST))
            page.set_column(place, place, width)
        else:
            page.set_column(
                place,
                place,
                width if isinstance(name, pd.Timestamp) else max(width, len(str(name)) + 4),
            )
        if isinstance(name, pd.Timestamp):
            page.write_datetime(0, place, name, styles["day"])
        else:
            page.write_string(0, place, str(name), styles["header"])
        if pd.api.types.is_bool_dtype(values):
            writers.append(page.write_boolean)
        elif pd.api.types.is_numeric_dtype(values):
            writers.append(page.write_number)
            values = values.replace([np.inf, -np.inf], np.nan)
        else:
            writers.append(page.write_string)
        cells.append(values.to_numpy(object, na_value=None))
    for row, own in enumerate(zip(*cells, strict=True), 1):
        for place, cell in enumerate(own):
            if cell is not None:
                writers[place](row, place, cell)
    page.freeze_panes(1, 1)
    if len(shown) < len(table):
        n_more = wording.plural(len(table) - len(shown), "more row")
        page.write_string(len(shown) + 2, 0, f"{n_more} are in the CSV file of this name.")
