"""The highest day and the highest hour that were measured, which pumps and mains are sized by."""

import numpy as np
import pandas as pd

from aquamotif._base.gappy import Floats, divide, row_quantiles, slot_sums
from aquamotif.data import periods
from aquamotif.data.readings import MeterData, Readings
from aquamotif.data.steps import Step
from aquamotif.data.totals import Tally

HIGH_SHARE = 0.99
"""One burst can make the maximum. Only one day or hour in a hundred passes this."""
_LEAST_MEASURED = 0.5
"""An hour was measured if this share of the meters that are ever measured together were."""


def peaks_of(tally: Tally, names: pd.Index, readings: MeterData) -> pd.DataFrame:
    """Return a row for each sum of a tally. Rates are in the readings' unit an hour."""
    hours = np.diff(periods.to_seconds(readings.edges)) / 3600
    days = periods.Periods.of(readings.times, readings.interval, "day")
    volumes = tally.settle()[0]
    mean = divide(*slot_sums(volumes, np.zeros(len(hours), np.intp), hours))[:, 0]
    columns = {"mean": mean} | _highest("day", _whole_rates(volumes, days, hours), days, mean)

    if periods.seconds(readings.interval) <= 3600:
        n_measured = tally.n_terms - tally.n_guessed
        is_measured = n_measured >= np.maximum(
            _LEAST_MEASURED * n_measured.max(axis=1, keepdims=True), 1
        )
        clock = periods.Periods.of(readings.times, readings.interval, "hour")
        rates = _whole_rates(np.where(is_measured, tally.unflattened(days), np.nan), clock, hours)
        columns |= _highest("hour", rates, clock, mean)
    return pd.DataFrame(columns, names)


def _whole_rates(volumes: Floats, calendar: periods.Periods, hours: Floats) -> Floats:
    """Return the mean rate in each period that has no gap."""
    sums, seen = slot_sums(volumes, calendar.slots, hours)
    is_whole = np.isclose(seen, np.bincount(calendar.slots, hours)) & ~calendar.partial
    return divide(sums, seen * is_whole)


def _highest(
    name: str, rates: Floats, calendar: periods.Periods, mean: Floats
) -> dict[str, object]:
    ordered = np.sort(rates, axis=1)
    counts = np.count_nonzero(~np.isnan(rates), axis=1)
    highest, high = (row_quantiles(ordered, 0 * counts, counts, share) for share in (1, HIGH_SHARE))
    when = calendar.starts[np.nan_to_num(rates, nan=-1).argmax(axis=1)].where(highest > 0)
    return {
        f"max_{name}_factor": divide(highest, mean),
        f"max_{name}": when,
        f"p{100 * HIGH_SHARE:.0f}_{name}_factor": divide(high, mean),
    }


def _meter_peaks(block: Readings) -> pd.DataFrame:
    tally = Tally.of(*block.cells(), block.times)
    return peaks_of(tally, block.meters, block)


METER_PEAKS = Step("meter_peaks", _meter_peaks)
