"""Telling registers from interval volumes and flows."""

import numpy as np
import pandas as pd

from aquamotif._base.errors import InputError, Option
from aquamotif.data.units import Unit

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
        kinds[meters.index] = _decide_each(meters, str(hint), unit, name)
    return with_counters(kinds, survey, "volume")


def with_counters(kinds: pd.Series, survey: pd.DataFrame, *others: str) -> pd.Series:
    """Mark as counters the registers that begin again by the calendar, and any of `others` that do.

    Where most of the meters that move show it, it holds for the quiet ones too.
    """
    restarts = survey["n_restarts"] > 0
    if 2 * restarts.sum() > (survey["falls"] > 0).sum():
        restarts |= ~_are_plainly_volumes(survey) & ~_are_plainly_registers(survey)
    return kinds.mask(restarts & kinds.isin(["register", *others]), "counter")


def _are_plainly_registers(meters: pd.DataFrame) -> pd.Series:
    is_long = meters["rises"] >= 2 * _MANY_CHANGES
    return is_long & (meters["falls"] <= _HARDLY_ANY_FALLS * meters["rises"])


def _are_plainly_volumes(meters: pd.DataFrame) -> pd.Series:
    n_changes = meters["rises"] + meters["falls"]
    is_low = meters["level"] <= _HIGH * meters["rise"]
    return (
        (n_changes >= _MANY_CHANGES) & (meters["falls"] > _MOST_FALLS_IF_NAMED * n_changes) & is_low
    )


def _decide_each(meters: pd.DataFrame, hint: str, unit: Unit | None, name: str) -> pd.Series:
    """Judge the meters together, but for those that are plainly of the other kind."""
    kinds = pd.Series(_decide(meters, hint, unit, name), meters.index)
    registers = _are_plainly_registers(meters)
    volumes = _are_plainly_volumes(meters)
    if not volumes.any():
        return kinds.mask(registers, "register")
    largest_rise = np.maximum(meters["rise"], meters.loc[volumes, "rise"].max())
    is_high = meters["level"] > _HIGH * largest_rise
    only_rises = meters["falls"] <= _HARDLY_ANY_FALLS * meters["rises"]
    registers |= only_rises & is_high & (meters["rises"] >= _SOME_CHANGES)
    if not registers.any():
        return kinds
    # Beside both kinds, an idle meter that stands far above all volumes is a register.
    usual_volume = meters.loc[volumes, ["level", "rise"]].max(axis=1).median()
    is_far_above = meters["level"] > _HIGH * usual_volume
    registers |= only_rises & (is_far_above | (meters["rises"] >= _FEW_CHANGES))
    registers |= is_high & ~volumes
    return pd.Series(np.where(registers, "register", "volume"), meters.index)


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
        # A dial with few digits wraps again and again. Its rises vary, unlike those of a ramp.
        varies = (moving["least_rise"] < 0.99 * moving["rise"]).median() > 0.5
        wraps = falling <= _MOST_FALLS and usual_changes >= _MANY_CHANGES and varies
        is_register = only_rises or has_a_fault_or_two or wraps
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
