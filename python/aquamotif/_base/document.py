"""The parts of a document, as plain data. Studies make them, and `aquamotif.report` lays them out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from aquamotif._base.results_folder import Writer


@dataclass(frozen=True)
class Text:
    text: str
    kind = "text"


@dataclass(frozen=True)
class Heading:
    text: str
    kind = "heading"


class Plot:
    """A call that is made only if the page is written, so that sentences cost no plotting library.

    Parameters
    ----------
    function : str or callable
        The name of a function of `aquamotif.plot`, or any function that takes ``ax=``.
    *arguments
    ylabel : str, optional
        In place of the function's own.
    **options
    """

    def __init__(
        self,
        function: str | Callable[..., object],
        *arguments: object,
        ylabel: str | None = None,
        **options: object,
    ) -> None:
        self.function = function
        self.arguments = arguments
        self.ylabel = ylabel
        self.options = options


@dataclass(frozen=True, eq=False)
class Picture:
    """One or more plots side by side, in rows of `columns` that are each `height` inches tall."""

    caption: str
    plots: Sequence[Plot]
    height: float = 3.2
    columns: int | None = None
    kind = "picture"


@dataclass(frozen=True)
class Table:
    """A table, cut to its first rows if it is long. `file` names the CSV file that has them all."""

    frame: pd.DataFrame
    file: str | None = None
    shares: Sequence[str] = ()
    """The columns to show as percentages."""
    links: Sequence[bool] = ()
    """For each row, whether its first cell is an id that can be looked up."""
    kind = "table"


Block = Text | Heading | Picture | Table

Measure = Literal["volume", "flow"]
"""What a column holds: the readings' unit, or so much an hour."""


@dataclass(frozen=True, kw_only=True)
class MeterPages:
    """What is shown of a meter that is looked up."""

    facts: pd.DataFrame
    """By id, as text."""
    curves: pd.DataFrame
    """By id and period. It may lack some meters."""
    factor: float
    """What takes the curves to `unit`."""
    edges: pd.DatetimeIndex
    unit: str
    cases: pd.DataFrame
    """The `meter`, `start`, `end` and `text` of each."""


@dataclass(kw_only=True)
class Section:
    """One part of the page, and what it adds to the other files."""

    blocks: list[Block]
    """What a manager sees. A section without any is folded away as a whole."""
    details: list[Block] = field(default_factory=list)
    """What is folded away below them."""
    gist: str = ""
    """The one line of a section that is folded away, if its findings will not do."""
    findings: list[str] = field(default_factory=list)
    """Its sentences for the first screen."""
    opening: list[Block] = field(default_factory=list)
    """What stands on the first screen above the sentences."""
    method: str = ""
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """Its CSV files, by name."""
    measures: dict[str, dict[str, Measure]] = field(default_factory=dict)
    """For each of those, the columns that have a unit. The key ``""`` stands for all of a table by time."""
    files: dict[str, Writer] = field(default_factory=dict)
    """Its other files, by name."""
    by_meter: pd.DataFrame | None = None
    """Its columns of the table that has a row for each id."""
    summary: Any = None
    """Its entry in ``summary.json``: JSON values, with tables among them."""

    def pictures(self) -> list[Picture]:
        blocks = (*self.opening, *self.blocks, *self.details)
        return [block for block in blocks if isinstance(block, Picture)]


@dataclass(frozen=True)
class Chapter:
    """A section under its name and title."""

    anchor: str
    title: str
    section: Section
