"""The iteration for the lowest eigenvectors against a plain graph that is taken apart whole."""

import numpy as np
import pytest
from scipy.linalg import eigh, subspace_angles
from scipy.spatial.distance import cdist

from aquamotif.cluster import Spectral, spectral


def plain_spectrum(X, k):
    """Each row's bandwidth is the distance to its seventh distinct neighbour."""
    scales = np.sort(cdist(X, np.unique(X, axis=0)), axis=1)[:, 7]
    weights = np.exp(np.maximum(-cdist(X, X, "sqeuclidean") / np.outer(scales, scales), -30))
    np.fill_diagonal(weights, 0)
    degrees = np.diag(weights.sum(axis=1))
    return eigh(degrees - weights, degrees, subset_by_index=(0, k - 1))


@pytest.mark.parametrize("seed", range(3))
def test_the_iteration_finds_the_lowest_eigenvectors(seed, monkeypatch):
    monkeypatch.delattr(spectral, "_by_factoring")
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(4, 12))[rng.integers(4, size=700)] + rng.normal(size=(700, 12))
    X[:30] = X[30:60]
    found = Spectral(4, random_state=seed).fit(X)
    values, vectors = plain_spectrum(X, 4)
    np.testing.assert_allclose(found.eigenvalues_, values, atol=1e-4)
    assert subspace_angles(found.embedding_, vectors).max() < 0.02


def test_a_long_thin_graph_is_factored():
    X = np.cumsum(np.random.default_rng(0).uniform(0.5, 1, (1500, 1)), axis=0)
    found = Spectral(3, random_state=0).fit(X)
    np.testing.assert_allclose(found.eigenvalues_, plain_spectrum(X, 3)[0], rtol=1e-3, atol=1e-8)
    assert np.count_nonzero(np.diff(found.labels_)) == 2
