"""From a source's stamps to seconds on one unbroken axis, through the clock changes."""

import datetime
import zoneinfo
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from aquamotif._base.alignment import KeptAligned
from aquamotif._base.errors import InputError, Option
from aquamotif.data import countries
from aquamotif.data.notes import Note
from aquamotif.data.periods import from_seconds, on_clock, to_seconds
from aquamotif.io.cells.stamps import NO_OFFSET, NO_STAMP, Ints, unpack
from aquamotif.io.place.dates import resolve_dates

SET_ASIDE = np.iinfo(np.int64).min

_RULES = (
    "Europe/Berlin", "Europe/London", "Europe/Athens", "America/New_York", "Australia/Sydney",
    "Pacific/Auckland", "America/Santiago", "Asia/Jerusalem", "America/Sao_Paulo",
)  # fmt: skip
"""One zone for each common rule of when the clocks change."""
_RARE = 0.01
"""An hour shows a clock change only if no more than this share of the hours are as odd."""
_CROWDED = 1.25
_DOUBLED = 1.75
"""Times the rows of the hours beside it, when some meters show the repeated hour and when nearly all do."""
_NO_CHANCE = 6
"""Standard deviations of the rows at one hour of the day."""
_FAR = 3
"""An empty hour must be so many times as far from the usual as one day in ten is."""
_OFFSETS = ("America/Chicago", "America/Denver", "America/Los_Angeles", "Australia/Adelaide")


@dataclass(frozen=True)
class Clock(KeptAligned):
    """What each stamp code means. The arrays are those of the core's ``readings::Clock``."""

    times: Ints
    folds: NDArray[np.int32]
    summer: NDArray[np.int32]
    durations: NDArray[np.int32]
    zone: Any
    order: str | None
    """How day and month were ordered, if the stamps left a choice."""
    has_24_00: bool
    rounding: tuple[int, int] = (0, 0)


def read_clock(
    keys: Ints,
    until: Ints,
    counts: NDArray[Any],
    zone: Any,
    dayfirst: bool | None,
    name: str,
    notes: list[Note],
) -> Clock:
    """Interpret the distinct stamps, given how many values each carries."""
    ended = until != NO_STAMP
    fields = unpack(np.concatenate([keys, until[ended]]))
    days, exists, order = resolve_dates(fields, dayfirst, name)
    absolute = fields.offset != NO_OFFSET
    written = days * 86_400 + fields.seconds - np.where(absolute, fields.offset, 0) * 60
    times, absolute, offsets = (
        written[: len(keys)].copy(),
        absolute[: len(keys)],
        fields.offset[: len(keys)],
    )
    durations = np.zeros(len(keys), np.int64)
    durations[ended] = np.where(exists[len(keys) :], written[len(keys) :] - times[ended], 0)
    valid = exists[: len(keys)]
    if (n_invalid := int(counts[~valid].sum())) > max(5, 0.05 * counts.sum()) or not valid.any():
        raise InputError(
            f"{name}: {n_invalid:,} dates do not exist with the {order}; check ", Option("dayfirst")
        )
    if n_invalid:
        notes.append(
            Note(
                "unreadable", f"{n_invalid:,} dates do not exist with the {order}", count=n_invalid
            )
        )
    valid = valid & _near_the_rest(times, np.where(valid, counts, 0), notes)

    local = valid & ~absolute
    if zone is None and (valid & absolute).any():
        zone = _zone_of_offsets(times[valid & absolute], offsets[valid & absolute])
    elif zone is None and (zone := _zone_of_changes(times[local], counts[local])):
        text = f"the clocks change as they do in {zone}; pass timezone= to name the real zone"
        notes.append(Note("clock", text))
    folds, summer = np.zeros(len(keys), np.int32), np.zeros(len(keys), np.int32)
    if zone is not None and local.any():
        times[local], folds[local], summer[local] = _localise(times[local], zone)
        # An end inside the repeated hour is ambiguous too, so spans at a change take the usual step.
        spans = local & (durations > 0)
        ends, end_folds, _ = _localise(written[: len(keys)][spans] + durations[spans], zone)
        at_change = (folds[spans] != 0) | (end_folds != 0)
        durations[spans] = np.where(at_change, 0, ends - times[spans])
    # Some systems end an interval on its last second or minute, as in 00:00 to 00:59.
    lacks_a_second = durations % 60 == 59
    lacks_a_minute = durations % 900 == 900 - 60
    durations[lacks_a_second] += 1
    durations[lacks_a_minute] += 60
    durations[(durations < 0) | (durations >= 2**31)] = 0
    has_24_00 = bool((fields.seconds[: len(keys)] == 86_400).any())
    return Clock(
        np.where(valid, times, SET_ASIDE),
        folds,
        summer,
        durations.astype(np.int32),
        zone,
        order,
        has_24_00,
    )


def on_local_clock(clock: Clock, country: str | None, notes: list[Note]) -> Clock:
    """Move stamps in UTC to the clock of a country, if that has one. Say so where they stay."""
    times = clock.times[clock.times != SET_ASIDE]
    # Midnights alone are dates, which are the same on any clock.
    if not countries.is_utc(clock.zone) or not (times % 86_400).any():
        return clock
    first, last = from_seconds(np.array([times.min(), times.max()]), clock.zone)
    zone = None if country is None else countries.only_zone(country, first, last)
    if zone is None:
        notes.append(
            Note(
                "utc", "the stamps are in UTC, so all hours are; pass timezone= for the local ones"
            )
        )
        return clock
    notes.append(Note("clock", f"the stamps are in UTC, and are moved to the clock of {zone}"))
    return replace(clock, zone=zone)


def _near_the_rest(times: Ints, counts: NDArray[Any], notes: list[Note]) -> NDArray[np.bool_]:
    """Set aside a few readings far from all the others, which would stretch the grid."""
    days, inverse = np.unique(times // 86_400, return_inverse=True)
    per_day = np.bincount(inverse, counts)
    possible = (days > 366) & (days < 47_482)  # From 1971 to 2099.
    total = np.cumsum(per_day * possible)
    if not total[-1]:
        return possible[inverse]
    few = min(max(5, 0.01 * total[-1]), 0.2 * total[-1])
    first, last = np.searchsorted(total, [few, total[-1] - few], side="right").clip(
        max=len(days) - 1
    )
    far = np.diff(days) > max(90, 2 * (days[last] - days[first]))
    groups = np.concatenate([[0], np.cumsum(far)])
    near = possible & (groups >= groups[first]) & (groups <= groups[last])
    if n_stray := int(per_day[~near].sum()):
        dates = ", ".join(days[~near & (per_day > 0)][:5].astype("datetime64[D]").astype(str))
        text = f"{n_stray:,} readings dated far from the rest are set aside: {dates}"
        notes.append(Note("stray_date", text, count=n_stray))
    return near[inverse]


def _localise(wall: Ints, zone: Any) -> tuple[Ints, NDArray[Any], NDArray[Any]]:
    """Return the times, folds and summer offsets of wall-clock stamps. Clocks change on quarter hours."""
    quarters, inverse = np.unique(wall // 900 * 900, return_inverse=True)
    stamps = from_seconds(quarters)
    first, second = (to_seconds(on_clock(stamps, zone, pass_)) for pass_ in (True, False))
    first, second = np.minimum(first, second), np.maximum(first, second)
    skipped = to_seconds(from_seconds(first, zone).tz_localize(None)) != quarters
    # Standard time is the lower of a year's offsets in January and in July.
    years = (
        quarters.astype("datetime64[s]")
        .astype("datetime64[Y]")
        .astype("datetime64[s]")
        .astype(np.int64)
    )
    seasons = [
        t - to_seconds(on_clock(from_seconds(t), zone))
        for t in (years + 15 * 86_400, years + 196 * 86_400)
    ]
    standard = quarters - np.minimum(*seasons)
    first = np.where(skipped, standard, first)
    folds = np.where(skipped, -1, second - first)
    return first[inverse] + wall % 900, folds[inverse], (standard - first)[inverse]


def _zone_of_offsets(times: Ints, offsets: Ints) -> Any:
    """Return a zone that has these offsets at these times, or else UTC."""
    if (offsets == offsets[0]).all():
        return datetime.timezone(datetime.timedelta(minutes=int(offsets[0])))
    order = np.argsort(times)
    changes = np.flatnonzero(np.diff(offsets[order]))[:50]
    telling = order[np.concatenate([changes, changes + 1, [0, -1]])]
    for name in (*_RULES, *_OFFSETS, *sorted(zoneinfo.available_timezones())):
        zone = zoneinfo.ZoneInfo(name)
        found = (
            datetime.datetime.fromtimestamp(int(time), zone).utcoffset() for time in times[telling]
        )
        if all(
            a == datetime.timedelta(minutes=int(b))
            for a, b in zip(found, offsets[telling], strict=True)
        ):
            return zone
    return datetime.UTC


def _are_oddly_empty(shares: NDArray[Any], hours: Ints) -> NDArray[np.bool_]:
    """Return which shares of the neighbours' rows are far below the others at their hour of the day."""
    by_hour = pd.Series(shares).groupby(hours)
    middle = by_hour.quantile(0.5, "higher")[hours].to_numpy()
    low = by_hour.quantile(0.1, "higher")[hours].to_numpy()
    n_as_low = np.searchsorted(np.sort(shares), shares, side="right")
    is_rare = n_as_low <= _RARE * len(shares) + 2
    return is_rare & (shares < middle - _FAR * (middle - low))


def _zone_of_changes(wall: Ints, counts: NDArray[Any]) -> Any:
    """Return a zone whose skipped hours are empty in the data and whose repeated hours are doubled."""
    if not len(wall):
        return None
    first = wall.min() // 3600 - 1
    per_hour = np.bincount(wall // 3600 - first, counts, wall.max() // 3600 - first + 2)
    inner, lower = per_hour[1:-1], np.minimum(per_hour[:-2], per_hour[2:])
    busy = np.flatnonzero(lower > 0)
    empty, doubled = (
        inner[busy] / lower[busy],
        inner[busy] / np.maximum(per_hour[:-2], per_hour[2:])[busy],
    )
    if not ((empty <= 0.75) | (doubled >= _CROWDED)).any():
        return None
    # The changes all fall in the small hours or at midnight, from Friday to Sunday.
    hours = first + 1 + busy
    likely = ((hours + 1) % 24 <= 4) & ((hours // 24 + 3) % 7 >= 4)
    # Where rows without use are left out, many a night hour is empty, and some are crowded.
    empty = np.where(_are_oddly_empty(empty, hours % 24), empty, 1)
    if np.count_nonzero(doubled >= _CROWDED) > _RARE * len(doubled) / 24 + 2:
        by_hour = pd.Series(inner[busy]).groupby(hours % 24)
        by_chance = by_hour.transform("median") + _NO_CHANCE * by_hour.transform("std")
        doubled[inner[busy] < by_chance] = 1
    stamps, empty, doubled = from_seconds(hours[likely] * 3600), empty[likely], doubled[likely]
    best, most = None, 0.0
    for zone in map(zoneinfo.ZoneInfo, _RULES):
        skipped = pd.isna(stamps.tz_localize(zone, np.ones(len(stamps), bool), "NaT"))
        repeated = pd.isna(stamps.tz_localize(zone, "NaT", "shift_forward"))
        signs = np.concatenate([empty[skipped] <= 0.75, doubled[repeated] >= _CROWDED])
        # One hour that a lone meter missed is weak evidence; many meters, or a doubled hour, are not.
        sure = (doubled[repeated] >= _DOUBLED).any() or ((empty == 0) & (lower[busy][likely] >= 3))[
            skipped
        ].any()
        score = signs.sum() + 2.0 * sure
        if (sure or signs.all()) and score > most:
            best, most = zone, score
    return best
