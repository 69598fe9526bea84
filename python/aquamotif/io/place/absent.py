"""What a source means by a row that it leaves out."""

import numpy as np
import pandas as pd

from aquamotif._base.errors import InputError, Option
from aquamotif._base.gappy import Flags
from aquamotif.data import periods
from aquamotif.io.place.rows import LEAST_ROWS, OFTEN, Rhythm, Rows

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
"""In less, the same times may be empty by chance."""
_LEAST_GAPS = 4
"""Fewer are accidents, and show no rule of the source."""
_MORE_THAN_IS_LOST = 0.35
"""A radio that lost so many rows of a home would still have sent some zeros."""
_LONG_PAUSE = 6
"""Steps. Rows that are lost at random seldom leave such gaps."""
_MOST_ZEROS = 0.9
"""The share of a pump's zeros that a gap follows. Lost rows never leave so many."""
_DEADBAND = 0.2
"""A logger that waits for a change writes none below this share of the usual one."""
_LEAST_METERS_FOR_OUTAGE = 5
"""Fewer may all be away at once."""
_LEAST_ROWS_OF_OUTAGE = 50
"""A silence in which so many rows are usual is no rest."""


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
    varies = rows.sums["rises"] > 0 or not rows.are_steady or rows.step > rows.lattice
    if rows.are_counted and varies and rows.are_on_lattice:
        return _tick_too_seldom(rows)
    # Where quiet hours would have shown and do not, the rows were lost.
    return (rows.could_hide_a_rhythm or rows.are_counted) and _lack_more_than_is_lost(rows)


def _tick_too_seldom(rows: Rows) -> bool:
    """Return whether a coarse meter has a row only every so often, as a steady user's does."""
    n_places = ((rows.survey["last"] - rows.survey["first"]) / rows.lattice + 1).sum()
    is_gappy = rows.have_many_gaps or rows.step > rows.lattice
    return bool(is_gappy and rows.sums["n_readings"] <= (1 - OFTEN) * n_places)


def _lack_more_than_is_lost(rows: Rows) -> bool:
    has_gaps_daily = rows.sums["n_gaps"] >= rows.sums["n_readings"] / 24
    is_weighed = rows.sums["n_weighed"] >= _LEAST_GAPS
    lack_much = rows.absent_share >= _MORE_THAN_IS_LOST
    return bool(has_gaps_daily and is_weighed and rows.are_restless and lack_much)


def _is_logged_on_change(rows: Rows) -> bool:
    sums = rows.sums
    # A pump that stops is logged once, and then not until it starts.
    rests_at_zero = sums["n_after_zero"] >= max(_MOST_ZEROS * sums["n_zeros"], _LEAST_GAPS)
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
        may_be_off = rows.lack_zeros and _pause_for_hours(rows)
        is_doubtful = may_be_off or rows.rhythm == Rhythm.DESERTED_TIMES
    is_by_the_clock = rows.are_steady or rows.are_on_lattice
    if not (is_doubtful and is_by_the_clock and n_days >= _LEAST_DAYS_TO_ASK):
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


def idle_shares(survey: pd.DataFrame, meaning: str | None) -> pd.Series:
    """Return about what share of its time each meter passes no water."""
    shares = survey["n_zeros"] / survey["n_readings"]
    if meaning != "zero":
        return shares
    return shares + survey["absent_seconds"] / (survey["last"] - survey["first"]).clip(lower=1)
