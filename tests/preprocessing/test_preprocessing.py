import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import aquamotif as am
from aquamotif.preprocessing import (
    Discretizer,
    MeterScaler,
    Smoother,
    describe,
    describe_times,
    fill_gaps,
    partial_periods,
    period_means,
)


def readings(rows, start="2024-01-01", freq="h", tz=None, estimated=None):
    times = pd.date_range(start, periods=np.shape(rows)[1], freq=freq, tz=tz)
    return am.Readings(pd.DataFrame(rows, columns=times), estimated, unit="L")


def gappy(seed, shape=(12, 60)):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 9, shape) * (rng.random(shape) < rng.random((shape[0], 1))) + rng.choice(
        [0, 0, 50], (shape[0], 1)
    )
    return np.where(rng.random(shape) < rng.choice([0, 0.2, 0.6], (shape[0], 1)), np.nan, X)


@parametrize_with_checks(
    [MeterScaler(), Smoother(), Discretizer(), Discretizer("quantile"), Discretizer("trend")]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("seed", range(10))
def test_capped_scaling_equals_its_twin(seed):
    X = gappy(seed)
    for row, scaled in zip(X, MeterScaler().fit_transform(X), strict=True):
        low, q1, q3 = np.nanquantile(row, [0, 0.25, 0.75])
        cap = q3 + 1.5 * (q3 - q1)
        if cap <= low:
            cap = np.quantile(row[row > low], 0.95) if (row > low).any() else np.inf
        np.testing.assert_allclose(scaled, np.clip((row - low) / (cap - low), 0, 1))


def test_other_scalings():
    X = np.array([[0, 2, 4, 6, 8], [5, 5, 5, 5, 5], [0, 0, 0, 0, 3], [np.nan] * 5])
    expected = {
        "paper": [[0, 1 / 3, 2 / 3, 1, 1], [1] * 5, [0, 0, 0, 0, 1]],
        "minmax": [[0, 0.25, 0.5, 0.75, 1], [0] * 5, [0, 0, 0, 0, 1]],
        "mean": [[0, 0.5, 1, 1.5, 2], [1] * 5, [0, 0, 0, 0, 5]],
        "zscore": [np.arange(-2, 3) / 2**0.5, [0] * 5, [-0.5] * 4 + [2]],
    }
    for method, rows in expected.items():
        np.testing.assert_allclose(
            MeterScaler(method).fit_transform(X), [*rows, X[3]], err_msg=method
        )


@pytest.mark.parametrize("window", [1, 2, 3, 7, 500])
def test_smoothing_equals_a_rolling_mean(window):
    X = pd.DataFrame(gappy(window))
    expected = X.T.rolling(window, 1, center=True).mean().T.where(X.notna())
    pd.testing.assert_frame_equal(Smoother(window).fit_transform(X), expected)


def test_symbols():
    values = [[0, 1e-9, 0.1, 0.11, 0.3, 0.31, 0.999, 1, np.nan]]
    assert Discretizer().fit_transform(values).tolist() == [[0, 1, 1, 2, 2, 3, 3, 4, -1]]
    assert Discretizer(cuts=[0.2]).fit_transform(values).tolist() == [[0, 0, 0, 0, 1, 1, 1, 1, -1]]
    assert Discretizer("trend").fit_transform([[1, 1.04, 2, 1, np.nan, 1]]).tolist() == [
        [-1, 1, 2, 0, -1, -1]
    ]
    assert Discretizer("quantile", n_levels=3).fit_transform([[0, 0, 0, 1, 2, 3, 4]]).tolist() == [
        [0, 0, 0, 1, 1, 2, 2]
    ]
    with pytest.raises(am.InputError, match="ascending"):
        Discretizer(cuts=[1, 1]).fit(values)


def test_a_pipeline_keeps_ids_and_dates():
    volumes = readings(gappy(0)).volumes
    symbols = make_pipeline(MeterScaler(), Smoother(), Discretizer()).fit_transform(volumes)
    pd.testing.assert_frame_equal(symbols < 0, volumes.isna())


@pytest.mark.parametrize(("freq", "longest"), [("h", 3), ("30min", 6), ("D", 0)])
def test_only_short_gaps_are_filled(freq, longest):
    for seed in range(5):
        before = readings(gappy(seed), freq=freq)
        after = fill_gaps(before)
        for meter, row in before.volumes.iterrows():
            length = row.isna().groupby(row.notna().cumsum()).transform("sum")
            expected = row.interpolate(limit_area="inside").where(row.notna() | (length <= longest))
            np.testing.assert_allclose(after.volumes.loc[meter], expected)
            assert after.estimated.loc[meter].equals(row.isna() & expected.notna())


@pytest.mark.parametrize(("period", "rule"), [("day", "D"), ("week", "W-MON"), ("month", "MS")])
def test_calendar_means_on_a_local_clock(period, rule):
    hourly = readings(
        np.random.default_rng(0).integers(0, 9, (3, 24 * 81)), "2024-01-31", tz="Europe/Lisbon"
    )
    expected = hourly.volumes.T.resample(rule, label="left", closed="left").mean().T
    if period == "month":
        expected.iloc[:, 0] = np.nan
    means = period_means(hourly, period)
    if period == "day":
        expected.iloc[:, -1] = np.nan
    np.testing.assert_allclose(means, expected)
    assert means.columns.equals(expected.columns)
    assert partial_periods(hourly, period).tolist() == [period != "day"] + [False] * (
        means.shape[1] - 2
    ) + [True]


def test_spread_volume_is_no_observed_shape():
    estimated = np.zeros((1, 72), bool)
    estimated[0, 24:37] = estimated[0, 48:60] = True
    np.testing.assert_equal(
        period_means(readings(np.ones((1, 72)), estimated=estimated)).to_numpy(), [[1, np.nan, 1]]
    )


def test_scaling_comes_before_the_mean():
    day = [0.0] * 12 + [10] * 11 + [1000]
    assert period_means(readings([day]), "day", "capped").iloc[0, 0] == pytest.approx(
        (11 * 0.4 + 1) / 24
    )


def test_statistics_and_duplicates():
    X = np.vstack([gappy(1), gappy(1)[3], np.zeros((2, 60))])
    table = describe(readings(X))
    expected = pd.DataFrame(X).T.describe().T
    np.testing.assert_allclose(
        table[["mean", "std", "min", "q1", "median", "q3", "max"]], expected.iloc[:, 1:]
    )
    np.testing.assert_allclose(table["missing"], np.isnan(X).mean(axis=1))
    assert table["duplicate_of"].dropna().to_dict() == {"12": "3"}
    by_day = describe_times(readings([[1] * 48, [3] * 48]))
    assert by_day[["min", "mean", "max", "n_meters"]].to_numpy().tolist() == [[1, 2, 3, 2]] * 2


@pytest.mark.parametrize("zone", [None, "Europe/Madrid"])
def test_pandas_output_keeps_the_dates(zone):
    days = pd.date_range("2024-01-01", periods=4, tz=zone, name="time")
    frame = pd.DataFrame([[0.0, 1, 2, 3], [3, 3, 0, 1]], ["a", "b"], days)
    later = frame.set_axis(days + pd.Timedelta(weeks=52), axis=1)
    pipeline = make_pipeline(MeterScaler(), Smoother(), Discretizer()).set_output(
        transform="pandas"
    )
    pd.testing.assert_index_equal(pipeline.fit_transform(frame).columns, days)
    pd.testing.assert_index_equal(pipeline.transform(later).columns, later.columns)
