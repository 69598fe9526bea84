"""Which character stands between the cells of a text file."""

from aquamotif.io.cells.numbers import is_number
from aquamotif.io.cells.stamps import is_stamp
from aquamotif.io.cells.text import bare

_SEPARATORS = "\t;|, "
"""Where two serve alike the earlier wins, since the later ones also stand inside cells."""
_LINES_TRIED = 12
_LONGEST_LINE = 2000


def find_separator(lines: list[bytes]) -> str:
    """Return the separator that cuts the lines into dates and numbers.

    Another one may be commoner, inside addresses or decimals, but it cuts those in the middle.

    >>> find_separator([b"time;use;address", b"2024-01-01;0,5;Flat 2, Mill Lane, Upton"])
    ';'
    """
    texts = [line[:_LONGEST_LINE].decode(errors="ignore") for line in lines if line.strip()]
    tried = texts[:: len(texts) // _LINES_TRIED + 1]

    def merit(separator: str) -> tuple[int, int, int]:
        rows = [
            [bare(cell) for cell in text.split(separator)] for text in tried if separator in text
        ]
        n_dated = sum(any(map(is_stamp, row)) for row in rows)
        n_typed = sum(is_number(cell) or is_stamp(cell) for row in rows for cell in row)
        return 2 * n_dated >= len(tried), n_typed, len(rows)

    best = max(_SEPARATORS[:-1], key=merit)
    # Spaces also part a date from its time, so they serve only where nothing else splits most lines.
    splits_most = 2 * merit(best)[2] > len(tried) and (
        best != "," or merit(best)[1] >= merit(" ")[1] / 2
    )
    return best if splits_most or merit(" ")[1] < len(tried) else " "
