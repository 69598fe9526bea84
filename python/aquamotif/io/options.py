"""What the user said about a source. Whatever is None is worked out from the data."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from aquamotif._base.checks import check_choice, listed
from aquamotif._base.errors import InputError
from aquamotif._base.threads import check_n_jobs
from aquamotif.data import countries, periods, units

Column = str | int

NO_UNIT = "unknown"
"""As `unit`: whatever the source says that is not understood, take its values as they are."""
EITHER_MARK = "either"
"""As `decimal`: both marks are decimal ones, and none is for thousands."""


@dataclass(frozen=True)
class Options:
    """The options of `read_meters`, which describes them."""

    meter: Column | Sequence[Column] | None = None
    time: Column | Sequence[Column] | None = None
    value: Column | Sequence[Column] | None = None
    ignore: Column | Sequence[Column] | None = None
    multiplier: Column | None = None
    kind: str | None = None
    unit: str | None = None
    timezone: str | datetime.tzinfo | None = None
    country: str | None = None
    dayfirst: bool | None = None
    stamps: str | None = None
    interval: Any = None
    role: str | None = None
    absent: str | None = None
    repeats: str = "missing"
    where: Mapping[Column, Any] | None = None
    missing: Sequence[str] | str = ()
    decimal: str | None = None
    separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        check_choice("kind", self.kind, (None, "register", "volume", "flow"))
        check_choice("dayfirst", self.dayfirst, (None, True, False))
        check_choice("stamps", self.stamps, (None, "start", "end"))
        check_choice("role", self.role, (None, "customer", "zone"))
        check_choice("absent", self.absent, (None, "gap", "zero", "carried", "held", "sampled"))
        check_choice("repeats", self.repeats, ("missing", "sum", "last"))
        check_choice("decimal", self.decimal, (None, ".", ",", EITHER_MARK))
        check_n_jobs(self.n_jobs)
        _ = self.named_unit
        if self.country is not None:
            countries.zones_of(self.country)
        if self.interval is not None:
            periods.as_interval(self.interval)
        if self.where is not None and not isinstance(self.where, Mapping):
            raise InputError(f"where must map columns to values, not be {self.where!r}")
        separator = "," if self.separator is None else self.separator
        if not (isinstance(separator, str) and len(separator) == 1 and separator.isascii()):
            raise InputError(f"separator must be one character, not {separator!r}")
        _ = self.zone

    @property
    def named_unit(self) -> units.Unit | None:
        return None if self.unit in (None, NO_UNIT) else units.named_unit(self.unit)

    @property
    def markers(self) -> tuple[str, ...]:
        return tuple(str(marker) for marker in listed(self.missing))

    @property
    def zone(self) -> datetime.tzinfo | None:
        return None if self.timezone is None else periods.as_zone(self.timezone)
