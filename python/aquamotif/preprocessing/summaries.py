"""Statistics and calendar means of each meter."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from aquamotif import _core
from aquamotif._base.checks import check_choice
from aquamotif._base.gappy import Cells, Floats, Ints, row_statistics
from aquamotif.data.duplicates import FINGERPRINTS, originals
from aquamotif.data.periods import Periods, as_interval, seconds
from aquamotif.data.readings import MeterData, Readings, require_readings
from aquamotif.data.statistics import SPREAD, STATISTICS, block_statistics
from aquamotif.data.steps import Step
from aquamotif.data.timing import Timing, timing_of
from aquamotif.preprocessing.gaps import longest_line
from aquamotif.preprocessing.scaling import SCALINGS, Scales, scales_of


def describe(readings: MeterData) -> pd.DataFrame:
    """Return a row for each meter.

    Its columns are the `volume` in all; the shares of intervals that are `measured`, `estimated`
    and `missing`; the share of the measured ones that are `idle`; their mean, spread and
    quartiles; and the meter that it is a `duplicate_of`, if any.
    """
    table = require_readings(readings).result(STATISTICS)
    return table.assign(duplicate_of=originals(readings.result(FINGERPRINTS)))


def describe_times(readings: Readings, period: object = "day") -> pd.DataFrame:
    """Return a row for each period, with statistics of the meters' mean volume an interval."""
    means = period_means(readings, period)
    table = pd.DataFrame(row_statistics(means.to_numpy().T), means.columns)[list(SPREAD)]
    return table.assign(n_meters=means.count(), partial=partial_periods(readings, period))


def period_means(
    readings: MeterData, period: object = "day", scaling: str | None = None
) -> pd.DataFrame:
    """Return each meter's mean volume an interval, over each day, week or month.

    Gaps of up to three hours are interpolated, and longer ones take the meter's typical hour. A
    period less than half of which was measured is NaN: spread volume is no observed shape.

    Parameters
    ----------
    readings : Readings
    period : {"hour", "day", "week", "month"}
        Weeks start on Monday. `partial_periods` flags those that the readings only partly span.
    scaling : str, optional
        A method of `MeterScaler`, applied to the intervals before they are averaged.
    """
    check_choice("scaling", scaling, (None, *SCALINGS))
    return require_readings(readings).result(
        MEANS.using(period=as_interval(period), scaling=scaling)
    )


def partial_periods(readings: MeterData, period: object = "day") -> pd.Series:
    """Return, by the start of each period, whether the readings span only a part of it."""
    calendar = Periods.of(require_readings(readings).times, readings.interval, period)
    return pd.Series(calendar.partial, calendar.starts, name="partial")


class Averaging(NamedTuple):
    """The core's ``summaries::Averaging``."""

    periods: Ints
    least_measured: Floats
    over_a_period: Cells
    timing: Timing
    longest_line: int
    scales: Scales | None


def block_means(block: Readings, period: object, scaling: str | None) -> pd.DataFrame:
    calendar = Periods.of(block.times, block.interval, period)
    volumes, estimated = block.cells()
    estimates = block.estimates(over=seconds(calendar.interval))
    scales = None
    if scaling:
        is_as_usual = np.array_equal(estimates, estimated)
        statistics = block_statistics(block) if is_as_usual else row_statistics(volumes, estimates)
        scales = scales_of(statistics, scaling)
    n_in_a_whole = seconds(calendar.interval) / seconds(block.interval)
    averaging = Averaging(
        periods=calendar.slots,
        least_measured=np.where(calendar.partial, n_in_a_whole, calendar.sizes) / 2,
        over_a_period=Cells.of(volumes, estimates),
        timing=timing_of(block.times),
        longest_line=longest_line(block.interval),
        scales=scales,
    )
    means = _core.period_means(Cells.of(volumes, estimated), averaging)
    return pd.DataFrame(means.reshape(len(block), -1), block.meters, calendar.starts, copy=False)


MEANS = Step("block_means", block_means, dense=True)
