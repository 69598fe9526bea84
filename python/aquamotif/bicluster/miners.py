"""The pattern searches, as scikit-learn estimators."""

from abc import ABC, abstractmethod
from typing import Any, Self

from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin

from aquamotif._base.checks import check_choice, check_count
from aquamotif._base.estimators import check_columns, remember_columns
from aquamotif._base.threads import check_n_jobs
from aquamotif.bicluster.pattern_set import PatternSet
from aquamotif.bicluster.search import MAX_PATTERNS, Search, Settings, as_symbols


class _Miner(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator, ABC):
    @abstractmethod
    def _rule(self) -> dict[str, Any]:
        """Return the fields of `Settings` that say what counts as a match."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the patterns.

        Parameters
        ----------
        X : array or DataFrame of shape (n_meters, n_periods)
            Symbols from 0 to 63. NaN or a negative number is a gap.
        y : ignored
        """
        sizes = {name: getattr(self, name) for name in ("min_rows", "min_columns", "max_patterns")}
        sizes |= {
            name: size
            for name in ("max_rows", "max_columns")
            if (size := getattr(self, name)) is not None
        }
        checked: dict[str, Any] = {name: check_count(name, size) for name, size in sizes.items()}
        settings = Settings(**checked, **self._rule())
        search = Search(X, settings, check_n_jobs(self.n_jobs))
        remember_columns(self, X, search.symbols)
        self.patterns_ = self.features_ = PatternSet.of(search)
        if self.max_features is not None:
            self.features_ = self.patterns_.best(check_count("max_features", self.max_features))
        return self

    def transform(self, X: Any) -> Any:
        """Return each row's similarity to each of `features_`; see `PatternSet.transform`."""
        check_columns(self, X, symbols := as_symbols(X))
        return self.features_.transform(symbols)

    @property
    def _n_features_out(self) -> int:
        return len(self.features_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = True
        return tags


class CCC(_Miner):
    """All maximal groups of rows that share their symbols on consecutive columns.

    A pattern is maximal if it cannot take in another column without losing a row. Exact patterns
    take time in proportion to the cells.

    Parameters
    ----------
    min_rows, min_columns : int
        The smallest pattern.
    max_errors : int
        The cells in which each member may differ from the pattern's symbols.
    max_shift : int
        The levels by which a whole member may lie above or below them.
    missing : {"break", "error"}
        Whether a gap ends a row's run, or costs it one error.
    n_jobs : int, optional
        Threads; by default one for each core.
    errors : {"any", "neighbour"}
        Whether an error may be any level, or only the next one up or down.
    max_rows, max_columns : int, optional
        Larger patterns are left out, not cut down.
    max_patterns : int
        A search that finds more stops with an error.
    max_features : int, optional
        Have `transform` use only so many of the best patterns that do not overlap.

    Attributes
    ----------
    patterns_ : PatternSet
    features_ : PatternSet
        Those that are the columns of `transform`.

    Examples
    --------
    >>> symbols = [[3, 0, 0, 0, 2], [2, 0, 0, 0, 3], [1, 2, 1, 2, 1], [4, 0, 0, 0, 1]]
    >>> (pattern,) = CCC(min_rows=3, min_columns=2).fit(symbols).patterns_
    >>> pattern.rows, pattern.start, pattern.stop
    (array([0, 1, 3]), 1, 4)
    """

    def __init__(
        self,
        min_rows: int = 2,
        min_columns: int = 2,
        max_errors: int = 0,
        max_shift: int = 0,
        missing: str = "break",
        n_jobs: int | None = None,
        *,
        errors: str = "any",
        max_rows: int | None = None,
        max_columns: int | None = None,
        max_patterns: int = MAX_PATTERNS,
        max_features: int | None = None,
    ) -> None:
        self.min_rows = min_rows
        self.min_columns = min_columns
        self.max_errors = max_errors
        self.max_shift = max_shift
        self.missing = missing
        self.n_jobs = n_jobs
        self.errors = errors
        self.max_rows = max_rows
        self.max_columns = max_columns
        self.max_patterns = max_patterns
        self.max_features = max_features

    def _rule(self) -> dict[str, Any]:
        check_choice("missing", self.missing, ("break", "error"))
        check_choice("errors", self.errors, ("any", "neighbour"))
        return {
            "max_errors": check_count("max_errors", self.max_errors, 0),
            "max_shift": check_count("max_shift", self.max_shift, 0),
            "gap_is_error": self.missing == "error",
            "neighbours_only": self.errors == "neighbour",
        }


class Lagged(_Miner):
    """All maximal groups of rows that spell the same symbols, each from its own start.

    Parameters
    ----------
    min_rows, min_columns : int
        The smallest pattern.
    max_lag : int, optional
        The most columns by which a member may start after the earliest. 0 is `CCC`, and by
        default there is no bound. A member's start is its first within that range.
    n_jobs, max_rows, max_columns, max_patterns, max_features
        As for `CCC`.

    Attributes
    ----------
    patterns_ : PatternSet
    features_ : PatternSet
        Those that are the columns of `transform`.

    Examples
    --------
    >>> (pattern,) = Lagged(2, 3).fit([[0, 1, 4, 2, 0], [3, 3, 1, 4, 2]]).patterns_
    >>> pattern.symbols.tolist(), pattern.starts
    ([1, 4, 2], array([1, 2]))
    """

    def __init__(
        self,
        min_rows: int = 2,
        min_columns: int = 2,
        max_lag: int | None = None,
        n_jobs: int | None = None,
        *,
        max_rows: int | None = None,
        max_columns: int | None = None,
        max_patterns: int = MAX_PATTERNS,
        max_features: int | None = None,
    ) -> None:
        self.min_rows = min_rows
        self.min_columns = min_columns
        self.max_lag = max_lag
        self.n_jobs = n_jobs
        self.max_rows = max_rows
        self.max_columns = max_columns
        self.max_patterns = max_patterns
        self.max_features = max_features

    def _rule(self) -> dict[str, Any]:
        return {
            "max_lag": None if self.max_lag is None else check_count("max_lag", self.max_lag, 0)
        }
