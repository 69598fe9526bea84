"""Series that are copies of each other."""

import pandas as pd

from aquamotif import _core
from aquamotif._base.gappy import Cells, Floats, Ints
from aquamotif.data.notes import Note
from aquamotif.data.readings import Readings, once_a_block
from aquamotif.data.steps import Step


@once_a_block
def _prints(block: Readings) -> tuple[Floats, Ints, Ints]:
    return _core.fingerprints(Cells.of(*block.cells()))


def fingerprints(block: Readings) -> pd.DataFrame:
    """Return each meter's mean, and a checksum if it is busy enough for a copy to be no accident."""
    means, of_volumes, _ = _prints(block)
    return pd.DataFrame({"mean": means, "checksum": of_volumes}, block.meters)


def _checksums(block: Readings) -> pd.DataFrame:
    """Return a checksum of each meter's volumes and flags."""
    _, _, with_flags = _prints(block)
    return pd.DataFrame({"checksum": with_flags}, block.meters)


CHECKSUMS = Step("checksums", _checksums)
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
