"""From a batch of rows to records of meter, stamp and value, on any thread."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from aquamotif import _core
from aquamotif._base.gappy import Flags, Floats
from aquamotif.io.cells.stamps import NO_STAMP, Ints, dates_exist, latest_keys
from aquamotif.io.cells.text import Codes, as_text, bare, distinct_texts, flags_of, paired
from aquamotif.io.cells.times import read_keys, zone_of
from aquamotif.io.describe.headers import Header
from aquamotif.io.observed import MOST_EXAMPLES, MOST_ODD_ROWS, Observed, OddRow
from aquamotif.io.parse.checks import run_checks
from aquamotif.io.parse.values import cell_at, read_values
from aquamotif.io.sources.table import Batch, Fault
from aquamotif.io.spec import ESTIMATED, ColumnSpec, Form, Role, TableSpec

_LONGEST_TOTAL = 11
"""The letters of "Grand total". Longer ids need no look."""
_MOST_ID_WORDS = 2


class Meters(NamedTuple):
    ids: list[str | None]
    """The distinct ones, with None for what is no meter."""
    kinds: list[str | None]
    """What each one's column suggests."""
    codes: Codes
    named: Flags
    """Which rows have an id."""


class Stamps(NamedTuple):
    keys: Ints
    until: Ints
    codes: Codes
    dated: Flags
    """Which rows have a time."""


class Records(NamedTuple):
    """A batch. Its codes broadcast against its values, which have a row for each column of values."""

    meters: Meters
    stamps: Stamps
    values: Floats
    estimated: Flags | None


class Parsed(NamedTuple):
    records: Records | None
    """None after a fault."""
    observed: Observed


def is_total(meter: str) -> bool:
    """Return whether an id is a word for the sum of the meters."""
    return (
        len(meter) <= _LONGEST_TOTAL and not meter[-1:].isdigit() and Header(meter).is_only("total")
    )


def parse_batch(spec: TableSpec, folders: list[str], load: Callable[[], Batch]) -> Parsed:
    observed = Observed()
    try:
        batch = load()
        observed.n_lines = batch.line_of(batch.n_rows)
        for place, value in enumerate(folders, spec.width):
            batch.columns[place] = pa.DictionaryArray.from_arrays(
                np.zeros(batch.n_rows, np.int32), [value]
            )
        return Parsed(_records(spec, batch, observed) if batch.n_rows else None, observed)
    except Fault as fault:
        observed.fault = fault.with_traceback(None)
        return Parsed(None, observed)


def _records(spec: TableSpec, batch: Batch, observed: Observed) -> Records:
    stamps = _stamps(spec, batch)
    kept = stamps.dated.copy()
    for column in spec.filters:
        texts, codes = distinct_texts(batch.columns[column.place])
        _keep(kept, np.isin(texts, column.kept or ())[codes], f"with another {column}", observed)
    values, unreadable, of_water = read_values(spec, batch, kept, observed)
    if of_water is not None:
        _keep(kept, of_water, "in a unit of something else", observed)
    if spec.form == Form.SLOTS:
        # A table with 31 days a month fills in the 30th of February with a 0.
        is_padding = ~dates_exist(stamps.keys)[stamps.codes] & (values == 0)
        values = np.where(is_padding, np.nan, values)
    meters = _meters(spec, batch, kept, values)
    usable = kept & meters.named
    if batch.broken:
        usable[list(batch.broken)] = False
    unreadable_rows = unreadable % batch.n_rows
    if spec.form == Form.ACROSS:
        n_bad = np.bincount(unreadable_rows, minlength=batch.n_rows)
        usable &= 2 * n_bad <= len(values)
        _keep(
            kept,
            meters.named | np.isnan(values).all(axis=0),
            "of totals or with no meter",
            observed,
        )

    lost = [
        (spec.values[at // batch.n_rows], at % batch.n_rows)
        for at in unreadable[usable[unreadable_rows]][:MOST_EXAMPLES]
    ]
    observed.n_unreadable = int(np.count_nonzero(usable[unreadable_rows]))
    if not usable.all():
        lost += _account_for_others(spec, batch, stamps.dated, kept & ~usable, values, observed)
        values = np.where(usable, values, np.nan)
    examples = (cell_at(batch, column, row) for column, row in lost)
    observed.unreadable = sorted(examples)[:MOST_EXAMPLES]
    observed.n_values = int(np.count_nonzero(values == values))
    observed.zone = zone_of(batch.columns[spec.time.places[0]]) if spec.time else None
    if spec.is_ranked:
        # An export of the whole month has empty cells for the days that were still to come.
        with_values = np.broadcast_to(stamps.codes, values.shape)[~np.isnan(values)]
        observed.latest = latest_keys(stamps.keys[np.unique(with_values)])
    run_checks(spec, batch, usable, values, observed)
    return Records(meters, stamps, values, _flags(spec, batch))


def _keep(kept: Flags, rows: Flags, reason: str, observed: Observed) -> None:
    if count := int(np.count_nonzero(kept & ~rows)):
        observed.left_out[reason] += count
        kept &= rows


def _account_for_others(
    spec: TableSpec, batch: Batch, dated: Flags, unusable: Flags, values: Floats, observed: Observed
) -> list[tuple[ColumnSpec, int]]:
    """Count the rows that have no time, no id or too many cells, and return the first that lose a number."""
    rows = np.flatnonzero(~dated | unusable)
    has_number = ~np.isnan(values[:, rows]).all(axis=0)
    has_number |= np.isin(rows, list(batch.broken)) & dated[rows]
    observed.n_unreadable += int(has_number.sum())
    candidates = rows if spec.form == Form.ACROSS else rows[~dated[rows]]
    odd = _odd_rows(batch, candidates[:MOST_ODD_ROWS])
    observed.odd_rows = [OddRow(batch.line_of(row), cells) for row, cells in odd.items()]
    if n_texts := len(set(odd) - set(rows[has_number].tolist())):
        observed.left_out["of text, such as a footer or a repeated header"] += n_texts

    def culprit(row: int) -> ColumnSpec:
        lacking = spec.having(Role.METER if dated[row] else Role.TIME)
        return lacking[0] if lacking and row not in batch.broken else spec.values[0]

    return [(culprit(row), row) for row in rows[has_number][:MOST_EXAMPLES].tolist()]


def _odd_rows(batch: Batch, rows: NDArray[np.intp]) -> dict[int, list[str]]:
    """Return the cells of those of some rows that are not empty."""

    def filled(columns: list[pa.Array]) -> dict[int, list[str]]:
        texts = [as_text(column.take(rows)).to_pylist() for column in columns]
        cells = {
            row: [bare(cell) for cell in own]
            for row, own in zip(rows.tolist(), zip(*texts, strict=True), strict=True)
        }
        return {row: own for row, own in cells.items() if any(own)}

    found = filled([column for _, column in sorted(batch.columns.items())])
    return filled(batch.all_cells()) if found and batch.all_cells else found


def _stamps(spec: TableSpec, batch: Batch) -> Stamps:
    if spec.time is None:
        keys = np.array([column.key for column in spec.values])
        codes = np.arange(len(keys), dtype=np.int32)[:, None]
        return Stamps(keys, np.full(len(keys), NO_STAMP), codes, np.ones(batch.n_rows, bool))
    keys, codes = read_keys(spec.time, batch.columns)
    dated = flags_of(keys != NO_STAMP, codes)
    if spec.until:
        ends, end_codes = read_keys(spec.until, batch.columns)
        of_start, of_end, codes = paired(codes, end_codes, len(ends))
        return Stamps(keys[of_start], ends[of_end], codes, dated)
    if spec.form == Form.SLOTS:
        later = np.array([column.key for column in spec.values])[:, None]
        codes = (codes + len(keys) * np.arange(len(later))[:, None]).astype(np.int32)
        keys = np.where(keys == NO_STAMP, keys, keys + later).ravel()
    return Stamps(keys, np.full(len(keys), NO_STAMP), codes, dated)


def _meters(spec: TableSpec, batch: Batch, rows: Flags, values: Floats) -> Meters:
    each_column = spec.values if spec.form in (Form.WIDE, Form.LONG) else spec.values[:1]
    kinds = [column.kind for column in each_column]
    places = np.arange(len(each_column), dtype=np.int32)[:, None]
    id_columns = spec.having(Role.METER)
    if not id_columns:
        ids = [spec.own_meter or column.meter for column in each_column]
        return Meters(ids, kinds, places, np.ones(batch.n_rows, bool))
    texts, codes = distinct_texts(batch.columns[id_columns[0].place])
    for column in id_columns[1:]:
        more, more_codes = distinct_texts(batch.columns[column.place])
        firsts, seconds, codes = paired(codes, more_codes, len(more))
        texts = [
            f"{texts[first]} {more[second]}".strip()
            for first, second in zip(firsts, seconds, strict=True)
        ]
    named = np.fromiter(map(bool, texts), bool, len(texts))
    if spec.form == Form.ACROSS:
        # No time tells a meter without readings from a footer, but a footer is a sentence.
        has_values = np.bincount(codes, ~np.isnan(values).all(axis=0), len(texts)) > 0
        named &= [not is_total(text) for text in texts]
        named &= has_values | [
            len(text.split()) <= _MOST_ID_WORDS and text != id_columns[0].header for text in texts
        ]
    seen = _core.code_counts(codes if rows.all() else codes[rows], len(texts)) > 0
    cells = np.array(texts, object)
    cells[~(named & seen)] = None
    ids = cells.tolist()
    if len(each_column) == 1:
        return Meters(ids, kinds * len(ids), codes, flags_of(named, codes))
    return Meters(
        [own and f"{own} {column.meter}" for column in each_column for own in ids],
        [kind for kind in kinds for _ in ids],
        codes + len(ids) * places,
        flags_of(named, codes),
    )


def _flags(spec: TableSpec, batch: Batch) -> Flags | None:
    for flag in spec.having(Role.FLAG):
        texts, codes = distinct_texts(batch.columns[flag.place])
        pattern = ESTIMATED + r"|^(true|1|yes|y|x)$" if spec.flag_is_boolean else ESTIMATED
        is_estimate = pc.match_substring_regex(pa.array(texts, pa.string()), pattern)
        return is_estimate.to_numpy(zero_copy_only=False).take(codes)
    return None
