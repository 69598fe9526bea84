"""What each column of a table is, in which unit, and how its dates and numbers are spelt."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from aquamotif.data.units import Unit

ESTIMATED = (
    r"(?i)^\s*(e|s|.*(estim|sch.{1,2}tz|geschat|stimat|interpol|substitut|ersatz).*|est\.?)\s*$"
)
"""The cells of a column of statuses that call a reading an estimate."""


class Form(StrEnum):
    LONG = "a row for each reading"
    WIDE = "a column for each meter"
    ACROSS = "a column for each time"
    SLOTS = "a grid of times"


class Role(StrEnum):
    TIME = "time"
    UNTIL = "end of the interval"
    METER = "meter"
    VALUE = "value"
    PREVIOUS = "previous reading"
    """It is taken from the value."""
    UNIT = "unit"
    FLAG = "estimate flag"
    MULTIPLIER = "multiplier"
    FILTER = "filter"
    UNUSED = "not used"


class Check(StrEnum):
    """What must hold on every row for a column to stay unused."""

    IS_ONE = "is one"
    """It is named as a multiplier."""
    IS_NO_FACTOR = "is no factor"
    """It is 1 in the sample, and another power of ten would show it to be a multiplier."""
    IS_CONSTANT = "is constant"
    """Otherwise it could be a meter."""
    ADDS_NOTHING = "adds nothing"
    """It repeats the values, so it must not have water where they have none."""


@dataclass(frozen=True, kw_only=True)
class ColumnSpec:
    place: int
    header: str
    role: Role
    remark: str = ""
    """Why it is not used."""
    check: Check | None = None
    constant: float | None = None
    unit: Unit | None = None
    kind: str | None = None
    """The kind of value that its name suggests."""
    meter: str | None = None
    """Its meter's id; beside a column of ids, what tells it from the other columns of values."""
    key: int = 0
    """Across, the key of its time. In slots, what it adds to the key of its row."""
    kept: tuple[str, ...] | None = None
    """The cells that `where` keeps."""

    def __str__(self) -> str:
        return repr(self.header) if self.header else f"column {self.place}"


class Spelling(StrEnum):
    """How the first column of a stamp is written."""

    TEXT = "text"
    DIGITS = "digits"
    EPOCH = "epoch"
    SERIAL = "spreadsheet number"
    SPAN_START = "start of a span"
    SPAN_END = "end of a span"
    CLOCK = "time of day"
    """The days are then in the header."""
    MONTH = "name of a month"
    """The years are then in the header."""
    PARTS = "year"
    """It is the year, and any further columns are the month, day, hour and minute."""


@dataclass(frozen=True, kw_only=True)
class StampSpec:
    places: tuple[int, ...]
    """The stamp; or a date, a time of day and perhaps a minute; or parts of the date."""
    spelling: Spelling = Spelling.TEXT
    clock_is_hhmm: bool = False
    """Whether a time of day such as 130 is half past one."""
    slot_minutes: int | None = None
    """The length of a period, if the time of day is its number from 1."""
    offset: int | None = None
    """The minutes ahead of UTC, if the header gives them."""
    midnight_ends_day: bool = False
    """Whether 00:00 stands under the date of the day before."""


@dataclass(frozen=True, kw_only=True)
class TableSpec:
    """How one table is read."""

    form: Form
    first_row: int
    width: int
    columns: tuple[ColumnSpec, ...]
    time: StampSpec | None
    """None in the form `ACROSS`."""
    until: StampSpec | None
    own_meter: str | None = None
    """The id of a table that is one series."""
    flag_is_boolean: bool = False
    units_in_cells: bool = False
    unit: Unit | None = None
    """The unit of the whole source, to which the values are converted."""
    unnamed_unit: Unit | None = None
    """That of values that name none, or none that is understood."""
    title_unit: Unit | None = None
    decimal: str = "."
    """The mark that is decimal in a number such as 1,234 or 1.234."""
    decimal_is_given: bool = False
    """If so, numbers that need the other mark are unreadable."""
    usual_decimal: str = "."
    """The mark that files like this one use."""
    markers: tuple[str, ...] = ()
    """The user's markers for no value."""
    dayfirst: bool | None = None
    """What the header says of the order of day and month."""
    says_end: bool = False
    """Whether the header says that a stamp ends its interval."""
    says_read: bool = False
    """Whether the header calls the stamp a date of reading, which ends the period of a bill."""
    is_ranked: bool = False
    """Whether it matters how late the table reaches, because the latest of several wins."""

    def having(self, role: Role) -> list[ColumnSpec]:
        return [column for column in self.columns if column.role == role]

    @cached_property
    def values(self) -> list[ColumnSpec]:
        return self.having(Role.VALUE)

    @cached_property
    def filters(self) -> list[ColumnSpec]:
        return [column for column in self.columns if column.kept is not None]

    @cached_property
    def wanted(self) -> list[int]:
        """The places of the table's own columns that are parsed."""
        own = self.columns[: self.width]
        return [column.place for column in own if column.role != Role.UNUSED or column.check]
