"""The studies, and their pictures."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from sklearn import cluster as sk_cluster
from sklearn import metrics as sk_metrics
from sklearn.preprocessing import minmax_scale
from tslearn.clustering import TimeSeriesKMeans

import aquamotif as am
from aquamotif import cluster
from benches.harness import unstudied
from benches.interfaces.case import ONE, Case, daily, over_sizes, standardised
from benches.interfaces.estimators import kmeans_sweep
from naive import yardstick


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
        middle = times[len(times) // 2].normalize()
        halves = (times[0], middle - pd.Timedelta(days=1)), (middle, times[-1])
        zones = readings.group(town.meters["district"])
        supplied = with_inflow(readings)
        for call, ours in {
            "shared_events": lambda: am.shared_events(unstudied(readings), n_jobs=1),
            "forecast": lambda: am.forecast(unstudied(readings), n_jobs=1),
            "compare": lambda: am.compare(unstudied(readings), *halves, n_jobs=1),
            "night_flows": lambda: am.night_flows(unstudied(zones), n_jobs=1),
            "water_balance": lambda: am.water_balance(unstudied(supplied), n_jobs=1),
            "analyze": lambda: am.analyze(unstudied(readings), n_jobs=1),
        }.items():
            yield Case(call, ours)

    return over_sizes(cases)


def with_inflow(readings):
    inflow = 1.2 * readings.volumes.sum().to_frame("main").T + 1
    return am.Readings(pd.concat([readings.volumes, inflow]), unit=readings.unit)


def plot_arguments(town):
    """Return, by the name of each plot, what makes its arguments."""
    readings = town.readings
    found = am.analyze(readings)
    days = found.days["total"]
    weeks = readings.times[[0, 14 * 24, 28 * 24]]
    X = daily(town)
    return {
        "alert": lambda: (readings, found.alerts.iloc[0]),
        "availability": lambda: (readings,),
        "calendar": lambda: (days,),
        "cases": lambda: (found.alerts,),
        "centres": lambda: (found.shapes,),
        "changes": lambda: (
            am.compare(readings, (weeks[0], weeks[1] - pd.Timedelta(days=1)), tuple(weeks[1:])),
        ),
        "cocluster_spread": lambda: (found.coclusters,),
        "coclusters": lambda: (found.coclusters,),
        "coverage": lambda: (found.patterns.mined,),
        "day_curves": lambda: (days,),
        "demand": lambda: (found.demand,),
        "dendrogram": lambda: (found.shapes,),
        "event": lambda: (found.events,),
        "forecast": lambda: (found.forecast,),
        "members": lambda: (found.shapes,),
        "meter": lambda: (readings, readings.meters[0], found.alerts),
        "night_flow": lambda: (am.night_flows(readings.total()),),
        "p_values": lambda: (found.patterns.mined,),
        "pattern": lambda: (found.patterns.candidates()[0],),
        "scores": lambda: (found.shapes,),
        "seasonal_curves": lambda: (days,),
        "som": lambda: (cluster.SOM((3, 3), **ONE).fit(X),),
        "symbols": lambda: (found.patterns.symbols,),
        "total": lambda: (readings, found.events),
        "water_balance": lambda: (am.water_balance(with_inflow(readings)),),
    }


def bench_plots():
    def draw(name, arguments):
        figure = Figure()
        getattr(am.plot, name)(*arguments, ax=figure.subplots())
        FigureCanvasAgg(figure).draw()

    def cases(town):
        makers = plot_arguments(town)
        for name in am.plot.__all__:
            yield Case(f"plot.{name}", partial(draw, name, makers[name]()))

    return over_sizes(cases)
