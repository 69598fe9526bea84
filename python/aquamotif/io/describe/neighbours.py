"""Which columns are meters, in a table that has no column of ids.

A column counts only on evidence: a unit, a word for water, a name out of a series, or being like
its neighbours. Anything else is a question.
"""

from collections import Counter

import numpy as np

from aquamotif.io.describe.bystanders import Reason
from aquamotif.io.describe.choice import BELOW_ZERO, EMPTY, UNCHANGING, Choice
from aquamotif.io.describe.series import Family, Series
from aquamotif.io.spec import Check

FEW_COLUMNS = 8
"""Among more, meters differ enough for some to be unlike the rest."""
_MOST_STRAYS = 4
"""A table seldom has more sensors than these beside its meters."""
_TRACKING = 0.08
"""Two columns that usually differ by less are likelier a value and its forecast than two meters."""
_FEWEST_LEVELS = 6
"""With no more, two meters can rise and fall together by chance."""
_OFF_CENTRE = 0.1
_OF_USE = (Family.REGISTER, Family.INTERMITTENT, Family.SMOOTH, Family.ROUGH)
_OF_HOMES = (Family.INTERMITTENT, Family.ROUGH, Family.CODES)
"""One street has all of these: a busy home is never at 0, and a coarse meter has few values."""


def choose_meters(choice: Choice) -> None:
    """Anchors are the columns whose headers say that they hold an amount."""
    anchors = [series for series in choice.left if series.names_water or series.names_only_water]
    if not anchors or _are_mostly_ids(choice.without(anchors), len(choice.left)):
        _among_plain_names(choice, anchors)
    elif all(series.names_only_water for series in anchors):
        _beside_a_lone_series(choice, anchors)
    else:
        _beside_named_meters(choice, anchors)
    if len(choice.left) == 2 and _follows(*choice.left):
        choice.ask_which("one of two columns follows the other, as a forecast or a cost does")
    if len(choice.left) == 3 and _are_a_mean_and_its_range(choice.left):
        choice.ask_which("one of three columns lies midway, as a mean between its extremes does")


def _series_of_ids(found: list[Series]) -> list[list[Series]]:
    """Return the groups of columns such as M1 and M2, the largest first."""
    groups: dict[str, list[Series]] = {}
    for series in found:
        groups.setdefault(series.header.shape, []).append(series)
    numbered = [group for shape, group in groups.items() if "#" in shape and len(group) > 1]
    return sorted(numbered, key=len, reverse=True)


def _are_mostly_ids(found: list[Series], n_columns: int) -> bool:
    return any(2 * len(group) > n_columns for group in _series_of_ids(found))


def _of_family(found: list[Series], family: Family) -> list[Series]:
    return [series for series in found if series.family == family]


def _named_otherwise(found: list[Series]) -> list[Series]:
    return [series for series in found if series.header.says_otherwise]


def _beside_a_lone_series(choice: Choice, anchors: list[Series]) -> None:
    """Its header says what it holds and not whose, so the other columns are about that meter."""
    choice.drop_what_is_no_use(choice.without(anchors))
    anchors = [series for series in anchors if series.names_water] or anchors
    choice.drop([series for series in anchors if not series.column.filled], EMPTY)
    anchors = [series for series in anchors if series in choice.left]

    def may_be_meter(series: Series) -> bool:
        looks_like_use = series.family == Family.INTERMITTENT or any(map(series.is_like, anchors))
        return looks_like_use and not series.header.says_otherwise

    doubtful = list(filter(may_be_meter, choice.without(anchors)))
    unlike = choice.without(anchors + doubtful)
    choice.drop(unlike, "it is unlike the values, and is not named as water")
    if len(anchors) > 1:
        choice.ask_which()
    choice.ask_whether(doubtful)


def _beside_named_meters(choice: Choice, anchors: list[Series]) -> None:
    others = choice.without(anchors)
    choice.drop(_named_otherwise(others), Reason.OTHER_NAME)
    choice.drop(_of_family(others, Family.SIGNED), BELOW_ZERO)
    have_units = any(series.unit.is_named for series in anchors)
    if have_units:
        empty = [series for series in others if not series.column.filled]
        choice.drop(empty, EMPTY, Check.IS_CONSTANT)
        choice.drop(_of_family(others, Family.CONSTANT), UNCHANGING, Check.IS_CONSTANT)
    others = choice.without(anchors)
    # Beside columns with units, one without is in doubt whatever it looks like.
    if not have_units or choice.sample.options.unit is not None:
        others = [series for series in others if not any(map(series.is_like, anchors))]
    if any(series.names_only_water for series in anchors):
        # Beside "Garden (L)", a plain "Volume (L)" may be the main meter, or the only one.
        choice.ask_which()
    choice.ask_whether(others + [series for series in anchors if series.header.is_comparison])


def _among_plain_names(choice: Choice, anchors: list[Series]) -> None:
    groups = _series_of_ids(choice.without(anchors))
    settled = anchors + [series for group in groups for series in group]
    singles = choice.without(settled)
    signed = _of_family(singles, Family.SIGNED)
    if not settled and sum(series.family in _OF_USE for series in singles) == 1:
        choice.drop_what_is_no_use(singles)
    elif len(signed) <= min(_MOST_STRAYS, len(choice.left) / 2):
        choice.drop(signed, BELOW_ZERO)
    if len(choice.left) == 1:
        return
    singles = choice.without(settled)
    doubtful = _named_otherwise(singles) + _unlike_the_rest(singles, choice.left)
    if len(singles) <= _MOST_STRAYS and len(settled) > 1:
        # A word among a series of ids is seldom one more of them.
        doubtful += [series for series in singles if not series.header.may_name_a_meter]
    unlike = [group for group in groups[1:] if not _are_alike(group, groups[0])]
    if unlike and not _are_mostly_ids(groups[0], len(choice.left)):
        # Among levels, flows and pressures, no series is known to be the meters.
        choice.ask_which()
    choice.ask_whether(doubtful + [series for group in unlike for series in group])


def _unlike_the_rest(singles: list[Series], found: list[Series]) -> list[Series]:
    if not singles:
        return []
    known = [series for series in found if series.family != Family.UNKNOWN]
    if len(found) > FEW_COLUMNS:
        sizes = Counter(series.family for series in known)
        rare = {family for family, size in sizes.items() if size <= _MOST_STRAYS} - set(_OF_HOMES)
        return [series for series in singles if series.family in rare]

    def support(series: Series) -> tuple[bool, int]:
        return series.family in _OF_USE, sum(map(series.is_like, known))

    usual = max(known, key=support, default=None)
    return [series for series in singles if usual and not series.is_like(usual)]


def _are_alike(group: list[Series], other: list[Series]) -> bool:
    """Return whether a series such as P1, P2 mostly has the course of another such as F1, F2."""

    def usual_family(found: list[Series]) -> Family | None:
        families = Counter(series.family for series in found[: 4 * FEW_COLUMNS])
        del families[Family.UNKNOWN]
        return max(families, key=families.__getitem__, default=None)

    families = {usual_family(group), usual_family(other)} - {None}
    return len(families) <= 1 or families == {Family.INTERMITTENT, Family.ROUGH}


def _are_comparable(found: list[Series]) -> bool:
    """Return whether some columns are long enough, and are neither registers nor one series of ids."""
    has_no_course = any(series.rises or series.family == Family.UNKNOWN for series in found)
    return not has_no_course and len({series.header.shape for series in found}) > 1


def _follows(one: Series, other: Series) -> bool:
    both = (one.values > 0) & (other.values > 0)
    if not _are_comparable([one, other]) or 2 * both.sum() <= len(both):
        return False
    first, second = one.values[both], other.values[both]
    # A bill in tiers is in no proportion to the use, but never falls where that rises.
    in_order = second[np.lexsort((second, first))]
    rises_with_it = (np.diff(in_order) >= 0).all() and len(np.unique(second)) > _FEWEST_LEVELS
    return bool(rises_with_it or 0 < np.median(np.abs(first / second - 1)) < _TRACKING)


def _are_a_mean_and_its_range(found: list[Series]) -> bool:
    values = np.array([series.values for series in found])
    values = values[:, ~np.isnan(values).any(axis=0)]
    if not _are_comparable(found) or not values.size:
        return False
    low, middle, high = values[np.argsort(values.sum(axis=1))]
    if (low > middle).any() or (middle > high).any() or not (high > low).any():
        return False
    return bool(abs((middle - low).sum() / (high - low).sum() - 0.5) < _OFF_CENTRE)
