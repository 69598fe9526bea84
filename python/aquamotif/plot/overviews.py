"""The pictures that show a whole result at once."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from aquamotif.plot import style

_MOST_ROWS = 25


def cases(alerts: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw when the first cases began and ended. Those that are still going on are red.

    Parameters
    ----------
    alerts : DataFrame
        The result of `meter_alerts`.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    style.expect(alerts, "ongoing", "the result of meter_alerts")
    shown = alerts[:_MOST_ROWS]
    ax = style.axes(ax, (9, 1 + 0.22 * len(shown)))
    if shown.empty:
        return style.nothing(ax, "No alert was raised.")
    starts, ends = (
        style.positions(ax.xaxis, pd.DatetimeIndex(shown[name])) for name in ("start", "end")
    )
    colours = np.where(shown["ongoing"], style.RED, style.GREY).tolist()
    places = np.arange(len(shown))
    ax.barh(places, ends - starts, 0.6, starts, color=colours, edgecolor=colours)
    names = [
        f"{style.plain(case.meter, 20)}: {case.kind.replace('_', ' ')}"
        for case in shown.itertuples()
    ]
    ax.set_yticks(places, names)
    ax.set_ylim(len(shown) - 0.5, -0.5)
    return ax


def changes(study: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the change of the total and of each group, or without groups of the largest meters, with its interval.

    Parameters
    ----------
    study : Comparison
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    style.expect(study, "total", "the result of compare")
    parts = study.groups if len(study.groups) else study.meters.nlargest(_MOST_ROWS, "before")
    table = pd.concat([study.total.to_frame("total").T, parts[:_MOST_ROWS]])
    ax = style.axes(ax, (7, 1 + 0.25 * len(table)))
    places = np.arange(len(table))
    percents = 100 * (table.replace(np.inf, np.nan) - 1)
    ax.axvline(0, color=style.PALE)
    ax.hlines(places, percents["lower"], percents["upper"], color=style.GREY)
    ax.plot(percents["change"], places, "o", color=style.BLUE, label="as measured")
    if "adjusted" in table:
        ax.plot(percents["adjusted"], places, "D", color=style.ORANGE, label="without the weather")
        style.legend(ax, beside=True)
    ax.set_yticks(places, [style.plain(name, 24) for name in table.index])
    ax.set(ylim=(len(table) - 0.5, -0.5), xlabel="change, %")
    return ax


def centres(study: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the centres of a grouping's first groups together.

    Parameters
    ----------
    study : AnnualSegments or ShapeClusters
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    style.expect(study, "centres", "a grouping, such as the result of annual_segments")
    ax = style.axes(ax)
    x = style.along(ax, study.centres.columns)
    for place, (group, centre) in enumerate(study.centres[: len(style.COLOURS)].iterrows()):
        ax.plot(
            x,
            centre,
            color=style.colour(place),
            label=f"{group}: {study.groups.loc[group, 'size']:,} meters",
        )
    ax.set_ylabel("use over the meter's mean")
    style.legend(ax, beside=True)
    return ax
