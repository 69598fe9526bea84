"""The results that are DataFrames. They add a picture, and an export to Excel that works."""

from typing import Any, Self

import pandas as pd
from pandas.plotting import PlotAccessor

from aquamotif._base.spreadsheets import EXCEL_OPTIONS, on_wall_clock, with_plain_text
from aquamotif.studies.result import drawn


class _OwnPlot(PlotAccessor):
    """Without arguments it draws the table's own picture, and with them what pandas would."""

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        table = self._parent
        if arguments or set(options) - {"ax"} or not set(table._drawn_columns) <= set(table):
            return super().__call__(*arguments, **options)
        return drawn(table._picture, table, **options)


class _ResultTable(pd.DataFrame):
    _picture: str
    """The name of a function of `aquamotif.plot`."""
    _drawn_columns: tuple[str, ...]

    @property
    def _constructor(self) -> type[Self]:
        return type(self)

    @property
    def plot(self) -> PlotAccessor:
        return _OwnPlot(self)

    def to_excel(self, excel_writer: Any, **options: Any) -> None:
        """As in pandas. Times are written by the local clock, and text is never a formula."""
        table = on_wall_clock(pd.DataFrame(self))
        if isinstance(excel_writer, pd.ExcelWriter) or options.get("engine") not in (
            None,
            "xlsxwriter",
        ):
            with_plain_text(table).to_excel(excel_writer, **options)
        else:
            own = {"engine": "xlsxwriter", "engine_kwargs": {"options": EXCEL_OPTIONS}}
            table.to_excel(excel_writer, **own | options)


class Alerts(_ResultTable):
    _picture = "cases"
    _drawn_columns = ("meter", "kind", "start", "end", "ongoing")


class Balance(_ResultTable):
    _picture = "water_balance"
    _drawn_columns = ("inflow", "consumption", "losses")
