"""Which column tells the meters apart, and whether the rows are of several sorts."""

from collections import Counter
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np

from aquamotif._base.errors import InputError, Option
from aquamotif.io.describe.columns import Column, Holds, Keys, Sample, combined, leading, n_repeats
from aquamotif.io.describe.headers import Header
from aquamotif.io.describe.questions import name_for, shown
from aquamotif.io.describe.times import Times

_MANY_REPEATS = 0.2
"""With a smaller share of the rows, repeated times are clock changes and rows that were sent twice."""
_LEAST_ID_DIGITS = 4
_LONGEST_AMOUNT = 12
"""Digits. No register shows more."""
_SHORT_RUN = 2
_LONG_RUN = 20
"""The rows of one meter in a file that is sorted by meter. A volume seldom stands still so long."""
_MOST_SORTS = 12
"""More labels than these are likelier meters than sorts of row."""
_ID_LEEWAY = 3
"""How far the number of ids may be from that of the rows for one time, as meters come and go."""
_FEW_ROWS = 0.1
_NEARLY_ALL = 0.9


class _Merit(NamedTuple):
    """Why a column may be the ids, in falling order of weight."""

    recurs: bool
    """A meter's id comes back at other times, and a row's does not."""
    is_named_meter: bool
    is_named_id: bool
    n_told_apart: int
    fineness: int
    leftness: int


class SampleRows:
    """What the rows of a sample show about a column that may hold ids."""

    def __init__(
        self, sample: Sample, times: Times | None, sorts: Keys, free: list[Column], has_values: bool
    ) -> None:
        """`sorts` tells apart the rows that are already known to differ, by their table or unit."""
        self._sample = sample
        self._times = times
        self._moments = times.time.keys if times else np.zeros(sample.n_rows, np.int64)
        self._keys = combined(sorts, self._moments)
        self._n_repeats = n_repeats(self._keys)
        self._has_many_repeats = self._n_repeats >= _MANY_REPEATS * sample.n_rows
        self._n_numeric = sum(column.is_numeric for column in free) + has_values
        self._shapes = Counter(column.header.shape for column in free)

    def merit(self, column: Column) -> _Merit | None:
        header = column.header
        is_numbers = column.holds == Holds.NUMBERS and not column.is_folder
        may_be_id = column.is_digits or column.holds == Holds.TEXT or header.is_id
        is_only_numbers = is_numbers and self._n_numeric == 1
        if not column.filled or not may_be_id or is_only_numbers:
            return None
        recurs = column.n_distinct < len(column.filled)
        if not self._moments.any() and header.text and not header.says("row"):
            # With one row for each meter, nothing can come back.
            recurs = True
        if not recurs and not self._has_many_repeats and self._sample.n_rows > 1:
            return None
        told_apart = self._n_repeats - n_repeats(combined(self._keys, column.keys))
        is_named = header.is_id and not (header.kind or header.says("row", "label"))
        if is_numbers and _is_written_as_code(column):
            is_id = True
        elif is_named:
            is_steady = self._has_many_repeats or self._stands_still(column, _SHORT_RUN)
            is_id = not is_numbers or is_steady
        elif _is_named_otherwise(header) or (is_numbers and header.says("measure")):
            is_id = False
        elif is_numbers:
            is_id = self._numbers_are_ids(column, told_apart)
        else:
            is_id = self._texts_are_ids(column, told_apart)
        if not is_id:
            return None
        return _Merit(
            recurs=recurs,
            is_named_meter=is_named and header.says("meter"),
            is_named_id=is_named,
            n_told_apart=told_apart,
            fineness=-column.n_distinct if is_numbers and not is_named else column.n_distinct,
            leftness=-column.place,
        )

    def _stands_still(self, column: Column, least_run: int) -> bool:
        """Return whether each value has one stretch of rows, and is not one step of a register."""
        if column.n_runs == 1:
            return True
        if column.n_runs > column.n_distinct or least_run * column.n_runs > self._sample.n_rows:
            return False
        return column.header.says("id") or self._fits_times(column)

    def _leads(self, column: Column) -> bool:
        return self._times is None or column.place < self._times.time.columns[0].place

    def _numbers_are_ids(self, column: Column, told_apart: int) -> bool:
        if self._has_many_repeats:
            # There are about as many ids as rows for one time, and far more different volumes.
            most_at_once = np.bincount(self._keys).max()
            tells_apart = _ID_LEEWAY * told_apart >= self._n_repeats
            return tells_apart and column.n_distinct <= _ID_LEEWAY * most_at_once
        if column.header.text.isdigit() or not self._stands_still(column, _LONG_RUN):
            return False
        is_long = len(column.filled[0]) >= _LEAST_ID_DIGITS and self._n_numeric == 2
        is_one_of_a_series = bool(column.header.text) and self._shapes[column.header.shape] > 1
        return (
            (self._leads(column) or is_long) and not is_one_of_a_series and self._fits_times(column)
        )

    def _texts_are_ids(self, column: Column, told_apart: int) -> bool:
        if told_apart > 1 or (told_apart and self._has_many_repeats):
            return self._has_many_repeats or column.n_runs == column.n_distinct
        looks_like_id = (
            column.is_folder or self._leads(column) or any(map(str.isdigit, column.filled[0]))
        )
        return column.n_runs == column.n_distinct and looks_like_id and self._fits_times(column)

    def _fits_times(self, column: Column) -> bool:
        """Return whether a column that stands still for long stretches changes as an id would.

        A month's name or a status changes while the time runs on, and a class is shared by files.
        """
        n_shared = n_repeats(combined(self._moments, column.keys)) - self._n_repeats
        if n_shared > _FEW_ROWS * self._sample.n_rows:
            return False
        # Between the windows of a sample, the time may run on although the meter changes.
        is_windowed = not self._sample.is_whole and not column.is_folder
        if column.n_distinct == 1 or self._times is None or is_windowed:
            return True
        moves = np.diff(self._times.time.seconds)
        at_changes = moves[np.diff(column.keys) != 0]
        turns_back = np.sign(at_changes) != np.sign(np.nanmedian(moves))
        return bool(turns_back.any())


def _is_named_otherwise(header: Header) -> bool:
    topics = "label", "unit", "remark", "year", "month", "day"
    return header.says(*topics) or header.kind is not None or header.named_unit.unit is not None


def _is_written_as_code(column: Column) -> bool:
    """Return whether few long numbers fill a column, as a meter's serial number does."""
    first = column.filled[0]
    if column.n_runs > 1 or column.header.named_unit.unit or not first.strip("0"):
        return False
    is_padded = column.is_digits and first.startswith("0") and len(first) >= _LEAST_ID_DIGITS
    return is_padded or len(first) >= _LONGEST_AMOUNT


def find_meter(rows: SampleRows, free: list[Column]) -> Column | None:
    merits = {column: merit for column in leading(free) if (merit := rows.merit(column))}
    recurring = {
        column: merit for column, merit in merits.items() if merit.recurs and merit.n_told_apart
    }
    merits = recurring or merits
    # A name counts for less than telling apart the rows that share a time.
    most = max((merit.n_told_apart for merit in merits.values()), default=0)
    telling = [
        column for column, merit in merits.items() if merit.n_told_apart >= _NEARLY_ALL * most
    ]
    return max(telling, key=merits.__getitem__, default=None)


def refuse_other_quantities(meter: Column, sample: Sample) -> None:
    """Refuse a column of ids that names what was measured, such as "flow" and "pressure"."""
    sorts = sorted(set(meter.filled))
    if not 1 < len(sorts) <= _MOST_SORTS:
        return
    headers = [Header(sort) for sort in sorts]
    others = [
        header
        for header in headers
        if header.is_about("measure", "comparison") or header.named_unit.is_foreign
    ]
    kinds = {header.kind for header in headers} - {None}
    supplies = {header.only_supply for header in headers} - {None}
    if others or len(kinds) > 1 or len(supplies) > 1:
        amounts = [header for header in headers if header not in others] or headers
        water = max(amounts, key=lambda header: header.supply == "water")
        raise InputError(
            f"{sample.name}: {shown(meter)} names several quantities "
            f"({', '.join(map(repr, sorts))}); keep the water with ",
            Option("where", {name_for(meter, sample): water.text}),
            ", or take each for a meter with ",
            Option("meter", name_for(meter, sample)),
        )


def refuse_mixed_rows(free: list[Column], keys: Keys, meters: list[Column], sample: Sample) -> None:
    """Refuse rows of several sorts under one meter and time, such as hourly and daily ones."""
    repeats = n_repeats(keys)
    if repeats <= 1:
        return
    for column in leading(free):
        told_apart = repeats - n_repeats(combined(keys, column.keys))
        if told_apart >= max(2, repeats / 2) and _holds_labels(column, sample):
            raise _mixed_rows(column, keys, meters, sample)


def _holds_labels(column: Column, sample: Sample) -> bool:
    if 2 * column.n_distinct > sample.n_rows:
        return False
    if not column.is_digits:
        return column.holds == Holds.TEXT
    stands_still = _LONG_RUN * column.n_runs <= sample.n_rows
    return stands_still or column.header.says("label") or column.header.is_id


def _mixed_rows(labels: Column, keys: Keys, meters: list[Column], sample: Sample) -> InputError:
    name = name_for(labels, sample)
    problem = (
        f"{sample.name} mixes several sorts of row for the same times, told apart by "
        f"{shown(labels)}"
    )
    as_meters = Option("meter", [*(name_for(meter, sample) for meter in meters), name])
    if labels.n_distinct > _MOST_SORTS:
        return InputError(
            problem,
            "; take each for a meter with ",
            as_meters,
            ", or keep one with ",
            Option("where"),
        )
    offers: list[str | Option] = []
    for group in _groups_that_take_turns(labels, keys):
        offers += [" or ", Option("where", {name: group if len(group) > 1 else group[0]})]
    return InputError(
        problem, "; keep ", *offers[1:], ", or take each for a meter with ", as_meters
    )


def _groups_that_take_turns(column: Column, keys: Keys) -> list[list[str]]:
    """Put together the sorts that never share a time, as a day and a night tariff do."""
    cells = np.array(column.cells, object)
    moments = {sort: set(keys[cells == sort].tolist()) for sort in dict.fromkeys(column.filled)}
    groups: list[list[str]] = []
    for sort, own in moments.items():
        open_groups = [
            group for group in groups if not any(own & moments[other] for other in group)
        ]
        if not open_groups:
            groups.append([sort])
            continue
        # The import by day goes with the import by night, and not with the export.
        max(open_groups, key=lambda group: _likeness(sort, group[0])).append(sort)
    return [sorted(group) for group in groups]


def _likeness(one: str, other: str) -> tuple[bool, float]:
    """The first word mostly says what was measured, and the rest when."""
    return one.split()[0] == other.split()[0], SequenceMatcher(None, one, other).ratio()
