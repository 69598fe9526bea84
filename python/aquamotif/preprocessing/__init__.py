"""From readings to what the estimators take: filled, scaled, averaged, and turned into symbols."""

from aquamotif.preprocessing.filling import fill_gaps
from aquamotif.preprocessing.profiles import annual_profiles, weekly_profiles
from aquamotif.preprocessing.scaling import MeterScaler, Smoother
from aquamotif.preprocessing.summaries import (
    describe,
    describe_times,
    partial_periods,
    period_means,
)
from aquamotif.preprocessing.symbols import LEVELS, Discretizer

__all__ = [
    "LEVELS",
    "Discretizer",
    "MeterScaler",
    "Smoother",
    "annual_profiles",
    "describe",
    "describe_times",
    "fill_gaps",
    "partial_periods",
    "period_means",
    "weekly_profiles",
]
