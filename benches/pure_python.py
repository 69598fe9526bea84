"""Pure Python.

The same work with lists and dictionaries alone. A baseline marked * is timed on a part of the work
and scaled up.
"""

import math
from collections import defaultdict
from itertools import combinations

import numpy as np

from aquamotif import cluster, metrics
from benches import patterns
from benches.harness import race
from benches.kernels import blobs, series


def count_patterns(rows, min_rows, min_columns):
    """Count the exact patterns with lists and dictionaries alone."""
    count, width = 0, len(rows[0])
    for start in range(width):
        stack = [(rows, start)]
        while stack:
            group, stop = stack.pop()
            if 0 < start < stop and len({row[start - 1] for row in group}) == 1:
                continue
            parts = defaultdict(list)
            for row in group if stop < width else ():
                parts[row[stop]].append(row)
            count += len(parts) != 1 and stop - start >= min_columns
            stack += [(part, stop + 1) for part in parts.values() if len(part) >= min_rows]
    return count


def dtw(first, second):
    above = [0.0] + [math.inf] * len(second)
    for a in first:
        row = [math.inf]
        for column, b in enumerate(second):
            row.append((a - b) ** 2 + min(above[column], above[column + 1], row[-1]))
        above = row
    return math.sqrt(above[-1])


def lloyd(rows, centres, n_iterations):
    for _ in range(n_iterations):
        members = [[] for _ in centres]
        for row in rows:
            distances = [math.dist(row, centre) for centre in centres]
            members[distances.index(min(distances))].append(row)
        centres = [[sum(cells) / len(own) for cells in zip(*own, strict=True)] for own in members]
    return centres


def silhouette(rows, labels):
    sizes = [labels.count(label) for label in range(max(labels) + 1)]
    total = 0
    for row, own in zip(rows, labels, strict=True):
        sums = [0.0] * len(sizes)
        for other, label in zip(rows, labels, strict=True):
            sums[label] += math.dist(row, other)
        within = sums[own] / (sizes[own] - 1)
        nearest = min(sums[label] / size for label, size in enumerate(sizes) if label != own)
        total += (nearest - within) / max(nearest, within)
    return total / len(rows)


def bench_patterns():
    rows = patterns.X.tolist()
    times = race(patterns.mine, {"pure Python": lambda: count_patterns(rows, 20, 7)})
    assert len(times.found) == times.expected
    yield times.row("counting exact patterns, 728 x 365", note="equal")


def bench_dtw_matrix():
    X = series(200, 365)
    pairs = list(combinations(X[:8].tolist(), 2))
    times = race(
        lambda: metrics.dtw_matrix(X, n_jobs=1),
        {"pure Python*": lambda: [dtw(*pair) for pair in pairs]},
    )
    np.testing.assert_allclose(times.found[np.triu_indices(8, 1)], times.expected)
    yield times.row("DTW matrix, 200 x 365", None, "equal", math.comb(200, 2) / len(pairs))


def bench_kmeans():
    X = blobs(10_000, 24, 30)[0]
    rows = X.tolist()
    model = cluster.KMeans(14, init=X[:14], max_iter=10, tol=0, n_jobs=1)
    times = race(lambda: model.fit(X), {"pure Python": lambda: lloyd(rows, rows[:14], 10)})
    np.testing.assert_allclose(times.found.cluster_centers_, times.expected, atol=1e-9)
    yield times.row("k-means, 10,000 x 24, K = 14, 10 iterations", note="equal")


def bench_silhouette():
    X, labels = blobs(2000, 24, 14)
    plain = X.tolist(), labels.tolist()
    times = race(
        lambda: metrics.silhouette_score(X, labels, n_jobs=1),
        {"pure Python": lambda: silhouette(*plain)},
    )
    np.testing.assert_allclose(times.found, times.expected, rtol=1e-6)
    yield times.row("silhouette, 2,000 x 24, K = 14", note="equal")
