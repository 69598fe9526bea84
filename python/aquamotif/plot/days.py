"""Pictures of the kinds of day."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from aquamotif.data import wording
from aquamotif.data.flows import FlowUnit
from aquamotif.plot import style


def _hours(ax: Axes, curves: pd.DataFrame, label: str) -> None:
    top = ax.get_ylim()[1] * (1 + 0.13 * -(-len(ax.get_lines()) // 3))
    ax.set(
        xticks=range(0, 24, 3),
        xlim=(0, curves.columns[-1]),
        ylim=(0, top),
        xlabel="hour",
        ylabel=label,
    )
    ax.legend(
        frameon=False, fontsize=8, ncols=3, loc="upper left", columnspacing=1, handlelength=1.5
    )


def _per_interval(study: Any) -> str:
    hours = 24 // study.volumes.shape[1]
    return (
        f"{wording.unit_name(study.settings['unit'])} "
        f"{'an hour' if hours == 1 else f'in {hours} hours'}"
    )


def day_curves(
    study: Any, relative: bool = False, ax: Axes | None = None, unit: FlowUnit | None = None
) -> Axes:
    """Draw each pattern's mean curve, in real units or as multipliers, with the band that holds 80% of its days."""
    style.expect(study, "bands", "the result of daily_patterns")
    ax, bands = style.axes(ax, (4.8, 3.2)), study.bands((10, 90), relative)
    curves = (study.multipliers if relative else study.curves).dropna()
    label = "times the day's mean" if relative else _per_interval(study)
    if unit is not None and not relative:
        factor = unit.factor * curves.shape[1] / 24
        curves = curves * factor
        bands = bands * factor
        label = unit.name
    for pattern, curve in curves.iterrows():
        ax.fill_between(
            curve.index,
            *bands.loc[pattern].to_numpy(),
            color=style.colour(pattern - 1),
            alpha=0.15,
            linewidth=0,
        )
        ax.plot(curve, color=style.colour(pattern - 1), label=f"pattern {pattern}")
    _hours(ax, curves, label)
    return ax


def seasonal_curves(study: Any, ax: Axes | None = None) -> Axes:
    """Draw the mean day of each season."""
    style.expect(study, "bands", "the result of daily_patterns")
    ax = style.axes(ax, (4.8, 3.2))
    for number, (season, curve) in enumerate(study.seasonal_curves.iterrows()):
        ax.plot(
            curve,
            color="#33414d",
            linestyle=("-", "--", ":", "-.")[number % 4],
            linewidth=1.3,
            label=style.plain(season),
        )
    _hours(ax, study.curves, _per_interval(study))
    return ax


def calendar(study: Any, ax: Axes | None = None) -> Axes:
    """Draw the days as a calendar, a column a week and a band a year, coloured by pattern."""
    style.expect(study, "bands", "the result of daily_patterns")
    dates, count = study.labels.index, len(study.groups)
    years = dates.year - dates.year[0]
    ax = style.axes(ax, (9, 0.6 + 1.2 * (years[-1] + 1)))
    cells = np.full((8 * years[-1] + 7, 54), np.nan)
    cells[8 * years + dates.day_of_week, (dates.day_of_year - dates.day_of_week + 5) // 7] = (
        study.labels.fillna(0)
    )
    colours = [style.PALE, *map(style.colour, range(count))]
    ax.pcolormesh(
        cells,
        cmap=ListedColormap(colours),
        vmin=-0.5,
        vmax=count + 0.5,
        edgecolors="white",
        linewidth=0.6,
    )
    ax.set_xticks(np.arange(12) * 4.35 + 2.5, [name[:3] for name in wording.MONTHS])
    rows = [
        (8 * year + day + 0.5, f"{dates.year[0] + year}  " * (day == 0) + wording.WEEKDAYS[day][:3])
        for year in set(years)
        for day in (0, 3, 6)
    ]
    ax.set_yticks(*zip(*rows, strict=True))
    ax.invert_yaxis()
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    names = ["no pattern", *(f"pattern {n}" for n in study.groups.index)]
    keys = [Patch(color=colour, label=name) for colour, name in zip(colours, names, strict=True)]
    style.legend(ax, [*keys[1:], keys[0]], beside=True)
    return ax
