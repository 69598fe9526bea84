"""The errors that aquamotif raises."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Option:
    """A keyword argument that an error advises.

    Examples
    --------
    >>> str(Option("dayfirst", True)), str(Option("unit"))
    ('dayfirst=True', 'unit=')
    """

    name: str
    value: object = None
    """None where the value is for the user to choose."""

    def __str__(self) -> str:
        return f"{self.name}=" if self.value is None else f"{self.name}={self.value!r}"


class InputError(ValueError):
    """The data or a setting cannot be used. The message says what was found and what to do.

    Parameters
    ----------
    *parts : str or Option
        The message, with each option that it advises in its place.

    Examples
    --------
    >>> error = InputError("the mark is unclear; pass ", Option("decimal", ","))
    >>> str(error), error.option
    ("the mark is unclear; pass decimal=','", 'decimal')
    """

    def __init__(self, *parts: str | Option) -> None:
        self.parts = parts
        super().__init__(self.message(str))

    @property
    def options(self) -> list[Option]:
        """The options that could settle it, the likeliest first."""
        return [part for part in self.parts if isinstance(part, Option)]

    @property
    def option(self) -> str | None:
        """The name of the first of `options`, or None if no option settles it."""
        return self.options[0].name if self.options else None

    def message(self, spell: Callable[[Option], str]) -> str:
        """Return the message with its options spelt in some other way, such as flags."""
        return "".join(spell(part) if isinstance(part, Option) else part for part in self.parts)


class TooLittleData(InputError):
    """The readings are sound, but too short, too coarse or too few for this study."""


class SourceGone(InputError):
    """A summary is asked for more than it holds, and its source cannot be read again."""


class NotNumbers(InputError, TypeError):
    """Cells are of a type that holds no number. scikit-learn's tools expect a TypeError for that."""


class TooLarge(InputError, MemoryError):
    """The result would not fit in memory. The message names what to do instead."""
