"""A district's inflow above its expected flow: a burst, or a lasting rise.

A broken main adds the same flow at every hour and begins at once. Warm weather adds most by day,
and builds up. So each hour counts by how calm it usually is, which favours the night, and the flow
after a moment is compared with the days just before it.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from aquamotif._base.gappy import Floats, RunningSums, divide, runs
from aquamotif.data import periods
from aquamotif.data.periods import DAY, HOUR, WEEK
from aquamotif.data.readings import MeterData, Readings
from aquamotif.expected.base import Base, Pairs
from aquamotif.expected.timeline import DaysOff, Timeline, like_averages, next_like
from aquamotif.studies.alerts.kind import AlertKind, Speech, Stretch, Thresholds, Urgency, length_of
from aquamotif.studies.alerts.volumes import calendar_of

_LIKE_DAYS = 7
"""The working days whose median follows the season, beside the base's four weeks."""
_DAYS_BEFORE = 4
"""The level before a moment is the median of so many days."""
_PART = 16 * HOUR
_N_PARTS = 3
"""A small burst must show in each of so many parts, which one hot afternoon does not."""
_DEVIATIONS = 2.33
_SURE_SHARE = 0.14
"""A step must pass so many of its usual sizes, or else this share of the mean flow."""
_FEWER_PARTS = {1: 3, 2: 2}
"""How many times as clear a burst must be that shows in fewer."""
_SPIKE = 3 * HOUR
_DEVIATIONS_OF_A_SPIKE = 10
_SHARE_OF_A_SPIKE = 0.5
"""A burst that is shut off within hours must pass both, in each of its hours."""
_SUDDEN_SHARE = 0.56
"""Of its flow, that a burst gains from one day to the next."""
_PARTS_OF_A_DAY = 4
_EVEN_SHARE = 0.47
"""Each part of the day has at least this share of a burst's mean flow."""
_SETTLED_DAYS = 2
"""After so many days of a burst, a further step is a burst of its own."""
_OUTLASTING_DAYS = 7
"""The first of two ends where the second begins, unless it outlasts that by more."""
_LASTING = 3 * WEEK
"""A burst that lasts so long is a rise."""
_FOLLOWED = 26 * WEEK
_SEASONAL_DRIFT = 0.06
"""The share by which a season can move the flow in a week. Once that could explain a rise, it is the usual flow."""
_RECENT_DAYS = 16
"""They show how restless the zone is in this season."""
_LEAST_HISTORY = 2 * WEEK
"""One week gives like days, and the next their usual misses."""
_LEAST_NOISE = 0.003
"""Of the mean flow. No logger is calmer."""


class _Onset(NamedTuple):
    column: int
    length: int
    """The columns on which it was seen."""
    size: float


class _Zone:
    """One zone's flows beside its expected ones. All arrays are by column."""

    def __init__(self, flows: Floats, timeline: Timeline) -> None:
        self.flows = flows
        self.timeline = timeline
        self.mean = float(np.nanmean(flows))
        self.day = timeline.columns_in(DAY)
        self._base = Base(flows[None], timeline)
        self._by_day_type = like_averages(flows[None], timeline.day_type_keys, _LIKE_DAYS)[0]
        columns = np.arange(len(flows))
        self.residuals = flows - self._expected(Pairs(columns, columns))
        self.residuals[: timeline.columns_in(WEEK)] = np.nan
        by_slot = pd.Series(np.abs(self.residuals)).groupby(timeline.slots).transform("median")
        self.noise = np.fmax(by_slot.to_numpy(), _LEAST_NOISE * self.mean)
        self.weights = np.where(np.isnan(self.residuals), np.nan, self.noise**-2.0)
        self._sums = RunningSums(np.array([self.residuals * self.weights, self.weights]))
        last_day = self._means(columns - self.day, self.day)
        earlier = like_averages(last_day[None], timeline.slots, _DAYS_BEFORE)[0]
        self.levels = np.nan_to_num(np.concatenate([earlier[self.day :], earlier[-self.day :]]))
        # The end of a holiday is no burst.
        self.levels = np.maximum(self.levels, self.levels / 2)

    def _expected(self, pairs: Pairs) -> Floats:
        by_weekday = self._base.at(pairs)[0]
        by_day_type = self._by_day_type[next_like(self.timeline.day_type_keys, *pairs)]
        # Working days are alike, and the latest follow the season best. Saturdays and Sundays are not.
        is_alone = np.isnan(by_day_type) | self.timeline.is_off[pairs.targets]
        return np.where(is_alone, by_weekday, (by_weekday + by_day_type) / 2)

    def _means(self, firsts: Any, length: int) -> Floats:
        """Return the weighted mean residual of some stretches, or NaN where one is mostly unknown."""
        bounds = firsts.clip(0, len(self.flows)), (firsts + length).clip(0, len(self.flows))
        means = divide(*self._sums.means(*bounds))
        return np.where(2 * self._sums.counts(*bounds)[0] >= length, means, np.nan)

    def _onsets(self, least_share: float) -> list[_Onset]:
        """Return where the flow steps up, in order."""
        columns = np.arange(len(self.flows))
        part = self.timeline.columns_in(_PART)
        steps = (
            np.array([self._means(columns + n * part, part) for n in range(_N_PARTS)]) - self.levels
        )
        if np.isnan(steps[0]).all():
            return []
        beyond_chance = np.minimum(_DEVIATIONS * self._spread(steps[0]), _SURE_SHARE * self.mean)
        least = np.maximum(beyond_chance, least_share * self.mean)
        found = []
        for n_parts, factor in {**_FEWER_PARTS, _N_PARTS: 1}.items():
            sizes = steps[:n_parts].min(axis=0)
            found += _peaks(sizes, sizes > factor * least, n_parts * part)
        if self.day > 1:
            hours = self.timeline.columns_in(_SPIKE)
            excess = (
                pd.Series(self.residuals - self.levels)[::-1].rolling(hours).min()[::-1].to_numpy()
            )
            bounds = np.maximum(_DEVIATIONS_OF_A_SPIKE * self.noise, _SHARE_OF_A_SPIKE * self.mean)
            found += _peaks(excess, excess > bounds, hours)
        return sorted(
            onset for onset in found if onset.column >= self.timeline.columns_in(_LEAST_HISTORY)
        )

    def _spread(self, steps: Floats) -> Floats:
        """Return the usual size of a step: midway between that of all time and that of the last weeks."""
        overall = float(np.nanmedian(np.abs(steps)))
        recent = like_averages(np.abs(steps)[None], self.timeline.slots, _RECENT_DAYS)[0]
        return (overall + np.where(np.isnan(recent), overall, recent)) / 2

    def excesses(self, row: int, least_share: float, hours: Floats) -> list[Stretch]:
        """Return the bursts and rises. One may begin within another, and is then measured from that."""
        found: list[Stretch] = []
        for onset in self._onsets(least_share):
            running = [other for other in found if other.end > onset.column]
            over = [other.end for other in found if other.end <= onset.column]
            earliest = max(
                [0, *over, *(other.start + _SETTLED_DAYS * self.day for other in running)]
            )
            if onset.column < earliest:
                continue
            stretch = self._follow(row, onset, earliest, hours, is_within=bool(running))
            least = max([least_share * self.mean, *(other.rate for other in running)]) / 2
            is_brief = stretch.end - stretch.start < self.timeline.columns_in(_SPIKE)
            if (
                is_brief
                or not stretch.rate > least
                or not self._is_sudden(stretch)
                or not self._is_even(stretch)
            ):
                continue
            for other in running:
                # It may be only the new one that kept the flow up.
                if not other.ongoing and other.end <= stretch.end + _OUTLASTING_DAYS * self.day:
                    end = max(stretch.start - self.timeline.columns_in(_SPIKE), other.start + 1)
                    volume = other.rate * float(hours[end] - hours[other.start])
                    found[found.index(other)] = other._replace(
                        end=end, ongoing=False, volume=volume
                    )
            found.append(stretch)
        return found

    def _is_even(self, stretch: Stretch) -> bool:
        """Return whether the first days' excess shows at most times of the day. A garden's does at few."""
        if stretch.end - stretch.start < self.day:
            return True
        columns = slice(stretch.start, min(stretch.end, stretch.start + _DAYS_BEFORE * self.day))
        excess = pd.Series(self.residuals[columns] - self.levels[stretch.start])
        by_part = excess.groupby(
            self.timeline.slots[columns] * _PARTS_OF_A_DAY // self.day
        ).median()
        return not by_part.min() < _EVEN_SHARE * by_part.mean()

    def _is_sudden(self, stretch: Stretch) -> bool:
        """Return whether much of a stretch's excess came from one day to the next."""
        after = self._means(np.array([stretch.start]), min(self.day, stretch.end - stretch.start))[
            0
        ]
        before = self._means(np.array([stretch.start - self.day]), self.day)[0]
        return not after - before < _SUDDEN_SHARE * stretch.rate

    def _follow(
        self, row: int, onset: _Onset, earliest: int, hours: Floats, is_within: bool
    ) -> Stretch:
        """Return the stretch around an onset in which the flow is nearer to the raised than to the expected."""
        width = len(self.flows)
        origin = max(onset.column - 2 * self.day, earliest)
        followed = np.clip(
            onset.size / self.mean / _SEASONAL_DRIFT, (_LASTING + 3 * DAY) / WEEK, _FOLLOWED / WEEK
        )
        targets = np.arange(
            origin, min(onset.column + self.timeline.columns_in(followed * WEEK), width)
        )
        expected = self._expected(Pairs(np.full(len(targets), origin), targets))
        level = self.levels[origin]
        if is_within:
            level = np.fmax(level, self._means(np.array([origin - self.day // 2]), self.day)[0])
        excess = self.flows[targets] - expected - level
        seen = slice(onset.column - origin, onset.column - origin + onset.length)
        size = max(
            onset.size - (level - self.levels[origin]),
            _LEAST_NOISE * self.mean,
            float(np.median(np.nan_to_num(excess[seen]))),
        )
        gains = np.nan_to_num((excess - size / 2).clip(-size, size) * self.weights[targets])
        sums = np.concatenate([[0], np.cumsum(gains)])
        middle = min((seen.start + seen.stop) // 2, len(targets) - 1)
        first = middle - int(sums[middle::-1].argmin())
        # It is over once it has been back for two days, whatever comes later.
        later = sums[middle + 1 :]
        is_over = np.maximum.accumulate(later) - later > self.day * size * np.nanmean(self.weights)
        stop = middle + 1 + int(later[: is_over.argmax() if is_over.any() else None].argmax())
        rate = float(pd.Series(excess[first:stop]).mean())
        start = origin + first
        end = origin + stop
        n_since = np.count_nonzero(~np.isnan(self.flows[end:]))
        ongoing = n_since <= min(self.day // 2, (end - start) // 4)
        return Stretch(
            row, start, end, bool(ongoing), rate, rate * float(hours[end] - hours[start])
        )


def _peaks(sizes: Floats, is_clear: Any, length: int) -> list[_Onset]:
    _, firsts, stops = runs(is_clear[None])
    onsets = []
    for first, stop in zip(firsts.tolist(), stops.tolist(), strict=True):
        column = first + int(sizes[first : min(stop, first + length)].argmax())
        onsets.append(_Onset(column, length, float(sizes[column])))
    return onsets


def find_excesses(
    zones: Readings, limits: Thresholds, days_off: DaysOff
) -> Iterator[tuple[str, Stretch]]:
    """Yield each burst and rise of a block of zones, after the name of its kind."""
    timeline = Timeline.of(zones.times, zones.interval, days_off)
    if _unchecked(limits, zones):
        return
    elapsed = calendar_of(zones.times, zones.interval).elapsed
    for row, flows in enumerate(zones.cells()[0] / np.diff(elapsed)):
        if not (flows > 0).any():
            continue
        zone = _Zone(flows, timeline)
        for stretch in zone.excesses(row, limits["rise_share"], elapsed):
            is_lasting = stretch.end - stretch.start >= timeline.columns_in(_LASTING)
            yield ("rise" if is_lasting else "burst"), stretch


def _unchecked(limits: Thresholds, readings: MeterData) -> str | None:
    if periods.seconds(readings.interval) > periods.seconds(DAY):
        return "Bursts and rises could not be looked for: they take daily readings."
    if readings.edges[-1] - readings.edges[0] < _LEAST_HISTORY + DAY:
        return f"Bursts and rises could not be looked for: they take over {_LEAST_HISTORY.days} days of readings."
    return None


def _reason(alert: Any, speech: Speech) -> str:
    text = f"the flow stepped up by {speech.flow.words(alert.rate)}"
    if alert.ongoing:
        return f"{text}, and has stayed there for {length_of(alert)}"
    return f"{text} for {length_of(alert)} or more"


def _method(limits: Thresholds, readings: MeterData) -> str:
    return (
        f"A zone's burst is flow that steps {limits['rise_share']:.0%} of its mean or more above that of "
        f"like days, at all hours and beyond its usual swings. One that lasts {_LASTING.days} days is a rise."
    )


RISE = AlertKind(
    name="rise",
    noun="a lasting rise",
    urgency=Urgency.LOSING,
    # Districts take smaller steps many times a year, as valves are turned and holidays end.
    thresholds={"rise_share": 0.06},
    reason=_reason,
    method=_method,
    unchecked=_unchecked,
    for_customers=False,
    for_energy=False,
)
