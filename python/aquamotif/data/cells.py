"""The readings of a few meters or zones, in a form that a summary can hold."""

import numpy as np
import pandas as pd

from aquamotif._base.gappy import Flags, Floats
from aquamotif.data.readings import Readings
from aquamotif.data.steps import Step

_STORED_FLOAT = np.dtype("<f8")


def _as_bytes(block: Readings) -> pd.DataFrame:
    """A column for each time would make thousands of them, which are slow to save."""
    volumes, estimated = block.cells()
    columns = {
        "volumes": [row.tobytes() for row in volumes.astype(_STORED_FLOAT, copy=False)],
        "estimated": [row.tobytes() for row in estimated],
    }
    return pd.DataFrame(columns, block.meters, dtype=object)


CELLS = Step("cells", _as_bytes)
"""A summary that holds this can `load` without its source."""


def from_bytes(table: pd.DataFrame) -> tuple[Floats, Flags]:
    """Return the volumes and the flags in a result of `CELLS`."""
    volumes = np.stack([np.frombuffer(row, _STORED_FLOAT) for row in table["volumes"]])
    estimated = np.stack([np.frombuffer(row, bool) for row in table["estimated"]])
    return volumes, estimated
