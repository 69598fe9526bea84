"""A shared event's members against the rest."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from aquamotif.data import periods, wording
from aquamotif.plot import style


def event(study: Any, number: int = 1, *, ax: Axes | None = None) -> Axes:
    """Draw the use of an event's members and of all other meters, with the event shaded.

    Parameters
    ----------
    study : SharedEvents
    number : int, default 1
        The event's number in ``study.events``.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    style.expect(study, "events", "the result of shared_events")
    if study.events.empty and number == 1:
        return style.nothing(style.axes(ax), "No shared event was found.")
    curves = study.curves(number)
    own = study.events.loc[number]
    ax = style.axes(ax)
    interval = curves.attrs["interval"]
    x = style.along(ax, periods.edges_of(curves.index, interval))
    start, end = style.positions(ax.xaxis, pd.DatetimeIndex([own["start"], own["end"]]), 5)
    ax.axvspan(start, end, color=style.PALE, linewidth=0)
    labels = {"rest": "the rest", "members": wording.plural(own["n_meters"], "member")}
    for name, colour in ("rest", style.GREY), ("members", style.BLUE):
        if curves[name].notna().any():
            ax.stairs(
                curves[name], x, baseline=None, color=colour, linewidth=1.2, label=labels[name]
            )
    ax.set_ylim(bottom=0)
    ax.set_ylabel("use over the usual")
    style.title(ax, f"{number}: {wording.dates(own['start'], own['end'], interval)}")
    style.legend(ax)
    return ax
