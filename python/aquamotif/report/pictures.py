"""From a picture's plots to its pixels."""

import io
import warnings

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from aquamotif import plot
from aquamotif._base.document import Picture

_DOTS_PER_INCH = 110


def png(picture: Picture) -> bytes:
    """Draw a picture."""
    columns = picture.columns or len(picture.plots)
    rows = -(-len(picture.plots) // columns)
    figure = Figure((9.6, picture.height * rows), dpi=_DOTS_PER_INCH, layout="constrained")
    canvas = FigureCanvasAgg(figure)
    for place, call in enumerate(picture.plots, 1):
        ax = figure.add_subplot(rows, columns, place)
        draw = getattr(plot, call.function) if isinstance(call.function, str) else call.function
        draw(*call.arguments, ax=ax, **call.options)
        if call.ylabel:
            ax.set_ylabel(call.ylabel)
    with warnings.catch_warnings():
        # A letter that the font lacks is drawn as a box, and stands whole in the tables.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        canvas.draw()  # type: ignore[no-untyped-call]
    # A palette makes a plot a third of the size, and quicker to pack.
    pixels = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")  # type: ignore[no-untyped-call]
    file = io.BytesIO()
    pixels = pixels.quantize(256, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
    pixels.putpalette([255 if level > 250 else level for level in pixels.getpalette() or []])
    pixels.save(file, "png")
    return file.getvalue()
