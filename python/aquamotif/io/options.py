"""What the user said about a source. Whatever is None is worked out from the data."""

import datetime
import zoneinfo
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from aquamotif._base.checks import check_choice
from aquamotif._base.errors import InputError
from aquamotif._base.threads import check_n_jobs
from aquamotif.data import periods, units

Column = str | int


@dataclass(frozen=True)
class Options:
    """The options of `read_meters`, which describes them."""

    meter: Column | None = None
    time: Column | Sequence[Column] | None = None
    value: Column | Sequence[Column] | None = None
    kind: str | None = None
    unit: str | None = None
    timezone: str | datetime.tzinfo | None = None
    dayfirst: bool | None = None
    stamps: str | None = None
    interval: Any = None
    role: str | None = None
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
        check_choice("repeats", self.repeats, ("missing", "sum", "last"))
        check_choice("decimal", self.decimal, (None, ".", ","))
        check_n_jobs(self.n_jobs)
        if self.unit is not None:
            units.named_unit(self.unit)
        if self.interval is not None:
            periods.as_interval(self.interval)
        if self.where is not None and not isinstance(self.where, Mapping):
            raise InputError(f"where must map columns to values, not be {self.where!r}")
        separator = "," if self.separator is None else self.separator
        if not (isinstance(separator, str) and len(separator) == 1 and separator.isascii()):
            raise InputError(f"separator must be one character, not {separator!r}")
        _ = self.zone

    @property
    def zone(self) -> datetime.tzinfo | None:
        if self.timezone is None or isinstance(self.timezone, datetime.tzinfo):
            return self.timezone
        try:
            if self.timezone[:1] in "+-":
                return datetime.datetime.strptime(self.timezone, "%z").tzinfo
            return zoneinfo.ZoneInfo(self.timezone)
        except (KeyError, OSError, TypeError, ValueError):
            raise InputError(
                f"timezone {self.timezone!r} is not known; use a name such as 'Europe/Madrid', "
                "or an offset such as '+01:00'"
            ) from None
