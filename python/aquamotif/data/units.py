"""Units of volume and of flow, and how they are written."""

import re
import unicodedata
from dataclasses import dataclass, replace

from aquamotif._base.errors import InputError, Option

GALLON = "gallon"
"""A gallon that may be the US or the imperial one. It carries through, but does not convert."""

_LITRES = {
    "L": 1.0,
    "hL": 100.0,
    "m3": 1000.0,
    "ML": 1e6,
    "US gal": 3.785411784,
    "imp gal": 4.54609,
    "ft3": 28.316846592,
    "ccf": 2831.6846592,
}
_WATT_HOURS = {"Wh": 1.0, "kWh": 1e3, "MWh": 1e6}

_AMOUNTS = {
    "L": r"l|lt|ltrs?|lit(?:re|er|ro)s?|litri|dm3|\u043b",
    "hL": r"hl",
    "m3": r"[m\u043c]\^?3|mc|cbm|kl|cubic met(?:re|er)s?|kilolit(?:re|er)s?",
    "ML": r"megalit(?:re|er)s?",
    "US gal": r"us ?gal(?:lons?)?|gal(?:lons?)? ?us",
    "imp gal": r"(?:imp|imperial|uk) ?gal(?:lons?)?|gal(?:lons?)? ?(?:imp|uk)",
    GALLON: r"gal(?:lons?)?",
    "ft3": r"ft\^?3|cf|cu ft|cubic feet",
    "ccf": r"ccf|hcf",
    "Wh": r"wh",
    "kWh": r"kwh",
    "MWh": r"mwh",
}
_SECONDS = {
    1: r"s|sec|seg|sek|second|\u0441",
    60: r"min|minute",
    3600: r"h|hr|hour|std|u|uur|\u0447",
    86400: r"d|day|j|jour|tag|dia",
}
_MULTIPLES = {"kgal": "1000 gal", "tgal": "1000 gal", "kcf": "1000 cf", "mgd": "1000000 gal/d"}
_FACTOR = re.compile(
    r"(?:in )?[x\u00d7*]? ?(10*|1(?:,000)+|0[.,]0*1|hundred|thousand|million)(?:s of)? ?(?=[a-z])"
)
_NAMED_FACTORS = {"hundred": "100", "thousand": "1000", "million": "1000000"}
_RATES = {
    r"lps": ("L", 1),
    r"lpm": ("L", 60),
    r"lph": ("L", 3600),
    r"m3h": ("m3", 3600),
    r"gpd": ("US gal", 86400),
    r"cmh": ("m3", 3600),
    r"cfs": ("ft3", 1),
    r"mld": ("ML", 86400),
    r"gpm": ("US gal", 60),
    r"w": ("Wh", 3600),
    r"kw": ("kWh", 3600),
    r"mw": ("MWh", 3600),
}


@dataclass(frozen=True)
class Unit:
    """An amount, or an amount per so many seconds."""

    amount: str
    seconds: int | None = None
    factor: float = 1
    """How many of them a value of 1 stands for, as in "1000 gal"."""

    @property
    def is_water(self) -> bool:
        return self.amount not in _WATT_HOURS

    def __str__(self) -> str:
        return self.amount + {1: "/s", 60: "/min", 3600: "/h", 86400: "/d", None: ""}[self.seconds]


def parse_unit(text: str) -> Unit | None:
    """Read text that is a unit and nothing else.

    >>> str(parse_unit("m³/h")), str(parse_unit("kW")), parse_unit("garden")
    ('m3/h', 'kWh/h', None)
    """
    text = _MULTIPLES.get(text.strip().lower(), text.strip())
    if (scaled := _FACTOR.match(text.lower())) and (unit := parse_unit(text[scaled.end() :])):
        number = _NAMED_FACTORS.get(scaled[1], scaled[1])
        return replace(
            unit, factor=unit.factor * float(number.replace(",", "." * (number[0] == "0")))
        )
    plain = re.sub(r"[\s_.()]+", " ", unicodedata.normalize("NFKC", text)).strip()
    # Only the capital tells a megalitre from a millilitre.
    plain = re.sub(r"^M[Ll]\b", "megalitre", plain).lower()
    for spelling, (amount, seconds) in _RATES.items():
        if plain == spelling:
            return Unit(amount, seconds)
    for amount, spelling in _AMOUNTS.items():
        if re.fullmatch(spelling, plain):
            return Unit(amount)
        for seconds, per in _SECONDS.items():
            if re.fullmatch(rf"(?:{spelling})(?: ?/ ?| per | )(?:{per})(?:[-\u2212]1)?", plain):
                return Unit(amount, seconds)
    return None


def named_unit(text: object) -> Unit:
    """Read a unit that the user named."""
    unit = parse_unit(text) if isinstance(text, str) else None
    if unit is None or unit.factor != 1:
        known = ", ".join([*_LITRES, *_WATT_HOURS])
        raise InputError(f"unit {text!r} is not known; use one of {known}, or a flow such as L/s")
    if unit.amount == GALLON:
        raise InputError(f"unit {text!r} is ambiguous; say 'US gal' or 'imp gal'")
    return unit


def factor(source: str | None, target: str) -> float:
    """Return how many of `target` one of `source` is."""
    if source == target:
        return 1.0
    for table in (_LITRES, _WATT_HOURS):
        if source in table and target in table:
            return table[str(source)] / table[target]
    if GALLON in (source, target):
        raise InputError(
            "a gallon is ambiguous; read the file with ", Option("unit", "US gal"), " or 'imp gal'"
        )
    if source is None:
        raise InputError(
            f"the readings have no unit to convert to {target}; read with ", Option("unit")
        )
    raise InputError(f"{source} cannot be converted to {target}")


def litres_in(unit: str | None) -> float | None:
    """Return the litres in one of a unit, or None where that is not known."""
    return _LITRES.get(unit or "")
