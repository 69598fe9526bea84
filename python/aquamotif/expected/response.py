"""How much more is used on warm, cold and dry days.

Use and weather are each taken less their running mean and their weekday's, so that a trend, a school
holiday or a restriction does not pass for the season's weather.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from aquamotif._base.gappy import Floats, RunningSums, divide, row_quantiles, slot_sums
from aquamotif.data import periods
from aquamotif.data.flows import FlowUnit
from aquamotif.data.periods import DAY, HOUR
from aquamotif.data.weather import RAIN, TEMPERATURE, Weather
from aquamotif.expected.timeline import Timeline

TERMS = ("warm", "cold", "rain")
_RUNNING_SPAN = 57 * DAY
_FEWEST_RUNNING_PERIODS = 13
_RAIN_DAYS = 3
_SOAKED = 15
"""Rain spares watering for a few days, and more mm than these spare no more."""
_THRESHOLDS = np.arange(0.0, 32, 2)
_THRESHOLDS_IN_FAHRENHEIT = (np.arange(35, 90, 5) - 32) / 1.8
_LEAST_SHARE_BEYOND = 0.15
"""Of the days, on either side of a threshold."""
_FEWEST_PERIODS = 20
_ORDINARY_ERRORS = 4
"""A day further off than so many median deviations is cut back to that, as one with a burst is."""
_ROUNDS = 4
_CLEAR = 3.3
"""Standard errors. Two would do for one term and one threshold."""
_MOST_PERSISTENCE = 0.8


class Drivers(NamedTuple):
    """The weather of each period."""

    temperature: Floats
    rain: Floats
    """The mm of the last few days, or of so many usual days in a longer period."""

    @classmethod
    def of(cls, weather: Weather, timeline: Timeline) -> "Drivers":
        edges = periods.edges_of(timeline.times, timeline.interval).tz_localize(None)
        starts = edges[:-1]
        ends = edges[1:]
        since = starts if timeline.is_yearly else ends - _RAIN_DAYS * DAY
        rain = weather.means(RAIN, since, ends) * (_RAIN_DAYS * DAY / HOUR)
        return cls(weather.means(TEMPERATURE, starts, ends), np.minimum(rain, _SOAKED))

    def terms(self, threshold: float) -> Floats:
        """Return a row for each of `TERMS`."""
        above = self.temperature - threshold
        return np.array([np.maximum(above, 0), np.maximum(-above, 0), self.rain])


@dataclass(frozen=True)
class Response:
    table: pd.DataFrame
    """By series: the `threshold` in °C, and the use an hour that each degree above it adds (`warm`), each
    degree below it (`cold`) and each mm of recent `rain`. What is not clear is 0."""
    is_fahrenheit: bool

    @classmethod
    def fit(
        cls, rates: pd.DataFrame, weather: Weather, timeline: Timeline, breaks: Sequence[int] = ()
    ) -> "Response":
        """Take each series' mean use an hour, by day or by a longer period.

        No running mean crosses the `breaks`, which are columns at which use may have changed.
        """
        drivers = Drivers.of(weather, timeline)
        swings = _swings(rates.to_numpy(), timeline, breaks)
        thresholds = _thresholds(drivers.temperature, weather.is_fahrenheit)
        terms = [_swings(drivers.terms(threshold), timeline, breaks) for threshold in thresholds]
        swings = _without_incidents(swings, terms[len(terms) // 2])
        table = np.zeros((len(rates), 1 + len(TERMS)))
        least = np.full(len(rates), np.inf)
        for threshold, own in zip(thresholds, terms, strict=True):
            slopes, errors = _regress(swings, own)
            is_better = errors < least
            table[is_better, 0] = threshold
            table[is_better, 1:] = slopes[is_better]
            least[is_better] = errors[is_better]
        table[~table[:, 1:3].any(axis=1), 0] = np.nan
        return cls(pd.DataFrame(table, rates.index, ["threshold", *TERMS]), weather.is_fahrenheit)

    def effects(self, weather: Weather, timeline: Timeline) -> Floats:
        """Return what the weather added to each series in each period, over usual weather. Unknown weather is NaN."""
        drivers = Drivers.of(weather, timeline)
        effects = np.zeros((len(self.table), len(timeline.times)))
        thresholds = self.table["threshold"].fillna(0).to_numpy()
        slopes = self.table[list(TERMS)].to_numpy()
        for threshold in np.unique(thresholds):
            terms = drivers.terms(threshold)
            is_known = ~np.isnan(terms)
            terms -= divide(terms.sum(axis=1, where=is_known), is_known.sum(axis=1))[:, None]
            for own, term in zip(slopes.T, terms, strict=True):
                rows = (thresholds == threshold) & (own != 0)
                effects[rows] += own[rows, None] * term
        return effects

    def describe(self, series: str, unit: FlowUnit) -> str:
        """Say how one series goes with the weather, to follow "uses". It is empty if nothing is clear."""
        own = self.table.loc[series]
        degree = 1 / 1.8 if self.is_fahrenheit else 1
        threshold = own["threshold"]
        named = f"{threshold * 1.8 + 32:.0f} °F" if self.is_fahrenheit else f"{threshold:.0f} °C"
        parts = {
            f"each degree above {named}": own["warm"] * degree,
            f"each degree below {named}": own["cold"] * degree,
            f"each mm of rain in {_RAIN_DAYS} days, up to {_SOAKED} mm": own["rain"],
        }
        return ", and ".join(
            f"{unit.words(abs(slope))} {'more' if slope > 0 else 'less'} for {cause}"
            for cause, slope in parts.items()
            if slope
        )


def _thresholds(temperature: Floats, is_fahrenheit: bool) -> Floats:
    """Return the round temperatures that enough periods lie above, and enough below."""
    known = temperature[~np.isnan(temperature)]
    if not len(known):
        return np.zeros(1)
    low, middle, high = np.quantile(known, [_LEAST_SHARE_BEYOND, 0.5, 1 - _LEAST_SHARE_BEYOND])
    every = _THRESHOLDS_IN_FAHRENHEIT if is_fahrenheit else _THRESHOLDS
    inside = every[(low <= every) & (every <= high)]
    return inside if len(inside) else every[[np.abs(every - middle).argmin()]]


def _swings(values: Floats, timeline: Timeline, breaks: Sequence[int]) -> Floats:
    """Return the values less their running mean, and then less their weekday's mean."""
    width = values.shape[1]
    length = max(timeline.columns_in(_RUNNING_SPAN), _FEWEST_RUNNING_PERIODS)
    columns = np.arange(width)
    edges = np.array([0, *breaks, width])
    pieces = edges.searchsorted(columns, "right")
    firsts = np.maximum(columns - length // 2, edges[pieces - 1])
    stops = np.minimum(columns + length // 2 + 1, edges[pieces])
    swings = values - RunningSums(values).means(firsts, stops)
    kinds = np.unique(timeline.weekdays, return_inverse=True)[1]
    return swings - divide(*slot_sums(swings, kinds))[:, kinds]


def _without_incidents(swings: Floats, terms: Floats) -> Floats:
    """Cut back each swing to near what the terms explain, so that a burst does not pass for a hot spell."""
    n_known = (~np.isnan(swings)).sum(axis=1)
    explained = np.zeros_like(swings)
    for _ in range(_ROUNDS):
        errors = swings - explained
        usual = row_quantiles(np.sort(np.abs(errors), axis=1), 0 * n_known, n_known, 0.5)[:, None]
        calm = explained + errors.clip(-_ORDINARY_ERRORS * usual, _ORDINARY_ERRORS * usual)
        explained = _regress(calm, terms)[0] @ np.nan_to_num(terms)
    return calm


def _regress(swings: Floats, terms: Floats) -> tuple[Floats, Floats]:
    """Return each row's clear slopes on the terms, and the squared error that all the slopes leave."""
    terms = np.where(np.isnan(terms).all(axis=1, keepdims=True), 0, terms)
    is_known = ~np.isnan(swings) & ~np.isnan(terms).any(axis=0)
    terms = np.nan_to_num(terms)
    swings = np.where(is_known, swings, 0)
    products = (terms[:, None] * terms).reshape(len(terms) ** 2, -1)
    gram = (is_known.astype(float) @ products.T).reshape(-1, len(terms), len(terms))
    # A term that never varies gets the slope 0, and no division by it.
    inverse = np.linalg.inv(gram + 1e-9 * np.eye(len(terms)))
    moments = swings @ terms.T
    slopes = np.einsum("sij,sj->si", inverse, moments)
    residuals = (swings - slopes @ terms) * is_known
    errors = np.square(residuals).sum(axis=1)
    counts = is_known.sum(axis=1)
    variances = (errors / np.maximum(counts - len(terms), 1))[:, None]
    # Spells of weather and of use last for days, so there are fewer cases than days.
    persistence = np.outer(_persistence(residuals), _persistence(terms)).clip(0, _MOST_PERSISTENCE)
    variances = variances * (1 + persistence) / (1 - persistence)
    deviations = np.sqrt(variances * np.abs(np.diagonal(inverse, axis1=1, axis2=2)))
    is_clear = (np.abs(slopes) > _CLEAR * deviations) & (counts >= _FEWEST_PERIODS)[:, None]
    return np.where(is_clear, slopes, 0), errors


def _persistence(rows: Floats) -> Floats:
    """Return the correlation of each row with itself one column later."""
    products = np.einsum("sc,sc->s", rows[:, 1:], rows[:, :-1])
    return np.nan_to_num(divide(products, np.einsum("sc,sc->s", rows, rows)))
