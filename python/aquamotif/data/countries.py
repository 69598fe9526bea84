"""A country's clock, hemisphere and holidays."""

import datetime
import warnings
import zoneinfo
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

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
_UNINHABITED_SOUTH = ("BV", "HM")
"""These have holidays, and no zone."""


class _Zone(NamedTuple):
    name: str
    country: str
    is_southern: bool


@cache
def _zones() -> list[_Zone]:
    lines = files("tzdata").joinpath("zoneinfo/zone.tab").read_text("utf-8").splitlines()
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return [_Zone(name, country, place.startswith("-")) for country, place, name, *_ in rows]


@cache
def _zone_table() -> dict[str, list[str]]:
    table: dict[str, list[str]] = {}
    for zone in _zones():
        table.setdefault(zone.country, []).append(zone.name)
    return table


def is_southern(country: str | None, zone: datetime.tzinfo | None) -> bool:
    """Return whether most of a country, or without one the city of a zone, lies south of the equator.

    >>> is_southern("ID", None), is_southern("IT", None), is_southern(None, zoneinfo.ZoneInfo("America/Lima"))
    (True, False, True)
    """
    if country is None:
        return any(own.is_southern for own in _zones() if own.name == str(zone))
    code = holidays_of(country).country
    sides = [own.is_southern for own in _zones() if own.country == code]
    return code in _UNINHABITED_SOUTH or 2 * sum(sides) >= len(sides) > 0


def holidays_of(country: object, years: range | None = None) -> Any:
    """Return the holidays package's calendar for a code such as ``"IT"`` or ``"ES-VC"``, in any case."""
    import holidays

    code, _, region = str(country).partition("-")
    try:
        nation = holidays.country_holidays(code.upper())
    except (AttributeError, NotImplementedError, TypeError):
        raise InputError(
            f"country {country!r} is not known; use a code such as 'IT' or 'ES-VC'"
        ) from None
    regions = {
        name.casefold(): name for name in (*nation.subdivisions_aliases, *nation.subdivisions)
    }
    if region and region.casefold() not in regions:
        known = ", ".join(nation.subdivisions) or "none"
        raise InputError(
            f"country {country!r} is not known; the regions of {nation.country} are {known}"
        )
    with warnings.catch_warnings():
        # `years_without_holidays` reports the same.
        warnings.simplefilter("ignore")
        return holidays.country_holidays(code.upper(), regions.get(region.casefold()), years)


def years_without_holidays(country: object, years: range) -> list[int]:
    """Return the years of which the holidays package knows no holidays, or warns that it lacks some."""
    known = holidays_of(country)

    def is_lacking(year: int) -> bool:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            days = type(known)(subdiv=known.subdiv, years=year)
        return not days or any(warning.category is UserWarning for warning in caught)

    return list(filter(is_lacking, years))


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
