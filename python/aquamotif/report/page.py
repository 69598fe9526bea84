"""The one self-contained page that the sections make."""

import base64
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, StrictUndefined

from aquamotif._base.document import Picture, Table
from aquamotif.data import wording

MOST_ROWS = 500


def _address(image: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(image).decode()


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


def render(images: Mapping[Picture, bytes], **content: Any) -> str:
    """Fill the page. Everything in it is escaped."""
    folder = files(__package__)
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )

    def text(name: str) -> str:
        return folder.joinpath(name).read_text("utf-8")

    return environment.from_string(text("page.html")).render(
        style=text("page.css"),
        scripts=[text("page.js"), text("lookup.js")],
        image=lambda picture: _address(images[picture]),
        cells=_cells,
        **content,
    )
