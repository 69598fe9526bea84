"""Pictures of alerts, night flows, the water balance and demand."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from aquamotif._base.errors import InputError
from aquamotif.data import periods, wording
from aquamotif.data.flows import FlowUnit
from aquamotif.data.readings import MeterData
from aquamotif.plot import style


def alert(readings: MeterData, found: Any, ax: Axes | None = None) -> Axes:
    """Draw a meter's volumes around one row of `meter_alerts`."""
    style.expect(readings, "map_blocks", "readings")
    if not isinstance(found, pd.Series) or "kind" not in found:
        raise InputError("this draws one row of meter_alerts, such as alerts.iloc[0]")
    ax, volumes = style.axes(ax, (4.8, 2.4)), readings.select(found["meter"]).load().volumes.iloc[0]
    unit = FlowUnit.of(readings)
    volumes = volumes * unit.factor * 3600 / np.diff(periods.to_seconds(readings.edges))
    margin = max(
        (found["end"] - found["start"]) / 2,
        3 * periods.DAY,
        6 * pd.Timedelta(seconds=periods.seconds(readings.interval)),
    )
    shown = volumes[
        (volumes.index >= found["start"] - margin) & (volumes.index <= found["end"] + margin)
    ]
    lines = {"": shown}
    if (
        shown.index[-1] - shown.index[0] > 21 * periods.DAY
        and periods.seconds(readings.interval) < 86_400
    ):
        days = shown.groupby(shown.index.tz_localize(None).normalize())
        lines = {
            "daily mean": days.mean(),
            **({"daily low": days.min()} if found["kind"] == "leak" else {}),
        }
    for (label, line), colour in zip(lines.items(), (style.BLUE, style.RED), strict=False):
        ax.plot(
            style.positions(ax.xaxis, line.index, 5), line, color=colour, linewidth=0.8, label=label
        )
    if len(lines) > 1:
        ax.legend(frameon=False, fontsize=8, ncols=2, loc="upper right", borderaxespad=0.1)
    ax.axvspan(
        *style.positions(ax.xaxis, pd.DatetimeIndex([found["start"], found["end"]]), 5),
        color=style.ORANGE,
        alpha=0.2,
        linewidth=0,
    )
    top = next(iter(lines.values())).max()
    ax.set(
        ylim=(0, (0.85 + 0.2 * len(lines)) * top if top > 0 else 1),
        ylabel=unit.name,
    )
    style.title(
        ax,
        f"{style.plain(found['meter'], 20)}: {found['kind'].replace('_', ' ')}, {wording.date(found['start'])}",
    )
    ax.margins(x=0)
    return ax


def night_flow(study: Any, zone: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw a zone's minimum night flow, with its steps and its running median over four weeks."""
    style.expect(study, "nights", "the result of night_flows")
    ax, nights = (
        style.axes(ax, (4.8, 2.4)),
        study.nights.loc[study.nights.index[0] if zone is None else zone],
    )
    x = style.positions(ax.xaxis, nights.index, 5)
    nights = nights * study.flow_unit.factor
    steps = study.steps[study.steps["zone"] == nights.name]
    for at in style.positions(ax.xaxis, pd.DatetimeIndex(steps["date"]), 5):
        ax.axvline(at, color=style.ORANGE, linewidth=1)
    ax.plot(x, nights, ".", ms=2, color=style.GREY)
    ax.plot(
        x,
        nights.rolling(28, min_periods=min(7, len(nights)), center=True).median(),
        color=style.BLUE,
    )
    ax.set(ylim=(0, None), ylabel=study.flow_unit.name)
    style.title(ax, style.plain(nights.name))
    return ax


def water_balance(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw the inflow and the consumption of each period; what lies between them is lost."""
    style.expect(table, "losses", "the result of water_balance")
    ax = style.axes(ax, (9, 2.8))
    x = style.positions(ax.xaxis, table.index)
    ax.fill_between(
        x,
        table["consumption"],
        table["inflow"],
        color=style.ORANGE,
        alpha=0.3,
        linewidth=0,
        label="losses",
    )
    for name, colour in ("inflow", style.RED), ("consumption", style.BLUE):
        ax.plot(x, table[name], ".-", color=colour, label=name)
    ax.set(ylim=(0, None), ylabel="volume")
    style.legend(ax, beside=True)
    return ax


def demand(study: Any, pattern: str = "weekly", ax: Axes | None = None) -> Axes:
    """Draw the "weekly" or "daily" multipliers of the seven groups with most demand."""
    style.expect(study, "demands", "the result of demand_patterns")
    ax, table = style.axes(ax, (9, 3)), study.weekly if pattern == "weekly" else study.daily
    largest = np.sort(
        np.argsort(-study.demands["base_demand"].to_numpy())[: len(style.COLOURS) - 1]
    )
    drawn = [
        ax.plot(row, color=style.colour(n), linewidth=1.1)[0]
        for n, (_, row) in enumerate(table.iloc[largest].iterrows())
    ]
    if pattern == "weekly":
        ax.set_xticks(range(0, 168, 24), [day[:3] for day in wording.WEEKDAYS], ha="left")
    ax.set(xlim=(0, table.columns[-1] or 1), ylim=(0, None), ylabel="multiplier")
    ax.grid(axis="x", color=style.PALE)
    names = [
        style.plain(", ".join(name) if isinstance(name, tuple) else name, 24)
        for name in table.index[largest]
    ]
    ax.legend(
        drawn,
        [f" {name}" for name in names],
        frameon=False,
        fontsize=9,
        loc="upper left",
        bbox_to_anchor=(1, 1),
    )
    return ax
