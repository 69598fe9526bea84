"""Tables as CSV in which text stays text when a spreadsheet opens it."""

import re

import pandas as pd

_FORMULA = re.compile(r"^(?![-+]?[\d.]+$)(?=\s*[-=+@]|[\t\r])")


def csv_text(table: pd.DataFrame) -> str:
    """Return a table with its index, if that has a name.

    Text that a spreadsheet would run as a formula gets an apostrophe in front.
    """

    def as_text(cell: object) -> object:
        return _FORMULA.sub("'", cell) if isinstance(cell, str) else cell

    table = table.reset_index(drop=not any(table.index.names))
    for place, dtype in enumerate(table.dtypes):
        if pd.api.types.is_string_dtype(dtype) or isinstance(dtype, pd.CategoricalDtype):
            table.isetitem(place, table.iloc[:, place].astype(object).map(as_text))
    return table.rename(columns=as_text).to_csv(
        index=False, float_format="%.10g", lineterminator="\n"
    )
