"""What a study says about itself, and what it is given when `analyze` runs it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import pandas as pd

from aquamotif._base.document import Section
from aquamotif._base.errors import SourceGone, TooLittleData
from aquamotif.data.readings import MeterData
from aquamotif.data.steps import Step
from aquamotif.data.weather import Weather

R = TypeVar("R")


class NotApplicable(TooLittleData):
    """The study is for another sort of readings. That is worth saying only if it was asked for."""


@dataclass(kw_only=True)
class Context:
    """One run of `analyze`."""

    readings: MeterData
    """All meters."""
    chosen: MeterData
    """Those that are studied: without the inflow, and without those that `only` passes over."""
    attributes: pd.DataFrame | None
    inflow: str | None
    country: str | None
    weather: Weather | None
    thresholds: Mapping[str, Any]
    """Of the alerts."""
    previous: pd.DataFrame | None
    """An earlier run's alerts."""
    price: float | None
    seed: int
    results: dict[str, Any] = field(default_factory=dict)
    """Of the studies that have run, by name."""
    skipped: dict[str, str] = field(default_factory=dict)
    """Why a study, or a part of one, did not run."""

    def attempt(self, name: str, work: Callable[[], R]) -> R | None:
        """Return what some work gives or, if the readings do not suffice for it, note why."""
        try:
            return work()
        except NotApplicable:
            raise
        except (TooLittleData, SourceGone) as error:
            self.skipped[name] = str(error)
            return None


@dataclass(frozen=True, kw_only=True)
class Study(Generic[R]):
    """All that the rest of the library knows of a study."""

    title: str
    needs: Callable[[MeterData], Iterable[Step[Any]]] = lambda readings: ()
    """The steps that its defaults take from such readings. A summary holds their results."""
    selects: bool = False
    """Whether it takes further steps from meters that it chooses. A saved summary holds those too."""
    after: tuple[str, ...] = ()
    """The studies whose results it uses, if those are run too."""
    run: Callable[[Context], R]
    """Raises `TooLittleData` if it cannot."""
    section: Callable[[R, Context], Section]
    """Its sentences, tables and pictures."""
    files: tuple[str, ...]
    """Every file that its section may add, so that the folder can be checked before the work."""
    model: type | None = None
    """The class of its result, if that is saved and loaded."""
    absent: Callable[[], R | None] = lambda: None
    """What its attribute of `Analysis` is when it did not run."""
