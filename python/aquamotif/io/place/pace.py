"""How long a row lasts, and which grid suits it, in a source whose rows are often absent."""

import datetime
from typing import NamedTuple

import pandas as pd

from aquamotif.data import periods
from aquamotif.data.periods import Interval
from aquamotif.io.place.grid import usual_interval
from aquamotif.io.place.rows import FINEST_GRID, Rows

_HOUR = 3600
_DAY = 86_400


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


def without_timers(survey: pd.DataFrame, step: int, zone: datetime.tzinfo | None) -> pd.DataFrame:
    """Among omitted zeros, give the source's step to the meters whose daily row is at no midnight."""
    if step >= _DAY / 2:
        return survey
    survey = survey.copy()
    for end in "first", "last":
        times = periods.from_seconds(survey[end].to_numpy(), zone)
        is_daily = survey[f"{end}_step"] >= _DAY / 2
        is_midnight = periods.seconds_into_week(times) % _DAY == 0
        survey.loc[is_daily & ~is_midnight, f"{end}_step"] = step
    return survey
