"""Splitting whole lines of UTF-8 into cells. pyarrow does that, quotes included."""

import re
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from aquamotif.io.sources.table import Batch, Fault, Rows, arrays_of

_DATE = re.compile(r"\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}|\d{8}")


class _Split(NamedTuple):
    rows: pa.Table
    """Those that have the expected number of cells."""
    ragged: dict[int, list[str]]
    """The others, by their place among all."""


def _parse(
    lines: bytes, separator: str, width: int, wanted: list[int], on_ragged: Any = None
) -> pa.Table:
    names = [str(place) for place in wanted]
    return arrow_csv.read_csv(
        pa.BufferReader(lines),
        arrow_csv.ReadOptions(
            use_threads=False, block_size=len(lines) + 1, column_names=list(map(str, range(width)))
        ),
        arrow_csv.ParseOptions(
            delimiter=separator,
            quote_char='"' if b'"' in lines else False,
            ignore_empty_lines=False,
            invalid_row_handler=on_ragged,
        ),
        arrow_csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            include_columns=names,
            check_utf8=False,
            # Text is never null, yet each column would build a table of these spellings.
            null_values=[],
        ),
    )


def _cells(rows: pa.Table) -> Rows:
    cells = pa.concat_arrays(arrays_of(rows)).to_pylist()
    return [cells[row :: rows.num_rows] for row in range(rows.num_rows)]


def _split(lines: bytes, separator: str, width: int, wanted: list[int]) -> _Split:
    by_width: dict[int, dict[int, str]] = defaultdict(dict)

    def keep(row: Any) -> str:
        by_width[row.actual_columns][row.number - 1] = row.text
        return "skip"

    if not lines.isascii():
        # This stands in for pyarrow's check, which is slower, and only prints the error of a ragged row.
        lines.decode()
    rows = _parse(lines, separator, width, wanted, keep)
    ragged: dict[int, list[str]] = {}
    for own_width, texts in by_width.items():
        again = "".join(f"{text}\n" for text in texts.values()).encode()
        ragged.update(
            zip(
                texts,
                _cells(_parse(again, separator, own_width, list(range(own_width)))),
                strict=True,
            )
        )
    return _Split(rows, ragged)


def split_rows(lines: bytes, separator: str) -> Rows:
    """Return the cells of each row, however many it has."""
    if not lines:
        return []
    rows, ragged = _split(lines, separator, 1, [0])
    single = iter(_cells(rows))
    return [ragged.get(number) or next(single) for number in range(rows.num_rows + len(ragged))]


def split_batch(
    lines: bytes, separator: str, width: int, wanted: list[int], n_skipped: int
) -> Batch:
    """Return some columns of all rows but the first few. A short row is padded."""
    columns, ragged = _padded(lines, separator, width, wanted)
    n_rows = len(columns[0])
    starts = None
    if b'"' in lines and n_rows < count_lines(lines):
        starts = _line_starts(lines, separator, width)
    elif n_skipped:
        starts = np.arange(n_rows + 1)
    broken = {
        number - n_skipped: separator.join(cells)
        for number, cells in ragged.items()
        if number >= n_skipped and _is_shifted(cells, width, wanted[-1])
    }

    def all_cells() -> list[pa.Array]:
        return [
            column[n_skipped:] for column in _padded(lines, separator, width, list(range(width)))[0]
        ]

    return Batch(
        columns={place: column[n_skipped:] for place, column in zip(wanted, columns, strict=True)},
        n_rows=max(n_rows - n_skipped, 0),
        starts=None if starts is None else starts[min(n_skipped, n_rows) :],
        broken=broken,
        all_cells=all_cells,
    )


def count_lines(lines: bytes) -> int:
    return lines.count(b"\n") or lines.count(b"\r")


def _padded(
    lines: bytes, separator: str, width: int, wanted: list[int]
) -> tuple[list[pa.Array], dict[int, list[str]]]:
    rows, ragged = _split(lines, separator, width, wanted)
    if ragged:
        cells = [
            [row[place] if place < len(row) else "" for row in ragged.values()] for place in wanted
        ]
        regular = np.delete(np.arange(rows.num_rows + len(ragged)), list(ragged))
        rows = pa.concat_tables([rows, pa.table(cells, rows.schema.names)])
        rows = rows.take(np.argsort(np.concatenate([regular, list(ragged)])))
    return arrays_of(rows), ragged


def _is_shifted(cells: list[str], width: int, last_wanted: int) -> bool:
    """Return whether a row has too many cells, other than by a separator in a remark at its end."""
    if not any(cell.strip() for cell in cells[width:]):
        return False
    return last_wanted == width - 1 or cells[last_wanted + 1].strip()[:1].isdigit()


def _line_starts(lines: bytes, separator: str, width: int) -> Any:
    """Return the line of each row where cells run over several, or refuse a quote that is left open."""
    columns, ragged = _padded(lines, separator, width, list(range(width)))
    texts = pc.binary_join_element_wise(*columns, "")
    n_breaks = pc.count_substring_regex(texts, r"\r\n|\r|\n").to_numpy().astype(np.int64)
    starts = np.concatenate([[0], np.cumsum(n_breaks + 1)])
    for row in sorted({*np.flatnonzero(n_breaks).tolist(), *ragged}):
        text = "".join(ragged[row]) if row in ragged else texts[row].as_py()
        if swallows_rows(text, separator, width):
            raise open_quote(int(starts[row]))
    return starts


def swallows_rows(text: str, separator: str, width: int) -> bool:
    """Return whether a quoted cell runs over a line that is a row of its own."""
    return any(
        line.count(separator) >= width - 1 and _DATE.search(line) for line in text.splitlines()[1:]
    )


def open_quote(line: int) -> Fault:
    return Fault(line, 'a quotation mark (") is opened and never closed')
