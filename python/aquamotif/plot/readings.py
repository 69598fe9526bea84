"""Pictures of the readings themselves."""

import numpy as np
from matplotlib.axes import Axes

from aquamotif._base.gappy import slot_sums
from aquamotif.data import periods
from aquamotif.data.readings import MeterData
from aquamotif.data.statistics import READING_COUNTS
from aquamotif.plot import style


def availability(readings: MeterData, ax: Axes | None = None) -> Axes:
    """Draw the shares of the meters' intervals that are measured, estimated and missing."""
    style.expect(readings, "map_blocks", "readings")
    ax = style.axes(ax, (9, 2.4))
    shares = readings.result(READING_COUNTS) / len(readings)
    edges = readings.edges
    if len(edges) > 1000 and periods.seconds(readings.interval) < 86_400:
        days = periods.Periods.of(readings.times, readings.interval, "day")
        shares, edges = (
            slot_sums(shares, days.slots)[0] / days.sizes,
            days.starts.append(edges[-1:]),
        )
    x, top = style.positions(ax.xaxis, edges), np.ones(shares.shape[1])
    layers = (
        ("missing", top, style.PALE),
        ("estimated", shares.sum(axis=0), style.ORANGE),
        ("measured", shares[0], style.BLUE),
    )
    for label, height, colour in layers:
        ax.stairs(100 * height, x, fill=True, color=colour, label=label)
    ax.set(xlim=(x[0], x[-1]), ylim=(0, 100), ylabel="% of readings")
    style.legend(ax, beside=True)
    return ax
