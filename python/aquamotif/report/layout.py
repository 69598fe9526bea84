"""Placing a picture's axes so that their labels fit.

matplotlib's own layouts build and measure every tick label several times over, which takes longer
than drawing does. This measures only the longest label of each axis.
"""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import ScaledTranslation

_EDGE = 5
"""In points, around each plot and its labels."""
_TICK = 7
"""A tick and the space between it and its label."""
_LABEL_GAP = 4
_TITLE_GAP = 6
_LINE = 1.25
"""The height of a line of text, in its own size."""
_COLOUR_BAR = 60


class _Margins(NamedTuple):
    """In points."""

    left: float
    bottom: float
    right: float
    top: float


def arrange(figure: Figure, plots: list[Axes], n_columns: int, renderer: RendererBase) -> None:
    """Give the plots equal cells, row by row. Those of a row, or of a column, share their margins."""
    n_rows = -(-len(plots) // n_columns)
    margins = np.zeros((n_rows * n_columns, len(_Margins._fields)))
    margins[: len(plots)] = [_fit_labels(ax, renderer) for ax in plots]
    grid = margins.reshape(n_rows, n_columns, -1)
    width, height = figure.get_size_inches() * 72
    for place, ax in enumerate(plots):
        row, column = divmod(place, n_columns)
        of_column = _Margins(*(grid[:, column].max(axis=0) + _EDGE) / width)
        of_row = _Margins(*(grid[row].max(axis=0) + _EDGE) / height)
        left = column / n_columns + of_column.left
        bottom = 1 - (row + 1) / n_rows + of_row.bottom
        own_width = 1 / n_columns - of_column.left - of_column.right
        own_height = 1 / n_rows - of_row.bottom - of_row.top
        ax.set_position((left, bottom, own_width, own_height))


def _fit_labels(ax: Axes, renderer: RendererBase) -> _Margins:
    """Put the labels of the axes beside their ticks, and return the room that all of them need."""
    left = bottom = right = 0.0
    has_title = any(ax.get_title(side) for side in ("left", "center"))
    top = _TITLE_GAP + _height(ax.title) if has_title else 0.0
    if ax.axison:
        to_points = 72 / ax.figure.dpi
        left = _TICK + to_points * _longest_tick(ax.yaxis, renderer)
        label = ax.xaxis.majorTicks[0].label1
        is_upright = label.get_rotation() != 0
        n_lines = max((text.count("\n") + 1 for text in _tick_texts(ax.xaxis)), default=0)
        length = to_points * _longest_tick(ax.xaxis, renderer)
        depth = length if is_upright else n_lines * _height(label)
        bottom = _TICK + depth
        left += _pin(ax.yaxis, (0, 0.5), (-left - _LABEL_GAP, 0))
        bottom += _pin(ax.xaxis, (0.5, 0), (0, -bottom - _LABEL_GAP))
        # The last label may stand half outside its axis.
        right = 0 if is_upright else length / 2
        if ax.yaxis.get_major_formatter().get_offset():
            top = max(top, _height(label))
    legend = ax.get_legend()
    # One that is anchored to a point stands beside the plot.
    if legend is not None and legend.get_bbox_to_anchor().width == 0:
        right = _TICK + legend.get_window_extent(renderer).width * 72 / ax.figure.dpi
    if ax.child_axes:
        right = _COLOUR_BAR
    return _Margins(left, bottom, right, top)


def _height(text: Text) -> float:
    return _LINE * float(text.get_fontsize()) * (text.get_text().count("\n") + 1)


def _tick_texts(axis: Axis) -> list[str]:
    labels = axis.get_major_formatter().format_ticks(list(axis.get_majorticklocs()))
    return [str(label) for label in labels]


def _longest_tick(axis: Axis, renderer: RendererBase) -> float:
    """Return its length in pixels."""
    font = axis.majorTicks[0].label1.get_fontproperties()
    lines = [line for text in _tick_texts(axis) for line in text.split("\n")]
    longest = max(lines, key=len, default="")
    return renderer.get_text_width_height_descent(longest, font, ismath=False)[0]


def _pin(axis: Axis, anchor: tuple[float, float], shift: tuple[float, float]) -> float:
    """Fix an axis's label some points off a place on its plot, and return the room that it takes."""
    across, up = shift
    away = ScaledTranslation(across / 72, up / 72, axis.axes.figure.dpi_scale_trans)
    axis.set_label_coords(*anchor, transform=axis.axes.transAxes + away)
    return _LABEL_GAP + _height(axis.label) if axis.label.get_text() else 0.0
