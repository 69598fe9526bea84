"""Choosing the time grid: its step, and where it begins and ends."""

import numpy as np
import pandas as pd

from aquamotif._base.errors import InputError, Option
from aquamotif.data import periods
from aquamotif.data.periods import Interval
from aquamotif.io.cells.stamps import Ints
from aquamotif.io.place.clock import SET_ASIDE, Clock

MAX_INTERVALS = 5_000_000

_USUAL = [
    periods.as_interval(text)
    for text in "1s 5s 10s 15s 30s 1min 2min 5min 10min 15min 20min 30min 1h 2h 3h 4h 6h 8h 12h 1d 1w "
    "month 2months 3months 6months 1y".split()
]


_HOUR = 3600
_LEAST_STEPS = 48
"""With fewer, a meter that is read more often than the rest has no series worth a finer grid."""
_LEAST_SHARE_OF_ROWS = 0.02
_MOST_CELLS_A_ROW = 30
"""Hours among days stay below this. Past it, a large grid would be nearly all estimates."""
_SMALL_GRID = 20_000_000
_FAR_LONGER = 12
"""Steps that are so many times the source's are the meter's own, however few or uneven."""


def usual_interval(step: int, is_exact: bool) -> Interval:
    """Round some seconds to a usual step, unless they are exactly another that fits the days."""
    nearest = min(_USUAL, key=lambda usual: abs(np.log(periods.seconds(usual) / step)))
    fits = step % 60 == 0 and (86_400 % step == 0 or step % 86_400 == 0)
    if is_exact and fits and abs(periods.seconds(nearest) / step - 1) > 0.11:
        return pd.Timedelta(seconds=step)
    return nearest


def source_interval(survey: pd.DataFrame) -> Interval | None:
    """Return the step that four in five meters keep or better, or a finer one that some keep."""
    stepped = survey[survey["step"] > 0]
    if stepped.empty:
        return None
    steady = stepped[stepped["is_steady"]]
    steps = np.sort((stepped if steady.empty else steady)["step"])
    step = int(steps[int(np.ceil(0.8 * (len(steps) - 1)))])
    return usual_interval(_finer_step(stepped, step), is_exact=not steady.empty)


def _finer_step(survey: pd.DataFrame, step: int) -> int:
    """Return the finest step, down to an hour, that enough rows keep and that the memory allows."""
    n_rows = survey["n_readings"].sum()
    is_telling = survey["is_steady"] & (survey["n_steps"] >= _LEAST_STEPS)
    own = survey["finest_step"].clip(lower=_HOUR)
    finer = survey["n_readings"][is_telling & (2 * own <= step)].groupby(own).sum().cumsum()
    seconds = survey["last"].max() - survey["first"].min()
    n_cells = len(survey) * seconds / finer.index.to_numpy()
    is_affordable = n_cells <= max(_SMALL_GRID, _MOST_CELLS_A_ROW * n_rows)
    enough = finer[(finer >= _LEAST_SHARE_OF_ROWS * n_rows) & is_affordable]
    return step if enough.empty else int(enough.index[0])


def rounding(phases: Ints, step: int) -> tuple[int, int]:
    """Return how to round the stamps if nearly all lie within seconds of the grid, so that volumes stay whole."""
    size = int(np.gcd(step, 900))
    tolerance, off = (
        min(60, step // 15, size // 4),
        np.abs((np.arange(900) + size // 2) % size - size // 2),
    )
    jitter = phases[off <= tolerance].sum() >= 0.95 * phases.sum() and phases[off > 0].any()
    return (size, tolerance) if jitter and 60 <= step < 86_400 else (0, 0)


def find_edges(
    survey: pd.DataFrame,
    kinds: pd.Series,
    clock: Clock,
    step: int,
    interval: Interval,
    at_end: bool,
    name: str,
) -> pd.DatetimeIndex:
    """Return the edges of a grid of `interval` that holds all readings, which come every `step`."""
    read = survey["n_readings"] > 0
    starts, ends = survey["first"][read].to_numpy().copy(), survey["last"][read].to_numpy().copy()
    spans = (kinds[read] != "register").to_numpy()
    is_own = survey["is_steady"] | (survey["step"] >= _FAR_LONGER * max(step, _HOUR))
    steps = (
        survey["first_step" if at_end else "last_step"].where(is_own, step)[read].to_numpy()[spans]
    )
    # A day's volume belongs to its date, whatever its hour.
    dated = (step >= 86_400) & (periods.seconds(interval) >= step) & (2 * steps <= 3 * step)
    lengths = np.where(dated, step // 2 if at_end and step >= 28 * 86_400 else 1, steps)
    is_month = ~dated & (steps >= 28 * 86_400) & (steps <= 32 * 86_400)
    if is_month.any():
        outermost = (starts if at_end else ends)[spans][is_month]
        wall = periods.from_seconds(outermost, clock.zone).tz_localize(None)
        beyond = periods.on_clock(
            wall - periods.MONTH if at_end else wall + periods.MONTH, clock.zone
        )
        lengths[is_month] = np.abs(periods.to_seconds(beyond) - outermost)
    if clock.durations.any():
        stated = clock.times != SET_ASIDE
        ends[spans] = np.maximum(ends[spans] + 1, (clock.times + clock.durations)[stated].max())
    elif at_end:
        starts[spans] -= lengths
        ends[spans] -= np.where(dated, lengths - 1, 0)
    else:
        ends[spans] += lengths
    first, end = periods.from_seconds(np.array([starts.min(), ends.max()]), clock.zone)
    if (count := (end - first).total_seconds() / periods.seconds(interval)) > MAX_INTERVALS:
        raise InputError(
            f"{name}: a reading every {periods.in_words(interval)} from {first:%Y-%m-%d} "
            f"to {end:%Y-%m-%d} "
            f"makes {count:,.0f} intervals, past the limit of {MAX_INTERVALS:,}; pass a "
            "longer ",
            Option("interval"),
        )
    weekday = 0
    if interval == periods.WEEK and step == periods.seconds(interval):
        weekday = int(
            periods.from_seconds(survey["last"][read].to_numpy(), clock.zone)
            .day_of_week.to_series()
            .mode()[0]
        )
    return periods.grid_edges(first, end, interval, weekday)
