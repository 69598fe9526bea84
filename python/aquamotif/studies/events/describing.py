"""An event in words: what its members did, whether it comes back, and what they have in common."""

import numpy as np
import pandas as pd

from aquamotif._base.arrays import are_in
from aquamotif.data import wording
from aquamotif.data.readings import MeterData
from aquamotif.studies.events.finds import Find
from aquamotif.studies.events.recurring import Recurrence

_NEXT_TO_NOTHING = 0.02
_FACTOR_SAID_AS_TIMES = 2
_LEAST_SHARE_IN_COMMON = 0.5
_LEAST_LIFT = 1.5
"""An attribute is named if half of the members have it, and that is 1.5 times its share of the rest."""
_CHANCE_OF_A_FALSE_ATTRIBUTE = 0.01


def in_common(find: Find, attributes: pd.DataFrame) -> str | None:
    """Name the value of an attribute that marks the members out most clearly, if any does."""
    from scipy.stats import hypergeom

    searched = attributes.reindex(find.view.rates.index)
    is_member = are_in(searched.index, find.meters)
    n_members, n_others = is_member.sum(), (~is_member).sum()
    best, least_log_p = None, np.log(_CHANCE_OF_A_FALSE_ATTRIBUTE)
    for name, values in searched.items():
        counts = values[is_member].value_counts()
        if counts.empty or not n_others:
            continue
        value, n_with = counts.index[0], int(counts.iloc[0])
        n_all_with = int((values == value).sum())
        share_of_others = (n_all_with - n_with) / n_others
        if n_with / n_members < max(_LEAST_SHARE_IN_COMMON, _LEAST_LIFT * share_of_others):
            continue
        n_tests = values.nunique() * searched.shape[1]
        log_p = hypergeom.logsf(n_with - 1, len(values), n_all_with, n_members) + np.log(n_tests)
        if log_p < least_log_p:
            least_log_p = log_p
            best = f"{n_with:,} of them are among the {n_all_with:,} whose {name} is “{value}”"
    return best


def describe(find: Find, readings: MeterData, again: Recurrence, common: str | None) -> str:
    """Say who, what, when and how much water, and then what else is known."""
    who = wording.plural(len(find.meters), "zone" if readings.role == "zone" else "meter")
    when = wording.dates(find.start, find.end, find.view.interval)
    if find.end == find.view.edges[-1]:
        when += ", when the readings end"
    amount = wording.volume(abs(find.volume), readings.unit)
    more_or_less = "more" if find.volume > 0 else "less"
    parts = [f"{who} used {_how_much(find.change)}, {when} ({amount} {more_or_less})"]
    if again.is_yearly:
        parts.append("this recurs each year")
    elif again.other_years:
        parts.append(f"the like happened in {wording.in_a_row(map(str, again.other_years))}")
    if common:
        parts.append(common)
    return "; ".join(parts)


def _how_much(change: float) -> str:
    if change < _NEXT_TO_NOTHING:
        return "next to nothing" if change else "nothing"
    if change < 1:
        return f"{1 - change:.0%} less than expected"
    if change < _FACTOR_SAID_AS_TIMES:
        return f"{change - 1:.0%} more than expected"
    if change < 1 / _NEXT_TO_NOTHING:
        return f"{change:.1f} times as much as expected"
    return "far more than the next to nothing that was expected"
