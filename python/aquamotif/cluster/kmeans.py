"""k-means under Euclidean and DTW distance."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from aquamotif import _core
from aquamotif._base.arrays import as_floats
from aquamotif._base.checks import check_choice, check_count, check_number
from aquamotif._base.errors import InputError
from aquamotif._base.estimators import as_seed, check_columns, check_fitted, remember_columns
from aquamotif._base.threads import check_n_jobs
from aquamotif.cluster.centres import CentreModel, Floats, Labels, as_weights, check_n_clusters
from aquamotif.metrics.warping import all_series, check_radius, dtw_matrix, end_to_end

_AUTO_STARTS = 10
_WORK_OF_A_MOMENT = 100_000
"""Values times centres, for which that many starts take about a millisecond."""


class Runs(NamedTuple):
    """The settings that both kernels take."""

    n_clusters: int
    n_init: int
    max_iter: int
    tol: float
    seed: int
    n_jobs: int | None


class Fit(NamedTuple):
    """What both kernels give."""

    centres: Floats
    labels: NDArray[np.uint32]
    costs: Floats
    inertia: float
    n_iter: int


class _Lloyd(CentreModel):
    def _runs(self, n_rows: int, n_init: object) -> Runs:
        return Runs(
            check_n_clusters(self.n_clusters, n_rows),
            check_count("n_init", n_init),
            check_count("max_iter", self.max_iter),
            check_number("tol", self.tol),
            as_seed(self.random_state),
            check_n_jobs(self.n_jobs),
        )

    def _keep(self, X: Any, fit: Fit) -> Self:
        self.cluster_centers_ = fit.centres.reshape(self.n_clusters, -1)
        self.labels_ = fit.labels.astype(np.int64)
        self.inertia_ = fit.inertia
        self.n_iter_ = fit.n_iter
        remember_columns(self, X, self.cluster_centers_)
        return self


class KMeans(_Lloyd):
    """k-means, with its restarts inside the kernel.

    Bounds spare it most distances, and change no result. A cluster that empties takes the row
    farthest from its centre. With fewer distinct rows than clusters, equal rows stay together and
    some labels are not used.

    Parameters
    ----------
    n_clusters : int
    init : {"k-means++", "random"} or array of shape (n_clusters, n_features)
        The first is scikit-learn's greedy form.
    n_init : int or "auto"
        The number of starts, of which the best is kept. "auto" is 10 where that takes about a
        millisecond or `init` is "random", and otherwise 1.
    max_iter : int
    tol : float
        Stop once the centres' squared moves add up to less, in units of the columns' mean variance.
    random_state : int or NumPy generator, optional
    n_jobs : int, optional
        Threads; by default one for each core. The result does not depend on it.

    Attributes
    ----------
    labels_ : ndarray of shape (n,)
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
    inertia_ : float
        The summed squared distances to the centres.
    n_iter_ : int

    Examples
    --------
    >>> KMeans(2, random_state=0).fit([[0], [1], [10], [11]]).inertia_
    1.0
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of `X`.

        Parameters
        ----------
        X : array of shape (n, n_features)
        y : ignored
        sample_weight : array of shape (n,), optional
            How many times each row counts. One of weight 0 gets a label, and moves no centre.

        Returns
        -------
        KMeans
        """
        values = as_floats(X)
        weights = as_weights(sample_weight, len(values))
        if weights is None or weights.all():
            return self._keep(X, self._solve(values, weights))
        n_weighty = np.count_nonzero(weights)
        if n_weighty < check_n_clusters(self.n_clusters, len(values)):
            raise InputError(
                f"n_clusters={self.n_clusters} is more than the {n_weighty} rows whose weight is above zero"
            )
        self._keep(X, self._solve(values[weights > 0], weights[weights > 0]))
        self.labels_ = self._nearest(values)[0]
        return self

    def _solve(self, values: Floats, weights: Floats | None) -> Fit:
        given = None
        if isinstance(self.init, str):
            check_choice("init", self.init, ("k-means++", "random"))
        else:
            given = as_floats(self.init, "init")
        is_greedy = given is None and self.init == "k-means++"
        n_init = self.n_init
        if isinstance(n_init, str) and n_init == "auto":
            is_large = values.size * check_count("n_clusters", self.n_clusters) > _WORK_OF_A_MOMENT
            n_init = 1 if is_greedy and is_large else _AUTO_STARTS
        return Fit(
            *_core.kmeans(values, self._runs(len(values), n_init), is_greedy, given, weights)
        )


class DBAKMeans(_Lloyd):
    """k-means with DTW as its distance and DBA barycenters as its centres.

    Parameters
    ----------
    n_clusters : int
    radius : int, optional
        The Sakoe-Chiba radius.
    init : "k-means++" or array of shape (n_clusters, length)
        Given centres are as long as the longest series.
    n_init : int
        The number of k-means++ starts, of which the best is kept.
    max_iter : int
        The most assignments. The barycenters get five rounds after each.
    tol : float
        A barycenter has settled when a round lowers its members' mean squared distance by less
        than this share of the mean over all rows.
    random_state, n_jobs
        As for `KMeans`.

    Attributes
    ----------
    labels_ : ndarray of shape (n,)
    cluster_centers_ : ndarray of shape (n_clusters, length)
        As long as the longest series.
    distances_ : ndarray of shape (n,)
        From each series to its centre.
    inertia_ : float
        The sum of the squared DTW distances to the centres. tslearn's is their mean.
    n_iter_ : int

    Examples
    --------
    >>> peaks = [[0, 5, 0, 0], [0, 0, 5, 0], [2, 2, 2, 2]]
    >>> DBAKMeans(2, random_state=0).fit(peaks).inertia_
    0.0
    """

    def __init__(
        self,
        n_clusters: int = 8,
        radius: int | None = None,
        *,
        init: Any = "k-means++",
        n_init: int = 1,
        max_iter: int = 50,
        tol: float = 1e-4,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.radius = radius
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster some series.

        Parameters
        ----------
        X : array of shape (n, length) or (n, length, 1), or list of series of any lengths
            In the second form, which is tslearn's, NaN at the end of a series is padding.
        y : ignored

        Returns
        -------
        DBAKMeans
        """
        series = all_series(X, "X")
        given = None
        if isinstance(self.init, str):
            check_choice("init", self.init, ("k-means++",))
        else:
            given = as_floats(self.init, "init")
        runs = self._runs(len(series), self.n_init)
        fit = Fit(*_core.dba_kmeans(end_to_end(series), runs, check_radius(self.radius), given))
        self.distances_ = np.sqrt(fit.costs)
        self._has_one_length = not isinstance(series, list)
        return self._keep(X, fit)

    def _checked(self, X: Any) -> Any:
        """A table must have the columns of the table that was fitted. Other series may have any length."""
        check_fitted(self)
        series = all_series(X, "X")
        if self._has_one_length and not isinstance(series, list) and np.asarray(X).ndim == 2:
            check_columns(self, X, series)
        return series

    def _distances(self, values: Any) -> Floats:
        return dtw_matrix(values, self.cluster_centers_, self.radius, self.n_jobs)

    def _nearest(self, values: Floats) -> tuple[Labels, Floats]:
        distances = self._distances(values)
        return distances.argmin(axis=1), distances.min(axis=1) ** 2
