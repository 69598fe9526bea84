"""Checking the matrices that users pass to functions and estimators."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from aquamotif import _core
from aquamotif._base.alignment import laid_out
from aquamotif._base.errors import InputError, NotNumbers


def as_numbers(X: Any, name: str = "X") -> NDArray[Any]:
    """Return an array of integers or floats, with NaN for pandas' missing values."""
    if type(X) is not np.ndarray or X.dtype.kind not in "iuf":
        if hasattr(X, "toarray"):
            raise NotNumbers(f"{name} is sparse, and a dense array is needed; use {name}.toarray()")
        try:
            if isinstance(X, np.ma.MaskedArray):
                X = np.ma.filled(X.astype(np.float64), np.nan)
            elif (plain := np.asarray(X)).dtype.kind in "iufcmM":
                X = plain
            else:
                X = (
                    X.to_numpy(np.float64, na_value=np.nan)
                    if hasattr(X, "iloc")
                    else plain.astype(np.float64)
                )
        except (TypeError, ValueError, OverflowError) as error:
            raise NotNumbers(f"{name} must hold numbers in rows of one length: {error}") from None
    if X.dtype.kind not in "iuf":
        what = "Complex data not supported" if X.dtype.kind == "c" else f"found {X.dtype}"
        raise InputError(f"{name} must hold real numbers. {what}")
    return X


def as_matrix(X: Any, name: str = "X") -> NDArray[Any]:
    """Return a matrix with a row per series. tslearn's ``(n, length, 1)`` arrays count as one."""
    values = as_numbers(X, name)
    if values.ndim == 3 and values.shape[2] == 1:
        values = values[:, :, 0]
    if values.ndim != 2:
        raise InputError(
            f"{name} must have a row per series and a column per time, and has shape {values.shape}. "
            f"Reshape your data: {name}.reshape(1, -1) is one series"
        )
    if not values.size:
        lacking = "feature(s)" if len(values) else "sample(s)"
        raise InputError(
            f"{name} has 0 {lacking} (shape={values.shape}) while a minimum of 1 is required."
        )
    return values


def as_floats(X: Any, name: str = "X") -> NDArray[np.float64]:
    """Return a matrix as the kernels take it. They check that its values are finite."""
    return laid_out(as_matrix(X, name), np.float64)


def require_finite(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Refuse NaN and the like as the kernels do, for a matrix that goes to another library."""
    _core.check_finite(values)
    return values


def refuse_huge(values: NDArray[np.float64], X: Any, name: str = "X") -> None:
    """Refuse a cell that is infinite or whose square could be, in a matrix that may have gaps."""
    if np.fmax.reduce(values, None) > 1e100 or np.fmin.reduce(values, None) < -1e100:
        refuse_cells(
            np.abs(values) > 1e100, values, X, name, "use NaN for a value that is not known"
        )


def refuse_cells(
    wrong: NDArray[np.bool_], values: NDArray[Any], X: Any, name: str, advice: str
) -> None:
    """Raise an error that names the first wrong cell, by its labels if `X` has them."""
    if wrong.any():
        row, column = np.unravel_index(wrong.argmax(), wrong.shape)
        found = "NaN" if np.isnan(values[row, column]) else values[row, column]
        labels = f" ({X.index[row]}, {X.columns[column]})" if hasattr(X, "iloc") else ""
        raise InputError(f"{name} has {found} at row {row}, column {column}{labels}; {advice}")


def like(X: Any, values: NDArray[Any]) -> Any:
    """Give a result the ids and dates of its input, if that was a DataFrame."""
    if not hasattr(X, "iloc"):
        return values
    import pandas as pd

    return pd.DataFrame(values, X.index, X.columns[X.shape[1] - values.shape[1] :], copy=False)


def are_in(ids: Any, index: Any) -> NDArray[np.bool_]:
    """Return which ids are in an index of distinct ones. pandas' `isin` makes an object of each."""
    return np.asarray(index.get_indexer(ids) >= 0)
