"""From a picture's plots to its pixels."""

import io
import warnings

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from aquamotif import plot
from aquamotif._base.document import Picture
from aquamotif.report.layout import arrange

_DOTS_PER_INCH = 110
_WIDTH = 9.6
"""In inches."""


def png(picture: Picture) -> bytes:
    """Draw a picture."""
    columns = picture.columns or len(picture.plots)
    rows = -(-len(picture.plots) // columns)
    figure = Figure((_WIDTH, picture.height * rows), dpi=_DOTS_PER_INCH)
    figure.set_layout_engine("none")
    canvas = FigureCanvasAgg(figure)
    # The number of ticks goes by the size of the axes, so they begin near their last one.
    grid = figure.add_gridspec(rows, columns, hspace=0.5)
    plots = []
    for place, call in enumerate(picture.plots):
        ax = figure.add_subplot(grid[place])
        draw = getattr(plot, call.function) if isinstance(call.function, str) else call.function
        draw(*call.arguments, ax=ax, **call.options)
        if call.ylabel:
            ax.set_ylabel(call.ylabel)
        plots.append(ax)
    with warnings.catch_warnings():
        # A letter that the font lacks is drawn as a box, and stands whole in the tables.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        arrange(figure, plots, columns, canvas.get_renderer())  # type: ignore[no-untyped-call]
        canvas.draw()  # type: ignore[no-untyped-call]
    # A palette makes a plot a third of the size, and quicker to pack.
    pixels = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")  # type: ignore[no-untyped-call]
    file = io.BytesIO()
    pixels = pixels.quantize(256, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
    pixels.putpalette([255 if level > 250 else level for level in pixels.getpalette() or []])
    pixels.save(file, "png", compress_level=3)
    return file.getvalue()
