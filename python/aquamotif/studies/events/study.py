"""Whose use changed together, when, and by how much."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from aquamotif._base.arrays import are_in
from aquamotif._base.checks import check_count, check_number
from aquamotif._base.errors import InputError, SourceGone
from aquamotif._base.gappy import Flags, Floats, divide
from aquamotif._base.threads import limited_to
from aquamotif.data import periods, wording
from aquamotif.data.readings import MeterData, block_rows, require_readings
from aquamotif.io.attributes import read_attributes
from aquamotif.studies.events import describing
from aquamotif.studies.events.finds import Find, each_once, find_events
from aquamotif.studies.events.recurring import recurrences
from aquamotif.studies.events.views import View, usual_periods, view_of
from aquamotif.studies.result import Result, drawn, require_enough

_ALPHA = 0.05
_FEWEST_METERS = 3
"""As many as an event has at least."""
_FEWEST_MEASURED_PERIODS = 4
_MOST_SAID = 5
_EVENT_COLUMNS = {
    "n_meters": int,
    "change": float,
    "volume": float,
    "p_value": float,
    "description": object,
    "recurs": bool,
}


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class SharedEvents(Result):
    """The result of `shared_events`.

    Attributes
    ----------
    events : DataFrame
        Numbered from 1, the one with the most water first: its `start`, its `end` (exclusive),
        `n_meters`, `change` (their use over their expected use), `volume` (their use less their
        expected use), `p_value`, `description`, and whether it `recurs` each year.
    members : DataFrame
        A row for each `event` and `meter`, with that meter's own `change` and `volume`.
    set_aside : Series
        Why each meter that could not be searched was not.
    settings : dict
    """

    events: pd.DataFrame
    members: pd.DataFrame
    set_aside: pd.Series
    settings: dict[str, Any]
    _finds: list[Find]

    def curves(self, event: int = 1) -> pd.DataFrame:
        """Return the use of an event's members and of the rest, in and around it.

        Parameters
        ----------
        event : int, default 1
            Its number in `events`.

        Returns
        -------
        DataFrame
            By period, the use of the ``members`` and of the ``rest``, each over its own mean
            before and after the event. A meter with a gap counts in neither term.
        """
        if check_count("event", event) > len(self._finds):
            raise InputError(f"there is no event {event}; {len(self._finds)} were found")
        find = self._finds[event - 1]
        view, inside = find.view, find.columns
        reach = max(inside.stop - inside.start, view.short)
        shown = view.rates.iloc[:, max(inside.start - reach, 0) : inside.stop + reach]
        is_around = (shown.columns < find.start) | (shown.columns >= find.end)
        rates = shown.to_numpy()
        is_member = are_in(shown.index, find.meters)
        parts = (
            _used_and_usual(rates[rows], is_member[rows], is_around)
            for rows in block_rows(*rates.shape)
        )
        used, usual = reduce(np.add, parts)
        curves = dict(zip(("members", "rest"), divide(used, usual), strict=True))
        table = pd.DataFrame(curves, shown.columns)
        table.attrs["interval"] = view.interval
        return table

    def findings(self) -> list[str]:
        among = f"among {wording.plural(self.settings['n_meters'], self.settings['noun'])}"
        if self.events.empty:
            first = f"No shared event was found {among}: their use changed together no more than chance explains."
        else:
            first = f"{wording.plural(len(self.events), 'shared event')} {among}."
        each = [f"{description}." for description in self.events["description"][:_MOST_SAID]]
        return [first, *each, *self.limits()]

    def limits(self) -> list[str]:
        """Return a sentence on each part of the readings in which no event could be sought."""
        sentences = list(self.settings["not_searched"])
        if len(self.set_aside):
            meters = wording.plural(len(self.set_aside), self.settings["noun"])
            sentences.append(
                f"{meters} could not be searched (the usual reason: {self.set_aside.mode().iloc[0]})."
            )
        return sentences

    def plot(self, event: int = 1, *, ax: Any = None) -> Any:
        """Draw an event's members against the rest."""
        return drawn("event", self, event, ax=ax)

    def overview(self) -> pd.DataFrame:
        return self.events


def _used_and_usual(rates: Floats, is_member: Flags, is_around: Flags) -> Floats:
    """Return the use by period of members and of the rest, and then what is usual for the same meters."""
    is_known = ~np.isnan(rates)
    filled = np.where(is_known, rates, 0)
    levels = divide(filled @ is_around, is_known[:, is_around].sum(axis=1))
    groups = np.stack([is_member, ~is_member]) & ~np.isnan(levels)
    return np.stack([groups @ filled, (groups * np.nan_to_num(levels)) @ is_known])


def shared_events(
    readings: MeterData,
    *,
    period: Any = None,
    attributes: Any = None,
    alpha: float = _ALPHA,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> SharedEvents:
    """Find the meters whose use changed together, each by its own amount.

    An event lasts from one period to many months, and has at least three members. It is tested
    against copies of the readings in which each meter is rotated by whole weeks.

    Parameters
    ----------
    readings : Readings or the result of `summarize`
        Three weeks of days, four working days of hours, or eight weeks or months at least.
    period : {"hour", "day", "week", "month"}, optional
        By default days, or the readings' own interval if that is longer. Hours are searched too
        if there are at most ten weeks and 20 million of them.
    attributes : path or DataFrame, optional
        A row for each meter, with its id and such columns as district or class. An event's
        description then names what most of its members have in common.
    alpha : float, default 0.05
        The chance of finding any event among meters that share none.
    random_state : int, default 0
        The seed of the rotations.
    n_jobs : int, optional
        By default every core is used.

    Returns
    -------
    SharedEvents

    Examples
    --------
    >>> days = pd.date_range("2024-01-01", periods=140)
    >>> litres = pd.DataFrame(np.random.default_rng(0).gamma(20, 15, (50, 140)), columns=days)
    >>> litres.loc[:7, "2024-03-04":"2024-03-08"] = 0
    >>> from aquamotif import Readings
    >>> shared_events(Readings(litres, unit="L")).events.loc[1, "description"]
    '8 meters used nothing, 4 to 8 March 2024 (12,183 L less)'
    """
    require_readings(readings)
    if not check_number("alpha", alpha, 0, 1) > 0:
        raise InputError("alpha must be above 0")
    seed = check_count("random_state", random_state, 0)
    table = None if attributes is None else read_attributes(attributes, readings.meters)
    with limited_to(n_jobs):
        return search(readings, period=period, attributes=table, alpha=alpha, seed=seed)


def search(
    readings: MeterData,
    *,
    period: Any = None,
    attributes: pd.DataFrame | None,
    alpha: float = _ALPHA,
    seed: int,
) -> SharedEvents:
    """Do the work of `shared_events`, with attributes that are read already."""
    views, not_searched = _views(readings, period)
    set_aside = _set_aside(views[0], readings.supply)
    n_searched = len(readings) - len(set_aside)
    require_enough(n_searched, _FEWEST_METERS, "meters", set_aside)
    by_view = [find_events(view, alpha, len(views), seed) for view in views]
    finds = reduce(each_once, (own.finds for own in by_view))
    if not all(own.is_complete for own in by_view):
        not_searched.append(
            "These meters share so many changes that only the clearest were examined."
        )
    finds.sort(key=lambda find: -abs(find.volume))
    settings = {
        "period": [periods.in_words(view.interval) for view in views],
        "alpha": alpha,
        "seed": seed,
        "n_meters": n_searched,
        "noun": "zone" if readings.role == "zone" else "meter",
        "not_searched": not_searched,
    }
    return SharedEvents(
        events=_events_table(finds, readings, attributes),
        members=_members_table(finds),
        set_aside=set_aside,
        settings=settings,
        _finds=finds,
    )


def _views(readings: MeterData, period: Any) -> tuple[list[View], list[str]]:
    """Return what is searched, and sentences on what is not."""
    main, *finer = usual_periods(readings) if period is None else [periods.as_interval(period)]
    views = [view_of(readings, main, with_long=True)]
    not_searched = []
    try:
        views += [view_of(readings, interval, with_long=False) for interval in finer]
    except SourceGone:
        not_searched.append("Single hours were not searched, since the summary lacks them.")
    if not all(view.has_weekends for view in views):
        not_searched.append(
            "The hours of weekends were not searched, since that takes three weeks."
        )
    return views, not_searched


def _set_aside(view: View, supply: str) -> pd.Series:
    rates = view.rates.to_numpy()
    noun = wording.several(periods.in_words(view.interval))
    faults = {
        f"fewer than {_FEWEST_MEASURED_PERIODS} of its {noun} were measured": (rates >= 0).sum(
            axis=1
        )
        < _FEWEST_MEASURED_PERIODS,
        f"it used no {supply}": ~(rates > 0).any(axis=1),
    }
    reasons = pd.Series(
        np.select(list(faults.values()), list(faults), ""), view.rates.index, object, "set_aside"
    )
    return reasons[reasons != ""]


def _events_table(
    finds: list[Find], readings: MeterData, attributes: pd.DataFrame | None
) -> pd.DataFrame:
    rows = []
    for find, again in zip(finds, recurrences(finds), strict=True):
        common = None if attributes is None else describing.in_common(find, attributes)
        row = {
            "start": find.start,
            "end": find.end,
            "n_meters": len(find.meters),
            "change": find.change,
            "volume": find.volume,
            "p_value": find.p_value,
            "description": describing.describe(find, readings, again, common),
            "recurs": again.is_yearly,
        }
        rows.append(row)
    types = dict.fromkeys(("start", "end"), readings.times.dtype) | _EVENT_COLUMNS
    numbers = pd.RangeIndex(1, len(rows) + 1, name="event")
    return pd.DataFrame(rows, numbers, list(types)).astype(types)


def _members_table(finds: list[Find]) -> pd.DataFrame:
    used = np.concatenate([[], *(find.used for find in finds)])
    expected = np.concatenate([[], *(find.expected for find in finds)])
    with np.errstate(divide="ignore"):
        change = used / expected
    columns = {
        "event": np.repeat(np.arange(1, len(finds) + 1), [len(find.meters) for find in finds]),
        "meter": pd.Index([], str).append([find.meters for find in finds]),
        "change": change,
        "volume": used - expected,
    }
    return pd.DataFrame(columns)
