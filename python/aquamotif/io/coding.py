"""From a batch of rows to records of meter, stamp and value, on any thread."""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from aquamotif._base.errors import InputError, Option
from aquamotif.data import units
from aquamotif.io import stamps
from aquamotif.io.columns import ESTIMATED, Column
from aquamotif.io.headers import Header
from aquamotif.io.layout import Layout
from aquamotif.io.measures import Measures
from aquamotif.io.numbers import bare, is_blank, parse_numbers
from aquamotif.io.stamps import NO_STAMP, Ints
from aquamotif.io.tables import Batch, Table, as_text, zone_of
from aquamotif.io.trouble import Trouble

Codes = NDArray[np.int32]


class Coded(NamedTuple):
    """A batch as records. Its codes broadcast against its values, and count from 0 in each batch."""

    meter_ids: list[str | None]
    meters: Codes
    keys: Ints
    until: Ints
    stamps: Codes
    values: NDArray[np.float64]
    estimated: NDArray[np.bool_] | None
    trouble: Trouble
    zone: Any


def _encoded(cells: pa.Array) -> tuple[pa.Array, Codes]:
    """Return a column's distinct cells, and which of them each row holds."""
    if not pa.types.is_dictionary(cells.type):
        cells = (
            as_text(cells) if pa.types.is_string_view(cells.type) else cells
        ).dictionary_encode()
    distinct, codes = cells.dictionary, cells.indices.cast(pa.int32())
    if codes.null_count:
        distinct, codes = (
            pa.concat_arrays([distinct, pa.nulls(1, distinct.type)]),
            codes.fill_null(len(distinct)),
        )
    return distinct, codes.to_numpy()


def _texts(cells: pa.Array) -> tuple[list[str], Codes]:
    distinct, codes = _encoded(cells)
    return [bare(cell) for cell in as_text(distinct).to_pylist()], codes


class Coder:
    """Turns the batches of one table into records, on any thread."""

    def __init__(
        self,
        table: Table,
        layout: Layout,
        measures: Measures,
        own_id: str | None,
        markers: list[Any],
    ) -> None:
        self._layout, self._measures, self._name = layout, measures, table.name
        self._parse = partial(
            parse_numbers, decimal=layout.decimal, usual=layout.usual_decimal,
            markers=[str(marker) for marker in markers], name=table.name,
        )  # fmt: skip
        headers = [column.header for column in layout.values]
        if layout.form in ("across", "days"):
            headers = [Header("")] * len(headers)
        self._hints = [header.kind for header in headers[: None if layout.form == "wide" else 1]]
        self._scales = np.array([measures.scale(header.unit, table.name) for header in headers])[
            :, None
        ]
        # A bare date is a whole day on any clock.
        timed = len(layout.time) > 1 or any(
            ":" in cell for c in layout.time for cell in c.filled[:1]
        )
        offsets = [c.header.offset for c in layout.time if timed and c.header.offset is not None]
        self._offset = next(iter(offsets), None)
        self._ids: list[str | None] = [own_id or table.stem]
        if layout.form == "wide" and (len(headers) > 1 or (own_id is None and headers[0].text)):
            names = [
                header.name or f"column {c.place}"
                for header, c in zip(headers, layout.values, strict=True)
            ]
            if len(set(names)) < len(names):
                twice = Counter(names).most_common(1)[0][0]
                raise InputError(
                    f"{table.name} has two columns named {twice!r}; choose with ", Option("value")
                )
            self._ids = list(names)
        if layout.unit:
            found = {units.parse_unit(cell) for cell in layout.unit.filled[:200]}
            self._only_water = any(unit and unit.is_water for unit in found)
            for unit in sorted(filter(None, found), key=str):
                if unit.is_water or not self._only_water:
                    measures.scale(unit, table.name)

    def hint(self, index: int) -> str | None:
        return self._hints[index if self._layout.form == "wide" else 0]

    def code(self, load: Callable[[], Batch]) -> Coded:
        batch, layout = load(), self._layout
        values, bad_values = self._values(batch)
        keys, until, codes, dated = self._stamps(batch)
        kept, left_out = np.ones(batch.n_rows, bool), Counter[str]()

        def keep(rows: NDArray[np.bool_], reason: str) -> None:
            left_out[reason] = int((kept & dated & ~rows).sum())
            np.logical_and(kept, rows, out=kept)

        for column, wanted in layout.where.items():
            texts, which = _texts(batch.columns[column.place])
            keep(np.isin(texts, wanted)[which], f"with another {column}")
        if layout.unit:
            texts, which = _texts(batch.columns[layout.unit.place])
            scales = np.array([self._row_scale(text) for text in texts])[which]
            keep(~np.isnan(scales), "in a unit that is not a volume")
            values = values * scales
        ids, meters, named = self._meters(batch, kept & dated, values)
        if layout.meter and layout.form == "across":
            keep(named | np.isnan(values).all(axis=0), "of totals or with no meter")

        # A row with no time and no number is a title, a footer or a repeated header.
        unreadable = [(layout.values[at // batch.n_rows], at % batch.n_rows) for at in bad_values[
            (kept & dated & named)[bad_values % batch.n_rows]
        ]]  # fmt: skip
        if not (usable := kept & dated & named).all():
            lost = np.flatnonzero(kept & ~usable & ~np.isnan(values).all(axis=0))
            unreadable += [(layout.meter if dated[row] else layout.time[0], row) for row in lost]
            values = np.where(usable, values, np.nan)
        shown = [
            (int(row), str(c), str(batch.columns[c.place][row].as_py()))
            for c, row in unreadable[:10]
            if c
        ]
        zone = zone_of(batch.columns[layout.time[0].place]) if layout.time else None
        n_values = int(np.count_nonzero(values == values))
        trouble = Trouble(
            batch.n_rows, "", n_values, len(unreadable), tuple(sorted(shown)), +left_out
        )
        return Coded(ids, meters, keys, until, codes, values, self._flags(batch), trouble, zone)

    def _values(self, batch: Batch) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
        """Return a row for each value column, and the flat positions of the unreadable cells."""
        columns = [batch.columns[column.place] for column in self._layout.values]
        if len({column.type for column in columns}) == 1:
            columns = [pa.concat_arrays(columns) if len(columns) > 1 else columns[0]]
        parts = [self._parse(column) for column in columns]
        bad = np.concatenate([at + index * batch.n_rows for index, (_, at) in enumerate(parts)])
        values = (
            parts[0][0] if len(parts) == 1 else np.concatenate([v for v, _ in parts])
        ).reshape(len(self._scales), batch.n_rows)
        return values if (self._scales == 1).all() else values * self._scales, bad

    def _row_scale(self, text: str) -> float:
        unit = units.parse_unit(text)
        if self._only_water and not is_blank(text) and not (unit and unit.is_water):
            return np.nan
        return self._measures.scale(unit, self._name)

    def _stamps(self, batch: Batch) -> tuple[Ints, Ints, Codes, NDArray[np.bool_]]:
        """Return the distinct keys and ends, each record's among them, and which rows have a time."""
        layout = self._layout
        if layout.form == "across":
            keys = stamps.text_keys(pa.array([column.header.text for column in layout.values]))
            if (keys == NO_STAMP).any():
                raise InputError(
                    f"{self._name}: the date {layout.values[keys.argmin()]} does not exist"
                )
            codes = np.arange(len(keys), dtype=np.int32)[:, None]
            return keys, np.full(len(keys), NO_STAMP), codes, np.ones(batch.n_rows, bool)
        keys, codes = self._keys(batch, layout.time)
        until, dated = np.full(len(keys), NO_STAMP), (keys != NO_STAMP).take(codes)
        if layout.until:
            ends, end_codes = self._keys(batch, layout.until)
            pairs, codes = _encoded(pa.array(codes.astype(np.int64) * len(ends) + end_codes))
            keys, until = keys[pairs.to_numpy() // len(ends)], ends[pairs.to_numpy() % len(ends)]
        if self._offset is not None:
            keys, until = (stamps.with_offset(own, self._offset) for own in (keys, until))
        if layout.form == "days":
            later = np.array(layout.day_seconds)[:, None] * stamps.SECOND
            codes = (codes + len(keys) * np.arange(len(later))[:, None]).astype(np.int32)
            keys = np.where(keys == NO_STAMP, keys, keys + later).ravel()
            until = np.full(len(keys), NO_STAMP)
        return keys, until, codes, dated

    def _keys(self, batch: Batch, columns: list[Column]) -> tuple[Ints, Codes]:
        distinct, codes = _encoded(batch.columns[columns[0].place])
        keys = stamps.column_keys(distinct, self._layout.time_form)
        if len(columns) == 1:
            return keys, codes
        clocks, clock_codes = _texts(batch.columns[columns[1].place])
        # A range is its start, and a bare number is an hour.
        clocks = [
            re.sub(r"^(\d\d?[:h]\d\d) ?[-\u2013] ?\d.*", r"\1", clock) or "?" for clock in clocks
        ]
        times = stamps.text_keys(pa.array([f"2000-01-01 {clock}" for clock in clocks]))
        midnight = stamps.text_keys(pa.array(["2000-01-01"]))[0]
        pairs, codes = _encoded(pa.array(codes.astype(np.int64) * len(times) + clock_codes))
        dates, times = keys[pairs.to_numpy() // len(times)], times[pairs.to_numpy() % len(times)]
        return np.where(
            (dates == NO_STAMP) | (times == NO_STAMP), NO_STAMP, dates + times - midnight
        ), codes

    def _meters(
        self, batch: Batch, rows: NDArray[np.bool_], values: NDArray[np.float64]
    ) -> tuple[list[str | None], Codes, NDArray[np.bool_]]:
        """Return the distinct ids among `rows`, each record's among them, and which rows have one."""
        if self._layout.meter is None:
            return (
                self._ids,
                np.arange(len(self._ids), dtype=np.int32)[:, None],
                np.ones(batch.n_rows, bool),
            )
        texts, codes = _texts(batch.columns[self._layout.meter.place])
        named = np.array([bool(text) for text in texts])
        if self._layout.form == "across":
            # No time tells a meter without readings from a footer, but a footer is a sentence.
            has_values = np.bincount(codes, ~np.isnan(values).all(axis=0), len(texts)) > 0
            named &= [len(text) > 11 or not Header(text).is_only("total") for text in texts]
            named &= has_values | [
                len(text.split()) <= 2 and text != self._layout.meter.header.text for text in texts
            ]
        seen = np.zeros(len(texts), bool)
        seen[codes if rows.all() else codes[rows]] = True
        return (
            [text if use else None for text, use in zip(texts, named & seen, strict=True)],
            codes,
            named.take(codes),
        )

    def _flags(self, batch: Batch) -> NDArray[np.bool_] | None:
        if (flag := self._layout.flag) is None:
            return None
        texts, codes = _texts(batch.columns[flag.place])
        pattern = ESTIMATED + (r"|^(true|1|yes|y|x)$" if "estim" in flag.header.words else "")
        return (
            pc.match_substring_regex(pa.array(texts, pa.string()), pattern)
            .to_numpy(zero_copy_only=False)
            .take(codes)
        )
