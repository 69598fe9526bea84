"""A table of facts about the meters, such as their class or district."""

from typing import Any

import pandas as pd
import pyarrow as pa

from aquamotif._base.errors import InputError
from aquamotif.io.cells.numbers import is_number, parse_numbers
from aquamotif.io.cells.text import as_text, bare, is_blank
from aquamotif.io.describe.marks import decide_mark
from aquamotif.io.describe.outline import OUTLINE_ROWS
from aquamotif.io.describe.separator import find_separator
from aquamotif.io.options import Options
from aquamotif.io.sources import files
from aquamotif.io.sources.table import WHOLE_TABLE, Fault, reading
from aquamotif.io.sources.text import TextTable


def read_attributes(source: Any, meters: pd.Index) -> pd.DataFrame:
    """Return a row for each of `meters` from a file or a table. The column that holds most of their ids is the key."""
    if isinstance(source, pd.DataFrame | pd.Series):
        source = (
            source.reset_index(allow_duplicates=True)
            if not isinstance(source.index, pd.RangeIndex) or source.ndim == 1
            else source
        )
    table = next(files.tables(source, Options(), []), None)
    rows = []
    if table is not None:
        with reading(table.name):
            if isinstance(table, TextTable):
                table.separator = find_separator(table.first_lines(OUTLINE_ROWS))
            rows = [[bare(cell) for cell in row] for row in table.head(OUTLINE_ROWS)]
    filled = [sum(map(bool, row)) for row in rows]
    if table is None or max(filled, default=0) < 2:
        raise InputError("the attributes need a column of meter ids and at least one other")
    # A title has fewer cells than the header.
    header = (
        0
        if table.has_names
        else next(
            n for n, count in enumerate(filled) if count >= max(filled) - (rows[n][:1] == [""])
        )
    )
    places = list(range(len(rows[header])))
    try:
        with reading(table.name):
            batches = [
                load().columns
                for load in table.batches(header + 1, places, len(places), WHOLE_TABLE)
            ]
    except Fault as fault:
        raise InputError(f"{table.name}: ", *fault.parts) from None
    cells = pd.DataFrame(
        {
            at: [bare(cell) for batch in batches for cell in as_text(batch[at]).to_pylist()]
            for at in places
        },
        dtype=object,
    )
    key = max(places, key=lambda at: cells[at][cells[at].isin(meters)].nunique())
    cells = cells[cells[key].isin(meters)].drop_duplicates().set_index(key)
    if not len(cells):
        raise InputError(f"{table.name} has none of the meters' ids, which begin {meters[0]!r}")
    if cells.index.has_duplicates:
        raise InputError(
            f"{table.name} has different rows for meter {cells.index[cells.index.duplicated()][0]!r}"
        )
    columns = {rows[header][at]: _typed(cells[at]) for at in cells if rows[header][at]}
    return pd.DataFrame(columns, cells.index).reindex(meters)


def _typed(cells: pd.Series) -> pd.Series:
    """Return numbers as numbers, unless leading zeros show that they are codes."""
    cells = cells.mask(cells.map(is_blank) & ~cells.str.isalpha())
    # "Home" and "home" are one class, under its commonest spelling.
    spellings = {cell.casefold(): cell for cell in cells.value_counts().index[::-1]}
    cells = cells.map(lambda cell: spellings[cell.casefold()], na_action="ignore").astype(object)
    known = [cell for cell in cells.dropna().unique() if not is_blank(cell)]
    if (
        not known
        or not all(map(is_number, known))
        or any(cell[:1] == "0" and cell[1:2].isdigit() for cell in known)
    ):
        return cells
    texts = pa.array(cells.fillna(""), pa.string())
    numbers = parse_numbers(texts)
    mark = decide_mark(numbers.signs, numbers.n_doubtful, ".")
    if mark is None:
        return cells
    return pd.Series(parse_numbers(texts, mark).values, cells.index).convert_dtypes()
