"""k-means under Euclidean and DTW distance."""

from typing import Any, NamedTuple, Self

import numpy as np

from aquamotif import _core
from aquamotif._base.arrays import as_floats
from aquamotif._base.checks import check_choice, check_count, check_number
from aquamotif._base.estimators import as_seed, remember_columns
from aquamotif._base.threads import check_n_jobs
from aquamotif.cluster.centres import CentreModel, Floats, Labels, check_n_clusters
from aquamotif.metrics.warping import check_radius, dtw_matrix


class Runs(NamedTuple):
    """The settings that both kernels take."""

    n_clusters: int
    n_init: int
    max_iter: int
    tol: float
    seed: int
    n_jobs: int | None


class _Lloyd(CentreModel):
    def _runs(self, values: Floats, n_init: object) -> Runs:
        return Runs(
            check_n_clusters(self.n_clusters, len(values)),
            check_count("n_init", n_init),
            check_count("max_iter", self.max_iter),
            check_number("tol", self.tol),
            as_seed(self.random_state),
            check_n_jobs(self.n_jobs),
        )

    def _keep(self, X: Any, values: Floats, fit: tuple[Any, ...]) -> Self:
        centres, labels, self.inertia_, self.n_iter_ = fit
        self.cluster_centers_, self.labels_ = (
            centres.reshape(-1, values.shape[1]),
            labels.astype(np.int64),
        )
        remember_columns(self, X, values)
        return self


class KMeans(_Lloyd):
    """k-means, with its restarts inside the kernel.

    A cluster that empties takes the row farthest from its centre. With fewer distinct rows than
    clusters, equal rows stay together and some labels are not used.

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

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of `X`, of shape (n, n_features)."""
        values = as_floats(X)
        if named := isinstance(self.init, str):
            check_choice("init", self.init, ("k-means++", "random"))
        greedy, n_init = named and self.init == "k-means++", self.n_init
        if isinstance(n_init, str) and n_init == "auto":
            n_init = (
                1
                if greedy and values.size * check_count("n_clusters", self.n_clusters) > 100_000
                else 10
            )
        given = None if named else as_floats(self.init, "init")
        return self._keep(
            X, values, _core.kmeans(values, self._runs(values, n_init), greedy, given)
        )


class DBAKMeans(_Lloyd):
    """k-means with DTW as its distance and DBA barycenters as its centres.

    Parameters
    ----------
    n_clusters : int
    radius : int, optional
        The Sakoe-Chiba radius.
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
        n_init: int = 1,
        max_iter: int = 50,
        tol: float = 1e-4,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.radius = radius
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the series of `X`, of shape (n, length) or (n, length, 1)."""
        values = as_floats(X)
        return self._keep(
            X,
            values,
            _core.dba_kmeans(values, self._runs(values, self.n_init), check_radius(self.radius)),
        )

    def _distances(self, values: Floats) -> Floats:
        return dtw_matrix(values, self.cluster_centers_, self.radius, self.n_jobs)

    def _nearest(self, values: Floats) -> tuple[Labels, Floats]:
        distances = self._distances(values)
        return distances.argmin(axis=1), distances.min(axis=1) ** 2
