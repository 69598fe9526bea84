"""Self-organising maps (Kohonen 2001)."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from aquamotif import _core
from aquamotif._base.arrays import as_floats
from aquamotif._base.checks import check_choice, check_count, check_number
from aquamotif._base.errors import InputError
from aquamotif._base.estimators import as_seed, remember_columns
from aquamotif._base.memory import require_memory
from aquamotif._base.threads import check_n_jobs
from aquamotif.cluster.centres import CentreModel, Floats, euclidean

_LAST_WIDTH = 0.3
"""The neighbourhood ends so narrow that each neuron rests almost on the mean of its own rows."""


def neuron_positions(shape: tuple[int, int], topology: str) -> Floats:
    """Return each neuron's x and y, row by row, with neighbours at distance 1."""
    rows, columns = np.divmod(np.arange(shape[0] * shape[1]), shape[1])
    if topology == "hexagonal":
        return np.column_stack([columns + rows % 2 / 2, rows * np.sqrt(3) / 2])
    return np.column_stack([columns, rows]).astype(np.float64)


class SOM(CentreModel):
    """A grid of centres (neurons) in which neighbours stand for similar rows.

    Parameters
    ----------
    shape : (int, int)
        The rows and columns of the map.
    topology : {"hexagonal", "rectangular"}
        An inner neuron has six neighbours, or four.
    training : {"batch", "online"}
        Batch training moves all neurons once an epoch. Online training, by MiniSom, moves them
        after every row, and is far slower.
    n_epochs : int
    n_init : int
        The number of starts, of which the one with the least quantisation error is kept. The first
        lies in the plane of the two main components, and the others on random rows.
    sigma : float, optional
        The first width of the Gaussian neighbourhood, in neurons; by default a third of the longer side.
    random_state, n_jobs
        As for `KMeans`.

    Attributes
    ----------
    labels_ : ndarray of shape (n,)
        Each row's neuron, counted row by row.
    weights_ : ndarray of shape (rows, columns, n_features)
    cluster_centers_ : ndarray of shape (rows * columns, n_features)
    positions_ : ndarray of shape (rows * columns, 2)
    hits_ : ndarray of shape (rows, columns)
        The number of rows on each neuron.
    neighbour_distances_ : ndarray of shape (rows, columns)
        The mean distance from each neuron's weights to its neighbours' (the U-matrix).
    quantization_error_ : float
        The mean distance from a row to its neuron.
    topographic_error_ : float
        The share of rows whose two nearest neurons do not touch; on a rectangular map, not even
        at a corner.

    Examples
    --------
    >>> som = SOM((1, 3), random_state=0).fit(np.arange(9).reshape(-1, 1))
    >>> som.hits_, som.topographic_error_
    (array([[3, 3, 3]]), 0.0)
    """

    def __init__(
        self,
        shape: tuple[int, int] = (7, 7),
        *,
        topology: str = "hexagonal",
        training: str = "batch",
        n_epochs: int = 30,
        n_init: int = 1,
        sigma: float | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.shape = shape
        self.topology = topology
        self.training = training
        self.n_epochs = n_epochs
        self.n_init = n_init
        self.sigma = sigma
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train the map on the rows of `X`, of shape (n, n_features)."""
        values, n_jobs = as_floats(X), check_n_jobs(self.n_jobs)
        check_choice("topology", self.topology, ("hexagonal", "rectangular"))
        check_choice("training", self.training, ("batch", "online"))
        if not isinstance(self.shape, tuple | list) or len(self.shape) != 2:
            raise InputError(f"shape must be the rows and columns of the map, not {self.shape!r}")
        shape = (
            check_count("a side of shape", self.shape[0]),
            check_count("a side of shape", self.shape[1]),
        )
        require_memory(
            24 * (shape[0] * shape[1]) ** 2, f"a map of shape {shape}", "choose a smaller one"
        )
        sigma = (
            max(max(shape) / 3, 1)
            if self.sigma is None
            else check_number("sigma", self.sigma, 1e-3, 1e6)
        )
        widths = np.geomspace(
            min(sigma, _LAST_WIDTH), sigma, check_count("n_epochs", self.n_epochs)
        )[::-1]
        rng, self.positions_ = (
            np.random.default_rng(as_seed(self.random_state)),
            neuron_positions(shape, self.topology),
        )
        apart = euclidean(self.positions_, self.positions_)
        mean = values[0] + _core.assign(values, values[:1], False, n_jobs)[4] / len(values)

        best: Any = None
        for start in range(check_count("n_init", self.n_init)):
            weights = (
                values[rng.integers(len(values), size=len(apart))]
                if start
                else self._plane(values, mean, rng)
            )
            if self.training == "batch":
                for width in widths:
                    weights = _batch_epoch(values, weights, apart, width, n_jobs)
            else:
                weights = self._online(values, weights, sigma, rng)
            labels, costs, runners_up, hits, _ = _core.assign(values, weights, True, n_jobs)
            error = float(np.sqrt(costs).mean())
            if best is None or error < best[0]:
                best = error, weights, labels, runners_up, hits
        self.quantization_error_, self.cluster_centers_, labels, runners_up, hits = best
        self.weights_, self.labels_ = (
            self.cluster_centers_.reshape(*shape, -1),
            labels.astype(np.int64),
        )
        self.hits_ = hits.astype(np.int64).reshape(shape)
        self.topographic_error_ = float((apart[labels, runners_up] > 1.5).mean())
        self.neighbour_distances_ = _neighbour_distances(
            self.cluster_centers_, np.abs(apart - 1) < 1e-9
        ).reshape(shape)
        remember_columns(self, X, values)
        return self

    def _plane(self, values: Floats, mean: Floats, rng: np.random.Generator) -> Floats:
        """Spread the neurons over the two main components, the longer side along the first."""
        rows = (
            values if len(values) <= 2000 else values[rng.integers(len(values), size=2000)]
        ) - mean
        rows = rows / (size := np.abs(rows).max() or 1)
        places = self.positions_ - self.positions_.mean(axis=0)
        weights = np.tile(mean, (len(places), 1))
        for side in np.argsort(-places.max(axis=0), kind="stable"):
            # Power iteration by einsum, since BLAS would make the bits depend on its threads.
            direction = rows[np.square(rows).sum(axis=1).argmax()]
            for _ in range(8):
                direction = np.einsum("ij,i->j", rows, np.einsum("ij,j->i", rows, direction))
                direction /= np.abs(direction).max() or 1
            direction /= np.sqrt(np.square(direction).sum()) or 1
            along = np.einsum("ij,j->i", rows, direction)
            weights += np.outer(
                places[:, side] / (places[:, side].max() or 1), direction * along.std() * size * 1.5
            )
            rows = rows - np.outer(along, direction)
        return weights

    def _online(
        self, values: Floats, weights: Floats, sigma: float, rng: np.random.Generator
    ) -> Floats:
        from minisom import MiniSom

        # MiniSom's first axis runs along a row, and it shifts every other row counting from the last.
        rows, columns = self.shape
        turn = slice(None, None, -1 if rows % 2 == 0 else 1)
        som = MiniSom(
            columns, rows, values.shape[1], sigma=min(sigma, np.hypot(rows, columns)), topology=self.topology,
            decay_function="linear_decay_to_zero", random_seed=int(rng.integers(2**31)),
        )  # fmt: skip
        som.get_weights()[:] = weights.reshape(rows, columns, -1)[turn].transpose(1, 0, 2)
        som.train(values, self.n_epochs * len(values), random_order=True)
        return np.ascontiguousarray(som.get_weights().transpose(1, 0, 2)[turn]).reshape(
            weights.shape
        )


def _batch_epoch(
    values: Floats, weights: Floats, apart: Floats, width: float, n_jobs: int | None
) -> Floats:
    """Move each neuron to the mean of all rows, weighted by how near their neurons are on the map."""
    *_, counts, pulls = _core.assign(values, weights, False, n_jobs)
    hit = np.flatnonzero(counts)
    means = weights[hit] + pulls.reshape(weights.shape)[hit] / counts[hit, None]
    # Measuring from the nearest neuron that is hit keeps a far neuron's weights from all being 0.
    squares = np.square(apart[:, hit])
    shares = np.exp((squares.min(axis=1, keepdims=True) - squares) / (2 * width**2)) * counts[hit]
    return means[0] + np.einsum(
        "ij,jk->ik", shares / shares.sum(axis=1, keepdims=True), means - means[0]
    )


def _neighbour_distances(weights: Floats, adjacent: NDArray[np.bool_]) -> Floats:
    return (euclidean(weights, weights) * adjacent).sum(axis=1) / np.maximum(
        adjacent.sum(axis=1), 1
    )
