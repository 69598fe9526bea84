"""Statistics and calendar means of each meter."""

import numpy as np
import pandas as pd

from aquamotif._base.checks import check_choice
from aquamotif._base.gappy import divide, row_statistics, slot_sums
from aquamotif.data.duplicates import FINGERPRINTS, originals
from aquamotif.data.periods import Periods, as_interval, seconds
from aquamotif.data.readings import MeterData, Readings, require_readings
from aquamotif.data.statistics import STATISTICS
from aquamotif.data.steps import Step
from aquamotif.data.typical import with_typical_hours
from aquamotif.preprocessing.gaps import interpolate
from aquamotif.preprocessing.scaling import SCALINGS, scale_rows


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
    table = pd.DataFrame(row_statistics(means.to_numpy().T), means.columns)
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


def block_means(block: Readings, period: object, scaling: str | None) -> pd.DataFrame:
    calendar = Periods.of(block.times, block.interval, period)
    measured = block.measured(over=seconds(calendar.interval))
    values, estimated = interpolate(block).cells()
    if scaling:
        values = scale_rows(values, scaling, measured)
    slots = calendar.slots
    means = divide(*slot_sums(with_typical_hours(values, estimated, block.times), slots))
    n_measured = slot_sums(measured, slots)[1]
    # An outage during an absence must not turn "none" into "low".
    means[slot_sums(np.abs(values) if scaling == "zscore" else values, slots)[0] == 0] = 0
    whole = np.where(
        calendar.partial, seconds(calendar.interval) / seconds(block.interval), calendar.sizes
    )
    return pd.DataFrame(
        np.where(2 * n_measured >= whole, means, np.nan), block.meters, calendar.starts
    )


MEANS = Step("block_means", block_means)
