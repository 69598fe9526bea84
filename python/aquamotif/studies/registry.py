"""The one list of studies. `analyze`, `summarize`, `load` and the command line all read it.

A study is loaded only when it is needed, so that ``aquamotif --help`` can name them all at once.
"""

from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

from aquamotif._base.errors import TooLittleData

if TYPE_CHECKING:
    from aquamotif.data.readings import MeterData
    from aquamotif.data.steps import Step
    from aquamotif.studies.declaration import Study

STUDIES = (
    "alerts",
    "balance",
    "night",
    "events",
    "forecast",
    "segments",
    "days",
    "demand",
    "patterns",
    "shapes",
    "coclusters",
)
"""In the order of the report. Each is a module beside this one, which declares its ``STUDY``."""


def declared(name: str) -> "Study[Any]":
    """Return the declaration of one of `STUDIES`."""
    return import_module(f"aquamotif.studies.{name}").STUDY


def steps_of(studies: Iterable[str], readings: "MeterData") -> "list[Step[Any]]":
    """Return the steps that some studies take from such readings."""
    steps: list[Step[Any]] = []
    for name in studies:
        with suppress(TooLittleData):
            steps += declared(name).needs(readings)
    return steps
