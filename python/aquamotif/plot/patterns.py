"""Pictures of symbols and of the patterns in them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, MaxNLocator, ScalarFormatter
from numpy.typing import NDArray

from aquamotif.bicluster import Pattern, PatternSet
from aquamotif.bicluster.search import as_symbols
from aquamotif.cluster import Agglomerative
from aquamotif.plot import style
from aquamotif.preprocessing import LEVELS

_MOST_ROWS = 600
"""A picture has fewer rows of pixels."""
_MOST_POINTS = 5000
"""More would cover each other."""


def symbols(
    X: Any, levels: Sequence[str] | None = None, order: bool = True, ax: Axes | None = None
) -> Axes:
    """Draw a symbol matrix as a heat map, with like meters together unless `order` is False."""
    ax, matrix = style.axes(ax, (9, 4.6)), as_symbols(X)
    cells = matrix[style.spaced(len(matrix), _MOST_ROWS)]
    count = max(int(matrix.max()) + 1, 1)
    names = levels or (LEVELS if count <= len(LEVELS) else [f"level {n}" for n in range(count)])
    shades = colormaps["YlGnBu"](np.linspace(0.02, 1, len(names)))
    labels = X.columns if isinstance(X, pd.DataFrame) else pd.RangeIndex(cells.shape[1])
    x = style.positions(ax.xaxis, labels)
    end = x[-1] + (x[-1] - x[-2] if len(x) > 1 else 1)
    ax.imshow(
        np.ma.masked_less(cells[_like_together(cells)] if order else cells, 0),
        cmap=ListedColormap(shades).with_extremes(bad=style.GREY), vmin=-0.5, vmax=len(names) - 0.5,
        aspect="auto", interpolation="nearest", interpolation_stage="data", extent=(x[0], end, len(matrix), 0),
    )  # fmt: skip
    ax.set_ylabel("meters")
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    keys = [
        Patch(facecolor=s, edgecolor=style.PALE, label=style.plain(n))
        for s, n in zip(shades, names, strict=True)
    ]
    style.legend(
        ax,
        [*keys[::-1][:: len(keys) // 12 + 1], Patch(color=style.GREY, label="no symbol")],
        beside=True,
    )
    return ax


def _like_together(cells: NDArray[np.int8]) -> NDArray[np.intp]:
    from scipy.cluster.hierarchy import leaves_list

    if len(cells) < 3:
        return np.arange(len(cells))
    sampled = cells[:, style.spaced(cells.shape[1], 400)]
    means = np.maximum(sampled, 0).sum(axis=1) / np.maximum((sampled >= 0).sum(axis=1), 1)
    return leaves_list(
        Agglomerative(1).fit(np.where(sampled < 0, means[:, None], sampled)).linkage_
    )


def pattern(found: Pattern, values: pd.DataFrame | None = None, ax: Axes | None = None) -> Axes:
    """Draw a pattern on its members' series: `values` by meter if given, or else their symbols.

    Each member is coloured over its own columns, so lags show as they are. Shifted members have a
    colour for each shift, and errors are crosses.
    """
    style.expect(found, "search", "one Pattern")
    ax, search = style.axes(ax, (9, 2.8)), found.search
    shown = style.spaced(found.n_rows)
    rows, columns = found.rows[shown], found.columns[shown]
    if values is None:
        # A little spread keeps equal symbols from hiding each other.
        series = (
            np.where(search.symbols[rows] < 0, np.nan, search.symbols[rows])
            + np.linspace(-0.15, 0.15, len(rows))[:, None]
        )
        ax.set_yticks(range(len(search.levels)), map(style.plain, search.levels))
    else:
        series = values.loc[search.row_labels[rows]].to_numpy(np.float64)
    margin = max(found.n_columns // 2, 10)
    view = slice(max(columns.min() - margin, 0), columns.max() + 1 + margin)
    x = style.positions(ax.xaxis, search.column_labels)
    style.lines(ax, x[view], series[:, view])
    inside, shifts = np.take_along_axis(series, columns, axis=1), found.shifts[shown]
    keys: list[Any] = []
    for number, shift in enumerate(sorted(set(shifts), key=abs)):
        own = shifts == shift
        style.lines(
            ax, x[columns[own]], inside[own], color=style.colour(number), linewidth=1.1, alpha=0.6
        )
        keys += [
            Line2D(
                [],
                [],
                color=style.colour(number),
                label=f"shift {shift:+}" if shift else "no shift",
            )
        ] * bool(shifts.any())
    if (wrong := found.mismatches[shown]).any():
        keys += ax.plot(
            x[columns[wrong]],
            np.nan_to_num(inside[wrong]),
            "x",
            color=style.RED,
            ms=5,
            label="error",
        )
    if (found.starts == found.start).all():
        ax.axvspan(x[found.start], x[found.stop - 1], color=style.BLUE, alpha=0.07, linewidth=0)
    else:
        keys += ax.plot(
            x[columns[:, 0]], inside[:, 0], "o", color=style.ORANGE, ms=3, label="own start"
        )
    if keys:
        style.legend(ax, keys, beside=True)
    ax.margins(x=0)
    return ax


def coverage(patterns: PatternSet, ax: Axes | None = None) -> Axes:
    """Draw how many meters belong to how many patterns."""
    style.expect(patterns, "searches", "a PatternSet")
    ax, counts = style.axes(ax, (4.5, 3.2)), patterns.coverage().to_numpy()
    width = counts.max() // 40 + 1
    ax.hist(
        counts[counts > 0],
        np.arange(0.5, counts.max() + width + 0.5, width).tolist(),
        color=style.BLUE,
    )
    ax.bar(0.5 - width / 2, (counts == 0).sum(), width, color=style.ORANGE, label="in no pattern")
    ax.set(xlabel="patterns that a meter belongs to", ylabel="meters")
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_locator(MaxNLocator(integer=True))
    style.legend(ax)
    return ax


def p_values(
    patterns: PatternSet,
    significant: PatternSet | None = None,
    test: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each pattern's p-value against its size, with the `significant` ones marked."""
    style.expect(patterns, "searches", "a PatternSet")
    ax = style.axes(ax, (4.5, 3.2))
    for label, found, colour in (
        ("mined", patterns, style.GREY),
        ("significant and kept", significant, style.BLUE),
    ):
        if found:
            shown = found[style.spaced(len(found), _MOST_POINTS)]
            ax.plot(
                shown.figure("area"),
                -shown.log10_p(test),
                ".",
                ms=4,
                mew=0,
                color=colour,
                alpha=0.6,
                label=label,
            )
    ax.set(
        xscale="log",
        xlabel="size (meters \u00d7 periods)",
        ylabel="surprise (\u2212log\u2081\u2080 p)",
    )
    ax.xaxis.set_major_formatter(ScalarFormatter())
    if ax.get_xlim()[1] < 100 * ax.get_xlim()[0]:
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    ax.tick_params(axis="x", which="minor", labelbottom=False)
    if patterns:
        style.legend(ax)
    return ax
