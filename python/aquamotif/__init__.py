"""Consumption patterns from water meter exports.

>>> import aquamotif as am
>>> readings = am.datasets.make_town(n_meters=60, days=60).readings
>>> am.local_patterns(readings).symbols.shape
(60, 60)

Names are imported when first used, so that ``import aquamotif`` loads no heavy library.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from aquamotif._base.errors import InputError, SourceGone, TooLarge, TooLittleData

if TYPE_CHECKING:
    from aquamotif import bicluster, cluster, datasets, metrics, plot, preprocessing
    from aquamotif.data.readings import Readings
    from aquamotif.io.read import read_meters
    from aquamotif.io.stream.summary import Summary
    from aquamotif.studies.alerts.study import meter_alerts
    from aquamotif.studies.analysis import Analysis, analyze
    from aquamotif.studies.balance import water_balance
    from aquamotif.studies.coclusters.study import coclusters
    from aquamotif.studies.comparison.study import compare
    from aquamotif.studies.days.study import daily_patterns
    from aquamotif.studies.demand.making import demand_patterns
    from aquamotif.studies.events.study import shared_events
    from aquamotif.studies.forecast.study import forecast
    from aquamotif.studies.loading import load
    from aquamotif.studies.night import night_flows
    from aquamotif.studies.patterns.study import local_patterns
    from aquamotif.studies.segments.study import annual_segments
    from aquamotif.studies.shapes.study import shape_clusters
    from aquamotif.studies.summarizing import summarize

    __version__: str

_HOMES = {
    "Analysis": "studies.analysis",
    "Readings": "data.readings",
    "Summary": "io.stream.summary",
    "analyze": "studies.analysis",
    "annual_segments": "studies.segments.study",
    "coclusters": "studies.coclusters.study",
    "compare": "studies.comparison.study",
    "daily_patterns": "studies.days.study",
    "demand_patterns": "studies.demand.making",
    "forecast": "studies.forecast.study",
    "load": "studies.loading",
    "local_patterns": "studies.patterns.study",
    "meter_alerts": "studies.alerts.study",
    "night_flows": "studies.night",
    "read_meters": "io.read",
    "shape_clusters": "studies.shapes.study",
    "shared_events": "studies.events.study",
    "summarize": "studies.summarizing",
    "water_balance": "studies.balance",
}

__all__ = [
    "Analysis",
    "InputError",
    "Readings",
    "SourceGone",
    "Summary",
    "TooLarge",
    "TooLittleData",
    "analyze",
    "annual_segments",
    "bicluster",
    "cluster",
    "coclusters",
    "compare",
    "daily_patterns",
    "datasets",
    "demand_patterns",
    "forecast",
    "load",
    "local_patterns",
    "meter_alerts",
    "metrics",
    "night_flows",
    "plot",
    "preprocessing",
    "read_meters",
    "shape_clusters",
    "shared_events",
    "summarize",
    "water_balance",
]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "__version__":
            return import_module("importlib.metadata").version(__name__)
        if name in _HOMES:
            return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        if name in __all__:
            return import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
