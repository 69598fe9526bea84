"""The one self-contained page that the sections make."""

import base64
import io
import warnings
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, StrictUndefined
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from aquamotif import plot
from aquamotif._base.document import Picture, Table
from aquamotif.data import wording

MOST_ROWS = 500
_DOTS_PER_INCH = 110


def _image(picture: Picture) -> str:
    columns = picture.columns or len(picture.plots)
    rows = -(-len(picture.plots) // columns)
    figure = Figure((9.6, picture.height * rows), dpi=_DOTS_PER_INCH, layout="constrained")
    canvas = FigureCanvasAgg(figure)
    for place, call in enumerate(picture.plots, 1):
        ax = figure.add_subplot(rows, columns, place)
        draw = getattr(plot, call.function) if isinstance(call.function, str) else call.function
        draw(*call.arguments, ax=ax)
        if call.ylabel:
            ax.set_ylabel(call.ylabel)
    with warnings.catch_warnings():
        # A letter that the font lacks is drawn as a box, and stands whole in the tables.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        canvas.draw()  # type: ignore[no-untyped-call]
    # A palette makes a plot a third of the size, and quicker to pack.
    pixels = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")  # type: ignore[no-untyped-call]
    png = io.BytesIO()
    pixels = pixels.quantize(256, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
    pixels.putpalette([255 if level > 250 else level for level in pixels.getpalette() or []])
    pixels.save(png, "png")
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()


def _cells(table: Table) -> dict[str, Any]:
    shown = table.frame.head(MOST_ROWS)
    shown = shown.reset_index(drop=not any(shown.index.names), allow_duplicates=True)
    columns = [_column(values, name in table.shares) for name, values in shown.items()]
    return {
        "names": [str(name).replace("_", " ") for name in shown.columns],
        "numeric": [_is_numeric(values) for _, values in shown.items()],
        "rows": list(zip(*columns, strict=True)),
        "n_rows": len(table.frame),
    }


def _is_numeric(values: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values)


def _column(values: pd.Series, is_share: bool) -> list[tuple[str, str]]:
    """Return each cell's text, and the number to sort it by if it is one."""
    timed = pd.api.types.is_datetime64_any_dtype(values)
    layout = (
        "%Y-%m-%d"
        if timed and (values.dropna() == values.dropna().dt.normalize()).all()
        else "%Y-%m-%d %H:%M"
    )

    def cell(value: Any) -> tuple[str, str]:
        if pd.api.types.is_scalar(value) and pd.isna(value):
            return "", ""
        if isinstance(value, bool | np.bool_):
            return "yes" if value else "no", ""
        if _is_numeric(values):
            return (
                f"{value:.{int(0 < value < 0.095 or 0.99 < value < 1)}%}"
                if is_share
                else wording.number(value),
                f"{value:.8g}",
            )
        return value.strftime(layout) if timed else str(value), ""

    return [cell(value) for value in values]


def render(**content: Any) -> str:
    """Fill the page. Everything in it is escaped."""
    folder = files(__package__)
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    style, script, page = (
        folder.joinpath(f"page.{end}").read_text("utf-8") for end in ("css", "js", "html")
    )
    return environment.from_string(page).render(
        style=style, script=script, image=_image, cells=_cells, **content
    )
