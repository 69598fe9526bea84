"""Which columns of numbers hold the water.

First go those that are no meter on their own evidence, and then those that are computed from
others. Beside a column of ids, one of the rest holds the values. Without one, each of the rest may
be a meter, which `neighbours` decides.
"""

from collections import Counter

from aquamotif._base.errors import InputError, Option
from aquamotif.io.describe import relations
from aquamotif.io.describe.bystanders import Calendar, Reason, is_factor, why_no_meter
from aquamotif.io.describe.choice import EMPTY, Choice
from aquamotif.io.describe.columns import Sample
from aquamotif.io.describe.neighbours import FEW_COLUMNS, choose_meters
from aquamotif.io.describe.questions import listing, name_for, shown
from aquamotif.io.describe.series import Series
from aquamotif.io.spec import Check

_NOT_NAMED = "another is named as the values"


def choose_values(
    found: list[Series], calendar: Calendar, sample: Sample, setting: relations.Setting
) -> Choice:
    choice = Choice(list(found), sample)
    _drop_factors(choice)
    _drop_bystanders(choice, calendar)
    _drop_other_supplies(choice)
    _drop_computed(choice, found, setting)
    _drop_total(choice, setting)
    if setting.one_meter_a_row:
        _choose_one(choice)
    else:
        choose_meters(choice)
    return choice


def _drop_factors(choice: Choice) -> None:
    """Ask about multipliers, since nothing says whether the values include them."""
    if len(choice.left) == 1:
        return
    sample = choice.sample
    for factor in filter(is_factor, choice.left):
        if (factor.column.known == 1).all():
            choice.drop([factor], "it is a multiplier of 1", Check.IS_ONE)
            continue
        raise InputError(
            f"{sample.name}: {shown(factor.column)} is a multiplier, which the values may or may "
            "not include; apply it with ",
            Option("multiplier", name_for(factor.column, sample)),
            ", or take them as they are with ",
            Option("ignore", name_for(factor.column, sample)),
        )


def _drop_bystanders(choice: Choice, calendar: Calendar) -> None:
    shapes = Counter(series.header.shape for series in choice.left)
    by_reason: dict[Reason, list[Series]] = {reason: [] for reason in Reason}
    for series in choice.left:
        # Hundreds of ids need no look each.
        is_one_of_many = shapes[series.header.shape] > FEW_COLUMNS
        if is_one_of_many and not (series.unit.is_foreign or series.header.says_otherwise):
            continue
        if reason := why_no_meter(series, calendar, choice.sample):
            by_reason[reason].append(series)
    if sum(map(len, by_reason.values())) == len(choice.left):
        _refuse_without_water(by_reason, choice)
    # Among the names of shops or of people, "Target" and "Max" may be two more.
    has_names = sum(bool(series.header.own_words) for series in choice.left) > 1
    names = [
        s for s in by_reason[Reason.COMPARISON] if has_names and s.header.is_only("also_a_name")
    ]
    for reason, dropped in by_reason.items():
        choice.drop([series for series in dropped if series not in names], reason)


def _refuse_without_water(by_reason: dict[Reason, list[Series]], choice: Choice) -> None:
    """Ask where every column seems to be something else.

    A lone column is the water all the same if it only happens to count up, and so is an amount
    such as "Peak flow (L/s)" that has nothing to be compared with.
    """
    is_coincidence = by_reason[Reason.ROW_NUMBER] or by_reason[Reason.DATE_PART]
    if len(choice.left) == 1 and is_coincidence and not choice.left[0].header.names_rows:
        return
    if any(series.unit.is_named for series in by_reason[Reason.COMPARISON]):
        return
    each = "; ".join(
        f"{listing([series.column for series in own])}: {reason}"
        for reason, own in by_reason.items()
        if own
    )
    raise InputError(
        f"{choice.sample.name} seems to hold no water or energy. {each}. If one does, name it with ",
        Option("value"),
    )


def _drop_other_supplies(choice: Choice) -> None:
    """Gas comes in cubic metres too, so only a header can tell it from water."""
    others = [series for series in choice.left if series.header.supply not in (None, "water")]
    if any(series.header.supply == "water" for series in choice.left):
        plain = [series for series in others if series.header.only_supply]
        choice.drop(plain, "it is another supply, beside water")
        choice.ask_whether([series for series in others if series not in plain])


def _drop_computed(choice: Choice, found: list[Series], setting: relations.Setting) -> None:
    kind = choice.sample.options.kind
    are_few = len(found) <= FEW_COLUMNS
    for dropped, kept, remark, is_same_water in relations.find_relations(choice.left, setting):
        differ_in_kind = is_same_water and dropped.rises != kept.rises
        if kind and differ_in_kind and dropped.rises == (kind == "register"):
            choice.drop([kept], "it is of another kind than was asked for")
        elif is_same_water and are_few and not dropped.rises:
            choice.drop([dropped], remark, Check.ADDS_NOTHING)
        else:
            choice.drop([dropped], remark)
    if are_few and any(series.names_water for series in choice.left):
        products = [
            series
            for series in choice.left
            if not series.names_water and relations.is_product(series, found)
        ]
        choice.drop(products, "it is computed from two others")


def _drop_total(choice: Choice, setting: relations.Setting) -> None:
    total = relations.find_sum(choice.left)
    # "Usage" beside "Tier 1" and "Tier 2" is one meter, and "Total" beside them is several.
    is_the_meter = total and total.header.kind and total.names_only_water
    if total and (setting.one_meter_a_row or (is_the_meter and not total.header.says("total"))):
        choice.drop(choice.without([total]), f"it is a part of {total.header.text!r}")
    elif total:
        choice.drop([total], "it is the sum of the others")
    elif len(choice.left) > 2 and not setting.one_meter_a_row:
        choice.keep(lambda series: not series.header.is_only("total"), "it is named as their total")


def _choose_one(choice: Choice) -> None:
    """Choose for a table with a column of ids, in which one column holds the values."""
    choice.keep(lambda series: series.column.filled, EMPTY)
    choice.drop_what_is_no_use(choice.left)
    choice.keep(lambda series: series.names_water, _NOT_NAMED)
    # A column of units may be for any of the numbers, so a word in the header counts for more.
    choice.keep(lambda series: series.header.names_values, _NOT_NAMED)
    if any(series.unit.is_water for series in choice.left):
        choice.keep(lambda series: not series.unit.is_energy, "it is energy, beside water")
    if len(choice.left) > 1:
        choice.ask_which()
