"""What is known at a forecast's origin, on a scale that all series share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aquamotif._base.gappy import Floats, RunningSums, divide
from aquamotif.data.periods import DAY, HOUR, WEEK
from aquamotif.expected.base import Base, Pairs
from aquamotif.expected.timeline import like_averages, next_like
from aquamotif.expected.weather_features import WeatherFeatures

Singles = NDArray[np.float32]

_LEVEL_SPAN = 4 * WEEK
_SEASON = 13 * WEEK
_YEAR = 52 * WEEK
_NOISE_SPAN = 26 * WEEK
_USUAL_MISS = 0.05
"""Each series is scaled so that its base misses by this, and calm and noisy ones can share a model."""
_LEAST_NOISINESS = 0.1
_NIGHT_HOURS = (1, 2, 3, 4)
_FADING = 2 * DAY
"""In about this time, the latest residuals lose most of what they tell."""
_LARGEST = 1.5
"""No feature is further from 0, so that a burst cannot carry a linear model away."""
_ORDINARY = 0.08
"""A residual beyond this is an incident, which lasts less well than a small one does."""
_OF_ONE_DAY = (
    "hour",
    "3 hours",
    "8 hours",
    "day",
    "night",
    "3 days",
    "1 like days",
    "this time on 1 days",
)
_ONE_DAYS_WORD = 0.3
"""Six usual misses."""
_FLAG = 0.1
"""What a yes counts for, and a whole day's swing: about a usual residual, since all share one penalty."""


class Examples(NamedTuple):
    """Each array has a row for each series and a column for each pair. `features` has a first axis more."""

    features: Singles
    n_plain: int
    """So many features come first. The others are products and parts of those, which only a linear model needs."""
    base: Floats
    scale: Floats
    """NaN where nothing was used lately."""
    truth: Floats

    @property
    def residuals(self) -> Floats:
        return (self.truth - self.base) / self.scale


class Features:
    """Makes the examples for any pairs. Each feature comes from columns before its origin, or from the weather."""

    def __init__(self, base: Base, weather: WeatherFeatures | None, with_last_year: bool) -> None:
        self._base = base
        self._weather = weather
        self._with_last_year = with_last_year
        self._timeline = timeline = base.timeline
        values = base.values
        residuals = values - base.like
        is_night = np.isin(timeline.times.hour, _NIGHT_HOURS)
        self._use = RunningSums(values)
        self._residuals = RunningSums(residuals)
        self._misses = RunningSums(np.abs(residuals))
        self._nights = RunningSums(np.where(is_night, residuals, np.nan))
        self._by_weekday = {
            "last week": like_averages(values, timeline.keys, 1),
            "two weeks": like_averages(values, timeline.keys, 2),
            "mean of four weeks": like_averages(values, timeline.keys, 4, is_median=False),
            "mean of eight weeks": like_averages(values, timeline.keys, 8, is_median=False),
            "nine weeks": like_averages(values, timeline.keys, 9),
            "sixteen weeks": like_averages(values, timeline.keys, 16),
        }
        self._by_day_type = {
            f"{count} like days": like_averages(values, timeline.day_type_keys, count)
            for count in (1, 3, 8, 16)
        }
        self._by_time_of_day = {
            f"this time on {count} days": like_averages(residuals, timeline.slots, count)
            for count in (1, 3, 7, 16)
        }

    def at(self, pairs: Pairs) -> Examples:
        timeline = self._timeline
        base = self._base.at(pairs)
        level = self._use.mean_before(pairs.origins, timeline.columns_in(_LEVEL_SPAN))
        level[level <= 0] = np.nan
        scale = level * self._noisiness(pairs)
        amounts = self._other_averages(pairs, base) | self._latest_residuals(pairs)
        amounts["season"] = (
            self._use.mean_before(pairs.origins, timeline.columns_in(_SEASON)) - level
        )
        if self._with_last_year:
            amounts["last year"] = self._change_last_year(pairs)
        plain = {name: (amount / scale).astype(np.float32) for name, amount in amounts.items()}
        # One odd day must not carry the week away, so it counts only as far as the days before bear it out.
        lasting = np.nan_to_num(plain["this time on 3 days"])
        for name in _OF_ONE_DAY:
            plain[name] = plain[name].clip(lasting - _ONE_DAYS_WORD, lasting + _ONE_DAYS_WORD)
        shape = (base / level - 1).astype(np.float32)
        is_holiday = _FLAG * timeline.is_holiday[pairs.targets]
        columns = [*plain.values(), _FLAG * shape, is_holiday]
        products = [*self._products(plain, shape, pairs), is_holiday * shape]
        if self._weather is not None:
            own, crossed = self._weather.at(pairs, shape)
            columns += own
            products += crossed

        features = np.empty((len(columns) + len(products), *base.shape), np.float32)
        for feature, column in zip(features, columns + products, strict=True):
            feature[:] = column
            feature[np.isnan(feature)] = 0
            feature.clip(-_LARGEST, _LARGEST, out=feature)
        return Examples(features, len(columns), base, scale, self._base.values[:, pairs.targets])

    def _noisiness(self, pairs: Pairs) -> Floats:
        """Return how far the base has missed each series, as a multiple of a usual district's share."""
        length = self._timeline.columns_in(_NOISE_SPAN)
        misses = self._misses.mean_before(pairs.origins, length)
        shares = divide(misses, self._use.mean_before(pairs.origins, length))
        return np.maximum(np.nan_to_num(shares / _USUAL_MISS, nan=1), _LEAST_NOISINESS)

    def _other_averages(self, pairs: Pairs, base: Floats) -> dict[str, Floats]:
        """Return how far other ways to average like intervals lie from the base."""
        timeline = self._timeline
        averages: dict[str, Floats] = {}
        for keys, tables in (
            (timeline.keys, self._by_weekday),
            (timeline.day_type_keys, self._by_day_type),
        ):
            columns = next_like(keys, *pairs)
            averages |= {name: table[:, columns] for name, table in tables.items()}
        last = len(timeline.times) - 1
        before = Pairs(pairs.origins, np.maximum(pairs.targets - 1, pairs.origins))
        after = Pairs(pairs.origins, np.minimum(pairs.targets + 1, last))
        averages["neighbours"] = (self._base.at(before) + self._base.at(after)) / 2
        return {name: average - base for name, average in averages.items()}

    def _latest_residuals(self, pairs: Pairs) -> dict[str, Floats]:
        timeline = self._timeline
        columns = next_like(timeline.slots, *pairs)
        residuals = {name: table[:, columns] for name, table in self._by_time_of_day.items()}
        spans = {
            "hour": HOUR,
            "3 hours": 3 * HOUR,
            "8 hours": 8 * HOUR,
            "day": DAY,
            "3 days": 3 * DAY,
            "week": WEEK,
            "2 weeks": 2 * WEEK,
        }
        for name, span in spans.items():
            residuals[name] = self._residuals.mean_before(pairs.origins, timeline.columns_in(span))
        residuals["night"] = self._nights.mean_before(pairs.origins, timeline.columns_in(DAY))
        return residuals

    def _change_last_year(self, pairs: Pairs) -> Floats:
        """Return how use moved a year earlier, from the weeks before the origin to those around the target."""
        year = self._timeline.columns_in(_YEAR)
        month = self._timeline.columns_in(_LEVEL_SPAN)
        stops = (pairs.targets - year + month // 2).clip(0, pairs.origins)
        then = self._use.mean_before(np.maximum(pairs.origins - year, 0), month)
        return self._use.mean_before(stops, month) - then

    def _products(self, plain: dict[str, Singles], shape: Singles, pairs: Pairs) -> list[Singles]:
        """Let a linear model weigh a residual by its size, the hour's use, the kind of day and the lead."""
        timeline = self._timeline
        fading = np.exp(-pairs.leads / timeline.columns_in(_FADING), dtype=np.float32)
        is_off = timeline.is_off[pairs.targets]
        of_days = ("1 like days", "3 like days", "this time on 1 days", "this time on 7 days")
        of_level = ("3 hours", "day", "week")
        products = [plain[name] * shape for name in of_level]
        clipped = ("last week", "hour", *of_days, *of_level)
        products += [plain[name].clip(-_ORDINARY, _ORDINARY) for name in clipped]
        products += [plain[name] * is_off for name in ("8 like days", "day", "week", *of_days)]
        products += [plain[name] * fading for name in ("this time on 1 days", *of_level)]
        return products
