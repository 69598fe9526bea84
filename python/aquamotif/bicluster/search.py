"""One search of one matrix, with its figures worked out when first asked for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from aquamotif import _core
from aquamotif._base.arrays import as_matrix, refuse_cells
from aquamotif.data import periods
from aquamotif.data.periods import Interval
from aquamotif.preprocessing.symbols import LEVELS

MAX_PATTERNS = 10_000_000
_HIGHEST_SYMBOL = 63


@dataclass(frozen=True)
class Settings:
    """What is searched for. A `max_lag` of 0 is an aligned search, and None sets no bound."""

    min_rows: int
    min_columns: int
    max_rows: int | None = None
    max_columns: int | None = None
    max_patterns: int = MAX_PATTERNS
    max_errors: int = 0
    max_shift: int = 0
    gap_is_error: bool = False
    neighbours_only: bool = False
    max_lag: int | None = 0

    @property
    def kind(self) -> str:
        if self.max_lag != 0:
            return "lagged"
        return (
            " and ".join(["noisy"] * bool(self.max_errors) + ["shifted"] * bool(self.max_shift))
            or "exact"
        )


def as_symbols(X: Any) -> NDArray[np.int8]:
    """Return a matrix of symbols, in which NaN and every negative number have become gaps."""
    values = as_matrix(X)
    advice = f"symbols are whole numbers up to {_HIGHEST_SYMBOL}, as Discretizer makes them"
    if values.dtype.kind == "f":
        wrong = (np.floor(values) < values) | np.isinf(values)
        refuse_cells(wrong, values, X, "X", advice)
        values = np.nan_to_num(values, nan=-1)
    if values.max() > _HIGHEST_SYMBOL:
        refuse_cells(values > _HIGHEST_SYMBOL, values, X, "X", advice)
    if values.dtype.kind != "u" and values.dtype != np.int8:
        values = np.maximum(values, -1)
    return np.array(values, np.int8, order="C")


class Search:
    """The patterns of one matrix under one `Settings`, and the family that tests them."""

    def __init__(
        self,
        X: Any,
        settings: Settings,
        n_jobs: int | None,
        levels: tuple[str, ...] = (),
        name: str = "",
    ) -> None:
        self.symbols, self.settings, self.n_jobs, self.name = as_symbols(X), settings, n_jobs, name
        labelled = isinstance(X, pd.DataFrame)
        self.meters: Any = X.index if labelled else None
        self.times: Any = X.columns if labelled else None
        self._levels = levels
        self.core = _core.Search(self.symbols, settings, n_jobs)
        self._figures: dict[object, NDArray[Any]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value for name, value in vars(self).items() if name not in ("core", "_figures")
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Mining again is quicker than reading the patterns, and gives them in the same order.
        vars(self).update(state, _figures={})
        self.core = _core.Search(self.symbols, self.settings, self.n_jobs)

    def is_like(self, other: "Search") -> bool:
        """Return whether two searches must have found the same patterns."""
        return self is other or (
            self.settings == other.settings
            and np.array_equal(self.symbols, other.symbols)
            and self.row_labels.equals(other.row_labels)
            and self.column_labels.equals(other.column_labels)
        )

    @cached_property
    def levels(self) -> tuple[str, ...]:
        """A name for each symbol."""
        count = int(self.symbols.max()) + 1
        usual = self.interval is not None and count <= len(LEVELS)
        return self._levels or (LEVELS if usual else tuple(f"level {n}" for n in range(count)))

    @cached_property
    def interval(self) -> Interval | None:
        """The step of the columns, if they are evenly spaced times."""
        return periods.interval_of(self.times) if isinstance(self.times, pd.DatetimeIndex) else None

    @cached_property
    def edges(self) -> pd.DatetimeIndex | None:
        return None if self.interval is None else periods.edges_of(self.times, self.interval)

    @property
    def row_labels(self) -> pd.Index:
        return pd.RangeIndex(len(self.symbols)) if self.meters is None else self.meters

    @property
    def column_labels(self) -> pd.Index:
        return pd.RangeIndex(self.symbols.shape[1]) if self.times is None else self.times

    @property
    def has_timing(self) -> bool:
        lag = self.settings.max_lag
        return lag is not None and (lag == 0 or lag < self.symbols.shape[1] - 1)

    def figure(self, name: str) -> NDArray[Any]:
        """Return one of the columns of `PatternSet.to_frame`, for all patterns."""
        if name not in self._figures:
            if name == "log10_p_timing" and not self.has_timing:
                self._figures[name] = np.full(len(self.core), np.nan)
            elif name.startswith("log10_p_"):
                self._figures[name] = self.core.log10_p(name.removeprefix("log10_p_"))
            elif name == "flat":
                self._figures[name] = self.core.flat()
            else:
                start, n_columns, n_rows = (sizes.astype(np.int64) for sizes in self.core.sizes())
                sizes = {
                    "start": start,
                    "stop": start + n_columns,
                    "n_rows": n_rows,
                    "n_columns": n_columns,
                }
                self._figures.update(sizes, area=n_rows * n_columns)
        return self._figures[name]

    def threshold(
        self, alpha: float, test: str, correction: str, n_rotations: int, seed: int
    ) -> float:
        """Return the largest log10 p-value that is significant in this search's family."""
        n_mined = max(len(self.core), 1)
        family = self.core.log10_timing_family() if test == "timing" else np.log10(n_mined)
        if correction == "none":
            return np.log10(alpha)
        if correction == "bonferroni":
            return np.log10(alpha) - family
        if correction == "bh":
            ranked = np.sort(self.figure(f"log10_p_{test}"))
            passing = ranked[ranked <= np.log10(alpha * np.arange(1, len(ranked) + 1)) - family]
            return passing[-1] if len(passing) else np.log10(alpha) - family
        key = test, n_rotations, seed
        if key not in self._figures:
            self._figures[key] = np.sort(self.core.smallest_rotated_p(test, n_rotations, seed))
        # The data are one more draw, so beating the k-th smallest has chance k / (copies + 1).
        rank = int(alpha * (n_rotations + 1) + 1e-9)
        return np.nextafter(self._figures[key][min(rank, n_rotations) - 1], -np.inf)
