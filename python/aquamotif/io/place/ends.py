"""Whether a source's stamps mark the ends of their intervals. Unless something shows it, they do not."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from aquamotif.data import periods
from aquamotif.io.cells.stamps import seconds_of
from aquamotif.io.options import Options
from aquamotif.io.parse.scan import Codebook
from aquamotif.io.place.clock import Clock
from aquamotif.io.place.rows import Rows
from aquamotif.io.spec import TableSpec

_DAY = 86_400
_QUARTER_HOUR = 900
_NEARLY_ALL = 0.95


@dataclass(frozen=True, kw_only=True)
class StampEvidence:
    survey: pd.DataFrame
    rows: Rows
    meaning: str | None
    """Of an absent row."""
    clock: Clock
    book: Codebook
    step: int

    def are_ends(self, kinds: pd.Series, specs: list[TableSpec], options: Options) -> bool:
        if (kinds == "counter").any():
            return not self._counters_begin_with_water()
        # A bill's read date closes the period that it is for.
        is_monthly = self.step >= 28 * _DAY
        if any(spec.says_end or (spec.says_read and is_monthly) for spec in specs):
            return True
        if self.meaning == "carried" and not self.rows.gappy.empty and self.rows.are_off_the_clock:
            return True
        was_moved = options.zone is not None or options.country is not None
        return self.clock.has_24_00 or self._fall_just_short() or self._end_whole_days(was_moved)

    def _counters_begin_with_water(self) -> bool:
        """A count that has water at the very start of its period includes the interval after its stamp."""
        counters = self.survey[self.survey["n_restarts"] > 0]
        has_water = counters["n_to_zero"].sum() < counters["n_restarts"].sum()
        after_restarts = periods.from_seconds(counters["restart_time"].to_numpy(), self.clock.zone)
        at_midnight = periods.seconds_into_week(after_restarts) % _DAY == 0
        return bool(has_water and (self.step >= _DAY or at_midnight.mean() > 0.5))

    def _fall_just_short(self) -> bool:
        """Return whether they are a second or a minute before the grid, as 00:59 is."""
        phases = self.book.phases
        is_just_short = np.isin(-np.arange(_QUARTER_HOUR) % min(self.step, _QUARTER_HOUR), (1, 60))
        return bool(
            300 <= self.step < _DAY and phases[is_just_short].sum() > _NEARLY_ALL * phases.sum()
        )

    def _end_whole_days(self, was_moved: bool) -> bool:
        """Return whether they run from one step after a midnight to a midnight."""
        # Without all its rows, a source begins and ends at any time.
        if self.meaning in ("zero", "sampled"):
            return False
        read = self.survey[self.survey["n_readings"] > 0]
        first, last = read["first"].min(), read["last"].max()
        written = self.book.stamps.stamps()[0][self.clock.times == first]
        if was_moved and (seconds_of(written) == 0).any():
            return False
        span = periods.from_seconds(np.array([first, last]), self.clock.zone)
        return bool((periods.seconds_into_week(span) % _DAY).tolist() == [self.step, 0])
