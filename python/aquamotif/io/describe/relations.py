"""Columns that are computed from others, or that give the same water in another form."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

from aquamotif._base.gappy import Floats
from aquamotif.data.units import Unit, as_us, is_power_of_ten, ratio
from aquamotif.io.describe.series import Family, Series

_MOST_FOR_ALL_PAIRS = 12
_NEAR = 3
"""In a wider table, a column is compared with so many on its right."""
_FEWEST_LEVELS = 3
"""With fewer different values, any two columns can be in proportion."""
_ALL_BUT_A_FEW = 0.9
_ROUNDING = 2e-3
"""Conversion factors are often given to three digits."""
_SAME_TOTAL = 0.1
"""Samples of a flow, or a coarser register, give a meter's water to within this."""
_LAGS = (1, 7, 24)
_FEWEST_RESETS = 2


_GALLONS_DIFFER = 0.2
"""The US and the imperial one."""
_SOME_STEPS = 0.4
"""The share of a register's steps that volumes must match. Gaps and estimates spoil many."""
_MOST_SUMS = 0.8
"""The share of sums that must match. Those at the edges of a sample's windows do not."""
_MOST_SLACK = 0.5
"""A register that is so coarse for what it has risen would match anything."""


class Setting(NamedTuple):
    """What the rest of the table is like."""

    one_meter_a_row: bool
    has_spans: bool


class Relation(NamedTuple):
    """One column is left out in favour of another."""

    dropped: Series
    kept: Series
    remark: str
    is_same_water: bool


def _agree(values: Floats, expected: Floats, slack: float, share: float = _ALL_BUT_A_FEW) -> bool:
    """Return whether most rows in which either is not 0 agree to within rounding."""
    telling = ~np.isnan(values + expected) & ((values != 0) | (expected != 0))
    values, expected = values[telling], expected[telling]
    close = np.abs(values - expected) <= slack + _ROUNDING * np.abs(values)
    return len(np.unique(values[close])) >= _FEWEST_LEVELS and bool(close.mean() >= share)


def _usual_ratio(values: Floats, others: Floats) -> float | None:
    """Return the ratio of the larger rows, which rounding spoils least."""
    both = (values > 0) & (others > 0)
    if not both.any():
        return None
    large = both & (others >= np.median(others[both]))
    return float(np.median(values[large] / others[large]))


def _unit_ratio(one: Series, other: Series) -> float | None:
    """Return how many of `one` a value of `other` is, if both have units that say. A flow runs for a step."""

    def as_volume(unit: Unit | None, step: float) -> Unit | None:
        if unit is None or not unit.seconds:
            return unit and as_us(unit)
        return replace(as_us(unit), seconds=None, factor=unit.factor * step / unit.seconds)

    units = [as_volume(series.unit.unit, series.order.step) for series in (other, one)]
    return ratio(units[0], units[1]) if units[0] and units[1] else None


def _contradicts_units(size: float, one: Series, other: Series) -> bool:
    """Return whether two columns are in another proportion than their units. A gallon may be imperial."""
    expected = _unit_ratio(one, other)
    if expected is None:
        return False
    has_gallon = one.unit.is_bare_gallon or other.unit.is_bare_gallon
    tolerance = _GALLONS_DIFFER if has_gallon else _SAME_TOTAL
    return bool(abs(np.log(size / expected)) > tolerance)


def _merit(series: Series, most_levels: int) -> tuple[int, ...]:
    """Rank two columns for the same water."""
    is_rounded = 2 * series.n_levels < most_levels
    return (
        series.unit.is_named and not series.unit.doubt,
        series.unit.is_water,
        series.names_water,
        not is_rounded,
        not series.unit.is_bare_gallon,
        series.n_levels,
    )


def _in_proportion(one: Series, other: Series, are_named_meters: bool) -> Relation | None:
    size = _usual_ratio(one.values, other.values)
    if size is None or _contradicts_units(size, one, other):
        return None
    slack = one.resolution + size * other.resolution
    if not _agree(one.values, size * other.values, slack / 2):
        return None
    # Two registers are nearly in proportion too, if they began high.
    if one.rises and other.rises and not _agree(one.changes, size * other.changes, slack):
        return None
    most_levels = max(one.n_levels, other.n_levels)
    kept, dropped = sorted((one, other), key=lambda own: _merit(own, most_levels), reverse=True)
    units_differ = one.unit.unit != other.unit.unit and None not in (one.unit.unit, other.unit.unit)
    is_copy = bool(np.isclose(size, 1, rtol=_ROUNDING))
    if units_differ or (is_copy and not are_named_meters):
        return Relation(dropped, kept, f"it is {_name(kept)} in another unit, or a copy", True)
    if kept.names_water and not dropped.unit.is_named and not are_named_meters:
        return Relation(dropped, kept, f"it is computed from {_name(kept)}", False)
    return None


def _on_a_line(one: Series, source: Series) -> Relation | None:
    """Find a column such as a cost with a standing charge."""
    if one.names_water or not source.names_water or source.rises:
        return None
    known = ~np.isnan(one.values + source.values)
    if len(np.unique(source.values[known])) < 2 * _FEWEST_LEVELS:
        return None
    centred = source.values - source.values[known].mean()
    slope, middle = np.polyfit(centred[known], one.values[known], 1)
    if not _agree(one.values - middle, slope * centred, one.resolution):
        return None
    return Relation(one, source, f"it is computed from {_name(source)}", False)


def repeats_earlier(one: Series, source: Series, lag: int = 1) -> bool:
    """Return whether a column has the values that another had some rows before."""
    if len(one.values) <= lag:
        return False
    later = np.where(one.order.same_meter[lag - 1 :], one.values[lag:], np.nan)
    earlier = source.values[:-lag]
    if not _agree(later, earlier, 0):
        return False
    # Rounding is allowed for in proportion to a value, which would hide a register's steps.
    differences = later - earlier
    return bool(np.mean(differences[~np.isnan(differences)] == 0) >= _ALL_BUT_A_FEW)


def _lagging(one: Series, source: Series) -> Relation | None:
    """Find a column such as the previous reading."""
    if not any(repeats_earlier(one, source, lag) for lag in _LAGS):
        return None
    return Relation(one, source, f"it is an earlier value of {_name(source)}", False)


def _steps_of(
    volumes: Series, register: Series, has_spans: bool, are_named_meters: bool
) -> Relation | None:
    """Find a register beside its own volumes or flows, which stand with its later or its earlier reading."""
    if not register.rises or volumes.family == Family.REGISTER:
        return None
    steps = np.where(register.changes >= 0, register.changes, np.nan)
    size = _matching_steps(volumes.values[1:], steps, volumes, register)
    size = size or _matching_steps(volumes.values[:-1], steps, volumes, register)
    is_exact = size is not None
    if not is_exact and not are_named_meters:
        size = _matching_total(volumes, register)
    if size is None or _contradicts_units(size, volumes, register):
        return None
    fills_periods = has_spans and is_exact and np.isclose(size, 1)
    if fills_periods and not volumes.unit.is_named:
        volumes.unit = register.unit
    if not volumes.names_water and register.names_water and not fills_periods:
        is_same_water = is_power_of_ten(round(size, 6))
        return Relation(volumes, register, f"it is computed from {_name(register)}", is_same_water)
    # A register also knows the water of its gaps, so it serves unless something speaks against it.
    n_resets = np.count_nonzero(register.changes < -register.values[:-1] / 2)
    has_larger_steps = size * register.resolution > 2 * volumes.resolution
    is_coarser = has_larger_steps and not is_exact and not volumes.unit.is_flow
    lacks_unit = volumes.unit.is_named and not register.unit.is_named
    is_in_unknown_unit = lacks_unit and not np.isclose(size, 1)
    if has_spans or is_coarser or is_in_unknown_unit or n_resets >= _FEWEST_RESETS:
        return Relation(register, volumes, f"it is the running total of {_name(volumes)}", True)
    if lacks_unit and volumes.unit.unit and not volumes.unit.is_flow:
        register.unit = volumes.unit
    return Relation(volumes, register, f"it is the steps of {_name(register)}", True)


def _matching_steps(
    values: Floats, steps: Floats, volumes: Series, register: Series
) -> float | None:
    """Return the size of a register's unit in that of the volumes, if many of its steps are those volumes."""
    size = _usual_ratio(values, steps)
    if size is None:
        return None
    nearest = _unit_ratio(volumes, register) or 10.0 ** round(np.log10(size))
    if abs(size / nearest - 1) < _SAME_TOTAL:
        size = nearest
    if _agree(values, size * steps, volumes.resolution / 2, share=_SOME_STEPS):
        return size
    # A few rows are enough where the headers already say so.
    known = ~np.isnan(values + steps)
    are_named = (volumes.header.kind, register.header.kind) == ("volume", "register")
    are_equal = is_power_of_ten(size) and np.allclose(values[known], size * steps[known])
    return size if are_named and are_equal else None


def _matching_total(volumes: Series, register: Series) -> float | None:
    """The same where only the totals agree, because the register is coarse or the flows are samples."""
    both = volumes.order.adjacent & (register.changes >= 0) & ~np.isnan(volumes.values[1:])
    risen = register.changes[both].sum()
    total = volumes.values[1:][both].sum()
    if risen <= 0 or total <= 0:
        return None
    size = _unit_ratio(volumes, register)
    if size is None and volumes.names_water and register.names_water:
        size = 10.0 ** round(np.log10(total / risen))
    slack = _SAME_TOTAL + 2 * register.resolution / risen
    if size is None or slack >= _MOST_SLACK:
        return None
    return size if abs(total / (size * risen) - 1) <= slack else None


def _sums_of(coarse: Series, fine: Series) -> Relation | None:
    """Find a column that is filled once in several rows, with their sum."""
    places = np.flatnonzero(~np.isnan(coarse.values))
    if not _FEWEST_LEVELS < len(places) <= len(fine.column.known) / 2:
        return None
    running = np.concatenate([[0], np.nancumsum(fine.values)])
    slack = coarse.resolution
    forwards = _agree(coarse.values[places[:-1]], np.diff(running[places]), slack, share=_MOST_SUMS)
    backwards = _agree(
        coarse.values[places[1:]], np.diff(running[places + 1]), slack, share=_MOST_SUMS
    )
    if not (forwards or backwards):
        return None
    return Relation(coarse, fine, f"it holds sums of {_name(fine)}", False)


def _name(series: Series) -> str:
    return repr(series.header.text) if series.header.text else f"column {series.column.place}"


def _pairs(found: list[Series]) -> Iterator[tuple[Series, Series]]:
    if len(found) <= _MOST_FOR_ALL_PAIRS:
        yield from combinations(found, 2)
        return
    for place, one in enumerate(found):
        for other in found[place + 1 : place + 1 + _NEAR]:
            if one.header.shape != other.header.shape or one.unit.unit != other.unit.unit:
                yield one, other


def _relation(one: Series, other: Series, setting: Setting) -> Relation | None:
    # Two meters may copy each other, or happen to pass as much.
    names = one.header.own_words, other.header.own_words
    have_two_names = all(names) and names[0] != names[1] and one.names_water == other.names_water
    are_named_meters = have_two_names and not setting.one_meter_a_row
    if found := _in_proportion(one, other, are_named_meters):
        return found
    for first, second in (one, other), (other, one):
        found = _steps_of(first, second, setting.has_spans, are_named_meters)
        found = found or _sums_of(first, second)
        if not found and not (are_named_meters and one.header.shape == other.header.shape):
            found = _lagging(first, second) or _on_a_line(first, second)
        if found:
            return found
    return None


def find_relations(found: list[Series], setting: Setting) -> list[Relation]:
    """Return why some columns add nothing to the others. At least one is always left."""
    relations: list[Relation] = []
    dropped: set[Series] = set()
    pairs = list(_pairs(found))
    # Copies go first, so that a register's other forms are gone before it meets its volumes.
    pairs.sort(key=lambda pair: pair[0].rises != pair[1].rises)
    for one, other in pairs:
        if {one, other} & dropped:
            continue
        if relation := _relation(one, other, setting):
            relations.append(relation)
            dropped.add(relation.dropped)
    return relations


def find_sum(found: list[Series]) -> Series | None:
    """Return the column that is the sum of all the others, if there is one."""
    if len(found) < 3:
        return None
    values = np.nan_to_num([series.values for series in found])
    largest = int(values.sum(axis=1).argmax())
    total = found[largest]
    others = np.delete(values, largest, axis=0)
    slack = total.resolution * np.sqrt(len(found)) / 2 if total.resolution < 1 else 0
    has_parts = np.count_nonzero(others.any(axis=1)) > 1
    return total if has_parts and _agree(total.values, others.sum(axis=0), slack) else None


def is_product(series: Series, found: list[Series]) -> bool:
    """Return whether a column is one of the others times a second, or over it."""
    others = [other for other in found if other is not series and other.n_levels >= _FEWEST_LEVELS]
    for one, other in permutations(others, 2):
        with np.errstate(all="ignore"):
            quotient = one.values / np.where(other.values == 0, np.nan, other.values)
        if any(
            _agree(series.values, expected, series.resolution)
            for expected in (one.values * other.values, quotient, 100 * quotient)
        ):
            return True
    return False
