"""Units of volume and of flow, and how they are written.

A unit is read whole or not at all: a factor, an amount, and the time that it is per.
"""

import math
import re
import unicodedata
from dataclasses import dataclass, replace
from functools import lru_cache

from aquamotif._base.errors import InputError, Option

GALLON = "gallon"
"""A gallon that may be the US or the imperial one. It carries through, but does not convert."""

_US_GALLON = 3.785411784
_CUBIC_FOOT = 28.316846592
_LITRES = {
    "L": 1.0,
    "hL": 100.0,
    "m3": 1000.0,
    "ML": 1e6,
    "US gal": _US_GALLON,
    "kgal": 1e3 * _US_GALLON,
    "Mgal": 1e6 * _US_GALLON,
    "imp gal": 4.54609,
    "ft3": _CUBIC_FOOT,
    "ccf": 100 * _CUBIC_FOOT,
    "acre-ft": 43_560 * _CUBIC_FOOT,
}
_WATT_HOURS = {"Wh": 1.0, "kWh": 1e3, "MWh": 1e6}
_US_MULTIPLES = {1e3: "kgal", 1e6: "Mgal"}

_GALLONS = r"gal(?:l?ons?|s|ones)?"
_AMOUNTS = {
    "L": r"l|lts?|ltrs?|lit(?:re|er|ro)s?|litr(?:i|y|a|ow|u)?|litraa|dm3|л|литр\w*|リットル|升",
    "hL": r"hl",
    "m3": r"[mм]3|mc|cbm|kl|cu m|cubic ?(?:m|met(?:re|er)s?)|kubik(?:meter)?|kubieke meters?|kuub"
    r"|met(?:re|ro|er)s? ?(?:cub(?:e|ico)s?|cubed)|metri cubi|куб м|立方米",
    "ML": r"megl",
    "US gal": rf"(?:us|u s) ?{_GALLONS}|{_GALLONS} ?us",
    "imp gal": rf"(?:imp|imperial|uk) ?{_GALLONS}|{_GALLONS} ?(?:imp|imperial|uk)|igal",
    GALLON: _GALLONS,
    "ft3": r"ft3|cf|cu ?ft|cu feet|cubic ?(?:feet|foot|ft)",
    "ccf": r"ccfs?|hcf",
    "acre-ft": r"acre ?(?:feet|foot|ft)|ac ?ft|af",
    "Wh": r"wh|watt ?hours?",
    "kWh": r"kwh|kw h|kilowatt ?hours?|квт ?ч",
    "MWh": r"mwh|megawatt ?hours?",
}
_TIMES = {
    1: r"s|secs?|seg|sek|seconds?|seconde|segundo|secondo|sekunde|\u0441",
    60: r"mins?|minutes?|minuto|мин",
    1800: r"hh|half ?hour",
    3600: r"h|hrs?|hours?|std|stunde|u|uur|heure|hora|ora|ч|час",
    86_400: r"d|days?|j|jour|tag|dia|dag|giorno|сут",
    604_800: r"weeks?|wk",
}
_OWN_PERIOD = r"interval|period|month|mo|monat|mois|mes|quarter|year|yr|a|jahr|an|ano"
"""What is per one of these is the amount of its row."""
_SHORTHANDS = {
    r"k ?gal(?:lon)?s?|tgal": "1000 gal",
    r"mgal(?:lon)?s?": "million gal",
    r"dl|deci ?lit(?:re|er)s?": "0.1 l",
    r"kcf": "1000 cf",
    r"mmcf": "million cf",
    r"dam3": "1000 m3",
    r"hm3": "million m3",
    r"mgd": "million gal/d",
    r"imgd": "million imp gal/d",
    r"gpm": "us gal/min",
    r"gph": "gal/h",
    r"gpd": "us gal/d",
    r"lps": "l/s",
    r"lpm": "l/min",
    r"lph": "l/h",
    r"lpd": "l/d",
    r"mld": "megl/d",
    r"kld|cmd|m3d": "m3/d",
    r"cmh|m3h|mch": "m3/h",
    r"cumecs?|m3s": "m3/s",
    r"cfs": "cf/s",
    r"cfm": "cf/min",
    r"afd": "af/d",
    r"w$|watts?(?! hour)": "wh/h",
    r"kw|kilowatts?(?! hour)": "kwh/h",
    r"mw": "mwh/h",
}
_SHORTHAND = re.compile(rf"\b(?:{'|'.join(f'({words})' for words in _SHORTHANDS)})\b(?! h\b)")
_MEANINGS = list(_SHORTHANDS.values())
_FACTOR_WORDS = {
    1e-3: r"milli",
    1e2: r"hundreds?|hecto|hekto|centum",
    1e3: r"thousands?|kilo|'?000'?s?|千|천|(?:tsd|tausend|mil|miles|milliers|migliaia|duizend"
    r"|tys|tis|тыс|тис|хил|χιλ|tusen|tusind|tuhat|tuhatta|ezer|bin|ribu|nghin|mii|tukst)\b",
    1e4: r"万",
    1e6: r"millions?|mega|(?:mio|mln|millones|millionen|milioni|milhoes|miljoen|млн|milj"
    r"|millio|milyon|juta|trieu)\b|百万|백만",
    1e9: r"billions?|giga",
}
_NUMBER = r"10\^-?\d|1e[-+]?\d|\d{1,3}(?:[,. ]000)+|\d+(?:[.,]\d+)?"
_FACTOR = rf"(?:[x*] ?)?(?:(?:{_NUMBER})'?s?|{'|'.join(_FACTOR_WORDS.values())})"
_IN = r"(?:(?:in|en|em|w|v|в) )?"
_ANY_TIME = "|".join(_TIMES.values())
_UNIT = re.compile(
    rf"{_IN}(?:(?P<before>{_FACTOR})(?: (?:of|de|di))?(?: ?[x*])? ?)??"
    rf"(?P<amount>{'|'.join(_AMOUNTS.values())})"
    rf"(?:(?: ?/ ?| (?:per|pro|par|por|al|a|an|p) | )(?:(?P<count>\d+) ?)?(?P<time>{_ANY_TIME})(?: ?\^?-1)?"
    rf"|(?: ?/ ?| per )(?:{_OWN_PERIOD}))?"
    rf"(?: ?(?P<after>[x*] ?(?:{_NUMBER})|(?<= ){_IN}(?:{'|'.join(_FACTOR_WORDS.values())})))?"
)
_LONGEST_TEXT = 80
_SAME_SIZE = 0.01
"""A unit and its explanation agree if they differ by less, as ccf and 748 gallons do."""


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
        text = self.amount if self.factor == 1 else f"{self.factor:.12g} {self.amount}"
        if self.seconds is None:
            return text
        names = {1: "s", 60: "min", 3600: "h", 86_400: "d"}
        return f"{text}/{names.get(self.seconds, f'{self.seconds} s')}"


def _plain(text: str) -> str:
    """Write a unit in lower case, without accents, and with single spaces between its words."""
    text = re.sub(r"10([²³⁴⁶⁹])", r"10^\1", text)
    text = "".join(c for c in unicodedata.normalize("NFKD", text) if not "\u0300" <= c <= "\u036f")
    text = text.replace("\u2212", "-").replace("\u00d7", "x")
    text = re.sub(r"(?<=[mt])\s?(?:\^|\*\*)3", "3", text)
    text = re.sub(r"[\s_()\u00b7]+|\.(?!\d)|(?<=[^\W\d])-(?=[^\W\d])", " ", text)
    # Only the capital tells a megalitre from a millilitre.
    text = re.sub(r"\bM[Ll]\b|(?i:\bmega ?lit(?:re|er)s?\b)", "megl", text)
    text = " ".join(text.lower().split())
    return _SHORTHAND.sub(lambda found: _MEANINGS[(found.lastindex or 1) - 1], text)


def parse_factor(text: str) -> float | None:
    """Read text such as "x1000", "10^3" or "in thousands"."""
    plain = re.sub(rf"^{_IN}", "", _plain(text))
    return _factor(plain) if re.fullmatch(_FACTOR, plain) else None


def _factor(text: str | None) -> float:
    if text is None:
        return 1
    text = re.sub(rf"^(?:[x*] ?|{_IN})", "", text)
    for size, words in _FACTOR_WORDS.items():
        if re.fullmatch(words, text):
            return size
    text = text.rstrip("'s")
    if re.fullmatch(r"[1-9]\d{0,2}(?:[,. ]000)+", text):
        text = re.sub(r"\D", "", text)
    return float(re.sub(r"^10\^", "1e", text).replace(",", ".").replace(" ", ""))


def is_power_of_ten(number: float) -> bool:
    return number > 0 and math.isclose(math.log10(number), round(math.log10(number)), abs_tol=1e-9)


def parse_time(text: str) -> int | None:
    """Return the seconds of a word such as "h" or "day"."""
    plain = _plain(text)
    return next((seconds for seconds, words in _TIMES.items() if re.fullmatch(words, plain)), None)


def _whole(text: str) -> Unit | None:
    found = _UNIT.fullmatch(_plain(text))
    if not found:
        return None
    amount = next(name for name, words in _AMOUNTS.items() if re.fullmatch(words, found["amount"]))
    seconds = int(found["count"] or 1) * (parse_time(found["time"]) or 0) if found["time"] else None
    size = _factor(found["before"]) * _factor(found["after"])
    return Unit(amount, seconds, size) if size > 0 and seconds != 0 else None


@lru_cache(maxsize=4096)
def parse_unit(text: str) -> Unit | None:
    """Read text that is a unit and nothing else, or a unit with its meaning in brackets.

    A number that is no power of ten is no factor: in "Tank (500 L)" it is a size.

    >>> [str(parse_unit(text)) for text in ("m³/h", "kW", "10^3 m3", "cm (cubic metres)", "garden")]
    ['m3/h', 'kWh/h', '1000 m3', 'm3', 'None']
    """
    if len(text) > _LONGEST_TEXT:
        return None
    if unit := _whole(text):
        return unit if is_power_of_ten(unit.factor) else None
    explained = re.fullmatch(r"\s*(\w+)\s*\((.+)\)\s*", text)
    if not explained or not (meaning := _whole(explained[2])):
        return None
    short = _whole(explained[1])
    if short is None:
        return meaning if is_power_of_ten(meaning.factor) else None
    agree = math.isclose(ratio(as_us(short), as_us(meaning)) or 0, 1, rel_tol=_SAME_SIZE)
    if short.amount == GALLON and meaning.amount.endswith(" gal"):
        return meaning if meaning.factor == short.factor else None
    return short if agree else None


def as_us(unit: Unit) -> Unit:
    """Take a bare gallon for the US one."""
    return replace(unit, amount="US gal") if unit.amount == GALLON else unit


def named_unit(text: object) -> Unit:
    """Read a unit that the user named. Multiples and flows of gallons are terms of US utilities."""
    unit = (parse_unit(text) or _whole(text)) if isinstance(text, str) else None
    if unit is None:
        known = ", ".join([*_LITRES, *_WATT_HOURS])
        raise InputError(f"unit {text!r} is not known; use one of {known}, or a flow such as L/s")
    if unit == Unit(GALLON):
        raise InputError(f"unit {text!r} is ambiguous; say 'US gal' or 'imp gal'")
    unit = as_us(unit)
    if unit.amount == "US gal" and unit.factor in _US_MULTIPLES:
        return Unit(_US_MULTIPLES[unit.factor], unit.seconds)
    return unit


def named_amount(text: object) -> str:
    """Read a unit of volume that the user named."""
    unit = named_unit(text)
    if unit.seconds:
        raise InputError(f"readings are volumes, and {text!r} is a flow")
    if unit.factor != 1:
        raise InputError(f"readings cannot be kept in {text!r}; use {unit.amount!r}")
    return unit.amount


def ratio(source: Unit, target: Unit) -> float | None:
    """Return how many of `target` one of `source` is, or None if they do not convert.

    Beside a gallon of a known sort, a bare one is of that sort.
    """
    if (source.seconds is None) != (target.seconds is None):
        return None
    amounts = [source.amount, target.amount]
    if GALLON in amounts and all("gal" in amount for amount in amounts):
        sort = "imp gal" if "imp gal" in amounts else "US gal"
        amounts = [sort if amount == GALLON else amount for amount in amounts]
    for sizes in _LITRES, _WATT_HOURS:
        if amounts[0] in sizes and amounts[1] in sizes:
            per_time = (target.seconds or 1) / (source.seconds or 1)
            return sizes[amounts[0]] / sizes[amounts[1]] * source.factor / target.factor * per_time
    return None


def factor(source: str | None, target: str) -> float:
    """Return how many of the amount `target` one of `source` is."""
    if source == target:
        return 1.0
    if GALLON in (source, target):
        raise InputError(
            "a gallon is ambiguous; read the file with ",
            Option("unit", "US gal"),
            " or ",
            Option("unit", "imp gal"),
        )
    if source is None:
        raise InputError(
            f"the readings have no unit to convert to {target}; read with ", Option("unit")
        )
    if (size := ratio(Unit(source), Unit(target))) is None:
        raise InputError(f"{source} cannot be converted to {target}")
    return size


def litres_in(unit: str | None) -> float | None:
    """Return the litres in one of a unit, or None where that is not known."""
    return _LITRES.get(unit or "")


def litres_about(unit: str | None) -> float | None:
    """Return `litres_in`, with a bare gallon as the US one. That is near enough for a threshold."""
    return _US_GALLON if unit == GALLON else litres_in(unit)


def is_energy(unit: str | None) -> bool:
    return unit in _WATT_HOURS
