"""One pattern, expanded."""

from functools import cached_property
from statistics import correlation
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from aquamotif import _core
from aquamotif.bicluster.search import Search
from aquamotif.bicluster.sentences import Told, sentence
from aquamotif.data import periods

_MEMBERS_FOR_A_CYCLE = 200
_LEAST_SWING = 0.5
"""In levels. A flatter mean course is no rhythm."""
_LEAST_CORRELATION = 0.9


def _is_course_of(course: list[float], word: list[int]) -> bool:
    """Return whether some members' mean levels go as a word does. The lists are too short for NumPy."""
    varies = len(course) > 2 and max(course) - min(course) > _LEAST_SWING and max(word) > min(word)
    return varies and correlation(course, word) > _LEAST_CORRELATION


class Pattern:
    """Some rows that did the same thing on consecutive columns.

    Attributes
    ----------
    start, stop : int
        Its columns, `stop` excluded; with lags, those of its earliest member.
    symbols : ndarray of shape (n_columns,)
        What the members share.
    """

    def __init__(self, search: Search, position: int) -> None:
        self.search, self._position = search, position
        self.start, self.symbols = search.core.word(position)
        self.stop = self.start + len(self.symbols)

    @cached_property
    def _members(self) -> list[NDArray[np.int64]]:
        return self.search.core.members(self._position)

    @property
    def rows(self) -> NDArray[np.int64]:
        """The members' positions, ascending."""
        return self._members[0]

    @property
    def starts(self) -> NDArray[np.int64]:
        """The column at which each member begins."""
        return self._members[1]

    @property
    def shifts(self) -> NDArray[np.int64]:
        """The levels by which each member lies above `symbols`."""
        return self._members[2]

    @property
    def errors(self) -> NDArray[np.int64]:
        """The number of cells in which each member differs. `mismatches` says which."""
        return self._members[3]

    @property
    def n_rows(self) -> int:
        return len(self.rows)

    @property
    def n_columns(self) -> int:
        return len(self.symbols)

    @property
    def kind(self) -> str:
        """The search that found it: "exact", "noisy", "shifted", "noisy and shifted" or "lagged"."""
        return self.search.settings.kind

    @property
    def flat(self) -> bool:
        """Whether it is one level throughout, as in a long absence."""
        return bool((self.symbols == self.symbols[0]).all())

    @property
    def meters(self) -> pd.Index | None:
        """The members' ids, if the symbols were a DataFrame."""
        return None if self.search.meters is None else self.search.meters[self.rows]

    @property
    def dates(self) -> pd.Index | None:
        """The labels of its columns, if the symbols were a DataFrame."""
        return None if self.search.times is None else self.search.times[self.start : self.stop]

    @property
    def columns(self) -> NDArray[np.int64]:
        """Each member's own columns, of shape (n_rows, n_columns)."""
        return self.starts[:, None] + np.arange(self.n_columns)

    @property
    def cells(self) -> NDArray[np.int8]:
        """Each member's own symbols, of shape (n_rows, n_columns)."""
        return self.search.symbols[self.rows[:, None], self.columns]

    @property
    def expected(self) -> NDArray[np.int64]:
        """What each member would hold without its errors, of shape (n_rows, n_columns)."""
        return self.symbols + self.shifts[:, None]

    @property
    def mismatches(self) -> NDArray[np.bool_]:
        """Where the members' errors are, of shape (n_rows, n_columns)."""
        cells = self.cells
        return (cells != self.expected) | (cells < 0)

    @property
    def log10_p_markov(self) -> float:
        return float(self.search.figure("log10_p_markov")[self._position])

    @property
    def log10_p_timing(self) -> float:
        """NaN with unbounded lags, which have no timing to test."""
        return float(self.search.figure("log10_p_timing")[self._position])

    @property
    def virtual_error(self) -> float:
        """How far the members' symbols are from one course; 0 without errors."""
        return self._coherence[0]

    @property
    def mean_squared_residue(self) -> float:
        return self._coherence[1]

    @cached_property
    def _coherence(self) -> tuple[float, float]:
        cells = self.cells
        return _core.coherence(np.where(cells < 0, np.nan, cells.astype(np.float64)))

    @cached_property
    def cycle(self) -> str | None:
        """Its members' standing rhythm, "daily" or "weekly", if the pattern is only a stretch of that."""
        interval, width = self.search.interval, self.search.symbols.shape[1]
        if interval is None or self.flat:
            return None
        symbols = self.search.symbols
        rows = self.rows[:_MEMBERS_FOR_A_CYCLE, None]
        columns = self.starts[:_MEMBERS_FOR_A_CYCLE, None] + np.arange(self.n_columns)

        def recurs(lag: int) -> bool:
            moved = columns + lag
            cells = symbols[rows, moved % width]
            is_known = (moved >= 0) & (moved < width) & (cells >= 0)
            counts = is_known.sum(axis=0)
            seen = counts > 0
            course = cells.sum(axis=0, where=is_known)[seen] / counts[seen]
            return _is_course_of(course.tolist(), self.symbols[seen].tolist())

        for name, length in ("daily", 86_400), ("weekly", 604_800):
            lag = length // periods.seconds(interval)
            if (
                1 < lag < width / 3
                and (recurs(lag) or recurs(-lag))
                and (recurs(3 * lag) or recurs(-3 * lag))
            ):
                return name
        return None

    def describe(self) -> str:
        """Say it in a sentence, such as "24 meters dropped from high to none, 3 to 11 August 2017"."""
        return sentence(Told(**{name: getattr(self, name) for name in Told._fields}))

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, Pattern) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> tuple[bytes, ...]:
        return self.symbols.tobytes(), self.rows.tobytes(), self.starts.tobytes()

    def __repr__(self) -> str:
        return f"<Pattern: {self.describe()}>"
