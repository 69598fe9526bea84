"""Telling zones from customers, by the headers, the size and the behaviour."""

from typing import NamedTuple

import pandas as pd

from aquamotif.data import units
from aquamotif.data.units import Unit
from aquamotif.io.describe.headers import says
from aquamotif.io.spec import Role, TableSpec

ZONE_LITRES_PER_HOUR = 1800
"""A meter that passes this much, some hundred homes' worth, is as large as a zone."""
_LEAST_ZONE_LITRES_PER_HOUR = 150
"""Ten homes' worth."""
_OFTEN_IDLE = 0.15
"""A customer rests in more of its intervals than this, and a zone only when its meter fails."""
_SEVERAL = 3
"""One large meter that rests may be a pump, and one small one that does not, a leaking home."""


class Verdict(NamedTuple):
    role: str
    reason: str | None = None
    """Why, unless nothing speaks for zones."""


def named_role(spec: TableSpec, meters: pd.Index) -> str | None:
    """Return the role that the headers name, or else that most of the ids do."""
    for columns in spec.having(Role.METER), spec.values[:1] if len(spec.values) == 1 else []:
        # Beside a customer's id, a district only says where that customer is.
        for role in "customer", "zone":
            if any(says(column.header, role) for column in columns):
                return role
    for role in "customer", "zone":
        if 2 * sum(says(meter, role) for meter in meters[:100]) > len(meters[:100]):
            return role
    return None


def decide_role(meters: pd.DataFrame, named: str | None, unit: Unit | None) -> Verdict:
    """Decide from each meter's volume `per_hour`, and the share of its time that it is `idle`.

    A leaking home never stops either, so that alone makes no zone.
    """
    litres = units.litres_about(unit.amount) if unit else None
    size = meters["per_hour"].median() * litres if litres else None
    is_large = size is not None and size >= ZONE_LITRES_PER_HOUR
    could_be_zones = size is None or size >= _LEAST_ZONE_LITRES_PER_HOUR
    they_rest = meters["idle"].median() > _OFTEN_IDLE
    are_flows = unit is not None and unit.seconds is not None
    are_several = len(meters) >= _SEVERAL

    if named == "customer":
        return Verdict(named, "the headers call them customers" if is_large else None)
    if named == "zone" and (is_large or not they_rest):
        return Verdict(named, "the headers call them zones")
    if is_large and they_rest and are_several and not are_flows:
        return Verdict("customer", "they are large, but often pass no water")
    if is_large:
        return Verdict("zone", "their flows are so large")
    none_rests = bool((meters["idle"] <= _OFTEN_IDLE).all())
    if are_flows and litres and could_be_zones and are_several and none_rests:
        return Verdict("zone", "they are flows of many homes' worth, and none of them stops")
    return Verdict("customer")
