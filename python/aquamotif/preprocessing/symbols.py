"""From values to a few ordered levels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aquamotif._base.arrays import as_numbers
from aquamotif._base.checks import check_choice, check_count, check_number
from aquamotif._base.errors import InputError
from aquamotif._base.gappy import Floats
from aquamotif.preprocessing.rowwise import RowTransformer

LEVELS = ("none", "low", "medium", "high", "very high")
"""The levels of scaled use: 0, up to 0.1, up to 0.3, below 1, and 1."""
_TRENDS = ("down", "steady", "up")
_CUTS = (0.0, 0.1, 0.3, float(np.nextafter(1, 0)))
_MOST_LEVELS = 64


class Discretizer(RowTransformer):
    """Turn values into symbols 0, 1, 2, ..., and NaN into -1.

    Parameters
    ----------
    strategy : {"cuts", "quantile", "trend"}
        ``"cuts"`` counts the `cuts` that a value exceeds. ``"quantile"`` keeps level 0 for no use
        and learns cuts that share all other values equally among the other levels. ``"trend"``
        compares each column with the one before: down, steady or up. Its first column is a gap.
    cuts : sequence of float, optional
        Ascending. By default the five `LEVELS` of values scaled to [0, 1].
    n_levels : int
        For ``"quantile"``.
    tolerance : float
        For ``"trend"``: the largest change that is still steady.

    Attributes
    ----------
    cuts_ : ndarray
    levels_ : tuple of str
        A name for each symbol.

    Examples
    --------
    >>> Discretizer().fit_transform([[0, 0.1, 0.2, 0.9, 1, np.nan]])
    array([[ 0,  1,  2,  3,  4, -1]], dtype=int8)
    """

    def __init__(
        self,
        strategy: str = "cuts",
        *,
        cuts: Sequence[float] | None = None,
        n_levels: int = 5,
        tolerance: float = 0.05,
    ) -> None:
        self.strategy = strategy
        self.cuts = cuts
        self.n_levels = n_levels
        self.tolerance = tolerance

    def _learn(self, values: Floats) -> None:
        check_choice("strategy", self.strategy, ("cuts", "quantile", "trend"))
        if self.strategy == "trend":
            steady = check_number("tolerance", self.tolerance)
            cuts = np.array([np.nextafter(-steady, -np.inf), steady])
        elif self.strategy == "quantile":
            count = min(check_count("n_levels", self.n_levels, 2), _MOST_LEVELS + 1)
            used = values[values > 0]
            cuts = np.append(
                0, np.quantile(used if len(used) else 0, np.linspace(0, 1, count)[1:-1])
            )
        else:
            cuts = as_numbers(_CUTS if self.cuts is None else self.cuts, "cuts").astype(np.float64)
            if cuts.ndim != 1 or not (np.diff(cuts, prepend=-np.inf) > 0).all():
                raise InputError(f"cuts must be ascending numbers, not {self.cuts!r}")
        if not 1 <= len(cuts) < _MOST_LEVELS:
            raise InputError(f"there can be 2 to {_MOST_LEVELS} levels")
        self.cuts_ = cuts
        named = (
            _TRENDS
            if self.strategy == "trend"
            else LEVELS
            if len(cuts) == 4 and cuts[0] == 0
            else None
        )
        self.levels_ = named or tuple(f"level {level}" for level in range(len(cuts) + 1))

    def _apply(self, values: Floats) -> NDArray[np.int8]:
        if self.strategy == "trend":
            values = np.diff(values, axis=1, prepend=np.nan)
        symbols = -np.isnan(values).astype(np.int8)
        for cut in self.cuts_:
            symbols += values > cut
        return symbols

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags
