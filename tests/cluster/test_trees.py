"""The core's trees against SciPy's."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import is_valid_linkage, linkage
from scipy.spatial.distance import cdist

from aquamotif import _core
from aquamotif.cluster import Agglomerative
from aquamotif.cluster.agglomerative import LINKAGES


@pytest.mark.parametrize("method", LINKAGES)
@pytest.mark.parametrize(("n_rows", "width"), [(2, 1), (17, 1), (130, 5), (700, 24), (90, 400)])
def test_a_tree_is_scipys(method, n_rows, width):
    X = np.random.default_rng(n_rows).lognormal(size=(n_rows, width))
    found = Agglomerative(linkage=method).fit(X).linkage_
    np.testing.assert_allclose(found, linkage(X, method), rtol=1e-9)


def cost(method, first, second):
    if method in ("average", "complete"):
        distances = cdist(first, second)
        return distances.mean() if method == "average" else distances.max()
    apart = np.linalg.norm(first.mean(axis=0) - second.mean(axis=0))
    weight = 2 * len(first) * len(second) / (len(first) + len(second))
    return apart * np.sqrt(weight) if method == "ward" else apart


@pytest.mark.parametrize("method", LINKAGES)
@pytest.mark.parametrize("seed", range(4))
def test_with_ties_each_merge_is_one_of_the_cheapest(method, seed):
    X = np.random.default_rng(seed).integers(0, 3, (26, 3)).astype(float)
    tree = Agglomerative(linkage=method).fit(X).linkage_
    assert is_valid_linkage(tree)
    clusters = dict(enumerate(X[:, None]))
    for number, (first, second, height, size) in enumerate(tree, len(X)):
        pairs = [(a, b) for a in clusters for b in clusters if a < b]
        least = min(cost(method, clusters[a], clusters[b]) for a, b in pairs)
        merged = clusters.pop(int(first)), clusters.pop(int(second))
        assert [cost(method, *merged), height] == pytest.approx([least, least], abs=1e-9)
        clusters[number] = np.vstack(merged)
        assert size == len(clusters[number])


@pytest.mark.parametrize("method", ["ward", "centroid"])
def test_many_rows_need_no_matrix_and_give_the_same_on_any_threads(method):
    X = np.random.default_rng(0).normal(size=(3000, 12))
    assert not _core.needs_matrix(method, *X.shape)
    one, two = (Agglomerative(linkage=method, n_jobs=n).fit(X).linkage_ for n in (1, 2))
    np.testing.assert_array_equal(one, two)
    np.testing.assert_allclose(one, linkage(X, method), rtol=1e-9)
