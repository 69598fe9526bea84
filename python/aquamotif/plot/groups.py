"""Pictures of any study that sorts meters or days into groups."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.ticker import MaxNLocator

from aquamotif._base.errors import InputError
from aquamotif.data import wording
from aquamotif.plot import style
from aquamotif.plot.patterns import symbols


def members(study: Any, group: int | None = 1, ax: Axes | None = None) -> Axes:
    """Draw a group's members with their centre, or with None those that fit no group."""
    style.expect(study, "centres", "a study that makes groups")
    if group is not None and group not in study.centres.index:
        raise InputError(
            f"there is no {study.noun} {group!r}; they run from 1 to {len(study.centres)}"
        )
    ax = style.axes(ax, (4.5, 2.6))
    own = (
        study.anomalous
        if group is None
        else study.labels.index[study.labels.eq(group).fillna(False)]
    )
    x = style.along(ax, study.members.columns)
    style.lines(ax, x, study.members.loc[own[style.spaced(len(own))]].to_numpy())
    if group is not None:
        ax.plot(x, study.centres.loc[group], color=style.colour(group - 1), linewidth=2.2)
    name = f"Fitting no {study.noun}" if group is None else f"{study.noun.capitalize()} {group}"
    style.title(
        ax, f"{name}: {wording.plural(len(own), 'meter' if own.name == 'meter' else 'day')}"
    )
    ax.set_ylim(bottom=min(0, study.centres.min(axis=None)))
    return ax


def scores(table: Any, column: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw an index against K for each method of a study's `scores` or of a `sweep`, with the choice ringed."""
    style.expect(table, "scores columns", "a study, or the table of a sweep")
    ax, table = style.axes(ax, (4.5, 3)), getattr(table, "scores", table)
    column = column or ("silhouette" if "silhouette" in table else "calinski_harabasz_kept")
    if column not in table:
        raise InputError(f"there is no index {column!r}; there are {list(table.columns)}")
    values = table[column].replace(np.inf, np.nan)
    methods = (
        list(values.groupby(level=0, sort=False)) if table.index.nlevels > 1 else [("", values)]
    )
    for number, (method, curve) in enumerate(methods):
        dashes = "--" if number >= len(style.COLOURS) - 2 else "-"
        colour = style.COLOURS[number % (len(style.COLOURS) - 2)]
        ax.plot(
            curve.index.get_level_values(-1),
            curve,
            dashes,
            marker=".",
            lw=1,
            ms=4,
            color=colour,
            label=style.plain(method),
        )
    if "chosen" in table:
        chosen = values[table["chosen"]]
        ax.plot(chosen.index.get_level_values(-1), chosen, "o", ms=11, mfc="none", color="black")
    name = column.removesuffix("_kept").replace(
        "_", "\u2013" if column[:3] in ("cal", "dav") else " "
    )
    name = {"sse": "SSE", "ssw": "SSW", "ssb": "SSB"}.get(
        name, name.title()
    ) + ",\nlarge clusters" * column.endswith("_kept")
    ax.set(xlabel=str(table.index.names[-1]).upper(), ylabel=name)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    if len(methods) > 1:
        ax.legend(
            frameon=False,
            fontsize=8,
            ncols=1 + len(methods) // 5,
            columnspacing=0.8,
            handlelength=1.5,
        )
    return ax


def som(fitted: Any, show: str | int = "hits", ax: Axes | None = None) -> Axes:
    """Draw a `SOM`, or that of `annual_segments`: its "hits", "neighbour_distances" or a feature's plane."""
    style.expect(fitted, "som som_ weights_", "a fitted map, or the result of annual_segments")
    state = fitted.som if hasattr(fitted, "som") else vars(getattr(fitted, "som_", fitted))
    if show in ("hits", "neighbour_distances"):
        values, title = state[f"{show}_"], str(show).replace("_", " ").capitalize()
    elif isinstance(show, int) and 0 <= show < state["weights_"].shape[2]:
        values, title = (
            state["weights_"][:, :, show],
            fitted.centres.columns[show] if hasattr(fitted, "som") else f"Feature {show}",
        )
    else:
        raise InputError(
            f"show must be 'hits', 'neighbour_distances' or a feature's position, not {show!r}"
        )
    ax, places, hexagonal = (
        style.axes(ax, (3.6, 3.2)),
        state["positions_"],
        state["topology"] == "hexagonal",
    )
    sides, radius = (6, 3**-0.5) if hexagonal else (4, 2**-0.5)
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    corners = places[:, None] + radius * np.column_stack([np.cos(angles), np.sin(angles)])
    cells = PolyCollection(
        list(corners), array=values.ravel(), cmap="YlGnBu", edgecolors="white", linewidths=0.5
    )
    ax.add_collection(cells)
    if show == "hits" and len(places) <= 150:
        for (x, y), hits in zip(places, values.ravel(), strict=True):
            ax.text(
                x,
                y,
                hits or "",
                ha="center",
                va="center",
                fontsize=7,
                color="white" if hits > values.max() / 2 else "black",
            )
    elif isinstance(show, str):
        ax.figure.colorbar(cells, cax=ax.inset_axes((1.04, 0.1, 0.04, 0.8))).ax.tick_params(
            labelsize=8
        )
    else:
        cells.set_clim(state["weights_"].min(), np.quantile(state["weights_"], 0.98))
    style.title(ax, style.plain(title), "center")
    ax.set(
        aspect="equal", xlim=(-0.7, places[:, 0].max() + 0.7), ylim=(places[:, 1].max() + 0.7, -0.7)
    )
    ax.set_axis_off()
    return ax


def dendrogram(fitted: Any, of: str = "meters", ax: Axes | None = None) -> Axes:
    """Draw the last merges of an `Agglomerative` tree, or of one of the `dendrograms` of `shape_clusters`."""
    from scipy.cluster import hierarchy

    style.expect(fitted, "dendrograms linkage_", "a fitted tree, or the result of shape_clusters")
    if hasattr(fitted, "dendrograms") and of not in fitted.dendrograms:
        raise InputError(f"there is no dendrogram of {of!r}; there are {list(fitted.dendrograms)}")
    ax = style.axes(ax, (4.5, 2.6))
    tree, leaves = (
        fitted.dendrograms[of] if hasattr(fitted, "dendrograms") else (fitted.linkage_, None)
    )
    shape = hierarchy.dendrogram(tree, 40, "lastp", no_plot=True)
    style.lines(
        ax,
        np.array(shape["icoord"]),
        np.array(shape["dcoord"]),
        color=style.BLUE,
        alpha=1,
        linewidth=1,
    )
    names = [
        f"({tree[leaf - len(tree) - 1, 3]:.0f})"
        if leaf > len(tree)
        else leaf
        if leaves is None
        else str(leaves[leaf]).split(" 00:")[0]
        for leaf in shape["leaves"]
    ]
    ax.set_xticks(
        5 + 10 * np.arange(len(names)),
        [style.plain(name, 11) for name in names],
        rotation=90,
        fontsize=6,
    )
    ax.set(ylabel="distance", ylim=(0, None))
    style.title(ax, of.capitalize() * (leaves is not None))
    return ax


def coclusters(study: Any, ax: Axes | None = None) -> Axes:
    """Draw the symbols reordered by cocluster, each in a frame."""
    style.expect(study, "period_labels", "the result of coclusters")
    ax = symbols(study.reordered.to_numpy(), order=False, ax=ax)
    counts = pd.DataFrame(
        [study.labels.value_counts(), study.period_labels.value_counts()], ["rows", "columns"]
    ).T
    counts = counts.sort_index().fillna(0).astype(int)
    for (rows, columns), (bottom, right) in zip(
        counts.to_numpy(), counts.cumsum().to_numpy(), strict=True
    ):
        left, top = right - columns, bottom - rows
        ax.plot(
            [left, right, right, left, left],
            [top, top, bottom, bottom, top],
            color=style.RED,
            linewidth=1.5,
        )
    ax.set_xlabel(f"{wording.several(study.settings['period'])}, reordered")
    return ax


def cocluster_spread(study: Any, column: str = "virtual_error", ax: Axes | None = None) -> Axes:
    """Draw the spread of the coclusters' "virtual_error" or "area" for each N."""
    style.expect(study, "period_labels", "the result of coclusters")
    ax, groups = (
        style.axes(ax, (4.5, 3)),
        study.errors[study.errors["area"] > 0][column].dropna().groupby("n"),
    )
    ax.boxplot(
        [own for _, own in groups],
        tick_labels=[n for n, _ in groups],
        medianprops={"color": style.BLUE},
        flierprops={"ms": 3},
    )
    ax.set(xlabel="N", ylabel=column.replace("_", " ").title())
    return ax
