"""Putting large and small meters on one scale, and smoothing."""

import numpy as np

from aquamotif._base.checks import check_choice, check_count
from aquamotif._base.gappy import Floats, divide, row_quantiles, row_statistics
from aquamotif.preprocessing.rowwise import RowTransformer

SCALINGS = ("capped", "paper", "minmax", "zscore", "mean")


def scale_rows(values: Floats, method: str, measured: Floats | None = None) -> Floats:
    """Scale each row by the statistics of its `measured` cells. See `MeterScaler`."""
    check_choice("the scaling method", method, SCALINGS)
    measured = values if measured is None else measured
    if method in ("zscore", "mean"):
        found = row_statistics(measured)
        if method == "mean":
            return _ratio(values, 0 * found["mean"], found["mean"])
        counts = (~np.isnan(measured)).sum(axis=1)
        spread = np.nan_to_num(found["std"]) * np.sqrt(divide(counts - 1, counts))
        return _ratio(values, found["mean"], np.where(found["max"] > found["min"], spread, 0))
    if method == "minmax":
        low, high = np.fmin.reduce(measured, axis=1), np.fmax.reduce(measured, axis=1)
        scaled = _ratio(values, low, high - low)
        return scaled if measured is values else scaled.clip(0, 1, out=scaled)
    ordered = np.sort(measured, axis=1)
    end = (~np.isnan(ordered)).sum(axis=1)
    low, q1, q3 = (row_quantiles(ordered, 0 * end, end, share) for share in (0, 0.25, 0.75))
    if method == "paper":
        cap = 1.5 * (q3 - q1)
        return np.where(
            values > cap[:, None], 1, _ratio(values, low, np.maximum(cap - low, 0)).clip(0, 1)
        )
    busy = row_quantiles(ordered, (ordered <= low[:, None]).sum(axis=1), end, 0.95)
    high = q3 + 1.5 * (q3 - q1)
    high = np.where(high > low, high, np.fmax(busy, low))
    scaled = _ratio(values, low, high - low)
    return scaled.clip(0, 1, out=scaled)


def _ratio(values: Floats, zero: Floats, one: Floats) -> Floats:
    """Return ``(values - zero) / one`` by row, and 0 in a row where `one` is 0."""
    scaled = values - zero[:, None]
    scaled /= np.where(one != 0, one, np.inf)[:, None]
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
