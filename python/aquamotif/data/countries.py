"""The local clock of a country, for readings that are stamped in UTC."""

import datetime
import zoneinfo
from functools import cache
from importlib.resources import files
from typing import Any

import pandas as pd

from aquamotif._base.errors import InputError

_BY_REGION = {
    "ES": (
        "Europe/Madrid",
        {"CN": "Atlantic/Canary", "GC": "Atlantic/Canary", "TF": "Atlantic/Canary"},
    ),
    "PT": ("Europe/Lisbon", {"20": "Atlantic/Azores", "30": "Atlantic/Madeira"}),
}
"""Countries with one clock but for some islands: the mainland's zone, and those of the regions."""
_ALIASES = {"UK": "GB"}


@cache
def _zone_table() -> dict[str, list[str]]:
    table: dict[str, list[str]] = {}
    for line in files("tzdata").joinpath("zoneinfo/zone.tab").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            country, _, zone, *_ = line.split("\t")
            table.setdefault(country, []).append(zone)
    return table


def holidays_of(country: object, years: range | None = None) -> Any:
    """Return the holidays package's calendar for a code such as ``"IT"`` or ``"ES-VC"``."""
    import holidays

    code, _, region = str(country).upper().partition("-")
    try:
        return holidays.country_holidays(code, region or None, years)
    except (AttributeError, NotImplementedError, TypeError):
        raise InputError(
            f"country {country!r} is not known; use a code such as 'IT' or 'ES-VC'"
        ) from None


def zones_of(country: object) -> list[str]:
    """Return the names of the zones of a code such as ``"IT"`` or ``"ES-VC"``."""
    code, _, region = str(country).upper().partition("-")
    code = _ALIASES.get(code, code)
    if code not in _zone_table():
        # The holidays package also knows the codes of three letters.
        code = holidays_of(code).country
    if region and code in _BY_REGION:
        mainland, islands = _BY_REGION[code]
        return [islands.get(region, mainland)]
    return _zone_table().get(code, [])


def only_zone(country: object, first: pd.Timestamp, last: pd.Timestamp) -> zoneinfo.ZoneInfo | None:
    """Return a country's zone, if all of it kept one clock from the first time to the last.

    >>> summer = pd.Timestamp("2024-07-01", tz="UTC")
    >>> str(only_zone("DE", summer, summer)), only_zone("US", summer, summer)
    ('Europe/Berlin', None)
    """
    zones = [zoneinfo.ZoneInfo(name) for name in zones_of(country)]
    days = pd.date_range(first, last)
    clocks = {days.tz_convert(zone).tz_localize(None).asi8.tobytes() for zone in zones}
    return zones[0] if len(clocks) == 1 else None


def is_utc(zone: datetime.tzinfo | None) -> bool:
    return zone is not None and zone.utcoffset(None) == datetime.timedelta(0)
