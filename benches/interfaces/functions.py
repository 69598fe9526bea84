"""Preprocessing and metrics."""

import numpy as np
import pandas as pd
from dtaidistance import dtw as dtaidistance
from sklearn import metrics as sk_metrics
from sklearn.preprocessing import minmax_scale
from tslearn import metrics as ts_metrics
from tslearn.barycenters import dtw_barycenter_averaging

import aquamotif as am
from aquamotif import metrics
from aquamotif import preprocessing as prep
from benches.harness import unstudied
from benches.interfaces.case import Case, daily, equal, over_sizes, standardised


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
            "describe_times",
            lambda: prep.describe_times(unstudied(readings)),
            "pandas",
            lambda: down.resample("D").mean().T.describe(),
        )
        yield Case("partial_periods", lambda: prep.partial_periods(readings, "week"))
        yield Case("Readings.total", lambda: unstudied(readings).total())
        yield Case(
            "make_town", lambda: am.datasets.make_town(len(readings), len(X.T) // 24).readings
        )
        yield Case(
            "fill_gaps",
            lambda: prep.fill_gaps(readings),
            "pandas, short gaps alone",
            lambda: down.interpolate(limit=3),
            least=0,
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
        labelings = [labels, labels % 2, labels[::-1]]
        yield Case(
            "silhouette_scores",
            lambda: metrics.silhouette_scores(X, labelings, n_jobs=1),
            "scikit-learn",
            lambda: [sk_metrics.silhouette_score(X, own) for own in labelings],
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
