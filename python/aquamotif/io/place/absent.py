"""What a source means by a row that it leaves out, and how long a row then lasts."""

import datetime
from typing import NamedTuple

import numpy as np
import pandas as pd

from aquamotif._base.errors import InputError, Option
from aquamotif._base.gappy import Flags
from aquamotif.data import periods
from aquamotif.data.periods import Interval
from aquamotif.io.place.grid import usual_interval
from aquamotif.io.place.rows import FINEST_GRID, LEAST_ROWS, OFTEN, SURE, Rhythm, Rows

WORDS = {
    "gap": "an absent row is a gap, whose use is not known",
    "zero": "an absent row is a time without use",
    "carried": "an absent row's use is in the next row, which is shared out over both",
    "held": "each row holds until the next",
    "sampled": "the flow is sampled at uneven times, and runs straight from each sample to the next",
}

_HOUR = 3600
_DAY = 86_400
_LEAST_DAYS_TO_ASK = 14
_MORE_THAN_IS_LOST = 0.35
"""A radio that lost so many rows of a home would still have sent some zeros."""
_LONG_PAUSE = 6
"""Steps. Rows that are lost at random seldom leave such gaps."""
_MOST_ZEROS = 0.9
_DEADBAND = 0.2
"""A logger that waits for a change writes none below this share of the usual one."""
_LEAST_METERS_FOR_OUTAGE = 5
"""Fewer may all be away at once."""
_LEAST_ROWS_OF_OUTAGE = 50


def decide_absent(rows: Rows, kind: str, name: str) -> str | None:
    """Return what an absent row means, or None if none is absent."""
    if rows.gappy.empty:
        return None
    if rows.sums["n_readings"] < LEAST_ROWS:
        return "gap"
    if kind in ("register", "counter"):
        return "zero" if _omits_zeros(rows) else "gap"
    if kind == "flow":
        return _of_flows(rows, name)
    if rows.hold_the_gaps("excess_after"):
        return "carried"
    if rows.hold_the_gaps("excess_before"):
        return "held"
    if _omits_zeros(rows):
        return "zero"
    # Whoever reads a meter now and then writes down all since the last time.
    are_visits = rows.are_off_the_clock and rows.step >= _DAY
    if are_visits and not rows.plainly_lack_the_gaps:
        return "carried"
    return _gap_or_question(rows, kind, name)


def _omits_zeros(rows: Rows) -> bool:
    """Return whether no row is 0, though the meters plainly often rest."""
    if not rows.lack_zeros or rows.sums["excess_after"] > rows.sums["due"] / 2:
        return False
    if rows.fade_into_gaps:
        return True
    if not (rows.are_restless or rows.are_counted):
        return False
    if rows.are_instants or rows.rhythm != Rhythm.EVEN:
        return True
    # Rows that are absent at all hours alike were lost, unless the steps are so coarse that most are.
    if not rows.could_hide_a_rhythm and not rows.are_counted:
        return False
    varies = rows.sums["rises"] > 0 or not rows.are_steady or rows.step > rows.lattice
    if rows.are_counted and varies and rows.are_on_lattice:
        # A steady user of a coarse meter has a row every second or third interval.
        n_places = ((rows.survey["last"] - rows.survey["first"]) / rows.lattice + 1).sum()
        is_gappy = rows.have_many_gaps or rows.step > rows.lattice
        return bool(is_gappy and rows.sums["n_readings"] <= (1 - OFTEN) * n_places)
    has_gaps_daily = rows.sums["n_gaps"] >= max(rows.sums["n_readings"] / 24, SURE)
    is_weighed = rows.sums["n_weighed"] >= SURE
    return bool(
        has_gaps_daily
        and is_weighed
        and rows.are_restless
        and rows.absent_share >= _MORE_THAN_IS_LOST
    )


def _is_logged_on_change(rows: Rows) -> bool:
    sums = rows.sums
    # A pump that stops is logged once, and then not until it starts.
    rests_at_zero = sums["n_after_zero"] >= max(_MOST_ZEROS * sums["n_zeros"], SURE)
    never_repeats = sums["rises"] + sums["falls"] >= sums["n_readings"] - len(rows.survey)
    has_deadband = (rows.gappy["least_rise"] >= _DEADBAND * rows.gappy["rise"]).all()
    would_repeat = has_deadband or sums["n_zeros"] >= OFTEN * sums["n_readings"]
    return rows.absent_share >= OFTEN and bool(rests_at_zero or (never_repeats and would_repeat))


def _of_flows(rows: Rows, name: str) -> str:
    if _is_logged_on_change(rows):
        return "held"
    if not rows.are_instants and _omits_zeros(rows):
        return "zero"
    is_by_day = (
        rows.absent_share >= OFTEN
        and rows.rhythm == Rhythm.QUIET_TIMES
        and not _pause_for_hours(rows)
    )
    if rows.step < _DAY and (rows.are_uneven or is_by_day or rows.are_off_the_clock):
        return "sampled"
    return _gap_or_question(rows, "flow", name)


def _pause_for_hours(rows: Rows) -> bool:
    """Return whether rows by the clock are absent for much of most days, in one piece."""
    n_days = (rows.survey["last"] - rows.survey["first"]).sum() / _DAY
    usual_gap = rows.sums["absent_seconds"] / rows.sums["n_gaps"]
    are_long = usual_gap >= max(_LONG_PAUSE * rows.step, _HOUR)
    are_daily = 2 * rows.sums["n_gaps"] >= n_days
    return bool(
        rows.are_steady and are_long and are_daily and rows.absent_share >= _MORE_THAN_IS_LOST
    )


def _gap_or_question(rows: Rows, kind: str, name: str) -> str:
    """A closed shop, a logger that rests and a radio that saves up leave the same times empty."""
    n_days = (rows.times.max() - rows.times.min()) // _DAY
    is_daily = rows.step >= _DAY
    if is_daily:
        # Other days can stand in for a weekday that is not recorded.
        is_doubtful = rows.lack_zeros and rows.rhythm != Rhythm.EVEN
    else:
        is_doubtful = rows.rhythm == Rhythm.DESERTED_TIMES or (
            rows.lack_zeros and _pause_for_hours(rows)
        )
    if (
        not is_doubtful
        or not (rows.are_steady or rows.are_on_lattice)
        or n_days < _LEAST_DAYS_TO_ASK
    ):
        return "gap"
    carried: list[str | Option] = (
        [Option("absent", "carried"), " if the next row holds it, "] if kind == "volume" else []
    )
    raise InputError(
        f"{name}: rows are absent at the same times of most {'weeks' if is_daily else 'days'}; pass ",
        Option("absent", "zero"),
        " if no water is used then, ",
        *carried,
        "or ",
        Option("absent", "gap"),
        " if it is not recorded",
    )


class Pace(NamedTuple):
    interval: Interval
    """The grid that suits a source."""
    step: int
    """The seconds that one of its rows stands for."""

    @property
    def is_of_a_log(self) -> bool:
        """Whether the rows are events, which the grid adds up."""
        return self.step < min(periods.seconds(self.interval), _HOUR)


def pace_of(rows: Rows, kind: str, meaning: str | None, usual: Interval) -> Pace:
    """Return a source's pace, which is the `usual` time between its rows unless those are often absent."""
    as_usual = Pace(usual, periods.seconds(usual))
    if rows.gappy.empty:
        return as_usual
    if meaning == "zero":
        step = _step_of_zeros(rows)
        if rows.are_steady and step >= as_usual.step:
            return as_usual
        is_too_fine = step < FINEST_GRID and not rows.are_steady
        return Pace(periods.HOUR if is_too_fine else usual_interval(step, is_exact=True), step)
    is_by_the_clock = rows.are_steady and meaning != "sampled"
    if kind == "flow" and meaning == "held" and not (is_by_the_clock and rows.step <= _HOUR):
        return Pace(periods.HOUR, _HOUR) if rows.step < _DAY else Pace(periods.DAY, _DAY)
    # Rows at uneven times would leave most intervals of a finer grid to be estimated.
    if (meaning == "sampled" or rows.are_instants) and rows.step < _HOUR:
        return Pace(periods.HOUR, rows.step)
    return as_usual


def _step_of_zeros(rows: Rows) -> int:
    """Return the seconds that a row stands for, where those without use are left out."""
    if rows.are_steady and not rows.are_on_lattice:
        return rows.step
    return rows.lattice if rows.lattice >= FINEST_GRID or rows.step < _DAY else _DAY


def outages(rows: Rows, edges: pd.DatetimeIndex) -> Flags:
    """Return the intervals in which all of many meters are silent for longer than they ever rest."""
    seconds = periods.to_seconds(edges)
    silent = np.zeros(len(edges) - 1, bool)
    if len(rows.survey) < _LEAST_METERS_FOR_OUTAGE:
        return silent
    cells = np.searchsorted(seconds, rows.times, side="right").clip(1, len(silent)) - 1
    counts = pd.Series(np.bincount(cells, rows.counts, len(silent)))
    usual = counts.groupby(periods.seconds_into_week(edges[:-1])).transform("median")
    spells = (counts > 0).cumsum()[counts == 0]
    due = usual[spells.index].groupby(spells).transform("sum")
    silent[due.index[due >= _LEAST_ROWS_OF_OUTAGE]] = True
    return silent


def without_timers(survey: pd.DataFrame, step: int, zone: datetime.tzinfo | None) -> pd.DataFrame:
    """Among omitted zeros, give the source's step to the meters whose daily row is at no midnight."""
    survey = survey.copy()
    for end in "first", "last":
        times = periods.from_seconds(survey[end].to_numpy(), zone)
        is_timer = (survey[f"{end}_step"] >= _DAY / 2) & (
            periods.seconds_into_week(times) % _DAY > 0
        )
        survey.loc[is_timer & (step < _DAY / 2), f"{end}_step"] = step
    return survey


def idle_shares(survey: pd.DataFrame, meaning: str | None) -> pd.Series:
    """Return about what share of its time each meter passes no water."""
    shares = survey["n_zeros"] / survey["n_readings"]
    if meaning != "zero":
        return shares
    return shares + survey["absent_seconds"] / (survey["last"] - survey["first"]).clip(lower=1)
