"""The one unit to which all columns of a source are brought, or why there is none."""

from dataclasses import replace

from aquamotif._base.errors import InputError, Option
from aquamotif.data.units import GALLON, Unit, ratio
from aquamotif.io.options import Options
from aquamotif.io.spec import TableSpec

_MOST_NAMED = 3
WHICH_GALLON = (
    "say which gallon with ",
    Option("unit", "US gal"),
    " or ",
    Option("unit", "imp gal"),
)


def source_unit(specs: list[tuple[str, TableSpec]], options: Options) -> Unit | None:
    """Return the user's unit or the first that is named, given each table's name and spec."""
    places: dict[Unit | None, list[str]] = {}
    for name, spec in specs:
        for column in spec.values:
            if len(own := places.setdefault(column.unit, [])) < _MOST_NAMED:
                own.append(f"{column} in {name}")
    named = [unit for unit in places if unit]
    given = options.named_unit
    if not named:
        return given and replace(given, factor=1)
    if None in places and given is None:
        raise InputError(
            f"{', '.join(places[None])} names no unit, and {places[named[0]][0]} is in "
            f"{named[0]}; say which unit it has with ",
            Option("unit"),
        )
    target = replace(given or _most_telling(named), factor=1)
    if None not in places and not target.seconds:
        # unit="m3" beside "L/s" asks for the volumes in cubic metres.
        target = replace(target, seconds=named[0].seconds)
    for unit in named:
        if ratio(unit, target) is None:
            raise _mixed_units(unit, target, places)
    return target


def _most_telling(named: list[Unit]) -> Unit:
    """Return the first, or a gallon of a known sort in place of a bare one."""
    if named[0].amount != GALLON:
        return named[0]
    return next((unit for unit in named if unit.amount.endswith(" gal")), named[0])


def only_lacks_gallon(unit: Unit, target: Unit) -> bool:
    """Return whether two units would convert, if it were known which gallon is meant."""
    are_alike = unit.is_water == target.is_water and bool(unit.seconds) == bool(target.seconds)
    return are_alike and GALLON in (unit.amount, target.amount)


def _mixed_units(unit: Unit, target: Unit, places: dict[Unit | None, list[str]]) -> InputError:
    each = "; ".join(f"{', '.join(columns)}: {own}" for own, columns in places.items() if own)
    problem = f"{unit} cannot be converted to {target} ({each}); "
    if only_lacks_gallon(unit, target):
        return InputError(problem, *WHICH_GALLON)
    return InputError(
        problem, "choose columns with ", Option("value"), ", or rows with ", Option("where")
    )
