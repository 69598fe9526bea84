"""The units in which the flows and volumes of some readings are told."""

from typing import NamedTuple

from aquamotif.data import periods, units, wording
from aquamotif.data.notes import FLOW_NOTE
from aquamotif.data.readings import MeterData
from aquamotif.data.units import Unit

_LITRES_A_SECOND = Unit("L", 1)
_MANY_LITRES = 10_000
"""A table or an axis whose usual value is larger is in m³."""


class VolumeUnit(NamedTuple):
    name: str
    factor: float
    """How many of it one of the readings' unit is."""

    @classmethod
    def of(cls, unit: str | None, usual: float) -> "VolumeUnit":
        """Return the unit that suits volumes of about some size."""
        if unit == "L" and usual >= _MANY_LITRES:
            return cls("m³", 1e-3)
        return cls(wording.unit_name(unit), 1)


class FlowUnit(NamedTuple):
    name: str
    """Such as ``"L/s"`` or ``"m³ a day"``."""
    factor: float
    """How many of it one of the readings' unit an hour is."""

    @classmethod
    def of(cls, readings: MeterData, otherwise: str = "hour") -> "FlowUnit":
        """Return the source's own unit if it held flows, and else so much an ``"hour"`` or a ``"day"``."""
        flow = _source_flow(readings)
        factor = flow and readings.unit and units.ratio(Unit(readings.unit, 3600), flow)
        if flow and factor:
            return cls(
                str(flow).replace("m3", "m³").replace("ft3", "ft³").replace("Wh/h", "W"), factor
            )
        name = wording.unit_name(readings.unit)
        if otherwise == "day" or periods.seconds(readings.interval) >= 86_400:
            return cls(f"{name} a day", 24)
        return cls(f"{name} an hour", 1)

    def suited_to(self, rate: float) -> "FlowUnit":
        """Return cubic metres in place of litres, if a volume an hour would take many of those."""
        if self.name.startswith("L a") and rate * self.factor >= _MANY_LITRES:
            return FlowUnit(self.name.replace("L", "m³"), self.factor / 1000)
        return self

    def words(self, rate: float) -> str:
        """Write a volume an hour."""
        unit = self.suited_to(rate)
        return f"{wording.number(rate * unit.factor)} {unit.name}"


def _source_flow(readings: MeterData) -> Unit | None:
    for note in readings.notes.loc[readings.notes["kind"] == "kind", "note"]:
        unit = units.parse_unit(note.removeprefix(FLOW_NOTE))
        if unit and unit.seconds:
            return unit
    # Nobody counts a district's inflow in litres an hour.
    is_district = readings.role == "zone" and readings.meters.tolist() != ["total"]
    return _LITRES_A_SECOND if is_district and readings.unit == "L" else None
