"""Bringing the columns and files of a source to one unit."""

from dataclasses import replace
from threading import Lock

from aquamotif._base.errors import InputError, Option
from aquamotif.data import units
from aquamotif.data.units import Unit
from aquamotif.io.options import Options


class Measures:
    """The first unit that a source names is the unit of its readings, unless the user named one."""

    def __init__(self, options: Options) -> None:
        self.unit = None if options.unit is None else units.named_unit(options.unit)
        self._lock = Lock()

    def scale(self, found: Unit | None, name: str) -> float:
        """Return the factor from a column's or row's unit to the source's."""
        if found is None:
            return 1.0
        with self._lock:
            self.unit = ours = self.unit or replace(found, factor=1)
        if found.amount == units.GALLON and ours.amount.endswith(" gal"):
            found = replace(found, amount=ours.amount)
        try:
            if (found.seconds is None) == (ours.seconds is None):
                return (
                    found.factor
                    * units.factor(found.amount, ours.amount)
                    * (ours.seconds or 1)
                    / (found.seconds or 1)
                )
        except InputError:
            pass
        problem = f"{name} has values in {found}, which cannot be converted to {ours}; "
        if units.GALLON in (found.amount, ours.amount):
            raise InputError(
                problem,
                "say which gallon with ",
                Option("unit", "US gal"),
                " or ",
                Option("unit", "imp gal"),
            )
        raise InputError(
            problem, "choose columns with ", Option("value"), ", or rows with ", Option("where")
        )
