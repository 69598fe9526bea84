"""Telling registers from interval volumes and flows, and zones from customers."""

import numpy as np
import pandas as pd

from aquamotif._base.errors import InputError, Option
from aquamotif.data import units
from aquamotif.data.units import Unit

ZONE_LITRES_PER_HOUR = 1800
"""A source whose median meter passes this much, some hundred homes' worth, holds zones."""
_MOST_FALLS_IF_NAMED = 0.3
"""Volumes fall in about half of their changes, and a register only at faults."""
_MOST_FALLS_IF_HIGH = 0.25
_MOST_FALLS = 0.1
_HARDLY_ANY_FALLS = 0.01
_HIGH = 50
"""A register stands at more than so many of its rises, soon after it is fitted."""
_FEW_CHANGES = 6
_SOME_CHANGES = 10
_MANY_CHANGES = 50
"""No use grows so many times in a row."""


def decide_kinds(survey: pd.DataFrame, hints: pd.Series, unit: Unit | None, name: str) -> pd.Series:
    """Return each meter's kind. Meters whose columns have like names are judged together."""
    if unit and unit.seconds:
        return pd.Series("flow", survey.index)
    kinds = pd.Series("volume", survey.index)
    for hint, meters in survey.groupby(hints.fillna("").to_numpy()):
        kinds[meters.index] = _decide(meters, str(hint), unit, name)
    # A register is unmistakable once it is long enough, whatever stands beside it.
    is_long = survey["rises"] >= 2 * _MANY_CHANGES
    kinds[is_long & (survey["falls"] <= _HARDLY_ANY_FALLS * survey["rises"])] = "register"
    return kinds


def _decide(meters: pd.DataFrame, hint: str, unit: Unit | None, name: str) -> str:
    moving = meters[meters["rises"] + meters["falls"] > 0]
    if moving.empty:
        return "register" if hint == "register" else _not_register(hint, unit, name)
    n_changes = moving["rises"] + moving["falls"]
    falling = float((moving["falls"] / n_changes).median())
    high = bool((moving["level"] > _HIGH * moving["rise"]).median() > 0.5)
    usual_changes = n_changes.median()
    only_rises = falling <= _HARDLY_ANY_FALLS
    is_doubtful = False
    if hint == "register":
        is_register = falling <= _MOST_FALLS_IF_NAMED or (high and usual_changes < _SOME_CHANGES)
    elif hint:
        is_register = only_rises and usual_changes >= _MANY_CHANGES
        is_doubtful = only_rises and not is_register and usual_changes >= _SOME_CHANGES
    elif high:
        is_register = falling <= _MOST_FALLS_IF_HIGH
    else:
        has_a_fault_or_two = falling <= _MOST_FALLS and moving["falls"].median() <= 2
        is_register = only_rises or has_a_fault_or_two
        is_doubtful = is_register and n_changes.sum() < _FEW_CHANGES
    if is_doubtful:
        raise InputError(
            f"{name}: the few values only rise, so they could be a register or volumes; pass ",
            Option("kind", "register"),
            " or ",
            Option("kind", "volume"),
        )
    return "register" if is_register else _not_register(hint, unit, name)


def _not_register(hint: str, unit: Unit | None, name: str) -> str:
    if hint == "flow" and unit is None:
        raise InputError(
            f"{name}: the values are named as a flow, with no unit; pass one such as ",
            Option("unit", "L/s"),
            ", or ",
            Option("kind", "volume"),
            " if each is the volume of its interval",
        )
    return "volume"


def decide_role(mean_per_hour: pd.Series, unit: str | None) -> str:
    """Return "zone" or "customer". A leaking home never stops either, so continuity is no sign."""
    litres, known = units.litres_in(unit), mean_per_hour.dropna()
    is_zone = litres and len(known) and np.median(known) * litres >= ZONE_LITRES_PER_HOUR
    return "zone" if is_zone else "customer"
