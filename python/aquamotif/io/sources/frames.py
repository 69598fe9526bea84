"""Data frames of any library as Arrow tables."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from aquamotif._base.errors import InputError
from aquamotif.io.cells.text import cell_text


def is_frame(source: object) -> bool:
    """Return whether something is a table that is wholly in memory."""
    is_polars = type(source).__module__.startswith("polars") and hasattr(source, "to_arrow")
    return is_polars or isinstance(source, pd.DataFrame | pd.Series | pa.Table | pa.RecordBatch)


def to_arrow(frame: Any) -> pa.Table:
    if isinstance(frame, pd.DataFrame | pd.Series):
        return from_pandas(frame)
    if not is_frame(frame):
        raise InputError(
            f"a stream must give data frames, and this one gave a {type(frame).__name__}"
        )
    return frame.to_arrow() if hasattr(frame, "to_arrow") else pa.table(frame)


def from_pandas(frame: pd.DataFrame | pd.Series) -> pa.Table:
    """Convert a frame, with its index as columns unless that only counts rows."""
    if isinstance(frame, pd.Series):
        frame = frame.to_frame("value" if frame.name is None else frame.name)
    across = isinstance(frame.columns, pd.DatetimeIndex | pd.PeriodIndex)
    columns: list[tuple[str, Any]] = []
    for level, name in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        only_counts = name is None and pd.api.types.is_integer_dtype(values) and not across
        if not only_counts and not (name is not None and not across and name in frame.columns):
            columns.append((name or ("meter" if across else ""), values.to_series()))
    labels = (
        frame.columns.to_timestamp() if isinstance(frame.columns, pd.PeriodIndex) else frame.columns
    )
    if isinstance(labels, pd.MultiIndex):
        # A pivot puts the one value's name above the meters.
        varying = [labels.get_level_values(n) for n in range(labels.nlevels)]
        varying = [level for level in varying if level.nunique() > 1] or varying[-1:]
        labels = [" ".join(map(str, parts)) for parts in zip(*varying, strict=True)]
    names = [str(label) for label in labels]
    if len(names) > 8 and (frame.dtypes == np.float64).all():
        columns += zip(names, np.ascontiguousarray(frame.to_numpy().T), strict=True)
    else:
        columns += zip(names, (values for _, values in frame.items()), strict=True)
    if not columns:
        raise InputError("the table is empty")
    return pa.table([_from_column(values) for _, values in columns], [str(n) for n, _ in columns])


def _from_column(values: Any) -> pa.Array:
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.to_timestamp()
    try:
        if values.dtype != object or pd.api.types.infer_dtype(values) == "string":
            return pa.array(values, from_pandas=True)
    except pa.ArrowException:
        pass
    return pa.array(map(cell_text, values), pa.string())
