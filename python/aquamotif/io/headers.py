"""What a column's name says about it. The values decide first; names settle what they leave open."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

from aquamotif.data.units import Unit, parse_unit

_WORDS = {
    "meter": r"(?:water|smart)?meters?|contador|compteur|contatore|(?:wasser)?za?e?hler|medidor|hidrometro"
    r"|serial|matricola|ean|pod|pdr|pdl|cups|mpan|mprn|device|sensor|logger|station|entity|series",
    "owner": r"user|customer|consumer|account|household|house|home|property|premises?|connection|site"
    r"|client|cliente|kunden?|klant|utente|utenza|abonado|abonne|location|zone|dma|district",
    "id": r"id|ids|key|no|nr|num|number|numero|nummer|code|codigo|codice|ref|reference|name|identifier|uuid",
    "time": r"time|times|date|datetime|timestamp|stamp|ts|t|dt|epoch|unix|day|month|period|datum|zeit\w*"
    r"|fecha|data|giorno|jour|horodatage|tijd\w*",
    "hour": r"hour|hr|he|stunde|heure|hora|ora|uur",
    "end": r"end|ending|ends|until|to|he|bis|ende|fin|fine|fim|hasta|tot|eind\w*",
    "register": r"register|readings?|read|index|cumulative|cum|totali[sz]er|counter|odometer|\w*stand"
    r"|lectura|lettura|leitura|indice|acumulado",
    "volume": r"volumes?|vol|consumption|consumed|usage|use|used|demand|diff|difference|delta|quantity"
    r"|verbrauch|\w*verbruik|consumo|consommation|conso|volumen|menge",
    "flow": r"flow|flowrate|rate|inflow|debit|caudal|portata|durchfluss|debiet|vazao",
    "value": r"values?|val|amount|wert|messwert|valor|valore|valeur|waarde|state|measurement",
    "other": r"temp|temperatur\w*|pressure|battery|voltage|signal|rssi|snr|lat|latitude|lon|lng|longitude|cost|price"
    r"|eur|usd|gbp|caloric|diameter|size|occupants|postcode|zip|year|weekday|previous|prev|comments?|notes?"
    r"|description|remarks?|address|level|rain\w*|turbidity|chlorine|conductivity|humidity|druck|ph",
    "label": r"type|\w*period|resolution|granularity|channel|direction|tariff|variable|parameter|class|category",
    "flag": r"status|quality|flag|estim\w*|valid\w*|method|qualit\w*|read(?:ing)? type",
    "unit": r"units?|uom|einheit|unite|unidad|unidade|unita|eenheid",
    "total": r"(?:grand )?totals?|totaal|totale|sum|summe|summary|gesamt",
    "factor": r"multiplier|mult|factor|faktor|multiplicador|coefficient",
    "transfer": r"receiv\w*|recept\w*|recv|upload\w*|export\w*|import\w*|communicat\w*|created|updated"
    r"|modified|insert\w*|ingest\w*|sync\w*|sent|transmi\w*|empfang\w*",
}
_PATTERNS = {topic: re.compile(rf"\b(?:{words})\b") for topic, words in _WORDS.items()}
_ID = re.compile(
    rf"(?:(?:{_WORDS['meter']}|{_WORDS['owner']}|{_WORDS['id']}|water|n|de|du|del) ?)+"
)
_MINUTES = re.compile(
    r"(\d\d?)[:.h](\d\d)(?::00)?(?: ?([ap])m)?(?: ?(?:-|\u2013|to) ?\d\d?[:.h]\d\d(?::00)?)?"
)


@dataclass(frozen=True)
class Header:
    text: str

    @cached_property
    def words(self) -> str:
        """The name in lower-case ASCII, with a space between its words."""
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-zD])", " ", self.text)
        plain = unicodedata.normalize("NFKD", spaced).encode("ascii", "ignore").decode()
        return " ".join(re.findall(r"[a-z0-9]+", plain.lower()))

    def says(self, *topics: str) -> bool:
        return any(_PATTERNS[topic].search(self.words) for topic in topics)

    def is_only(self, topic: str) -> bool:
        return _PATTERNS[topic].fullmatch(Header(self.name).words) is not None

    def is_about(self, *topics: str) -> bool:
        """Return whether the name is a short one on a topic, and not a meter's that mentions it."""
        return (
            self.says(*topics) and len(self.words.split()) <= 3 and not re.search(r"\d", self.words)
        )

    @property
    def is_id(self) -> bool:
        """Whether the name is made of nothing but words for a meter, its owner or a number."""
        return _ID.fullmatch(self.words) is not None

    @property
    def kind(self) -> str | None:
        """The kind of value that the name suggests."""
        if self.unit and self.unit.seconds:
            return "flow"
        said = [kind for kind in ("volume", "register", "flow") if self.says(kind)]
        return "register" if re.search(r"\bcum", self.words) else next(iter(said), None)

    @cached_property
    def _parts(self) -> tuple[str, Unit | None]:
        for found in re.finditer(r"\s*[(\[]([^()\[\]]+)[)\]]", self.text):
            if unit := parse_unit(found[1]):
                return (self.text.replace(found[0], "").strip() or self.text), unit
        # Without brackets, "meter L" and "m3" may be ids, so a short unit needs a word for a value.
        cuts = [0, *(found.end() for found in re.finditer(r"[\s_,/-]+", self.text[:80]))]
        if found_in := re.search(r"(?i)[ _]in[ _]([a-z]+3?)[ _]", self.text):
            return self.text, parse_unit(found_in[1])
        for cut in cuts if re.search(r"[A-Za-z]", self.text) else ():
            # In "DMA 10 L/s" the number is no factor.
            unit = (
                None if self.text[cut:].lstrip("x")[:1].isdigit() else parse_unit(self.text[cut:])
            )
            spelled_out = len(self.text) - cut > 2 or not self.text[cut:].isascii()
            if unit and (spelled_out or self.says("volume", "register", "flow", "value")):
                return self.text, unit
        return self.text, None

    @property
    def name(self) -> str:
        """The text without a unit in brackets."""
        return self._parts[0]

    @property
    def unit(self) -> Unit | None:
        return self._parts[1]

    @property
    def has_other_unit(self) -> bool:
        """Whether the name ends in brackets that hold no unit of volume or flow, as in "Rain (mm)"."""
        return self.unit is None and re.search(r"[(\[][^()\[\]]{1,8}[)\]]$", self.text) is not None

    @property
    def offset(self) -> int | None:
        """The minutes ahead of UTC, if the name says that its times are on a fixed clock."""
        found = re.search(
            r"(?i)(?<![a-z])(?:utc|gmt) ?(?:([-+])(\d\d?):?(\d\d)?)?(?![a-z])", self.text
        )
        if not found or re.search(r"\b(bst|dst)\b", self.words):
            return None
        minutes = 60 * int(found[2] or 0) + int(found[3] or 0)
        return None if minutes > 14 * 60 else -minutes if found[1] == "-" else minutes

    @property
    def minutes(self) -> int | None:
        """The minutes after midnight, if the name is a time of day or a range that begins at one."""
        found = _MINUTES.fullmatch(self.name.lower())
        if not found:
            return None
        hour = int(found[1]) if not found[3] else int(found[1]) % 12 + 12 * (found[3] == "p")
        return hour * 60 + int(found[2])

    @property
    def dayfirst(self) -> bool | None:
        """The order of day and month, if the name spells out the form of its dates."""
        found = re.search(r"\b(dd mm|tt mm|jj mm|gg mm|mm dd) (?:yy|jj|aa)", self.words)
        return None if not found else found[1] != "mm dd"
