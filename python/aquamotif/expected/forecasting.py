"""A forecast of some series, tried on their own last weeks."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from aquamotif._base.gappy import Flags, Floats, divide, row_quantiles, slot_sums
from aquamotif.data import periods
from aquamotif.data.periods import DAY, HOUR, WEEK
from aquamotif.data.weather import Weather
from aquamotif.expected.base import Base, Pairs
from aquamotif.expected.features import Features
from aquamotif.expected.timeline import Ints, Timeline, like_averages, next_like
from aquamotif.expected.weather_features import WeatherFeatures

_SHARE_IN_BAND = 0.815
"""Of the backtest's misses. A new week is a little less like those weeks, so the band then holds 80%."""
_TRIED_SPAN = 8 * WEEK
"""The backtest is long enough to hold several kinds of week, and short enough to be of this season."""
_FEWEST_TRIED_PERIODS = 12
_PARTS_IN_THE_PAST = 3
"""It takes no more than one of these, unless the horizon is longer."""
_FEWEST_LEARNED_DAYS = 21
_NEAR_HORIZON = 2 * WEEK
"""Beyond this, the season moves enough for last year to be of help."""
_ENDS_OF_LEADS = (4 * HOUR, DAY, 3 * DAY, *(WEEK * 2**doubling + HOUR for doubling in range(9)))
_LEAST_TRIED = 0.15
"""Of the backtest's pairs. Fewer are less than a week of readings."""
_FEWEST_ERRORS = 30
"""An hour's or a lead's own errors count as much as those of all, once it has so many."""


class Effort(NamedTuple):
    """The most pairs that each series is taught and tried on."""

    n_taught: int
    n_tried: int


@dataclass(frozen=True, kw_only=True)
class Outlook:
    """Each array has a row for each series."""

    expected: Floats
    margins: Floats
    """The band reaches so far on either side."""
    errors: dict[str, Floats]
    """The mean absolute error in the backtest, of the ``model``, the ``base`` and the ``naive`` forecast."""
    mean_use: Floats
    """In the backtest."""
    is_learned: Flags
    latest_change: Floats
    """The share by which the last day lay above its base, or NaN if it was not measured."""


def n_tried_columns(timeline: Timeline, n_past: int) -> int:
    """Return how many of the last columns the backtest takes."""
    n_ahead = len(timeline.times) - n_past
    wanted = max(timeline.columns_in(_TRIED_SPAN), _FEWEST_TRIED_PERIODS, 2 * n_ahead)
    return max(min(wanted, n_past // _PARTS_IN_THE_PAST), n_ahead)


def look_ahead(
    past: Floats, timeline: Timeline, weather: Weather | None, effort: Effort, seed: int
) -> Outlook:
    """Forecast the columns of the timeline that follow those of `past`."""
    n_past = past.shape[1]
    n_ahead = len(timeline.times) - n_past
    values = np.pad(past, ((0, 0), (0, n_ahead)), constant_values=np.nan)
    base = Base(values, timeline)
    rng = np.random.default_rng(seed)
    split = n_past - n_tried_columns(timeline, n_past)
    tried = _past_pairs(timeline, split, n_past, effort.n_tried, rng)
    ahead = Pairs(np.full(n_ahead, n_past), n_past + np.arange(n_ahead))

    truth = values[:, tried.targets]
    guesses = {"base": base.at(tried), "naive": _naive(values, timeline, tried)}
    guesses["model"] = np.full(truth.shape, np.nan)
    expected = base.at(ahead)
    learned = expected.copy()
    rows = np.flatnonzero(~base.is_spiky)
    first = timeline.columns_in(WEEK)
    has_lessons = split - first >= _FEWEST_LEARNED_DAYS * timeline.columns_in(DAY)
    if effort.n_taught and len(rows) and has_lessons and not timeline.is_yearly:
        taught = _past_pairs(timeline, first, n_past, effort.n_taught, rng, favours_first_day=True)
        steady = base if len(rows) == len(values) else Base(values[rows], timeline)
        guesses["model"][rows], learned[rows] = _learn(steady, weather, taught, tried, ahead, seed)

    errors = _mean_errors(guesses, truth)
    is_learned = errors["model"] < errors["base"]
    misses = np.abs(np.where(is_learned[:, None], guesses["model"], guesses["base"]) - truth)
    margins = _margins(misses, timeline, tried, ahead)
    # A series that was silent in the backtest takes its band from earlier weeks.
    is_untried = (~np.isnan(misses)).mean(axis=1) < _LEAST_TRIED
    if is_untried.any():
        earlier = _past_pairs(timeline, first, n_past, effort.n_tried, rng)
        misses = np.abs(base.at(earlier) - values[:, earlier.targets])[is_untried]
        margins[is_untried] = _margins(misses, timeline, earlier, ahead)
    return Outlook(
        expected=np.where(is_learned[:, None], learned, expected),
        margins=margins,
        errors=errors,
        mean_use=_means(truth),
        is_learned=is_learned,
        latest_change=_latest_change(base, n_past),
    )


def _past_pairs(
    timeline: Timeline,
    first: int,
    n_past: int,
    most: int,
    rng: np.random.Generator,
    favours_first_day: bool = False,
) -> Pairs:
    """Return forecasts like the real one, from its time of day on each day since column `first`."""
    n_ahead = len(timeline.times) - n_past
    origins = np.arange(first, n_past)
    if not timeline.is_yearly:
        is_same_time = timeline.slots[origins] == timeline.slots[n_past]
        origins = origins[is_same_time] if is_same_time.any() else origins
    n_first = min(timeline.columns_in(DAY), n_ahead) if favours_first_day else n_ahead
    bands = [range(n_first), range(n_first, n_ahead)] if n_first < n_ahead else [range(n_ahead)]
    parts = []
    for leads in bands:
        n_pairs = len(origins) * len(leads)
        numbers = np.sort(rng.choice(n_pairs, min(n_pairs, most // len(bands)), replace=False))
        days, steps = np.divmod(numbers, len(leads))
        parts.append((origins[days], origins[days] + leads.start + steps))
    pairs = Pairs(*map(np.concatenate, zip(*parts, strict=True)))
    return pairs.where(pairs.targets < n_past)


def _latest_change(base: Base, n_past: int) -> Floats:
    columns = np.arange(max(n_past - base.timeline.columns_in(DAY), 0), n_past)
    used = base.values[:, columns]
    usual = _means(np.where(np.isnan(used), np.nan, base.at(Pairs(columns, columns))))
    return np.where(usual == 0, 0, divide(_means(used), usual) - 1)


def _naive(values: Floats, timeline: Timeline, pairs: Pairs) -> Floats:
    """Return the same as last week, holiday or not; for long intervals, the same as last year."""
    keys = timeline.keys
    if not timeline.is_yearly:
        keys = timeline.slots * 7 + timeline.times.day_of_week.to_numpy()
    return like_averages(values, keys, 1)[:, next_like(keys, *pairs)]


def _learn(
    base: Base, weather: Weather | None, taught: Pairs, tried: Pairs, ahead: Pairs, seed: int
) -> tuple[Floats, Floats]:
    """Return the backtest of a model that never saw its weeks, and the forecast of one that did."""
    # Its library takes a second to load, which the base alone does not need.
    from aquamotif.expected.learner import Learner

    timeline = base.timeline
    n_past = int(ahead.origins[0])
    of_weather = None if weather is None else WeatherFeatures(weather, timeline, n_past)
    is_far = len(ahead.targets) > timeline.columns_in(_NEAR_HORIZON)
    features = Features(base, of_weather, with_last_year=is_far)
    examples = features.at(taught)
    learner = Learner(timeline, seed)
    learner.fit(examples, taught, taught.targets < tried.origins.min())
    backtest = learner.predict(features.at(tried), tried)
    learner.fit(examples, taught, np.ones(len(taught.targets), bool))
    return backtest, learner.predict(features.at(ahead), ahead)


def _means(values: Floats) -> Floats:
    is_known = ~np.isnan(values)
    return divide(values.sum(axis=1, where=is_known), is_known.sum(axis=1))


def _mean_errors(guesses: dict[str, Floats], truth: Floats) -> dict[str, Floats]:
    """Compare the guesses on the same pairs: those that the naive one can make, if it can make any."""
    lacks_naive = np.isnan(guesses["naive"])
    truth = np.where(lacks_naive & ~lacks_naive.all(axis=1, keepdims=True), np.nan, truth)
    return {name: _means(np.abs(guess - truth)) for name, guess in guesses.items()}


def _margins(misses: Floats, timeline: Timeline, tried: Pairs, ahead: Pairs) -> Floats:
    """Return what holds most of the backtest's misses, by the hour of the day and the lead."""
    step = periods.seconds(timeline.interval)
    ends = [end.total_seconds() / step for end in _ENDS_OF_LEADS]
    hours = timeline.times.hour.to_numpy()
    usual = _means(misses)[:, None]
    sizes = np.repeat(usual, len(tried.targets), axis=1)
    sizes_ahead = np.repeat(usual, len(ahead.targets), axis=1)
    for of_tried, of_ahead in (
        (hours[tried.targets], hours[ahead.targets]),
        (np.searchsorted(ends, tried.leads, "right"), np.searchsorted(ends, ahead.leads, "right")),
    ):
        factors = _factors(divide(misses, sizes), of_tried, max(of_tried.max(), of_ahead.max()) + 1)
        sizes *= factors[:, of_tried]
        sizes_ahead *= factors[:, of_ahead]
    ratios = np.sort(divide(misses, sizes), axis=1)
    counts = (~np.isnan(ratios)).sum(axis=1)
    reach = row_quantiles(ratios, 0 * counts, counts, _SHARE_IN_BAND)
    return np.where(usual == 0, 0, sizes_ahead * reach[:, None])


def _factors(ratios: Floats, classes: Ints, n_classes: int) -> Floats:
    """Return each row's mean ratio in each class, drawn towards 1 where the class has few."""
    present, slots = np.unique(classes, return_inverse=True)
    sums, counts = slot_sums(ratios, slots)
    factors = np.ones((len(ratios), n_classes))
    factors[:, present] = (sums + _FEWEST_ERRORS) / (counts + _FEWEST_ERRORS)
    return factors
