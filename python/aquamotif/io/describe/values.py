"""Which columns of numbers hold the water.

First go those that are no meter on their own evidence, and then those that are computed from
others. What is left counts only on evidence: a unit, a word for water, a name out of a series, or
being like its neighbours. Anything else is a question.
"""

from collections import Counter
from dataclasses import dataclass, field
from typing import NoReturn

import numpy as np

from aquamotif._base.errors import InputError, Option
from aquamotif.io.describe import relations
from aquamotif.io.describe.bystanders import Calendar, is_factor, why_no_meter
from aquamotif.io.describe.columns import Column, Sample
from aquamotif.io.describe.questions import listing, name_for, shown
from aquamotif.io.describe.series import Family, Series
from aquamotif.io.spec import Check

_FEW_COLUMNS = 8
"""Among more, meters differ enough for some to be unlike the rest."""
_MOST_STRAYS = 4
"""A table seldom has more sensors than these beside its meters."""
_TRACKING = 0.08
"""Two columns that usually differ by less are more likely a value and its forecast than two meters."""


@dataclass
class Choice:
    """The columns that are left, and why each other is not used."""

    left: list[Series]
    remarks: dict[Column, str] = field(default_factory=dict)
    checks: dict[Column, Check] = field(default_factory=dict)

    def drop(self, dropped: list[Series], remark: str, check: Check | None = None) -> None:
        """Leave some columns out, unless none would be left."""
        gone = set(dropped)
        if not gone or len(gone) == len(self.left):
            return
        self.left = [series for series in self.left if series not in gone]
        for series in dropped:
            self.remarks[series.column] = remark
            if check:
                self.checks[series.column] = check


def choose_values(
    found: list[Series], calendar: Calendar, sample: Sample, one_meter_a_row: bool, has_spans: bool
) -> Choice:
    choice = Choice(list(found))
    _drop_factors(choice, sample)
    shapes = Counter(series.header.shape for series in found)
    reasons: dict[str, list[Series]] = {}
    for series in choice.left:
        # Hundreds of ids need no look each.
        is_one_of_many = shapes[series.header.shape] > _FEW_COLUMNS and not series.header.says(
            "measure", "comparison"
        )
        if (series.unit.is_foreign or not is_one_of_many) and (
            reason := why_no_meter(series, calendar, sample)
        ):
            reasons.setdefault(reason, []).append(series)
    if sum(map(len, reasons.values())) == len(choice.left):
        _refuse_without_water(reasons, choice, sample)
    for reason, dropped in sorted(
        reasons.items(), key=lambda item: "comparison" in item[0] or "named" in item[0]
    ):
        choice.drop(dropped, reason)
    if sample.options.ignore is None or one_meter_a_row:
        _drop_computed(choice, found, sample, one_meter_a_row, has_spans)
    if one_meter_a_row:
        _choose_one(choice, sample)
    elif sample.options.ignore is None:
        _choose_meters(choice, sample)
    return choice


def _refuse_without_water(reasons: dict[str, list[Series]], choice: Choice, sample: Sample) -> None:
    """Ask where every column seems to be something else, unless one is only an amount for comparison."""
    if any(
        series.unit.is_named
        for series in choice.left
        if not series.unit.is_foreign and series.header.is_about("comparison")
    ):
        return
    if (
        len(choice.left) == 1
        and choice.left[0].header.kind
        and not choice.left[0].unit.is_foreign
        and choice.left[0].rises
    ):
        return
    each = "; ".join(
        f"{listing([series.column for series in own])}: {reason}" for reason, own in reasons.items()
    )
    raise InputError(
        f"{sample.name} seems to hold no water or energy. {each}. If one does, name it with ",
        Option("value"),
    )


def _drop_factors(choice: Choice, sample: Sample) -> None:
    """Ask about multipliers, since nothing says whether the values include them."""
    for series in filter(is_factor, choice.left) if len(choice.left) > 1 else ():
        if (series.column.known != 1).any():
            others = [
                other.column
                for other in choice.left
                if other is not series and (other.names_water or len(choice.left) == 2)
            ]
            raise InputError(
                f"{sample.name}: {shown(series.column)} is a multiplier, which the values may or may not include; apply it with ",
                Option("multiplier", name_for(series.column, sample)),
                ", or take them as they are with ",
                Option("value", name_for(others[0], sample))
                if len(others) == 1
                else Option("ignore", name_for(series.column, sample)),
            )
        choice.drop([series], "it is a multiplier of 1", Check.IS_ONE)


def _drop_computed(
    choice: Choice, found: list[Series], sample: Sample, one_meter_a_row: bool, has_spans: bool
) -> None:
    kind = sample.options.kind
    for dropped, kept, remark, is_same_water in relations.find_relations(
        choice.left, has_spans, one_meter_a_row
    ):
        if (
            is_same_water
            and kind
            and dropped.rises != kept.rises
            and dropped.rises == (kind == "register")
        ):
            dropped, remark = kept, "it is of another kind than was asked for"
        is_watched = is_same_water and len(found) <= _FEW_COLUMNS and not dropped.rises
        choice.drop([dropped], remark, Check.ADDS_NOTHING if is_watched else None)
    for series in choice.left if len(found) <= _FEW_COLUMNS else ():
        if not series.names_water and any(other.names_water for other in choice.left):
            if relations.is_product(series, [other for other in found if other is not series]):
                choice.drop([series], "it is computed from two others")
    total = relations.find_sum(choice.left)
    if total and one_meter_a_row:
        choice.drop(
            [series for series in choice.left if series is not total],
            f"it is a part of {total.header.text!r}",
        )
    elif total:
        choice.drop([total], "it is the sum of the others")
    elif len(choice.left) > 2 and not one_meter_a_row:
        choice.drop(
            [series for series in choice.left if series.header.is_only("total")],
            "it is named as their total",
        )


def _drop_what_is_no_use(choice: Choice, among: list[Series]) -> None:
    """Beside one series, leave out what a meter's use never looks like."""
    unnamed = [series for series in among if not series.names_water]
    constants = [
        series
        for series in unnamed
        if series.family == Family.CONSTANT or not series.column.known.any()
    ]
    for series in constants:
        choice.drop(
            [series],
            "it does not change",
            Check.IS_NO_FACTOR if set(series.column.known) == {1} else None,
        )
    choice.drop(
        [s for s in unnamed if s.family == Family.SIGNED], "it is often below 0, and use is not"
    )
    flags = [s for s in unnamed if s.family == Family.CODES and set(s.column.known) <= {0, 1}]
    choice.drop([series for series in flags if series in choice.left], "it is a flag")


def _choose_one(choice: Choice, sample: Sample) -> None:
    """Choose for a table with a column of ids, in which one column holds the values."""
    choice.drop([series for series in choice.left if not series.column.filled], "it is empty")
    _drop_what_is_no_use(choice, choice.left)
    if any(series.names_water for series in choice.left):
        # A column of units may be for any of the numbers, so a word beside it counts for more.
        named = [
            s
            for s in choice.left
            if s.header.kind or s.header.named_unit.unit or s.header.says("value")
        ]
        choice.drop(
            [s for s in choice.left if not s.names_water or (named and s not in named)],
            "another is named as the values",
        )
    else:
        choice.drop(
            [series for series in choice.left if not series.header.says("value")],
            "another is named as the values",
        )
    if any(series.unit.unit and series.unit.unit.is_water for series in choice.left):
        choice.drop(
            [s for s in choice.left if s.unit.unit and not s.unit.unit.is_water],
            "it is energy, beside water",
        )
    if len(choice.left) > 1:
        _ask(choice.left, choice.left, "there are several columns of values", sample)


def _choose_meters(choice: Choice, sample: Sample) -> None:
    """Choose for a table without one, in which each column may be a meter."""
    anchors = [series for series in choice.left if series.names_water or series.names_only_water]
    if (
        anchors
        and all(series.names_only_water for series in anchors)
        and not _has_series_of_ids(choice.left, anchors)
    ):
        _beside_a_lone_series(choice, anchors, sample)
    elif anchors and not _has_series_of_ids(choice.left, anchors):
        _beside_named_meters(choice, anchors, sample)
    else:
        _among_plain_names(choice, anchors, sample)
    if len(choice.left) == 2:
        _ask_if_tracking(choice.left, sample)


def _has_series_of_ids(found: list[Series], anchors: list[Series]) -> bool:
    named = set(anchors)
    shapes = Counter(series.header.shape for series in found if series not in named)
    return any(
        "#" in shape and count > 1 and 2 * count > len(found) for shape, count in shapes.items()
    )


def _beside_a_lone_series(choice: Choice, anchors: list[Series], sample: Sample) -> None:
    """Its header says what it holds and not whose, so the other columns are about the same meter."""
    _drop_what_is_no_use(choice, [series for series in choice.left if series not in anchors])
    if any(series.names_water for series in anchors) and len(anchors) > 1:
        anchors = [series for series in anchors if series.names_water]
    choice.drop([series for series in anchors if not series.column.filled], "it is empty")
    anchors = [series for series in anchors if series in choice.left]
    others = [series for series in choice.left if series not in anchors]

    def may_be_meter(series: Series) -> bool:
        looks_like_use = series.family == Family.INTERMITTENT or any(map(series.is_like, anchors))
        return looks_like_use and not series.header.says("measure", "comparison")

    doubtful = list(filter(may_be_meter, others))
    choice.drop(
        [series for series in others if series not in doubtful],
        "it is unlike the values, and is not named as water",
    )
    if len(anchors) > 1:
        _ask(choice.left, choice.left, "there are several columns of values", sample)
    if doubtful:
        _ask(choice.left, doubtful, "there are columns that may or may not be meters", sample)


def _beside_named_meters(choice: Choice, anchors: list[Series], sample: Sample) -> None:
    others = [series for series in choice.left if series not in set(anchors)]
    have_units = any(series.unit.is_named for series in anchors)
    choice.drop(
        [s for s in others if s.header.says("measure", "comparison")],
        "it is named as something else",
    )
    choice.drop(
        [s for s in others if s.family == Family.SIGNED and s in choice.left],
        "it is often below 0, and use is not",
    )
    if have_units:
        choice.drop(
            [s for s in others if not s.column.filled and s in choice.left],
            "it is empty",
            Check.IS_CONSTANT,
        )
        choice.drop(
            [s for s in others if s.family == Family.CONSTANT and s in choice.left],
            "it does not change",
            Check.IS_CONSTANT,
        )
    unit_is_settled = not have_units or sample.options.unit is not None
    doubtful = [
        s
        for s in others
        if s in choice.left and not (unit_is_settled and any(map(s.is_like, anchors)))
    ]
    if doubtful:
        _ask(choice.left, doubtful, "there are columns that may or may not be meters", sample)


def _among_plain_names(choice: Choice, anchors: list[Series], sample: Sample) -> None:
    shapes = Counter(series.header.shape for series in choice.left)
    singles = [
        s
        for s in choice.left
        if s not in anchors and not ("#" in s.header.shape and shapes[s.header.shape] > 1)
    ]
    if (
        len(singles) == len(choice.left)
        and len([s for s in singles if s.family in _USE_FAMILIES]) == 1
    ):
        _drop_what_is_no_use(choice, singles)
    elif len(signed := [s for s in singles if s.family == Family.SIGNED]) <= min(
        _MOST_STRAYS, len(choice.left) / 2
    ):
        choice.drop(signed, "it is often below 0, and use is not")
    singles = [series for series in singles if series in choice.left]
    if len(choice.left) == 1:
        return
    doubtful = [series for series in singles if series.header.says("measure", "comparison")]
    known = [series for series in choice.left if series.family != Family.UNKNOWN]
    families = Counter(series.family for series in known)
    if len(singles) <= _MOST_STRAYS and len(choice.left) - len(singles) > 1:
        # A word among a series of ids is seldom one more of them.
        doubtful += [
            s for s in singles if not s.header.says("meter", "owner") and "#" not in s.header.shape
        ]
    if len(choice.left) <= _FEW_COLUMNS:
        usual = max(known, key=lambda series: sum(map(series.is_like, known)), default=None)
        doubtful += [series for series in singles if usual and not series.is_like(usual)]
    else:
        rare = [
            family
            for family in families
            if family not in (Family.INTERMITTENT, Family.ROUGH, Family.CODES)
            and families[family] <= _MOST_STRAYS
        ]
        doubtful += [series for series in singles if series.family in rare]
    doubtful += _unlike_series_of_ids(
        [series for series in known if series not in singles and series not in anchors]
    )
    if doubtful:
        _ask(
            choice.left,
            [s for s in choice.left if s in set(doubtful)],
            "there are columns that may or may not be meters",
            sample,
        )


_USE_FAMILIES = (Family.REGISTER, Family.INTERMITTENT, Family.SMOOTH, Family.ROUGH)


def _unlike_series_of_ids(found: list[Series]) -> list[Series]:
    """Return the columns of a series such as P1, P2 that is unlike another such as F1, F2."""
    groups: dict[str, list[Series]] = {}
    for series in found:
        groups.setdefault(series.header.shape, []).append(series)
    families = {shape: {series.family for series in group} for shape, group in groups.items()}
    largest = max(groups, key=lambda shape: len(groups[shape]), default="")
    return [
        series
        for shape, group in groups.items()
        if not families[shape] & families[largest]
        for series in group
    ]


def _ask_if_tracking(pair: list[Series], sample: Sample) -> None:
    one, other = pair
    if (
        one.header.shape == other.header.shape
        or one.rises
        or Family.UNKNOWN in (one.family, other.family)
    ):
        return
    both = (one.values > 0) & (other.values > 0)
    if (
        both.mean() > 0.5
        and 0 < np.median(np.abs(one.values[both] / other.values[both] - 1)) < _TRACKING
    ):
        _ask(
            pair,
            [other],
            "there are two columns so close that one may be a forecast or a check of the other",
            sample,
        )


def _ask(
    candidates: list[Series], doubtful: list[Series], problem: str, sample: Sample
) -> NoReturn:
    columns = [series.column for series in candidates]
    if len(doubtful) == len(candidates):
        raise InputError(
            f"{sample.name}: {problem}: {listing(columns)}; choose with ", Option("value")
        )
    unsure = [series.column for series in doubtful]
    raise InputError(
        f"{sample.name}: {problem}: {listing(unsure)}, beside {listing([c for c in columns if c not in unsure])}; leave them out with ",
        Option("ignore", [name_for(column, sample) for column in unsure]),
        ", keep them with ",
        Option("ignore", ""),
        ", or name the meters with ",
        Option("value"),
    )
