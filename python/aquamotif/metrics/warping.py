"""Dynamic time warping, as tslearn defines it: the root of the summed squared differences."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from aquamotif import _core
from aquamotif._base.alignment import laid_out
from aquamotif._base.arrays import as_matrix, as_numbers
from aquamotif._base.checks import check_count, check_number
from aquamotif._base.errors import InputError
from aquamotif._base.memory import allocate
from aquamotif._base.threads import check_n_jobs

Series: TypeAlias = NDArray[Any] | tuple[NDArray[Any], list[int]]
"""A matrix, or the values and the bounds of series of different lengths."""


def check_radius(radius: object) -> int | None:
    return None if radius is None else check_count("radius", radius, 0)


def _one_series(values: Any, name: str) -> NDArray[Any]:
    series = as_numbers(values, name)
    if series.ndim == 2 and series.shape[1] == 1:
        series = series[:, 0]
        # tslearn pads a short series with NaN.
        if (
            len(series)
            and np.isnan(series[-1])
            and (known := np.flatnonzero(~np.isnan(series))).size
        ):
            series = series[: known[-1] + 1]
    if series.ndim != 1 or not len(series):
        raise InputError(
            f"{name} must be a series of one or more numbers, and has shape {series.shape}"
        )
    return series


def all_series(X: Any, name: str) -> NDArray[Any] | list[NDArray[Any]]:
    """Return a matrix, or a list if the series differ in length."""
    if isinstance(X, list | tuple) or (
        isinstance(X, np.ndarray) and X.dtype == object and X.ndim == 1
    ):
        if len({len(row) if hasattr(row, "__len__") else 0 for row in X}) > 1:
            return [_one_series(row, f"row {number} of {name}") for number, row in enumerate(X)]
        X = list(X)
    matrix = as_matrix(numbers := as_numbers(X, name), name)
    if numbers.ndim == 3 and np.isnan(matrix[:, -1]).any():
        return [_one_series(row, name) for row in numbers]
    return matrix


def as_series(X: Any, name: str = "X", dtype: Any = np.float64) -> Series:
    """Return series of any lengths as the kernels take them."""
    return end_to_end(all_series(X, name), dtype)


def end_to_end(series: NDArray[Any] | list[NDArray[Any]], dtype: Any = np.float64) -> Series:
    if isinstance(series, list):
        return np.concatenate(series, dtype=dtype), [
            0,
            *np.cumsum([len(row) for row in series]).tolist(),
        ]
    return laid_out(series, dtype)


def dtw(a: Any, b: Any, radius: int | None = None, *, return_path: bool = False) -> Any:
    """Return the DTW distance between two series.

    Parameters
    ----------
    a, b : array of shape (length,) or (length, 1)
    radius : int, optional
        The Sakoe-Chiba radius: how many steps the alignment may stray from the diagonal, beyond
        the difference in length.
    return_path : bool
        Return the distance and the path, as in `dtw_path`.

    Examples
    --------
    >>> dtw([0, 0, 3, 0], [0, 3, 0, 0]), round(dtw([0, 0, 3, 0], [0, 3, 0, 0], radius=0), 2)
    (0.0, 4.24)
    """
    first, second = (
        laid_out(_one_series(a, "a"), np.float64),
        laid_out(_one_series(b, "b"), np.float64),
    )
    distance, path = _core.dtw(first, second, check_radius(radius), bool(return_path))
    return distance if path is None else (distance, path.reshape(-1, 2))


def dtw_path(a: Any, b: Any, radius: int | None = None) -> tuple[list[tuple[int, int]], float]:
    """Return the pairs of positions that DTW aligns, and the distance, as tslearn's does.

    Examples
    --------
    >>> dtw_path([1, 2, 3], [1, 2, 2, 3])
    ([(0, 0), (1, 1), (1, 2), (2, 3)], 0.0)
    """
    distance, path = dtw(a, b, radius, return_path=True)
    return list(zip(*path.T.tolist(), strict=True)), distance


def dtw_matrix(
    X: Any,
    Y: Any = None,
    radius: int | None = None,
    n_jobs: int | None = None,
    *,
    condensed: bool = False,
) -> NDArray[Any]:
    """Return the DTW distances between all rows of `X`, or from each to each row of `Y`.

    Parameters
    ----------
    X, Y : array of shape (n, length) or (n, length, 1), or list of series of any lengths
        In the second form, NaN at the end of a series is padding. float32 stays float32.
    radius : int, optional
        As for `dtw`.
    n_jobs : int, optional
        Threads; by default one for each core.
    condensed : bool
        Return only the upper triangle, flat, as SciPy's ``linkage`` takes it.

    Examples
    --------
    >>> dtw_matrix([[0, 1, 0], [0, 0, 1, 0], [0, 3]]).round(2)
    array([[0.  , 0.  , 3.16],
           [0.  , 0.  , 3.16],
           [3.16, 3.16, 0.  ]])
    """
    if condensed and Y is not None:
        raise InputError("condensed=True is for the distances within X, and takes no Y")
    x = all_series(X, "X")
    y = x if Y is None else all_series(Y, "Y")
    single = all(
        row.dtype == np.float32 for s in (x, y) for row in (s if isinstance(s, list) else [s])
    )
    dtype, shape = np.float32 if single else np.float64, (len(x), len(y))
    out = allocate(
        len(x) * (len(x) - 1) // 2 if condensed else len(x) * len(y), dtype,
        f"a matrix of {len(x):,} by {len(y):,} distances",
        "take it in blocks with dtw_matrix(X[a:b], X), or use silhouette_score or " "DBAKMeans, which need no matrix",
    )  # fmt: skip
    others = None if Y is None else end_to_end(y, dtype)
    _core.dtw_matrix(
        end_to_end(x, dtype),
        others,
        bool(condensed),
        check_radius(radius),
        out,
        check_n_jobs(n_jobs),
    )
    return out if condensed else out.reshape(shape)


def dtw_barycenter(
    X: Any,
    init: Any = None,
    max_iter: int = 30,
    tol: float = 1e-5,
    radius: int | None = None,
    n_jobs: int | None = None,
) -> NDArray[np.float64]:
    """Return a series whose squared DTW distances to the rows of `X` have a locally least sum.

    Parameters
    ----------
    X : as for `dtw_matrix`
    init : array of shape (length,), optional
        Where to start; by default at the mean of each column.
    max_iter : int
    tol : float
        Stop once the mean squared distance falls by less.
    radius, n_jobs
        As for `dtw_matrix`.

    Returns
    -------
    ndarray of shape (length,)

    Examples
    --------
    >>> dtw_barycenter([[0, 4, 0, 0], [0, 0, 4, 0]], init=[0, 1, 0, 0])
    array([0., 4., 0., 0.])
    """
    series = all_series(X, "X")
    x = end_to_end(series, np.float64)
    if init is not None:
        first = laid_out(_one_series(init, "init"), np.float64)
    else:
        with np.errstate(all="ignore"):
            if isinstance(x, tuple):
                columns = np.concatenate([np.arange(len(row)) for row in series])
                first = np.bincount(columns, x[0]) / np.bincount(columns).astype(np.float64)
            else:
                first = x.mean(axis=0)
    until = check_count("max_iter", max_iter, 0), check_number("tol", tol)
    return _core.barycenter(x, first, check_radius(radius), until, check_n_jobs(n_jobs))
