"""The base of transformers that take a meter a row."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin

from aquamotif._base.arrays import as_matrix, like, refuse_huge
from aquamotif._base.estimators import check_columns, remember_columns
from aquamotif._base.gappy import Floats


class _RowEstimator(OneToOneFeatureMixin, TransformerMixin, BaseEstimator, ABC):
    """Fitting and transforming, in which NaN is a gap."""

    def _learn(self, values: Floats) -> None:
        """Check the settings, and learn whatever all rows share."""
        self._apply(values[:1])

    @abstractmethod
    def _apply(self, values: Floats) -> NDArray[Any]: ...

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit on `X` of shape (n_meters, n_times)."""
        values = _gappy_floats(X)
        self._learn(values)
        remember_columns(self, X, values)
        return self

    def transform(self, X: Any) -> Any:
        """Transform `X` of shape (n_meters, n_times)."""
        values = _gappy_floats(X)
        check_columns(self, X, values)
        return like(X, self._apply(values))

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """Return the columns' labels in fit, as text. An array's are x0, x1 and so on."""
        if input_features is None and getattr(self, "_columns_in", None) is not None:
            return np.array([str(label) for label in self._columns_in], object)
        return super().get_feature_names_out(input_features)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class _OwnDates:
    """``set_output`` gives a result the names from fit. This mixin is outside it, and undoes that."""

    def transform(self, X: Any) -> Any:
        """Transform `X` of shape (n_meters, n_times)."""
        return _with_columns_of(X, super().transform(X))  # type: ignore[misc]

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit on `X` of shape (n_meters, n_times), and transform it."""
        return self.fit(X).transform(X)  # type: ignore[attr-defined]


class RowTransformer(_OwnDates, _RowEstimator):
    """NaN is a gap, and a DataFrame keeps its own ids and dates."""


def _with_columns_of(X: Any, result: Any) -> Any:
    if hasattr(X, "iloc") and hasattr(result, "iloc"):
        result.columns = X.columns
    return result


def _gappy_floats(X: Any) -> Floats:
    values = as_matrix(X).astype(np.float64, copy=False)
    refuse_huge(values, X)
    return values
