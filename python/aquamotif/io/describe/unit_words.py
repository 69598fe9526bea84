"""Finding a unit among the other words of a header or a title.

A number or a word beside the unit is either understood, or kept as a doubt.
"""

import re
import unicodedata
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from aquamotif.data.units import Unit, is_power_of_ten, parse_factor, parse_time, parse_unit

_BRACKETS = re.compile(r"\s*(?:\(((?:[^()]|\([^()]*\))+)\)|\[([^\[\]]+)\])")
_FOREIGN = re.compile(
    r"(?i).*[%°℃$€£¥].*|[cfkv]|deg ?[cf]?|m?bar|[hk]?pa|psi|[mck]?m|m2|mca|mws|mh2o|ft|in|inch(?:es)?|sq ?(?:m|ft)"
    r"|k?m ?/ ?[sh]|mph|[mu\u03bc]?g ?/ ?l|ppm|ntu|[u\u03bc]s ?/ ?cm|mv|k?va(?:rh?)?|dbm?|hz|rpm|kg|eur|usd|gbp|chf|pln"
    r"|sek|nok|dkk|aud|cad|pence|cents?|days?|hours?|min|sec|l?[gl]pcd"
    r"|.*(?:/|\bper )\s*(?:m2|km|ha|sq ?ft|ft2|person|capita|head|hab|inhabitant|connection|account|household).*"
)
_FOREIGN_WORDS = re.compile(
    r"(?i)psi|[hk]pa|mbar|deg[cf]|celsius|fahrenheit|ntu|ppm|dbm|mm|[gl]pcd|[$€£%°]"
)
"""Those that need no brackets to be known for units."""
AMBIGUOUS = frozenset(
    {"mg", "cm", "ml", "mcf", "mcm", "kcm", "km3", "mm3", "cms", "t", "tonnes", "tons", "units"}
    | {"therms", "gj", "mj", "btu", "kbtu", "mmbtu"}
)
"""Spellings that utilities use for several units, or for one that is not known here."""
_NO_UNIT_WORDS = re.compile(
    r"(?i)\b(?:avg|average|mean|total|sum|net|gross|actual|measured|estimated|raw|daily|hourly|monthly|cumulative"
    r"|pulses?|counts?|impulse?)\b[,;:]?"
)
"""They stand in brackets beside a unit, or in place of one, and do not change it."""
_PER_TIME = re.compile(r"(?i)(?:\bper|\bpro|\bpar|\bpor|/)[ _]?([^\W\d_]+)")
_TOKEN = re.compile(
    r"10\^\d|'?\d+(?:[.,]\d+)*s?(?![^\W\d_])|[x*\u00d7]\s?\d[\d,^]*|[^\W_]+|[/$€£%°]"
)
_MOST_TOKENS = 6
"""In one unit, as in "million imperial gallons per day"."""
_LONGEST_BARE = 2
"""Units of so few letters, such as L or AF, also end the names of meters."""
_LEAST_BARE_FACTOR = 100
"""A smaller number before a unit more often counts meters, as in "Flow 10 L/s"."""
_LEAST_FACTOR_IN_NAME = 1000
"""Where headers are numbered, as "Flat 100 litres" is."""
_ALSO_NAMES = ("mil", "miles", "tis", "bin", "mega", "kilo", "centum")
"""Words for a factor that are found in the names of meters too."""
_YEARS = range(1990, 2100)
_LONGEST_UNKNOWN = 10
"""Longer words in brackets are remarks."""


class NamedUnit(NamedTuple):
    """What some text says of its unit."""

    name: str
    """The text without a unit in brackets."""
    rest: str
    """The text without its unit, wherever that stood."""
    unit: Unit | None = None
    doubt: str | None = None
    """What was not understood, and may change the unit."""
    unknown: str | None = None
    """A short word in brackets, which may be a unit or a part of a name."""
    is_foreign: bool = False
    """Whether it is a unit of something else, such as °C."""
    per: int | None = None
    """The seconds of a "per day" that stands apart from the unit."""
    maybe_per: int | None = None
    """The same for a bare "day" after it, which may also be a tariff."""


def is_foreign(text: str) -> bool:
    return _FOREIGN.fullmatch(unicodedata.normalize("NFKC", text).strip()) is not None


def may_be_amount(text: str) -> bool:
    """Return whether a spelling that is not understood could be of water or of energy."""
    return text.lower() in AMBIGUOUS or not is_foreign(text)


@lru_cache(maxsize=4096)
def find_unit(text: str, names_values: bool, numbers_name: bool) -> NamedUnit:
    """Look for a unit in a header.

    Parameters
    ----------
    names_values : bool
        Whether it has a word such as "usage", beside which a short word can be a unit.
    numbers_name : bool
        Whether a number in it is likely to belong to a name.

    Examples
    --------
    >>> str(find_unit("Usage (gal) x1000", True, False).unit), find_unit("Usage (MG)", True, False).doubt
    ('1000 gallon', 'MG')
    """
    if numbers_name and re.fullmatch(r"[A-Za-z]{0,3}[-_]?\d+[A-Za-z]?", text):
        # Among the ids of a city are M3 and 1000L.
        return NamedUnit(text, text)
    brackets = [(found, (found[1] or found[2]).strip()) for found in _BRACKETS.finditer(text)]
    for found, inside in brackets:
        if unit := parse_unit(inside) or parse_unit(_NO_UNIT_WORDS.sub("", inside)):
            rest = (text[: found.start()] + text[found.end() :]).strip()
            named = NamedUnit(rest or text, rest, unit)
            # A short word in further brackets may be a factor in a language that is not known.
            later = [word for other, word in brackets if other.start() > found.start()]
            unknown = next(filter(_may_be_unit, later), None)
            return _with_surroundings(named._replace(unknown=unknown))
    outside = _BRACKETS.sub("", text)
    named = _among_words(text, outside, names_values, numbers_name)
    for _, inside in brackets:
        words = _NO_UNIT_WORDS.sub("", inside).strip()
        # "mg" is milligrams beside a chemical, and million gallons in capitals or beside "usage".
        may_be_water = names_values or words.isupper() or not is_foreign(words)
        if named.unit and (refined := _refined(named.unit, words)):
            named = named._replace(unit=refined)
        elif (words.lower() in AMBIGUOUS and may_be_water) or (named.unit and len(words) == 1):
            return named._replace(doubt=inside)
        elif is_foreign(words):
            return NamedUnit(text, outside, is_foreign=True)
        elif _touches_a_unit(words):
            return named._replace(doubt=inside)
        elif _may_be_unit(words):
            named = named._replace(unknown=inside)
    return named


def _may_be_unit(words: str) -> bool:
    is_known = words.isdigit() or _NO_UNIT_WORDS.fullmatch(words) or parse_factor(words)
    return 1 < len(words) <= _LONGEST_UNKNOWN and not is_known


def _refined(unit: Unit, words: str) -> Unit | None:
    """Return the unit that words in brackets make of another, as in "m3 (x10)" or "gal (US)"."""
    factor = parse_factor(words)
    if factor and is_power_of_ten(factor):
        return replace(unit, factor=unit.factor * factor)
    sort = parse_unit(f"{unit.amount} {words}") if words else None
    return sort and replace(sort, factor=unit.factor, seconds=sort.seconds or unit.seconds)


def _tokens(text: str) -> list[str]:
    text = re.sub(r"10([²³⁶])", r"10^\1", text)
    text = unicodedata.normalize("NFKC", text).replace("m^3", "m3")
    # Units that are run together with a word or a number: "totalgallons", "usageL", "1000gal".
    text = re.sub(r"(?i)[km]wh(?![a-z])", r" \g<0> ", text)
    text = re.sub(r"(?i)(?<=[a-z]{3})(?:gallons|lit(?:er|re)s|m3)\b", r" \g<0>", text)
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text)
    text = re.sub(r"(?<=\b\d\d)(?=[a-zA-Z]{2})|(?<=000)(?=[a-zA-Z]{2}|m3)", " ", text)
    return _TOKEN.findall(text)


def _is_bare_factor(size: float) -> bool:
    return is_power_of_ten(size) and not 1 <= size < _LEAST_BARE_FACTOR


def _touches_a_unit(text: str) -> bool:
    """Return whether text that is no unit holds a piece of one."""
    has_amount = any(parse_unit(token) for token in _tokens(text))
    has_time = any(map(parse_time, _PER_TIME.findall(text)))
    return has_amount or has_time or _is_bare_factor(parse_factor(text) or 1)


def _among_words(text: str, outside: str, names_values: bool, numbers_name: bool) -> NamedUnit:
    """Look for a unit in what stands outside the brackets."""
    tokens = _tokens(outside)
    if any(map(_FOREIGN_WORDS.fullmatch, tokens)):
        return NamedUnit(text, outside, is_foreign=True)
    span = _longest_unit(tokens, names_values or "³" in outside)
    if span is None:
        doubts = [token for token in tokens[1:] if token.lower() in AMBIGUOUS and token != "t"]
        return NamedUnit(text, outside, doubt=doubts[0] if doubts and names_values else None)
    first, stop, unit = span
    before = tokens[:first]
    after = tokens[stop:]
    named = NamedUnit(text, " ".join([*before, *after]), unit)
    if after and after[0].lower() in ("/", "per"):
        if is_foreign(" ".join(after[:3])):
            return NamedUnit(text, outside, is_foreign=True)
        return named._replace(doubt=" ".join(tokens[first : stop + 2]))
    if after and not unit.seconds and (seconds := parse_time(after[0])):
        return named._replace(maybe_per=seconds)

    # What is left is a number before the unit, which may be a factor or a part of a name.
    size = parse_factor(before[-1]) if before else None
    if size is None:
        return _with_surroundings(named)
    stands_first = len(before) == 1
    if numbers_name and (size < _LEAST_FACTOR_IN_NAME or stands_first or not names_values):
        return _with_surroundings(named)
    if _is_bare_factor(size) and (names_values or stands_first):
        rest = " ".join([*before[:-1], *after])
        return NamedUnit(text, rest, replace(unit, factor=unit.factor * size))
    is_large = size >= _LEAST_BARE_FACTOR and size not in _YEARS
    if _is_bare_factor(size) or (names_values and (size == 10 or is_large)):
        return named._replace(doubt=" ".join(tokens[first - 1 : stop]))
    return named


class _Span(NamedTuple):
    first: int
    stop: int
    unit: Unit


def _longest_unit(tokens: list[str], names_values: bool) -> _Span | None:
    """Return the most tokens in a row that are a unit. A bare number is left out of them."""
    for length in range(min(len(tokens), _MOST_TOKENS), 0, -1):
        for first in range(len(tokens) - length, -1, -1):
            span = tokens[first : first + length]
            if re.fullmatch(r"[\d.,]+", span[0]) or not (unit := parse_unit(" ".join(span))):
                continue
            is_credible = names_values or _is_unmistakable(span)
            if is_credible and not _may_be_a_tariff(span, unit):
                return _Span(first, first + length, unit)
    return None


def _may_be_a_tariff(span: list[str], unit: Unit) -> bool:
    """Return whether a flow is spelt like "kWh day", with nothing to say that it is per day."""
    if not unit.seconds or len(span) < 2 or not parse_time(span[-1]):
        return False
    is_abbreviated = len(span[-1]) <= _LONGEST_BARE or span[-1].lower() in ("sec", "min")
    return not is_abbreviated and parse_unit(" ".join(span[:-1])) is not None


def _is_unmistakable(span: list[str]) -> bool:
    word = "".join(span)
    if len(span) > 1 or len(word) > _LONGEST_BARE or not word.isascii():
        return True
    return word in ("kW", "Wh", "MW", "m3")


def _stands_out(token: str, text: str) -> bool:
    """Return whether a number or a word for one is written as a factor, and not as part of a name."""
    if not re.fullmatch(r"[\d.,]+", token):
        return token.lower() not in _ALSO_NAMES or f"({token})" in text
    is_introduced = re.search(rf"(?:[(\[/]|\bin |\bper )\s*{re.escape(token)}\b", text)
    return is_introduced is not None and token.endswith("00")


def _with_surroundings(named: NamedUnit) -> NamedUnit:
    """Take in a factor or a time that stands apart from the unit."""
    unit = named.unit
    if unit is None:
        return named
    tokens = _tokens(named.rest)
    for place, token in enumerate(tokens):
        size = parse_factor(token)
        if size is None or not _stands_out(token, named.rest):
            continue
        divides = place > 0 and tokens[place - 1].lower() in ("/", "per")
        if divides or not is_power_of_ten(size) or unit.factor not in (1, size):
            return named._replace(doubt=named.rest)
        named = named._replace(unit=replace(unit, factor=size), rest=named.rest.replace(token, ""))
    for word in _PER_TIME.findall(named.rest):
        if is_foreign(f"per {word}"):
            return named._replace(unit=None, is_foreign=True)
        if (seconds := parse_time(word)) and not unit.seconds and len(word) > 1:
            return named._replace(per=seconds)
    return named
