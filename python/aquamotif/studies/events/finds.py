"""The events of one view, and which of two views tells of a happening."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from aquamotif import _core
from aquamotif._base.gappy import Floats
from aquamotif._base.threads import check_n_jobs
from aquamotif.studies.events.views import View

_SHARE_THAT_HOURS_EXPLAIN = 0.7
"""If some hours hold this much of what their members' days lack, those hours are the event."""
_LEAST_P = float(np.finfo(float).tiny)


@dataclass(frozen=True, kw_only=True, eq=False)
class Find:
    """One event."""

    view: View
    columns: slice
    meters: pd.Index
    used: Floats
    expected: Floats
    p_value: float

    @cached_property
    def start(self) -> pd.Timestamp:
        return self.view.edges[self.columns.start]

    @cached_property
    def end(self) -> pd.Timestamp:
        return self.view.edges[self.columns.stop]

    @cached_property
    def volume(self) -> float:
        return float(self.used.sum() - self.expected.sum())

    @cached_property
    def change(self) -> float:
        """Use over expected use; infinite if none was expected."""
        expected = self.expected.sum()
        return float(self.used.sum() / expected) if expected else np.inf

    def goes_with(self, other: "Find") -> bool:
        """Return whether both go the same way, and most of the smaller's members are in the other."""
        n_shared = len(self.meters.intersection(other.meters))
        is_same_way = (self.volume > 0) == (other.volume > 0)
        return is_same_way and 2 * n_shared > min(len(self.meters), len(other.meters))


class Finds(NamedTuple):
    finds: list[Find]
    is_complete: bool
    """Whether every significant stretch was examined."""


def find_events(view: View, alpha: float, n_views: int, seed: int) -> Finds:
    """Search one of so many views, which share `alpha`."""
    # The rotations go by the row, and the result must not depend on the order of a file.
    rates = view.rates.sort_index()
    cells = np.ascontiguousarray(rates.to_numpy())
    found, is_complete = _core.shared_events(
        cells, view.hours, view, alpha / n_views, seed, check_n_jobs(None)
    )
    finds = [
        Find(
            view=view,
            columns=slice(event["start"], event["stop"]),
            meters=rates.index[event["rows"]],
            used=event["used"],
            expected=event["expected"],
            p_value=max(event["p_value"] * n_views, _LEAST_P),
        )
        for event in found
    ]
    return Finds(finds, is_complete)


def each_once(by_day: list[Find], by_hour: list[Find]) -> list[Find]:
    """Tell each happening by its hours if those are most of it, and otherwise by its days."""
    kept = list(by_day)
    for hours in by_hour:
        same = [
            days
            for days in by_day
            if days.start < hours.end and hours.start < days.end and hours.goes_with(days)
        ]
        if all(_explains(hours, days) for days in same):
            kept = [find for find in kept if find not in same]
            kept.append(hours)
    return kept


def _explains(hours: Find, days: Find) -> bool:
    shared = hours.meters.intersection(days.meters)
    of_hours, of_days = (
        abs((find.used - find.expected)[find.meters.isin(shared)].sum()) for find in (hours, days)
    )
    is_within_a_day_or_two = days.end - days.start < hours.end - hours.start + pd.Timedelta(days=2)
    return is_within_a_day_or_two and of_hours >= _SHARE_THAT_HOURS_EXPLAIN * of_days
