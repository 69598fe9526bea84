"""What the words of a header say. They support what the cells show, and settle what those leave open."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property, lru_cache

from aquamotif.io.describe.unit_words import NamedUnit, find_unit

_WORDS = {
    "meter": r"(?:water|smart)?meters?|contador|compteur|contatore|(?:wasser)?za?e?hler(?:nummer|nr)?|medidor"
    r"|hidrometro|serial|matricola|ean|pod|pdr|pdl|cups|mpan|mprn|nmi|device|sensor|logger|station|entity|series"
    r"|meterid|deviceid|wodomierz|licznik|mittari|matare|счетчик",
    "owner": r"user|customer|consumer|account|household|house|home|property|premises?|connection|site|building"
    r"|client|cliente|kunden?|klant|utente|utenza|abonado|abonne|location|zone|dma|district|post(?:al|code)|zip",
    "customer": r"customers?|consumers?|accounts?|users?|households?|homes?|houses?|dwelling|flat|apartment|property"
    r"|premises?|tenant|hotel|clients?|cliente|kunden?\w*|klant\w*|utente|utenza|abonado|abonne|abone",
    "zone": r"zones?|zona|dmas?|districts?|distretto|distrito|sector|secteur|\w*gebiet|inflows?|inlet|production"
    r"|pumpage|zulauf",
    "id": r"id|ids|key|no|nr|num|number|numero|nummer|code|codigo|codice|ref|reference|name|identifier|uuid",
    "row": r"row|entry|record|rec|line|seq|sequence|idx|unnamed|pk|objectid|oid",
    "time": r"time|times|date|datetime|timestamp|stamp|ts|t|dt|epoch|unix\w*|day|month|period|datum|zeit\w*"
    r"|fecha|data|giorno|jour|horodatage|tijd\w*|czas|cas|aika|tid|tarih|дата|время|yearmonth",
    "year": r"year|yr|yyyy|jahr|annee|an|ano|anno|any|jaar|ar|rok|vuosi|yil|год",
    "month": r"month|mon|mm|monat|mois|mes|mese|maand|manad|miesiac|mesic|kuukausi|ay|месяц",
    "day": r"day|dd|tag|jour|dia|giorno|dag|dzien|den|paiva|gun|день",
    "hour": r"hour|hr|hh|he|stunde|heure|hora|ora|uur|timme|godzina|hodina|tunti|saat|час",
    "minute": r"minute|min|minuto|minuut|minuta",
    "slot": r"interval|period|slot|quarter|sp|periodo|periode",
    "end": r"end|ending|ends|until|to|thru|through|he|bis|ende|fin|fine|fim|hasta|tot|eind\w*|do|slut|till",
    "register": r"register|readings?|read|index|cum\w*|totali[sz]er|counter|odometer|\w*stand"
    r"|lectura|lettura|leitura|indice|acumulado|odczyt|stav|lukema|показания",
    "cumulative": r"cum\w*",
    "volume": r"volumes?|vol|consumption|consumed|usage|use|used|demand|diff|difference|delta|quantity|qty"
    r"|\w*verbrauch|\w*verbruik|\w*gebruik|consumos?|consumi|consum|consommation|conso|volumen|menge"
    r"|zuzycie|spotreba|\w*kulutus|\w*forbrukning|\w*forbruk|\w*forbrug|tuketim\w*|fogyasztas|потребление"
    r"|\w*用水量|\w*使用量",
    "flow": r"flows?|flowrate|inflows?|debit|caudal|portata|durchfluss|debiet|vazao|przeplyw|prutok|virtaama|\w*流量",
    "value": r"values?|val|wert|messwert|valor|valore|valeur|waarde|state|measurement|water|energy",
    "water": r"water\w*|\w*wasser\w*|agua|aigua|eaux?|acqua|vatten|vann|vand|vesi|su|viz|wod[ay]|vod[ay]|вод[аы]",
    "gas": r"gas|gaz|erdgas|aardgas|dogalgaz|plyn|kaasu|gas(?:verbr|za|me)\w*|газ",
    "electricity": r"elec|ele[ck]tri\w*|eletri\w*|elettri\w*|strom\w*|stroom|prad|sahko|power|kwh",
    "heat": r"heat|heating|steam|\w*wa?e?rme|warmte|chaleur|fuel|oil",
    "measure": r"temp|\w*temperat\w*|tmax|tmin|tavg|pressure|\w*druck|druk|presion|pression[e]?|battery|voltage"
    r"|signal|rssi|snr|lat|latitude|lon|lng|longitude|costs?|price|charges?|fees?|amount|\w*kosten|\w*preis"
    r"|prijs|cout|prix|montant|precio|importe|costo|eur|usd|gbp|caloric|diameter|size|area|occupants|population"
    r"|level|rain|rainfall|precip\w*|turbidity|chlorine|conductivity|humidity|wind|windspeed|ph|days|duration|percent|pct|ratio"
    r"|count|accounts|hdd|cdd|rate|tax",
    "comparison": r"forecast\w*|predict\w*|expected|projected|planned|budget|target|baseline|prognos\w*|previs\w*"
    r"|previous|prev|prior|min|minimum|max|maximum|peak|std|stdev|rolling|moving|lag|limit|threshold|allowance|neighbou?r\w*|similar|efficient",
    "also_a_name": r"target|max|min|peak|prior",
    "remark": r"comments?|notes?|description|remarks?|address|weekday|season",
    "label": r"type|\w*period|resolution|granularity|channel|direction|tariff|variable|parameter|class|category"
    r"|metric|quantity|register",
    "flag": r"status|quality|flag|estim\w*|valid\w*|method|qualit\w*|read(?:ing)? type",
    "unit": r"units?|uom|einheit|masseinheit|unite|unidad|unidade|unita|eenheid|enhet|enhed|yksikko|jednost?ka"
    r"|jednotka|birim|единица|単位|单位",
    "total": r"(?:grand )?totals?|totaal|totale|sum|summe|summary|gesamt|suma|razem|celkem|итого",
    "factor": r"multiplier|mult|factor|\w*faktor|facteur|fattore|multiplicador|multiplicateur|coefficient|mnoznik",
    "transfer": r"receiv\w*|recept\w*|recv|upload\w*|export\w*|import\w*|communicat\w*|created|updated|fetch\w*"
    r"|download\w*|modified|insert\w*|ingest\w*|sync\w*|sent|transmi\w*|empfang\w*|due|paid|invoice\w*|install\w*",
    "filler": r"the|of|in|per|de|du|del|da|di|la|and|over|avg|average|mean|net|actual|measured|metered|current"
    r"|last|daily|hourly|monthly|air|outdoor|outside|ambient|billed|present|raw|data|from|your|my",
}
_PATTERNS = {topic: re.compile(rf"\b(?:{words})\b") for topic, words in _WORDS.items()}
_ID = re.compile(
    rf"(?:(?:{_WORDS['meter']}|{_WORDS['owner']}|{_WORDS['id']}|water|n|de|du|del) ?)+"
)
_IN_NAMES_TOO = (
    "customer",
    "zone",
    "owner",
    "id",
    "also_a_name",
    "remark",
    "transfer",
    "gas",
    "electricity",
    "heat",
)
"""The topics whose words may be the whole name of a meter, as "House" is."""
_GENERAL = re.compile(
    "|".join(pattern.pattern for topic, pattern in _PATTERNS.items() if topic not in _IN_NAMES_TOO)
)
_SUPPLIES = ("water", "gas", "electricity", "heat")
_MINUTES = re.compile(
    r"(\d\d?)[:.h](\d\d)(?::00)?(?: ?([ap])m)?(?: ?(?:-|\u2013|to) ?\d\d?[:.h]\d\d(?::00)?)?"
)
_DIGITS = re.compile(r"[0-9]+")
_LONGEST_OFFSET = 14 * 60


@lru_cache(maxsize=4096)
def plain_words(text: str) -> str:
    """Return text in lower case and without accents, with a space between its words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-zD])", " ", text)
    letters = "".join(
        c for c in unicodedata.normalize("NFKD", spaced) if not "\u0300" <= c <= "\u036f"
    )
    return " ".join(re.findall(r"[^\W\d_]+|\d+", letters.lower().replace("ł", "l")))


def says(text: str, *topics: str) -> bool:
    # Thousands of ids differ only in their digits, which say nothing.
    return _says(_DIGITS.sub("0", text), topics)


@lru_cache(maxsize=4096)
def _says(text: str, topics: tuple[str, ...]) -> bool:
    words = plain_words(text)
    return any(_PATTERNS[topic].search(words) for topic in topics)


@dataclass(frozen=True)
class Header:
    text: str
    is_numbered: bool = False
    """Whether another header differs from it only in its digits, which then name and are no factor."""

    @cached_property
    def words(self) -> str:
        return plain_words(self.text)

    def says(self, *topics: str) -> bool:
        return says(self.text, *topics)

    def is_only(self, topic: str) -> bool:
        return _PATTERNS[topic].fullmatch(plain_words(self.name)) is not None

    @cached_property
    def own_words(self) -> list[str]:
        """The words that are neither its unit nor general ones, and so may name a meter."""
        return _GENERAL.sub("", plain_words(self.named_unit.rest)).split()

    def is_about(self, *topics: str) -> bool:
        """Return whether it is on a topic, and is not the name of a meter that mentions one."""
        if not says(self.named_unit.rest, *topics):
            return False
        others = [word for word in self.own_words if not says(word, *topics)]
        return all(len(word) == 1 or word.isdigit() for word in others)

    @property
    def says_otherwise(self) -> bool:
        """Whether it mentions something else that is measured, or an amount for comparison."""
        return says(self.named_unit.rest, "measure", "comparison")

    @property
    def is_comparison(self) -> bool:
        return says(self.named_unit.rest, "comparison")

    @property
    def names_values(self) -> bool:
        return bool(self.kind or self.named_unit.unit or self.says("value"))

    @property
    def names_rows(self) -> bool:
        """Whether it is named as a key or a counter would be."""
        return (self.is_id and self.says("id")) or self.is_about("row")

    @property
    def may_name_a_meter(self) -> bool:
        return self.says("meter", "owner") or "#" in self.shape

    @cached_property
    def supply(self) -> str | None:
        """Which of water, gas, electricity and heat it names."""
        return next((topic for topic in _SUPPLIES if says(self.named_unit.rest, topic)), None)

    @property
    def only_supply(self) -> str | None:
        """Its supply, unless that is only a word in a name such as "Gas Street"."""
        return self.supply if self.supply and self.is_about(self.supply) else None

    @property
    def is_id(self) -> bool:
        """Whether it names the id of something, in whatever other words."""
        if not self.says("meter", "owner", "id"):
            return False
        ends_in_id = self.words.endswith((" id", " key", " uuid", " identifier"))
        return ends_in_id or _ID.fullmatch(self.words) is not None

    @cached_property
    def kind(self) -> str | None:
        """The kind of value that its words suggest."""
        if self.says("cumulative"):
            return "register"
        return next((kind for kind in ("volume", "register", "flow") if self.says(kind)), None)

    @cached_property
    def named_unit(self) -> NamedUnit:
        names_values = self.says("volume", "register", "flow", "value", "total")
        return find_unit(self.text, names_values, self.is_numbered or self.says("meter", "owner"))

    @property
    def name(self) -> str:
        """The text without a unit in brackets."""
        return self.named_unit.name

    @cached_property
    def shape(self) -> str:
        return shape_of(self.name)

    @property
    def offset(self) -> int | None:
        """The minutes ahead of UTC, if it says that its times are on a fixed clock."""
        found = re.search(
            r"(?:(?<![a-zA-Z])(?i:utc|gmt)|(?<=[a-z])U(?:tc|TC))"
            r" ?(?:([-+])(\d\d?):?(\d\d)?)?(?![a-zA-Z])",
            self.text,
        )
        if not found or re.search(r"\b(bst|dst)\b", self.words):
            return None
        minutes = 60 * int(found[2] or 0) + int(found[3] or 0)
        if minutes > _LONGEST_OFFSET:
            return None
        return -minutes if found[1] == "-" else minutes

    @property
    def minutes(self) -> int | None:
        """The minutes after midnight, if it is a time of day or a range that begins at one."""
        found = _MINUTES.match(self.text.lower()) and _MINUTES.fullmatch(self.name.lower())
        if not found:
            return None
        hour = int(found[1])
        if found[3]:
            hour = hour % 12 + 12 if found[3] == "p" else hour % 12
        return hour * 60 + int(found[2])

    @property
    def dayfirst(self) -> bool | None:
        """The order of day and month, if it spells out the form of its dates."""
        found = re.search(r"\b(dd mm|tt mm|jj mm|gg mm|mm dd) (?:yy|jj|aa)", self.words)
        return None if not found else found[1] != "mm dd"


def shape_of(name: str) -> str:
    """Return a name with "#" for whatever varies within a series of ids.

    >>> shape_of("M007"), shape_of("Flat B"), shape_of("9348c9bb-77aa"), shape_of("Bakery")
    ('M#', 'Flat #', '#-#', 'Bakery')
    """
    name = re.sub(r"\b(?=[a-f]*\d)[0-9a-f]{4,}\b|(?<=-)[0-9a-f]{4}(?=-)", "#", name)
    name = re.sub(r"\d+", "#", name)
    # Beside a number a letter tells series apart, as in F_1 and P_1.
    return name if "#" in name else re.sub(r"(?<![^\W_])[A-Za-z](?![^\W_])", "#", name)
