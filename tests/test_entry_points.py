"""Every public call, on input that is empty, degenerate or of the wrong type: a result or a clear error."""

import inspect

import numpy as np
import pandas as pd
import pytest

import aquamotif as am
from aquamotif import bicluster, cluster, metrics, preprocessing

ORDINARY = np.random.default_rng(0).integers(0, 3, (12, 9)).astype(float)


def spoilt(value):
    cells = ORDINARY.copy()
    cells[3, 4] = value
    return cells


MATRICES = {
    "no rows": np.zeros((0, 9)),
    "no columns": np.zeros((12, 0)),
    "one cell": [[1.0]],
    "one row": ORDINARY[:1],
    "one column": ORDINARY[:, :1],
    "zeros": 0 * ORDINARY,
    "constant": 0 * ORDINARY + 2,
    "huge": ORDINARY * 1e307,
    "large": ORDINARY * 1e90,
    "minute": ORDINARY * 1e-320,
    "negative": -ORDINARY,
    "infinite": spoilt(np.inf),
    "a gap": spoilt(np.nan),
    "all missing": np.nan * ORDINARY,
    "truth values": ORDINARY > 0,
    "nullable": pd.DataFrame(ORDINARY).convert_dtypes(),
    "complex": ORDINARY + 1j,
    "text": np.full((12, 9), "x"),
    "a word": "meters",
    "nothing": None,
    "a number": 3,
    "a dict": {"a": 1},
    "ragged": [[1, 2], [1], []],
    "four axes": np.ones((2, 2, 2, 2)),
}


def labels_for(X):
    return np.arange(len(X) if hasattr(X, "__len__") else 12) % 2


def fitted(estimator):
    def call(X):
        model = estimator.fit(X)
        learnt = [value for name, value in vars(model).items() if name.endswith("_")]
        used = [
            getattr(model, name)(X) for name in ("predict", "transform") if hasattr(model, name)
        ]
        return [part for part in learnt + used if isinstance(part, float | np.ndarray)]

    return call


INDICES = (
    "silhouette_score silhouette_samples calinski_harabasz_score davies_bouldin_score ssw ssb validity"
).split()
ON_MATRICES = {
    **{name: lambda X, name=name: getattr(metrics, name)(X, labels_for(X)) for name in INDICES},
    "silhouette_scores": lambda X: metrics.silhouette_scores(X, [labels_for(X)], metric="dtw"),
    "dtw": lambda X: metrics.dtw(X[3] if isinstance(X, np.ndarray) and len(X) > 3 else X, [1, 2]),
    "dtw_path": lambda X: metrics.dtw_path(X, X)[1],
    "dtw_matrix": metrics.dtw_matrix,
    "dtw_barycenter": metrics.dtw_barycenter,
    "virtual_error": metrics.virtual_error,
    "mean_squared_residue": metrics.mean_squared_residue,
    "sweep": lambda X: cluster.sweep(X, cluster.KMeans(), [2, 3]).index.size,
    "knee": lambda X: cluster.knee([1, 2, 3], X) or 0,
    "KMeans": fitted(cluster.KMeans(2)),
    "DBAKMeans": fitted(cluster.DBAKMeans(2)),
    "SOM": fitted(cluster.SOM((2, 2))),
    "MixedSOM": fitted(cluster.MixedSOM(2, (2, 2))),
    "Agglomerative": fitted(cluster.Agglomerative(2)),
    "Spectral": fitted(cluster.Spectral(2)),
    "Coclustering": fitted(bicluster.Coclustering(2)),
    "CCC": fitted(bicluster.CCC(2, 2, max_errors=1)),
    "Lagged": fitted(bicluster.Lagged(2, 2)),
    "MeterScaler": fitted(preprocessing.MeterScaler("zscore")),
    "Smoother": fitted(preprocessing.Smoother()),
    "Discretizer": fitted(preprocessing.Discretizer("quantile")),
}
KEEP_GAPS = {"MeterScaler", "Smoother"}


@pytest.mark.parametrize("name", ON_MATRICES)
def test_calls_on_matrices(name):
    for case, X in MATRICES.items():
        try:
            result = ON_MATRICES[name](X)
        except am.InputError:
            continue
        except Exception as error:
            raise AssertionError(case) from error
        if name in KEEP_GAPS and case in ("a gap", "all missing"):
            assert np.array_equal(np.isnan(result[-1]), np.isnan(X))
        # An index of fewer than two clusters is documented to be NaN.
        elif case not in ("one cell", "one row") or not name.startswith(tuple(INDICES)):
            parts = result if isinstance(result, list | tuple) else [result]
            assert not any(pd.isna(np.asarray(part)).any() for part in parts), case


TIMES = pd.date_range("2023-01-01", periods=4 * 365, freq="6h")
USE = np.random.default_rng(0).gamma(1, 5, (14, len(TIMES)))
VOLUMES = {
    "no meters": USE[:0],
    "no times": USE[:, :0],
    "one interval": USE[:, :1],
    "two intervals": USE[:, :2],
    "one meter": USE[:1],
    "zeros": 0 * USE,
    "constant": 0 * USE + 1,
    "one reading": np.where(USE.max() == USE, 1, np.nan),
    "one use": 1.0 * (USE.max(axis=1, keepdims=True) == USE),
    "all missing": np.nan * USE,
    "huge": 1e305 * USE,
    "large": 1e12 * USE,
    "minute": 1e-300 * USE,
    "negative": -USE,
    "infinite": np.where(USE > 30, np.inf, USE),
    "text": np.full(USE.shape, "x"),
}


def compare(readings, before="2023-03", after="2023-04", **options):
    return am.compare(readings, before, after, **options)


ON_READINGS = [
    compare if call is am.compare else call
    for module in (am, preprocessing)
    for call in (getattr(module, name) for name in module.__all__)
    if inspect.isfunction(call) and "readings" in inspect.signature(call).parameters
]


@pytest.mark.parametrize("case", VOLUMES)
def test_calls_on_readings(case):
    cells = VOLUMES[case]
    try:
        readings = am.Readings(pd.DataFrame(cells, columns=TIMES[: cells.shape[1]]))
    except am.InputError:
        assert case in (
            "no meters",
            "no times",
            "one interval",
            "huge",
            "negative",
            "infinite",
            "text",
        )
        return
    for call in ON_READINGS:
        try:
            result = call(readings)
        except am.InputError:
            continue
        if hasattr(result, "findings"):
            assert not {"nan", "inf"} & set(" ".join(result.findings()).split()), call


@pytest.mark.parametrize("call", [*ON_READINGS, am.read_meters, am.summarize, am.load, am.Readings])
@pytest.mark.parametrize(
    "wrong", [None, 3, "no such file", [], {}, ORDINARY, pd.DataFrame(), object()]
)
def test_the_wrong_kind_of_thing(call, wrong):
    with pytest.raises(am.InputError):
        call(wrong)


ESTIMATORS = [
    kind
    for module in (bicluster, cluster, preprocessing)
    for kind in map(vars(module).get, module.__all__)
    if hasattr(kind, "fit")
]
WRONG_SETTINGS = ["nonsense", -1.5, np.nan, [[]], object()]


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_a_wrong_setting_of_an_estimator_is_named(kind):
    for name in kind().get_params().keys() - {"n_levels", "tolerance"}:
        for wrong in WRONG_SETTINGS:
            with pytest.raises(am.InputError, match=name):
                kind(**{name: wrong}).fit(ORDINARY)


@pytest.mark.parametrize("call", ON_READINGS)
def test_a_wrong_setting_of_a_study_is_refused(call):
    readings = am.datasets.make_town(14).readings.resample("6h")
    for name, parameter in list(inspect.signature(call).parameters.items())[1:]:
        for wrong in WRONG_SETTINGS if parameter.kind != parameter.VAR_KEYWORD else ():
            with pytest.raises(am.InputError):
                call(
                    readings,
                    **{name: wrong},
                    **{"kinds": "all"}
                    if call is am.local_patterns and name.startswith("max_")
                    else {},
                )


@pytest.mark.parametrize("name", am.plot.__all__)
def test_a_plot_of_the_wrong_thing(name):
    with pytest.raises(am.InputError):
        getattr(am.plot, name)(*[object()] * (2 if name in ("alert", "meter") else 1))
