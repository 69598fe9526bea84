"""Keeping count of the cells that could not be read and the rows that were left out."""

from collections import Counter
from dataclasses import dataclass, field

from aquamotif._base.errors import InputError, Option
from aquamotif.data.notes import Note
from aquamotif.data.wording import plural

MOST_UNREADABLE = 0.05
"""A table with a larger share of unreadable cells, and more than a handful, is refused."""
_EXAMPLES = 10


@dataclass(frozen=True)
class Trouble:
    """The counts of some rows. Those of a table's consecutive parts add up."""

    n_rows: int
    row_word: str = "row"
    n_values: int = 0
    n_unreadable: int = 0
    examples: tuple[tuple[int, str, str], ...] = ()
    """The row from 0, the column and the text of the first few unreadable cells."""
    left_out: Counter[str] = field(default_factory=Counter)

    def __add__(self, later: "Trouble") -> "Trouble":
        moved = ((self.n_rows + row, column, text) for row, column, text in later.examples)
        return Trouble(
            self.n_rows + later.n_rows,
            self.row_word,
            self.n_values + later.n_values,
            self.n_unreadable + later.n_unreadable,
            (*self.examples, *moved)[:_EXAMPLES],
            self.left_out + later.left_out,
        )

    @property
    def is_too_much(self) -> bool:
        return self.n_unreadable > max(
            MOST_UNREADABLE * (self.n_values + self.n_unreadable), 5 if self.n_values else 0
        )

    def notes(self, name: str) -> list[Note]:
        """Return the notes on a whole table, or refuse it."""
        examples = [
            f"{self.row_word} {row + 1}, {column}: {text[:40]!r}"
            for row, column, text in self.examples
        ]
        if self.is_too_much:
            raise InputError(
                f"{name}: {self.n_unreadable:,} cells cannot be read, first {examples[0]}; check ",
                Option("time"),
                ", ",
                Option("value"),
                " and ",
                Option("decimal"),
                ", or name a marker for no value with ",
                Option("missing"),
            )
        short = name.replace("\\", "/").rpartition("/")[2]
        notes = [
            Note("left_out", f"left out of {short}: {plural(count, 'row')} {why}", count=count)
            for why, count in self.left_out.items()
        ]
        text = f"{self.n_unreadable:,} unreadable in {short}, set aside: {'; '.join(examples)}"
        return notes + [Note("unreadable", text, count=self.n_unreadable)] * bool(self.n_unreadable)
