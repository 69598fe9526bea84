"""What the scikit-learn estimators share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import validate_data

from aquamotif._base.checks import check_count
from aquamotif._base.errors import InputError


def as_seed(random_state: Any) -> int:
    """Return the kernels' seed for None, an integer or a NumPy generator."""
    if random_state is None:
        random_state = np.random.default_rng()
    if isinstance(random_state, np.random.Generator | np.random.RandomState):
        return int.from_bytes(random_state.bytes(4), "little")
    return check_count("random_state", random_state, 0)


def remember_columns(estimator: Any, X: Any, values: NDArray[Any]) -> None:
    """Set ``n_features_in_`` and the columns' labels, which are ``feature_names_in_`` if text."""
    if hasattr(X, "columns"):
        validate_data(estimator, X, skip_check_array=True)
    else:
        vars(estimator).pop("feature_names_in_", None)
    # scikit-learn keeps only names that are text, and ours are mostly dates or hours.
    estimator._columns_in = X.columns if hasattr(X, "iloc") else None
    estimator.n_features_in_ = values.shape[1]


def check_fitted(estimator: Any) -> None:
    if not hasattr(estimator, "n_features_in_"):
        raise NotFittedError(f"This {type(estimator).__name__} is not fitted yet; call fit first")


def check_columns(estimator: Any, X: Any, values: NDArray[Any]) -> None:
    """Refuse data whose columns differ from those that the estimator was fitted on."""
    check_fitted(estimator)
    try:
        if hasattr(X, "columns") and hasattr(estimator, "feature_names_in_"):
            validate_data(estimator, X, skip_check_array=True, reset=False)
    except ValueError as error:
        raise InputError(str(error)) from None
    if values.shape[1] != estimator.n_features_in_:
        raise InputError(
            f"X has {values.shape[1]} features, but {type(estimator).__name__} is expecting "
            f"{estimator.n_features_in_} features as input"
        )
    fitted = getattr(estimator, "_columns_in", None)
    if fitted is not None and hasattr(X, "iloc"):
        _check_order(fitted, X.columns)


def _check_order(fitted: Any, given: Any) -> None:
    """Refuse columns in another order. Other dates, such as next year's, may take their places."""
    same_labels = fitted.dtype == given.dtype and given.isin(fitted).all()
    if same_labels:
        in_order = given.equals(fitted)
    else:
        are_dates = fitted.dtype.kind == given.dtype.kind == "M"
        in_order = not are_dates or np.array_equal(fitted.argsort(), given.argsort())
    if not in_order:
        raise InputError(
            f"the columns of X are in another order than in fit, where they ran from {fitted[0]} "
            f"to {fitted[-1]}; put them in that order"
        )
