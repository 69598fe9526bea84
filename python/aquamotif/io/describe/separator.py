"""Which character stands between the cells of a text file."""

from typing import NamedTuple

from aquamotif.io.cells.numbers import is_number
from aquamotif.io.cells.text import bare
from aquamotif.io.cells.times import is_dated

_SEPARATORS = "\t;|, "
"""Where two serve alike the earlier wins, since the later ones also stand inside cells."""
_LINES_TRIED = 12
_LONGEST_LINE = 2000


class _Merit(NamedTuple):
    leaves_dates_whole: bool
    n_dates_and_numbers: int
    n_lines_split: int


def find_separator(lines: list[bytes]) -> str:
    """Return the separator that cuts the lines into dates and numbers.

    Another one may be commoner, inside addresses or decimals, but it cuts those in the middle.

    >>> find_separator([b"time;use;address", b"2024-01-01;0,5;Flat 2, Mill Lane, Upton"])
    ';'
    """
    texts = [line[:_LONGEST_LINE].decode(errors="ignore") for line in lines if line.strip()]
    tried = texts[:: len(texts) // _LINES_TRIED + 1]

    def merit(separator: str) -> _Merit:
        rows = [
            [bare(cell) for cell in text.split(separator)] for text in tried if separator in text
        ]
        n_dated = sum(any(map(is_dated, row)) for row in rows)
        n_typed = sum(is_number(cell) or is_dated(cell) for row in rows for cell in row)
        return _Merit(2 * n_dated >= len(tried), n_typed, len(rows))

    best = max(_SEPARATORS[:-1], key=merit)
    # Spaces also part a date from its time, so they serve only where nothing else does.
    by_spaces = merit(" ").n_dates_and_numbers
    _, n_typed, n_split = merit(best)
    are_decimal_commas = best == "," and 2 * n_typed < by_spaces
    serves = 2 * n_split > len(tried) and not are_decimal_commas
    return best if serves or by_spaces < len(tried) else " "
