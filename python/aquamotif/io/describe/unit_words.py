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
_FOREIGN_WORDS = frozenset(
    [
        "psi",
        "kpa",
        "mbar",
        "degc",
        "degf",
        "celsius",
        "fahrenheit",
        "ntu",
        "ppm",
        "dbm",
        "mm",
        "gpcd",
        "lpcd",
    ]
)
AMBIGUOUS = frozenset(
    [
        "mg",
        "cm",
        "ml",
        "mcf",
        "mcm",
        "kcm",
        "t",
        "tonnes",
        "tons",
        "units",
        "therms",
        "km3",
        "mm3",
        "cms",
        "gj",
        "mj",
    ]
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
_LONGEST_UNKNOWN = 10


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
    brackets = [(found, (found[1] or found[2]).strip()) for found in _BRACKETS.finditer(text)]
    for found, inside in brackets:
        if unit := parse_unit(inside) or parse_unit(_NO_UNIT_WORDS.sub("", inside)):
            rest = (text[: found.start()] + text[found.end() :]).strip()
            return _with_surroundings(NamedUnit(rest or text, rest, unit))
    outside = _BRACKETS.sub("", text)
    named = _among_words(text, outside, names_values, numbers_name)
    for _, inside in brackets:
        words = _NO_UNIT_WORDS.sub("", inside).strip()
        if named.unit and (factor := parse_factor(words)) and is_power_of_ten(factor):
            named = named._replace(unit=replace(named.unit, factor=named.unit.factor * factor))
        elif named.unit and (sort := parse_unit(f"{named.unit.amount} {words}")) and words:
            named = named._replace(
                unit=replace(sort, factor=named.unit.factor, seconds=named.unit.seconds)
            )
        elif words.lower() in AMBIGUOUS and (
            names_values or not is_foreign(words) or words.isupper()
        ):
            return named._replace(doubt=inside)
        elif is_foreign(words):
            return NamedUnit(text, outside, is_foreign=True)
        elif _touches_a_unit(words):
            return named._replace(doubt=inside)
        elif 1 < len(words) <= _LONGEST_UNKNOWN and not named.unit and not words.isdigit():
            named = named._replace(unknown=inside)
    return named


def _tokens(text: str) -> list[str]:
    text = re.sub(r"10([²³⁶])", r"10^\1", text)
    text = unicodedata.normalize("NFKC", text).replace("m^3", "m3")
    text = re.sub(
        r"(?i)([km]wh)(?![a-z])|(?<=[a-z]{3})(gallons|lit(?:er|re)s|m3)\b", r" \1\2 ", text
    )
    text = re.sub(
        r"(?<=[a-z]{2})(?=[A-Z])|(?<=\b\d\d)(?=[a-zA-Z]{2})|(?<=000)(?=[a-zA-Z]{2}|m3)", " ", text
    )
    return _TOKEN.findall(text)


def _touches_a_unit(text: str) -> bool:
    """Return whether text that is no unit holds a piece of one."""
    tokens = _tokens(text)
    factor = parse_factor(text)
    has_amount = any(parse_unit(token) for token in tokens if len(token) > 1 or token in "Ll")
    per_time = any(parse_time(word) for word in _PER_TIME.findall(text))
    return (
        has_amount
        or per_time
        or bool(factor and factor >= _LEAST_BARE_FACTOR and is_power_of_ten(factor))
    )


def _among_words(text: str, outside: str, names_values: bool, numbers_name: bool) -> NamedUnit:
    tokens = _tokens(outside)
    if set(map(str.lower, tokens)) & _FOREIGN_WORDS or set(tokens) & set("$€£%°"):
        return NamedUnit(text, outside, is_foreign=True)
    span = _longest_unit(tokens, names_values or "³" in outside)
    if span is None:
        doubts = [token for token in tokens[1:] if token.lower() in AMBIGUOUS and token != "t"]
        return NamedUnit(text, outside, doubt=doubts[0] if doubts and names_values else None)
    first, stop, unit = span
    before, after = tokens[:first], tokens[stop:]
    if after and is_foreign(" ".join(after[:3])) and after[0].lower() in ("/", "per"):
        return NamedUnit(text, outside, is_foreign=True)
    named = NamedUnit(text, " ".join([*before, *after]), unit)
    if after and after[0].lower() in ("/", "per"):
        return named._replace(doubt=" ".join(tokens[first : stop + 2]))
    if after and (seconds := parse_time(after[0])) and not unit.seconds:
        return named._replace(maybe_per=seconds)
    size = parse_factor(before[-1]) if before else None
    if size is None or (numbers_name and (size < 1000 or len(before) == 1 or not names_values)):
        return _with_surroundings(named)
    is_factor = is_power_of_ten(size) and not 1 <= size < _LEAST_BARE_FACTOR
    if is_factor and (names_values or len(before) == 1):
        return NamedUnit(
            text, " ".join([*before[:-1], *after]), replace(unit, factor=unit.factor * size)
        )
    if is_factor or (
        names_values and (size == 10 or size >= _LEAST_BARE_FACTOR) and not 1990 <= size < 2100
    ):
        return named._replace(doubt=" ".join(tokens[first - 1 : stop]))
    return named


def _longest_unit(tokens: list[str], names_values: bool) -> tuple[int, int, Unit] | None:
    """Return the first token, the one past the last, and the unit. A bare number is left out of it."""
    for length in range(min(len(tokens), _MOST_TOKENS), 0, -1):
        for first in range(len(tokens) - length, -1, -1):
            span = tokens[first : first + length]
            if re.fullmatch(r"[\d.,]+", span[0]) or not (unit := parse_unit(" ".join(span))):
                continue
            if not _may_be_a_tariff(span, unit) and (
                names_values or _is_unmistakable(span, tokens)
            ):
                return first, first + length, unit
    return None


def _may_be_a_tariff(span: list[str], unit: Unit) -> bool:
    """Return whether a flow is spelt like "kWh day", with nothing to say that it is per day."""
    if not unit.seconds or len(span) < 2 or not parse_time(span[-1]):
        return False
    is_abbreviated = len(span[-1]) <= _LONGEST_BARE or span[-1].lower() in ("sec", "min")
    return not is_abbreviated and parse_unit(" ".join(span[:-1])) is not None


def _is_unmistakable(span: list[str], tokens: list[str]) -> bool:
    word = "".join(span)
    if len(span) > 1 or len(word) > _LONGEST_BARE or not word.isascii():
        return True
    return word in ("kW", "Wh", "MW") or (word == "m3" and len(tokens) > 1)


def _stands_out(token: str, text: str) -> bool:
    """Return whether a number or a word for one is written as a factor, and not as part of a name."""
    if not re.fullmatch(r"[\d.,]+", token):
        return token.lower() not in ("mil", "miles", "tis", "mega", "kilo", "centum")
    return re.search(
        rf"(?:[(\[/]|\bin |\bper )\s*{re.escape(token)}\b", text
    ) is not None and token.endswith("00")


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
