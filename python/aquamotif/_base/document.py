"""The parts of a document, as plain data. Studies make them, and `aquamotif.report` lays them out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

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
    """

    def __init__(
        self, function: str | Callable[..., object], *arguments: object, ylabel: str | None = None
    ) -> None:
        self.function = function
        self.arguments = arguments
        self.ylabel = ylabel


@dataclass(frozen=True)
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
    kind = "table"


Block = Text | Heading | Picture | Table


@dataclass(kw_only=True)
class Section:
    """One part of the page, and what it adds to the other files."""

    blocks: list[Block]
    findings: list[str] = field(default_factory=list)
    """Its sentences for the first screen."""
    opening: list[Block] = field(default_factory=list)
    """What stands on the first screen below the sentences."""
    method: str = ""
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """Its CSV files, by name."""
    files: dict[str, Writer] = field(default_factory=dict)
    """Its other files, by name."""
    by_meter: pd.DataFrame | None = None
    """Its columns of the table that has a row for each id."""
    summary: Any = None
    """Its entry in ``summary.json``: JSON values, with tables among them."""


@dataclass(frozen=True)
class Chapter:
    """A section under its name and title."""

    anchor: str
    title: str
    section: Section
