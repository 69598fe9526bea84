"""Every picture of the report, as a function that takes an ``ax`` and returns it."""

from aquamotif.plot.days import calendar, day_curves, seasonal_curves
from aquamotif.plot.decisions import alert, demand, night_flow, water_balance
from aquamotif.plot.events import event
from aquamotif.plot.forecasts import forecast
from aquamotif.plot.groups import cocluster_spread, coclusters, dendrogram, members, scores, som
from aquamotif.plot.overviews import cases, centres, changes
from aquamotif.plot.patterns import coverage, p_values, pattern, symbols
from aquamotif.plot.readings import availability
from aquamotif.plot.use import meter, total

__all__ = [
    "alert",
    "availability",
    "calendar",
    "cases",
    "centres",
    "changes",
    "cocluster_spread",
    "coclusters",
    "coverage",
    "day_curves",
    "demand",
    "dendrogram",
    "event",
    "forecast",
    "members",
    "meter",
    "night_flow",
    "p_values",
    "pattern",
    "scores",
    "seasonal_curves",
    "som",
    "symbols",
    "total",
    "water_balance",
]
