"""The change between two stretches, and how much such stretches have differed by themselves.

Days are not independent: a warm month is warm on most of its days. So the interval comes from
trials, in which the same two stretches are slid to other times of the series.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from aquamotif._base.errors import TooLittleData
from aquamotif._base.gappy import Floats, RunningSums, divide
from aquamotif.data.periods import WEEK
from aquamotif.expected.timeline import Ints, Timeline
from aquamotif.studies.comparison.stretches import Stretches

CONFIDENCE = 0.95
LEAST_KNOWN = 0.5
"""Of a stretch's periods."""
_FEWEST_TRIALS = 3
"""That do not overlap. With fewer, the t quantile is too large to say anything."""
_MOST_TRIALS = 120
_MOST_PARTS = 6
_DOUBT_OF_THE_WEATHER = 0.25
"""The share by which its part may be wrong. It is learnt from spells of days, and applied to seasons."""


class _Trials(NamedTuple):
    """Pairs of stretches. The arrays have the first column of each."""

    befores: Ints
    afters: Ints
    n_before: int
    n_after: int
    stride: int = 1
    """The columns from one trial to the next."""


class _Means(NamedTuple):
    before: Floats
    after: Floats

    @property
    def contrast(self) -> Floats:
        """The difference over the mean of the two. It is near the ratio's logarithm, and takes zeros."""
        total = self.before + self.after
        return np.where(total == 0, 0, divide(2 * (self.after - self.before), total))


def changes(
    rates: pd.DataFrame,
    timeline: Timeline,
    stretches: Stretches,
    with_weather: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Return each row's mean `before` and `after`, their ratio as `change`, and its `lower` and `upper` bounds.

    If the weather's part is taken out of the rates, `with_weather` is the result from before that.
    """
    before, after, _ = stretches
    like_days = _LikeDays(rates.to_numpy(), _kinds(timeline, stretches), after)
    means = like_days.means(
        _Trials(np.array([before.start]), np.array([after.start]), len(before), len(after))
    )
    contrast = means.contrast[:, 0]
    cycle = 1 if timeline.is_yearly else timeline.columns_in(WEEK)
    margin = np.full(len(rates), np.nan)
    for trials, widening in _other_times(stretches, len(timeline.times), cycle):
        own = widening * _margin(like_days.means(trials).contrast, trials)
        margin = np.where(np.isnan(margin), own, margin)
        if not np.isnan(margin).any():
            break
    if np.isnan(margin).any():
        margin = np.where(
            np.isnan(margin),
            _margin_of_parts(like_days, stretches, cycle, timeline.columns_in(4 * WEEK)),
            margin,
        )
    if with_weather is not None:
        plain = _Means(with_weather["before"].to_numpy(), with_weather["after"].to_numpy())
        margin = np.hypot(margin, _DOUBT_OF_THE_WEATHER * (plain.contrast - contrast))
    columns = {
        "before": means.before[:, 0],
        "after": means.after[:, 0],
        "change": _ratio(contrast),
        "lower": _ratio(contrast - margin),
        "upper": _ratio(contrast + margin),
    }
    return pd.DataFrame(columns, rates.index)


def _ratio(contrast: Floats) -> Floats:
    contrast = contrast.clip(-2, 2)
    with np.errstate(divide="ignore"):
        return (2 + contrast) / (2 - contrast)


def _kinds(timeline: Timeline, stretches: Stretches) -> Ints:
    """Return each column's weekday if both stretches have the same ones, and else whether it is a day off."""
    before, after, _ = stretches
    if set(timeline.weekdays[before]) == set(timeline.weekdays[after]):
        return timeline.weekdays
    if not set(timeline.is_off[before]) & set(timeline.is_off[after]):
        raise TooLittleData(
            "this needs like days, and one stretch has only working days, the other only days off"
        )
    return timeline.is_off.astype(np.int64)


class _LikeDays:
    """Gives means in which each kind of day has the weight that it has in the stretch `after`."""

    def __init__(self, values: Floats, kinds: Ints, after: range) -> None:
        present, self._weights = np.unique(kinds[after], return_counts=True)
        self._all = RunningSums(values)
        self._columns = [np.flatnonzero(kinds == kind) for kind in present]
        self._sums = [RunningSums(values[:, columns]) for columns in self._columns]

    def means(self, trials: _Trials) -> _Means:
        """Return NaN where a stretch is mostly unknown. A kind that either lacks counts in neither."""
        bounds = [
            (trials.befores, trials.befores + trials.n_before),
            (trials.afters, trials.afters + trials.n_after),
        ]
        means = np.array(
            [
                [
                    sums.means(columns.searchsorted(firsts), columns.searchsorted(stops))
                    for firsts, stops in bounds
                ]
                for sums, columns in zip(self._sums, self._columns, strict=True)
            ]
        )
        weights = np.where(np.isnan(means).any(axis=1), 0, self._weights[:, None, None])
        for firsts, stops in bounds:
            weights[:, self._all.counts(firsts, stops) < LEAST_KNOWN * (stops - firsts)] = 0
        weighted = np.nansum(means * weights[:, None], axis=0)
        return _Means(*divide(weighted, weights.sum(axis=0)))


def _other_times(stretches: Stretches, width: int, cycle: int) -> list[tuple[_Trials, float]]:
    """Return the trials, and then those of ever smaller copies, for series that are too short.

    Each comes with the factor by which a level that wanders at random would change more in full.
    """
    before, after, are_years_apart = stretches
    found = []
    shrink = 1
    while shrink == 1 or max(len(before), len(after)) >= shrink * cycle:
        n_before = max(len(before) // shrink, min(cycle, len(before)))
        n_after = max(len(after) // shrink, min(cycle, len(after)))
        apart = after.start - before.start
        if not are_years_apart and shrink > 1:
            apart = max(apart // shrink, n_before) if apart > 0 else min(apart // shrink, -n_after)
        stride = cycle * -(-width // (cycle * _MOST_TRIALS))
        afters = np.arange(after.start % stride, width, stride)
        firsts = np.minimum(afters - apart, afters)
        stops = np.maximum(afters - apart + n_before, afters + n_after)
        # A trial across an edge of `after` would hold the very change that is measured.
        edges = [0, after.start, after.stop, width]
        is_clean = np.searchsorted(edges, firsts, "right") == np.searchsorted(edges, stops)
        afters = afters[is_clean]
        widening = 1.0 if are_years_apart else np.sqrt(shrink)
        found.append((_Trials(afters - apart, afters, n_before, n_after, stride), widening))
        shrink *= 2
    return [(trials, widening) for trials, widening in found if len(trials.afters)]


def _margin(contrasts: Floats, trials: _Trials) -> Floats:
    counts = (~np.isnan(contrasts)).sum(axis=1)
    n_apart = counts * min(trials.stride / max(trials.n_before, trials.n_after), 1)
    spread = np.sqrt(divide(np.nansum(np.square(contrasts), axis=1), counts))
    return spread * _t_quantile(np.where(n_apart >= _FEWEST_TRIALS, n_apart, np.nan))


def _margin_of_parts(like_days: _LikeDays, stretches: Stretches, cycle: int, month: int) -> Floats:
    """Judge by how the change differs from one part of the stretches to the next, if there is no other time."""
    before, after, _ = stretches
    shorter = min(len(before), len(after))
    n_parts = min(_MOST_PARTS, shorter)
    if shorter >= _FEWEST_TRIALS * cycle:
        n_parts = min(n_parts, shorter // cycle)
    n_before = len(before) // n_parts
    n_after = len(after) // n_parts
    numbers = np.arange(n_parts)
    parts = _Trials(
        before.start + numbers * n_before, after.start + numbers * n_after, n_before, n_after
    )
    contrasts = pd.DataFrame(like_days.means(parts).contrast)
    counts = contrasts.count(axis=1).to_numpy()
    counts = np.where(counts >= _FEWEST_TRIALS, counts, np.nan)
    spread = contrasts.std(axis=1).to_numpy()
    # The parts of a short stretch share what moved all of it, so their number does not narrow the interval.
    if min(n_before, n_after) >= month:
        spread = spread / np.sqrt(counts / 2)
    return spread * _t_quantile(counts - 1)


def _t_quantile(degrees_of_freedom: Floats) -> Floats:
    distinct, places = np.unique(degrees_of_freedom, return_inverse=True)
    return stdtrit(distinct, (1 + CONFIDENCE) / 2)[places]
