"""Every interface, at three sizes.

Each cell is our CPU time on one thread, the peer's time over ours, and the memory that our call
adds. The towns have 17 meters by 43 days, 701 by 371 and 7,013 by 371. A study's peer is the
shortest pandas and scikit-learn script for the same question, and gives less. A peer marked * is
timed on some of the rows and scaled up.
"""

import contextlib
import io
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from dtaidistance import dtw as dtaidistance
from minisom import MiniSom
from sklearn import cluster as sk_cluster
from sklearn import metrics as sk_metrics
from sklearn.preprocessing import minmax_scale
from tslearn import metrics as ts_metrics
from tslearn.barycenters import dtw_barycenter_averaging
from tslearn.clustering import TimeSeriesKMeans

import aquamotif as am
from aquamotif import bicluster, cli, cluster, metrics
from aquamotif import preprocessing as prep
from benches.harness import Line, added_memory, ratio_text, seconds, timed, unstudied, wall
from naive import yardstick

HEADER = (
    "| call | peer | tiny | paper-sized | ten times | result, paper-sized |\n"
    "|---|---|--:|--:|--:|---|"
)
SIZES = (17, 43), (701, 371), (7013, 371)
ONE = {"random_state": 0, "n_jobs": 1}


@dataclass(frozen=True)
class Case:
    """A call beside its peer. `scale` says how many times more work we are given than the peer."""

    call: str
    ours: object
    peer: str
    theirs: object
    judge: object = None
    scale: float = 1
    least: float = 1
    """The ratio below which the row fails; a call that gives more than its peer has none."""


def equal(ours, theirs):
    np.testing.assert_allclose(np.squeeze(ours), np.squeeze(theirs), rtol=1e-6, atol=1e-9)
    return "equal"


def inertia(X):
    def judge(ours, theirs):
        ratio = metrics.ssw(X, ours.labels_) / metrics.ssw(X, getattr(theirs, "labels_", theirs))
        return f"inertia {ratio - 1:+.1%}"

    return judge


def over_sizes(cases, clock=timed):
    cells, holds, notes, peer = defaultdict(list), defaultdict(lambda: True), {}, None
    for size in SIZES:
        for case in cases(am.datasets.make_town(*size, start="2021-03-09", seed=size[0])):
            key = f"`{case.call}`", case.peer
            try:
                ours, found = clock(case.ours, budget=0.15)
            except am.TooLittleData:
                cells[key].append("too short")
                continue
            if case.theirs is not peer:
                peer, (theirs, expected) = case.theirs, clock(case.theirs, budget=0.15)
            ratio, megabytes = theirs * case.scale / ours, added_memory(case.ours)
            memory = f", {megabytes:,.0f} MB" if megabytes >= 1 else ""
            cells[key].append(f"{seconds(ours)}, {ratio_text(ratio)}{memory}")
            holds[key] &= ratio >= case.least
            note = case.judge(found, expected) if case.judge else ""
            notes[key] = note if size == SIZES[1] else notes.get(key, "")
    return [Line([*key, *own, notes[key]], holds[key]) for key, own in cells.items()]


def daily(town):
    return prep.period_means(town.readings, "day", "capped").fillna(0).to_numpy().copy("C")


def bench_preprocessing():
    def cases(town):
        readings, frame = town.readings, town.readings.volumes
        down, districts, X = frame.T.copy(), town.meters["district"], frame.fillna(0).to_numpy()
        times, cuts = down.index, [0, 10, 30, 90]
        yield Case(
            "Readings.group",
            lambda: readings.group(districts),
            "pandas, gaps as zeros",
            lambda: frame.groupby(districts).sum(),
            least=0,
        )
        yield Case(
            "Readings.resample",
            lambda: readings.resample("day"),
            "pandas",
            lambda: down.resample("D").sum(min_count=24),
        )
        yield Case("describe", lambda: prep.describe(unstudied(readings)), "pandas", down.describe)
        yield Case(
            "fill_gaps",
            lambda: prep.fill_gaps(readings),
            "pandas",
            lambda: down.interpolate(limit=3),
        )
        yield Case(
            "period_means",
            lambda: prep.period_means(unstudied(readings)),
            "pandas",
            lambda: down.interpolate(limit=3).resample("D").mean(),
        )
        yield Case(
            "annual_profiles",
            lambda: prep.annual_profiles(unstudied(readings)),
            "pandas",
            lambda: down.groupby(times.month).mean() / down.mean(),
        )
        yield Case(
            "weekly_profiles",
            lambda: prep.weekly_profiles(unstudied(readings)),
            "pandas",
            lambda: down.groupby([times.day_of_week >= 5, times.hour]).mean() / down.mean(),
        )
        yield Case(
            "MeterScaler",
            lambda: prep.MeterScaler("minmax").fit_transform(X),
            "scikit-learn",
            lambda: minmax_scale(X, axis=1),
            equal,
        )
        yield Case(
            "Smoother",
            lambda: prep.Smoother(5).fit_transform(X),
            "pandas",
            lambda: pd.DataFrame(X.T).rolling(5, 1, center=True).mean().T,
            equal,
        )
        yield Case(
            "Discretizer",
            lambda: prep.Discretizer(cuts=cuts).fit_transform(X),
            "NumPy",
            lambda: np.digitize(X, cuts, right=True),
            equal,
        )

    return over_sizes(cases)


def standardised(rows):
    spread = rows.std(axis=-1, keepdims=True)
    return (rows - rows.mean(axis=-1, keepdims=True)) / np.where(spread > 1e-12, spread, np.inf)


def bench_metrics():
    def cases(town):
        X, labels = daily(town), pd.factorize(town.meters["segment"])[0]
        (a, b), some = np.random.default_rng(0).random((2, len(X) // 2 + 9)), X[:60]
        ts_metrics.dtw_path(a[:3], b[:3])
        dtw_barycenter_averaging(X[:2, :5], max_iter=1)
        yield Case(
            "dtw",
            lambda: metrics.dtw(a, b),
            "dtaidistance",
            lambda: dtaidistance.distance_fast(a, b, use_pruning=False),
            equal,
        )
        yield Case(
            "dtw_path",
            lambda: metrics.dtw_path(a, b)[1],
            "tslearn",
            lambda: ts_metrics.dtw_path(a, b)[1],
            equal,
        )
        yield Case(
            "dtw_matrix(radius=3)",
            lambda: metrics.dtw_matrix(X, radius=3, n_jobs=1)[:60, :60],
            "dtaidistance*",
            lambda: dtaidistance.distance_matrix(some, window=4, use_c=True, parallel=False),
            equal,
            len(X) * (len(X) - 1) / len(some) / (len(some) - 1),
        )
        yield Case(
            "dtw_barycenter",
            lambda: metrics.dtw_barycenter(X, max_iter=3, tol=0, n_jobs=1),
            "tslearn*",
            lambda: dtw_barycenter_averaging(some, max_iter=3, tol=0),
            scale=len(X) / len(some),
        )
        for name in (
            "silhouette_score",
            "silhouette_samples",
            "calinski_harabasz_score",
            "davies_bouldin_score",
        ):
            yield Case(
                name,
                lambda name=name: getattr(metrics, name)(X, labels, n_jobs=1),
                "scikit-learn",
                lambda name=name: getattr(sk_metrics, name)(X, labels),
                equal,
            )
        yield Case(
            "ssw, ssb, validity",
            lambda: metrics.ssw(X, labels, n_jobs=1),
            "NumPy",
            lambda: sum(X[labels == k].var(0).sum() * n for k, n in enumerate(np.bincount(labels))),
            equal,
        )
        yield Case(
            "virtual_error",
            lambda: metrics.virtual_error(X),
            "NumPy",
            lambda: np.abs(standardised(X) - standardised(X.mean(axis=0))).mean(),
            equal,
        )
        yield Case(
            "mean_squared_residue",
            lambda: metrics.mean_squared_residue(X),
            "NumPy",
            lambda: np.square(X - X.mean(0) - X.mean(1, keepdims=True) + X.mean()).mean(),
            equal,
        )

    return over_sizes(cases)


def minisom(X):
    som = MiniSom(
        4, 4, X.shape[1], sigma=4 / 3, learning_rate=1, topology="hexagonal", random_seed=0
    )
    som.random_weights_init(X)
    som.train_batch_offline(X, 10)
    return som


def kmeans_sweep(X, ks=range(2, 9)):
    fits = [sk_cluster.KMeans(k, n_init=3, random_state=0).fit_predict(X) for k in ks]
    return max(fits, key=lambda labels: sk_metrics.silhouette_score(X, labels))


def bench_estimators():
    def cases(town):
        X = daily(town)
        weeks, some = X[:, : X.shape[1] // 7 * 7].reshape(len(X), -1, 7).mean(axis=2), X[:700]
        symbols, least = prep.Discretizer().fit_transform(X), max(len(X) // 35, 3)
        part = len(X) / len(some)
        TimeSeriesKMeans(2, metric="dtw", max_iter=1).fit(X[:4, :9])
        yield Case(
            "KMeans",
            lambda: cluster.KMeans(6, n_init=10, **ONE).fit(X),
            "scikit-learn",
            lambda: sk_cluster.KMeans(6, n_init=10, random_state=0).fit(X),
            inertia(X),
        )
        yield Case(
            "DBAKMeans",
            lambda: cluster.DBAKMeans(5, **ONE).fit(weeks),
            "tslearn*",
            lambda: TimeSeriesKMeans(5, metric="dtw", random_state=0).fit(weeks[:700]),
            lambda ours, theirs: f"inertia {ours.inertia_ / len(X) / theirs.inertia_ - 1:+.1%}",
            part,
        )
        yield Case(
            "SOM",
            lambda: cluster.SOM((4, 4), n_epochs=10, **ONE).fit(X).quantization_error_,
            "MiniSom*",
            lambda: minisom(some).quantization_error(some),
            lambda ours, theirs: f"quantisation error {ours / theirs - 1:+.1%}",
            part,
        )
        yield Case(
            "MixedSOM",
            lambda: cluster.MixedSOM(4, (4, 4), n_maps=1, **ONE).fit(X),
            "MiniSom, scikit-learn*",
            lambda: sk_cluster.KMeans(4, n_init=100).fit(
                minisom(some).get_weights().reshape(16, -1)
            ),
            scale=part,
        )
        yield Case(
            "Agglomerative",
            lambda: cluster.Agglomerative(6, n_jobs=1).fit(X),
            "scikit-learn",
            lambda: sk_cluster.AgglomerativeClustering(6).fit(X),
            inertia(X),
        )
        yield Case(
            "Spectral",
            lambda: cluster.Spectral(5, **ONE).fit(weeks),
            "scikit-learn",
            lambda: sk_cluster.SpectralClustering(5, random_state=0).fit(weeks),
            inertia(weeks),
        )
        yield Case(
            "sweep",
            lambda: cluster.sweep(weeks, cluster.KMeans(n_init=3, **ONE), range(2, 9), n_jobs=1),
            "scikit-learn",
            lambda: kmeans_sweep(weeks),
        )
        yield Case(
            "Coclustering",
            lambda: bicluster.Coclustering(4, **ONE).fit(X + 0.01).row_labels_,
            "scikit-learn",
            lambda: sk_cluster.SpectralCoclustering(4, random_state=0).fit(X + 0.01).row_labels_,
            lambda *both: f"adjusted Rand index {sk_metrics.adjusted_rand_score(*both):.2f}",
        )
        whole = np.maximum(symbols, 0)
        for name, miner in {
            "CCC": bicluster.CCC(least, 7, n_jobs=1),
            "CCC(max_shift=1)": bicluster.CCC(least, 7, max_shift=1, n_jobs=1),
            "CCC(max_errors=1)": bicluster.CCC(least, 7, max_errors=1, n_jobs=1),
            "Lagged": bicluster.Lagged(least, 7, n_jobs=1),
        }.items():
            yield Case(
                name,
                lambda miner=miner: len(miner.fit(whole).patterns_),
                "yardstick, exact",
                lambda: len(yardstick.mine(whole, least, 7)),
                equal if name == "CCC" else lambda ours, _: f"{ours:,} patterns",
                least=name == "CCC",
            )

    return over_sizes(cases)


def bench_studies():
    def cases(town):
        readings, down = town.readings, town.readings.volumes.T.copy()
        times = down.index

        def days():
            return minmax_scale(down.resample("D").mean().fillna(0)).T

        def truth(ours, theirs):
            labels = ours.labels.fillna(0), theirs
            own, peer = (sk_metrics.adjusted_rand_score(town.meters["segment"], x) for x in labels)
            return f"Rand index against the truth {own:.2f}, peer {peer:.2f}"

        def shapes():
            weeks = minmax_scale(down.resample("W").mean().fillna(0)).T[:200]
            return [TimeSeriesKMeans(k, metric="dtw", random_state=0).fit(weeks) for k in (2, 4, 8)]

        yield Case(
            "local_patterns",
            lambda: am.local_patterns(unstudied(readings), n_jobs=1),
            "pandas, yardstick",
            lambda: yardstick.mine(
                np.digitize(days(), [1e-9, 0.1, 0.3, 0.9]), len(readings) // 35 + 2, 5
            ),
            least=0,
        )
        yield Case(
            "daily_patterns",
            lambda: am.daily_patterns(unstudied(readings), n_jobs=1),
            "pandas, k-means alone",
            lambda: kmeans_sweep(standardised(down.sum(axis=1).to_numpy().reshape(-1, 24))),
            least=0,
        )
        yield Case(
            "annual_segments",
            lambda: am.annual_segments(unstudied(readings), n_jobs=1),
            "pandas, k-means alone",
            lambda: kmeans_sweep((down.groupby(times.month).mean() / down.mean()).fillna(0).T),
            truth,
            least=0,
        )
        yield Case(
            "shape_clusters",
            lambda: am.shape_clusters(unstudied(readings), n_jobs=1),
            "pandas, tslearn on 200",
            shapes,
            least=0,
        )
        yield Case(
            "coclusters",
            lambda: am.coclusters(unstudied(readings), n_jobs=1),
            "pandas, scikit-learn",
            lambda: [
                sk_cluster.SpectralCoclustering(n, random_state=0).fit(rows)
                for rows in [days() + 0.01]
                for n in (2, 3, 4, 5, 6, 7, 8, 10, 15)
            ],
            least=0,
        )
        yield Case(
            "meter_alerts",
            lambda: am.meter_alerts(unstudied(readings), segments=False),
            "pandas, leaks alone",
            lambda: (down.rolling(24).min() > 0).any(),
            least=0,
        )
        yield Case(
            "demand_patterns",
            lambda: am.demand_patterns(unstudied(readings)),
            "pandas, gaps as zeros",
            lambda: down.sum(axis=1).groupby([times.day_of_week, times.hour]).mean(),
            least=0,
        )

    return over_sizes(cases)


def command(*arguments):
    with contextlib.redirect_stdout(io.StringIO()):
        assert cli.main(list(map(str, arguments))) == 0


def bench_files():
    def cases(town):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            path = town.write(folder / "town.parquet")
            model = am.annual_segments(town.readings, by="week").save(folder / "model.json")

            def load():
                return pd.read_parquet(path).pivot(
                    index="meter", columns="time", values="volume (L)"
                )

            for call, ours, least in (
                ("read_meters", lambda: am.read_meters(path), len(town.meters) > 100),
                ("summarize", lambda: am.summarize(path), 0),
                ("aquamotif inspect", lambda: command("inspect", path), 0),
                ("aquamotif assign", lambda: command("assign", model, path), 0),
                ("aquamotif analyze", lambda: command("analyze", path, "-o", folder), 0),
            ):
                yield Case(call, ours, "pandas loading it; wall time", load, least=least)

    return over_sizes(cases, wall)


def bench_start():
    def started(*arguments):
        run = [sys.executable, *arguments]
        return wall(lambda: subprocess.run(run, check=True, capture_output=True), budget=1)[0]

    theirs = started("-c", "import numpy")
    for call, arguments in {
        "import aquamotif": ("-c", "import aquamotif"),
        "aquamotif --help": ("-m", "aquamotif", "--help"),
    }.items():
        ours = started(*arguments)
        cell = f"{seconds(ours)}, {ratio_text(theirs / ours)}"
        yield Line([f"`{call}`", "importing NumPy; wall time", cell, "", "", ""], ours < theirs)
