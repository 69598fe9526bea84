"""From the rows of tables to records of meter, stamp and value."""

from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from aquamotif import _core
from aquamotif._base.alignment import laid_out
from aquamotif._base.checks import listed
from aquamotif._base.errors import InputError
from aquamotif._base.progress import track
from aquamotif._base.threads import ordered_map
from aquamotif.data.notes import Note
from aquamotif.io import stamps
from aquamotif.io.coding import Coded, Coder, Codes
from aquamotif.io.layout import Layout
from aquamotif.io.measures import Measures
from aquamotif.io.options import Options
from aquamotif.io.stamps import NO_STAMP, Ints
from aquamotif.io.tables import Part, Table
from aquamotif.io.trouble import Trouble

MOST_STAMPS = 1 << 25


class Sink(Protocol):
    """Where records go: a `_core.Ledger`, or files when they do not fit in memory."""

    def add(
        self,
        meters: Codes,
        stamps: Codes,
        values: NDArray[np.float64],
        estimated: NDArray[np.bool_] | None,
    ) -> None: ...


@dataclass
class Records:
    """What has been read of a source."""

    sink: Sink
    options: Options
    meters: dict[str, int] = field(default_factory=dict)
    closed: bool = False
    """Whether meters that are not among `meters` already are passed over."""
    quiet: bool = False
    troubles: dict[str, Trouble] = field(default_factory=dict)
    stamps: _core.StampCodes = field(default_factory=_core.StampCodes)
    hints: dict[str, str | None] = field(default_factory=dict)
    """The kind that each meter's column suggests."""
    notes: list[Note] = field(default_factory=list)
    phases: Ints = field(default_factory=lambda: np.zeros(900, np.int64))
    """How many stamps fall on each second of a quarter of an hour."""
    zone: Any = None
    """The zone that typed stamps carry."""

    def __post_init__(self) -> None:
        self.measures = Measures(self.options)

    def read(self, table: Table, layout: Layout, own_id: str | None, part: Part) -> None:
        """Add a part of a table's rows. `own_id` names its meter if it is a single series."""
        coder = Coder(table, layout, self.measures, own_id, listed(self.options.missing))
        batches = table.batches(layout.first_row, layout.wanted, layout.width, part)
        results = ordered_map(coder.code, batches, self.options.n_jobs)
        trouble = Trouble((layout.first_row - table.has_names) * (part[0] == 0), table.row_word)
        for coded in results if self.quiet else track(results, "Reading"):
            self._add(coded, coder)
            trouble += coded.trouble
            if trouble.n_unreadable > 100_000 and trouble.is_too_much:
                trouble.notes(table.name)
        if trouble.n_unreadable or trouble.left_out or part[1] > 1:
            known = self.troubles.get(table.name)
            self.troubles[table.name] = known + trouble if known else trouble

    def learn(self, known: tuple[Ints, Ints]) -> Codes:
        """Take over the stamps of other records, and return the codes that they have here."""
        return self.stamps.encode(laid_out(known[0]), laid_out(known[1]))

    def report_troubles(self) -> None:
        """Note what could not be read, or refuse the source if that is much."""
        self.notes += [
            note for name, trouble in self.troubles.items() for note in trouble.notes(name)
        ]

    def _add(self, coded: Coded, coder: Coder) -> None:
        codes = [self.meters.get(meter, -1) if meter else -1 for meter in coded.meter_ids]
        for index, meter in enumerate(coded.meter_ids) if -1 in codes and not self.closed else ():
            if meter and codes[index] < 0:
                codes[index] = self.meters.setdefault(meter, len(self.meters))
                self.hints[meter] = coder.hint(index)
        known = coded.keys != NO_STAMP
        keys, until, seconds = (
            coded.keys[known],
            coded.until[known],
            stamps.seconds_of(coded.keys[known]),
        )
        self.phases += np.bincount(seconds % 900, minlength=900)
        # The ledger keeps the seconds itself, unless the length of a span depends on them.
        seconds = np.where(until == NO_STAMP, seconds % 60, 0)
        minutes = self.stamps.encode(keys - seconds * stamps.SECOND, until)
        if minutes.max(initial=0) >= MOST_STAMPS:
            raise InputError(
                f"the source has more than the limit of {MOST_STAMPS:,} distinct minutes or spans"
            )
        stamp_codes = np.full(len(known), -1, np.int32)
        stamp_codes[known] = minutes * 64 + seconds

        def flat(cells: NDArray[Any]) -> NDArray[Any]:
            return np.broadcast_to(cells, coded.values.shape).ravel()

        self.sink.add(
            flat(np.array(codes, np.int32).take(coded.meters)),
            flat(stamp_codes.take(coded.stamps)),
            coded.values.ravel(),
            None if coded.estimated is None else flat(coded.estimated),
        )
        self.zone = self.zone or coded.zone
