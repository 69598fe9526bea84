"""Checks of the settings that users pass."""

from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import Any

from aquamotif._base.errors import InputError


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Refuse a setting that is none of the choices."""
    if not any(isinstance(value, type(choice)) and value == choice for choice in choices):
        listed = ", ".join(map(repr, choices))
        raise InputError(f"{name} must be one of {listed}, not {value!r}")


def check_count(name: str, value: object, least: int = 1) -> int:
    """Return a setting that must be a whole number."""
    if type(value) is int and least <= value < 2**62:
        return value
    if isinstance(value, bool) or not isinstance(value, int | Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return min(int(value), 2**62)


def check_counts(name: str, values: object, least: int = 1, most: int = 2**62) -> list[int]:
    """Return a setting that must be several whole numbers."""
    if not isinstance(values, Iterable):
        raise InputError(f"{name} must be a list of whole numbers, not {values!r}")
    counts = [check_count(f"each of {name}", value, least) for value in values]
    if max(counts, default=most) > most:
        raise InputError(f"each of {name} must be from {least} to {most}, not {max(counts)}")
    return counts


def check_number(name: str, value: object, least: float = 0, most: float = float("inf")) -> float:
    """Return a setting that must be a number from `least` to `most`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= float(value) <= most:
        bounds = f"of at least {least}" if most == float("inf") else f"from {least} to {most}"
        raise InputError(f"{name} must be a number {bounds}, not {value!r}")
    return float(value)


def listed(choice: Any) -> list[Any]:
    """Return a setting that may be one item or several as a list."""
    if choice is None:
        return []
    return list(choice) if isinstance(choice, list | tuple | set) else [choice]
