"""The look that all pictures share. It is set on each axes, never in matplotlib's global state."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib import dates as mdates
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection
from numpy.typing import NDArray

from aquamotif._base.errors import InputError

COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", "#F0E442")
"""The palette of Okabe and Ito, which stays distinct with every common colour blindness."""
BLUE, ORANGE, RED = COLOURS[0], COLOURS[1], COLOURS[5]
GREY, PALE = "#8a939b", "#dfe3e6"
MOST_LINES = 120
_DATE_FORMATS = {
    "formats": ["%Y", "%b %Y", "%d %b", "%H:%M", "%H:%M", "%H:%M"],
    "zero_formats": ["%Y", "%b %Y", "%d %b", "%d %b", "%H:%M", "%H:%M"],
    "show_offset": False,
}
"""For ticks that are years, months, days and less apart."""


def axes(ax: Axes | None, size: tuple[float, float] = (9, 3.6)) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=size, layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=9, color=GREY)
    return ax


def expect(given: object, attributes: str, what: str) -> None:
    """Refuse something that has none of the attributes, and so is not `what` the picture shows."""
    if not any(hasattr(given, name) for name in attributes.split()):
        raise InputError(f"this draws {what}, not a {type(given).__name__}")


def nothing(ax: Axes, why: str) -> Axes:
    """Say why there is nothing to draw."""
    ax.set_axis_off()
    ax.text(0.5, 0.5, why, ha="center", transform=ax.transAxes)
    return ax


def title(ax: Axes, text: str, side: Literal["left", "center"] = "left") -> None:
    # Given its height, matplotlib need not measure all else on the axes to find one.
    ax.set_title(text, loc=side, fontsize=10, y=1)


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def plain(text: object, longest: int = 40) -> str:
    """Keep a user's text from being read as mathematics, and from crowding out the picture."""
    shown = "".join(letter if letter.isprintable() else " " for letter in str(text))
    return (shown if len(shown) <= longest else shown[: longest - 1] + "…").replace("$", r"\$")


def positions(axis: Axis, labels: pd.Index, most: int = 9) -> NDArray[np.float64]:
    """Return where labels lie on an axis, and give it date ticks if they are times."""
    if not isinstance(labels, pd.DatetimeIndex):
        return np.arange(len(labels), dtype=np.float64)
    locator = mdates.AutoDateLocator(minticks=2, maxticks=most)  # type: ignore[no-untyped-call]
    axis.set_major_locator(locator)
    axis.set_major_formatter(mdates.ConciseDateFormatter(locator, **_DATE_FORMATS))  # type: ignore[no-untyped-call]
    return np.asarray(mdates.date2num(labels.tz_localize(None).to_numpy()))  # type: ignore[no-untyped-call]


def along(ax: Axes, labels: pd.Index) -> NDArray[np.float64]:
    """Return the x of some columns, and label a few of them."""
    x = positions(ax.xaxis, labels, 5)
    if not isinstance(labels, pd.DatetimeIndex):
        shown = slice(None, None, max(len(labels) // (6 if len(labels) <= 12 else 4), 1))
        ax.set_xticks(x[shown], [plain(label).replace(" ", "\n") for label in labels[shown]])
    ax.margins(x=0)
    return x


def spaced(count: int, most: int = MOST_LINES) -> NDArray[np.intp]:
    """Return at most so many positions, evenly spread."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def lines(ax: Axes, x: NDArray[Any], rows: NDArray[Any], **style: Any) -> None:
    """Draw many series at once, more faintly the more there are."""
    style = {
        "color": GREY,
        "linewidth": 0.7,
        "alpha": float(np.clip(6 / max(len(rows), 1), 0.15, 0.8)),
    } | style
    ax.add_collection(
        LineCollection(
            list(np.stack(np.broadcast_arrays(x, rows), axis=-1)), **dict[str, Any](style)
        )
    )
    ax.autoscale_view()


def legend(ax: Axes, handles: Iterable[Any] | None = None, beside: bool = False) -> None:
    """Add a legend of what has a label, or of `handles`."""
    place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)} if beside else {}
    ax.legend(handles=handles, frameon=False, fontsize=9, **place)
