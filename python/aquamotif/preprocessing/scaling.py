"""Putting large and small meters on one scale, and smoothing."""

from typing import NamedTuple

import numpy as np

from aquamotif import _core
from aquamotif._base.checks import check_choice, check_count
from aquamotif._base.gappy import Cells, Floats, divide, row_statistics
from aquamotif.preprocessing.rowwise import RowTransformer

SCALINGS = ("capped", "paper", "minmax", "zscore", "mean")


_FENCE = 1.5
"""Tukey's: so many interquartile ranges past a quartile, values are outliers."""


class Scales(NamedTuple):
    """The core's ``summaries::Scale`` of each row."""

    zeros: Floats
    ones: Floats
    caps: Floats
    clips: bool


def scales_of(statistics: dict[str, Floats], method: str) -> Scales:
    """Return how to scale rows that have some `row_statistics`. See `MeterScaler`."""
    low = statistics["min"]
    high = statistics["max"]
    no_caps = np.full(len(low), np.inf)
    if method == "minmax":
        return Scales(low, high - low, no_caps, clips=True)
    if method == "mean":
        return Scales(np.zeros(len(low)), statistics["mean"], no_caps, clips=False)
    if method == "zscore":
        counts = statistics["n_measured"]
        spread = np.nan_to_num(statistics["std"]) * np.sqrt(divide(counts - 1, counts))
        return Scales(statistics["mean"], np.where(high > low, spread, 0), no_caps, clips=False)
    fence = _FENCE * (statistics["q3"] - statistics["q1"])
    if method == "paper":
        return Scales(low, np.maximum(fence - low, 0), fence, clips=True)
    cap = statistics["q3"] + fence
    high = np.where(cap > low, cap, np.fmax(statistics["busy"], low))
    return Scales(low, high - low, no_caps, clips=True)


def scale_rows(values: Floats, method: str) -> Floats:
    """Scale each row by its own statistics."""
    check_choice("the scaling method", method, SCALINGS)
    cells = Cells.of(values)
    if method == "minmax":
        # The quartiles, which it does not need, would take most of the time.
        statistics = {
            "min": np.fmin.reduce(cells.values, axis=1),
            "max": np.fmax.reduce(cells.values, axis=1),
        }
    else:
        statistics = row_statistics(cells.values)
    scaled = np.empty(values.shape)
    _core.scale_rows(cells, scales_of(statistics, method), scaled.ravel())
    return scaled


def smooth_rows(values: Floats, window: int) -> Floats:
    """Return each cell's mean with its known neighbours. A gap stays a gap."""
    from scipy.ndimage import correlate1d

    window = min(check_count("window", window), 2 * values.shape[1])
    gaps = np.isnan(values)
    gappy = np.flatnonzero(gaps.any(axis=1))

    # Summing each window afresh keeps an idle stretch at exactly 0; a running sum would not.
    def sums(cells: Floats) -> Floats:
        return correlate1d(cells, np.ones(window), mode="constant")

    means = sums(values)
    means /= sums(np.ones(values.shape[1]))
    known = ~gaps[gappy]
    means[gappy] = divide(sums(np.where(known, values[gappy], 0)), sums(1.0 * known) * known)
    return means


class MeterScaler(RowTransformer):
    """Scale each row by its own statistics. A constant row becomes zeros, or ones by its mean.

    Parameters
    ----------
    method : {"capped", "paper", "minmax", "zscore", "mean"}
        ``"capped"`` maps the minimum to 0 and Q3 + 1.5 IQR to 1, and clips. Where that cap is no
        higher than the minimum, as for a meter that is mostly idle, the 95th percentile of the
        values above the minimum serves. ``"paper"`` is the Quinta do Lago paper's
        (x - min) / (1.5 IQR - min), with 1 for everything above 1.5 IQR.

    Examples
    --------
    >>> MeterScaler().fit_transform([[0, 10, 20, 30, 900]]).round(2)
    array([[0.  , 0.17, 0.33, 0.5 , 1.  ]])
    """

    def __init__(self, method: str = "capped") -> None:
        self.method = method

    def _apply(self, values: Floats) -> Floats:
        return scale_rows(values, self.method)


class Smoother(RowTransformer):
    """Replace each cell by the mean of a centred window of `window` columns.

    Examples
    --------
    >>> Smoother(3).fit_transform([[0, 3, 0, np.nan, 6]])
    array([[1.5, 1. , 1.5, nan, 6. ]])
    """

    def __init__(self, window: int = 3) -> None:
        self.window = window

    def _apply(self, values: Floats) -> Floats:
        return smooth_rows(values, self.window)
