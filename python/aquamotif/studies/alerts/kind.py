"""What a kind of alert says about itself."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from aquamotif.data import periods, wording
from aquamotif.data.flows import FlowUnit
from aquamotif.data.readings import MeterData

Thresholds = Mapping[str, Any]
"""A number for each threshold of all kinds, or None where the default depends on the readings."""

BETWEEN_IDS = "\n"
"""What parts the ids of an outage's meters. An id may hold a comma."""


class Urgency(IntEnum):
    LOSING = 0
    """Water is lost."""
    WRONG = 1
    """Water is not recorded."""
    NOTICE = 2


class Stretch(NamedTuple):
    """What a rule finds in a block. Rates are in the readings' unit an hour."""

    row: int
    start: int
    """The first interval."""
    end: int
    """The one past the last."""
    ongoing: bool
    rate: float = np.nan
    volume: float = np.nan
    n_spells: int = 1


class Speech(NamedTuple):
    """The units of a reason."""

    unit: str | None
    flow: FlowUnit


class Notice(NamedTuple):
    """An alert that rests on the notes or on other results, and not on a stretch of volumes."""

    meter: str
    start: pd.Timestamp
    end: pd.Timestamp
    reason: str
    volume: float = np.nan


class Evidence(NamedTuple):
    """What notices are drawn from."""

    readings: MeterData
    segments: Any
    """As `meter_alerts` takes them."""


@dataclass(frozen=True, kw_only=True)
class AlertKind:
    """One row of the table of kinds. It has a `reason` for the stretches that a rule finds, or else `notices`.

    The rules are the core's ``alerts``, and for a zone's bursts and rises `zones`.
    """

    name: str
    noun: str
    """Opens a case's sentence on a meter's page, as in "a leak"."""
    urgency: Urgency
    thresholds: Mapping[str, float | None] = field(default_factory=dict)
    """The keywords of `meter_alerts` that its rule reads, with their defaults."""
    reason: Callable[[Any, Speech], str] | None = None
    """Words for one row of alerts, which has `n_spells` and the start of the `latest` too."""
    notices: Callable[[Evidence], Iterable[Notice]] | None = None
    method: Callable[[Thresholds, MeterData], str] | None = None
    """The report's sentence on how it is found."""
    unchecked: Callable[[Thresholds, MeterData], str | None] | None = None
    """A sentence on the meters in which it could not be looked for, if there are any."""
    for_customers: bool = True
    for_zones: bool = True
    for_energy: bool = True
    shows_in_volumes: bool = True
    """Whether it is drawn."""
    joins_within: pd.Timedelta = periods.DAY
    """A meter's stretches with no more time between them are one case."""
    can_be_shared: bool = False
    """Whether many meters that show it at once have one cause, and are one case."""
    explains: tuple[str, ...] = ()
    """The kinds whose alerts are dropped where one of this kind lasts for most of it."""

    @property
    def family(self) -> str:
        """Within one, a case may change its kind from week to week, as a burst becomes a rise."""
        return (
            self.urgency.name
            if self.urgency != Urgency.NOTICE and self.shows_in_volumes
            else self.name
        )


def length_of(alert: Any) -> str:
    """Say how long a row of alerts lasts."""
    return duration(alert.end - alert.start)


def duration(span: pd.Timedelta) -> str:
    hours = span / periods.HOUR
    if hours >= 48:
        return wording.plural(round(hours / 24), "day")
    return wording.plural(max(round(hours), 1), "hour")
