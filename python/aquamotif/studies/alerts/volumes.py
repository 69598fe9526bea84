"""A block of raw volumes, as the core's rules take it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from aquamotif import _core
from aquamotif._base.gappy import Cells, Flags, Floats, Ints
from aquamotif.data import periods, units
from aquamotif.data.readings import Readings, once_a_block
from aquamotif.data.steps import Step

_NIGHT = (1, 2, 3, 4)
"""The hours in which homes rest."""


@once_a_block
def _register_steps(block: Readings) -> Floats:
    return _core.resolutions(Cells.of(block.cells()[0]))


def resolutions(block: Readings) -> pd.DataFrame:
    """Return the step in which each meter counts, or NaN if its volumes show none."""
    return pd.DataFrame({"resolution": _register_steps(block)}, block.meters)


RESOLUTIONS = Step("resolutions", resolutions)


def hourly_or_coarser(block: Readings) -> Readings:
    return block.resample("hour") if periods.seconds(block.interval) < 3600 else block


class Meters(NamedTuple):
    """The core's ``alerts::Meters``."""

    cells: Cells
    at_own_pace: Cells
    steps: Floats
    litres: float | None

    @classmethod
    def of(cls, block: Readings) -> "Meters":
        volumes, estimated = block.cells()
        return cls(
            cells=Cells.of(volumes, estimated),
            at_own_pace=Cells.of(volumes, block.estimates(over=np.inf)),
            steps=_register_steps(block),
            litres=units.litres_about(block.unit),
        )


class Calendar(NamedTuple):
    """The core's ``alerts::Calendar``."""

    elapsed: Floats
    column_hours: float
    days: Ints
    at_night: Flags


@periods.once_a_grid
def calendar_of(times: pd.DatetimeIndex, interval: periods.Interval) -> Calendar:
    seconds = periods.to_seconds(periods.edges_of(times, interval))
    day = max(periods.DAY, interval, key=periods.seconds)
    return Calendar(
        elapsed=(seconds - seconds[0]) / 3600,
        column_hours=periods.seconds(interval) / 3600,
        days=periods.Periods.of(times, interval, day).slots,
        at_night=np.isin(times.hour, _NIGHT),
    )
