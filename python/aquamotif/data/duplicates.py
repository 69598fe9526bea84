"""Series that are copies of each other."""

import zlib

import numpy as np
import pandas as pd

from aquamotif._base.gappy import divide
from aquamotif.data.notes import Note
from aquamotif.data.readings import Readings
from aquamotif.data.steps import Step


def fingerprints(block: Readings) -> pd.DataFrame:
    """Return each meter's mean, and a checksum if it is busy enough for a copy to be no accident."""
    volumes = block.cells()[0]
    missing = np.isnan(volumes)
    filled = np.where(missing, -1.0, volumes) if missing.any() else volumes
    n_missing = missing.sum(axis=1)
    means = divide(filled.sum(axis=1) + n_missing, volumes.shape[1] - n_missing)
    changes = (filled[:, 1:] != filled[:, :-1]) & ~(missing[:, 1:] | missing[:, :-1])
    busy = np.count_nonzero(changes, axis=1) >= 10
    checksums = [zlib.crc32(row.data) if use else -1 for row, use in zip(filled, busy, strict=True)]
    return pd.DataFrame({"mean": means, "checksum": checksums}, block.meters)


FINGERPRINTS = Step("fingerprints", fingerprints)


def originals(prints: pd.DataFrame) -> pd.Series:
    """Return, for each meter whose series repeats an earlier one's, the id of that meter."""
    busy = prints[prints["checksum"] >= 0]
    alike = busy[busy.duplicated(keep=False)]
    firsts = alike.index.to_series().groupby([alike["mean"], alike["checksum"]]).transform("first")
    return firsts[firsts != firsts.index]


def duplicate_notes(prints: pd.DataFrame) -> list[Note]:
    return [
        Note("duplicate", f"the same series as meter {original}", str(meter))
        for meter, original in originals(prints).items()
    ]
