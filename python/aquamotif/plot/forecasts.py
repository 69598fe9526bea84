"""A forecast beside the latest readings."""

from typing import Any

from matplotlib.axes import Axes

from aquamotif.plot import style


def forecast(study: Any, meter: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw a meter's latest readings, and then its forecast with the 80% band.

    Parameters
    ----------
    study : Forecast
    meter : str, optional
        By default the first.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    style.expect(study, "backtest", "the result of forecast")
    curves = study.curves(meter)
    ax = style.axes(ax, (9, 3))
    x = style.along(ax, curves.index)
    is_future = curves["expected"].notna().to_numpy()
    ahead = curves[is_future]
    ax.plot(x, curves["measured"], color=style.GREY, linewidth=0.8)
    if len(ahead) == 1:
        ax.vlines(
            x[is_future], ahead["lower"], ahead["upper"], color=style.BLUE, alpha=0.4, linewidth=5
        )
        ax.plot(x[is_future], ahead["expected"], "o", color=style.BLUE)
        ax.margins(x=0.02)
    else:
        ax.fill_between(
            x[is_future], ahead["lower"], ahead["upper"], color=style.BLUE, alpha=0.25, linewidth=0
        )
        ax.plot(x[is_future], ahead["expected"], color=style.BLUE, linewidth=1)
    ax.set(ylim=(0, None), ylabel=curves.attrs["unit"])
    style.title(ax, style.plain(curves.attrs["meter"]))
    return ax
