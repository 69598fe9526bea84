"""The names of the months."""

import unicodedata
from functools import cache

_NAMES = (
    "january february march april may june july august september october november december",
    "januar februar marz april mai juni juli august september oktober november dezember",
    "janner feber maerz april mai juni juli august sept oktober november dezember",
    "januari februari maart april mei juni juli augustus september oktober november december",
    "januari februari mars april maj juni juli augusti september oktober november desember",
    "jan feb mrz apr mai jun jul aug sep okt nov dez",
    "jan feb mrt apr mei jun jul aug sep okt nov dec",
    "januar februar marts april maj juni juli august september oktober november december",
    "janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "gener febrer marc abril maig juny juliol agost setembre octubre novembre desembre",
    "janeiro fevereiro marco abril maio junho julho agosto setembro outubro novembro dezembro",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "styczen luty marzec kwiecien maj czerwiec lipiec sierpien wrzesien pazdziernik listopad grudzien",
    "stycznia lutego marca kwietnia maja czerwca lipca sierpnia wrzesnia pazdziernika listopada grudnia",
    "januari februari maret april mei juni juli agustus september oktober november desember",
    "januari februari mac april mei jun julai ogos september oktober november disember",
    "ocak subat mart nisan mayis haziran temmuz agustos eylul ekim kasim aralik",
    "tammikuu helmikuu maaliskuu huhtikuu toukokuu kesakuu heinakuu elokuu syyskuu lokakuu marraskuu joulukuu",
    "январь февраль март апрель маи июнь июль август сентябрь октябрь ноябрь декабрь",
    "января февраля марта апреля мая июня июля августа сентября октября ноября декабря",
)
"""Without accents. Where a short form begins two names, the earlier language has it."""
_SHORTEST = 3


@cache
def _by_beginning() -> dict[str, int]:
    numbers: dict[str, int] = {}
    for names in _NAMES:
        for number, name in enumerate(names.split(), 1):
            for length in range(_SHORTEST, len(name) + 1):
                numbers.setdefault(name[:length], number)
    return numbers


def month_number(word: str) -> int:
    """Return the number of a month's name or of its beginning, and 0 for any other word.

    >>> [month_number(word) for word in ("Sept.", "März", "Mai", "Main", "Junction")]
    [9, 3, 5, 0, 0]
    """
    letters = unicodedata.normalize("NFKD", word.rstrip(".").lower().replace("\u0131", "i"))
    return _by_beginning().get("".join(c for c in letters if not unicodedata.combining(c)), 0)
