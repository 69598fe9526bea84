"""Going through the rows of some tables, and merging what was seen. In memory or streamed, it is this."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from aquamotif import _core
from aquamotif._base.alignment import laid_out
from aquamotif._base.errors import InputError
from aquamotif._base.gappy import Flags, Floats
from aquamotif._base.progress import track
from aquamotif._base.threads import count_threads, ordered_map
from aquamotif.io.cells import stamps
from aquamotif.io.cells.stamps import NO_STAMP, Ints
from aquamotif.io.cells.text import Codes, look_up
from aquamotif.io.observed import Observed
from aquamotif.io.parse.batches import Parsed, Records, parse_batch
from aquamotif.io.sources.table import WHOLE_TABLE, Batch, Part, Table, reading
from aquamotif.io.spec import TableSpec

MOST_STAMPS = 1 << 25
SECOND_BITS = 6
"""A stamp in the ledger is its minute's code, and then these bits of seconds."""
_HOPELESS = 100_000
"""After so many unreadable cells, the rest of a table that will be refused is not read."""
_MOST_PARSERS = 8
"""One thread enters what they parse, and more would only hold their batches in memory."""


class Sink(Protocol):
    """Where records go: a `_core.Ledger`, or files when they do not fit in memory."""

    def add(
        self, meters: Codes, stamps: Codes, values: Floats, estimated: Flags | None
    ) -> None: ...


class Piece(NamedTuple):
    """Some rows that any thread or machine can read by itself."""

    table: Table
    spec: TableSpec
    part: Part = WHOLE_TABLE


@dataclass
class Codebook:
    """Numbers the meters and the stamps."""

    meters: dict[str, int] = field(default_factory=dict)
    is_closed: bool = False
    """Whether meters that it does not have already are passed over."""
    kinds: dict[str, str | None] = field(default_factory=dict)
    """The kind that each meter's column suggests."""
    stamps: _core.StampCodes = field(default_factory=_core.StampCodes)
    phases: Ints = field(default_factory=lambda: np.zeros(900, np.int64))
    """How many stamps fall on each second of a quarter of an hour."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"stamps": self.stamps.stamps()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, stamps=_core.StampCodes())
        self.learn(*state["stamps"])

    def learn(self, keys: Ints, until: Ints) -> Codes:
        """Return the codes of some stamps, which get new ones if they have none."""
        return self.stamps.encode(laid_out(keys), laid_out(until))

    def code_of(self, meter: str, kind: str | None) -> int:
        if meter not in self.meters and not self.is_closed:
            self.meters[meter] = len(self.meters)
            self.kinds[meter] = kind
        return self.meters.get(meter, -1)

    def send(self, records: Records, sink: Sink) -> None:
        ids, kinds, of_meter, _ = records.meters
        known_code: Callable[[Any, int], int] = self.meters.get
        codes = np.fromiter(map(known_code, ids, repeat(-1)), np.int32, len(ids))
        for place in np.flatnonzero(codes < 0).tolist():
            if meter := ids[place]:
                codes[place] = self.code_of(meter, kinds[place])
        known = records.stamps.keys != NO_STAMP
        keys = records.stamps.keys[known]
        until = records.stamps.until[known]
        seconds = stamps.seconds_of(keys)
        self.phases += np.bincount(seconds % 900, minlength=900)
        # The ledger keeps the seconds itself, unless the length of a span depends on them.
        seconds = np.where(until == NO_STAMP, seconds % 60, 0)
        minutes = self.learn(keys - seconds * stamps.SECOND, until)
        if minutes.max(initial=0) >= MOST_STAMPS:
            raise InputError(
                f"the source has more than the limit of {MOST_STAMPS:,} distinct minutes or spans"
            )
        stamp_codes = np.full(len(known), -1, np.int32)
        stamp_codes[known] = (minutes << SECOND_BITS) + seconds

        def flat(cells: NDArray[Any]) -> NDArray[Any]:
            return np.broadcast_to(cells, records.values.shape).ravel()

        sink.add(
            flat(look_up(codes, of_meter)),
            flat(look_up(stamp_codes, records.stamps.codes)),
            records.values.ravel(),
            None if records.estimated is None else flat(records.estimated),
        )


def scan(
    pieces: list[Piece], book: Codebook, sink: Sink, n_jobs: int | None, label: str | None = None
) -> list[Observed]:
    """Send the records of some pieces to a sink, and return what else was seen in each."""
    seen = [Observed() for _ in pieces]

    def is_stopped(own: Observed) -> bool:
        return own.fault is not None or (own.n_unreadable > _HOPELESS and own.is_mostly_unreadable)

    def loaders() -> Iterator[tuple[int, Callable[[], Batch]]]:
        for number, (table, spec, part) in enumerate(pieces):
            with reading(table.name):
                for load in table.batches(spec.first_row, spec.wanted, spec.width, part):
                    if is_stopped(seen[number]):
                        break
                    yield number, load

    def parse(task: tuple[int, Callable[[], Batch]]) -> tuple[int, Parsed]:
        number, load = task
        table, spec, _ = pieces[number]
        with reading(table.name):
            return number, parse_batch(spec, list(table.folders.values()), load)

    n_threads = min(count_threads(n_jobs), _MOST_PARSERS)
    results: Iterable[tuple[int, Parsed]] = ordered_map(parse, loaders(), n_threads)
    for number, (records, observed) in track(results, label) if label else results:
        if not is_stopped(seen[number]):
            seen[number].absorb(observed)
            if records is not None:
                book.send(records, sink)
    return seen


def merge(parts: Iterable[Part], seen: Iterable[Observed]) -> list[Observed]:
    """Return what was seen in each table, given that of its parts in order."""
    tables: list[Observed] = []
    for part, own in zip(parts, seen, strict=True):
        if part.number == 0:
            tables.append(own)
        else:
            tables[-1].absorb(own)
    return tables
