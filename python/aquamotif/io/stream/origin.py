"""The way from a summary back to its readings, and the proof that they are still the same.

The proof rests on the values and not on the files, so a source may be copied back or touched.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from aquamotif._base.arrays import are_in
from aquamotif._base.errors import InputError, SourceGone, TooLittleData
from aquamotif.data.duplicates import CHECKSUMS, FINGERPRINTS
from aquamotif.data.readings import Readings
from aquamotif.data.steps import run_steps
from aquamotif.io.describe.source import describe_source
from aquamotif.io.options import Options
from aquamotif.io.sources.files import name_of
from aquamotif.io.stream.blocks import Blocks, LocalBlocks, has_changed

T = TypeVar("T")

_ROUNDING = 1e-12
"""By how much a mean may differ between two processors. It still tells 32-bit checksums apart."""


@dataclass
class Origin:
    """The way back to the readings, which a summary shares with all that is made from it."""

    paths: list[str]
    """Empty if the source was in memory."""
    options: dict[str, Any]
    first_time: int
    """The start of the source's grid, in seconds since 1970."""
    witness: pd.DataFrame
    """What `CHECKSUMS` gave for the source; in a summary of format 1, what `FINGERPRINTS` gave."""
    blocks: Blocks | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A copy in another process opens the source for itself."""
        return vars(self) | {"blocks": None}

    def map(self, task: Callable[[Readings], T], meters: pd.Index, role: str) -> Iterator[T]:
        """Yield what a task makes of each block, once that is seen to be as it was."""
        blocks = self._open()
        name = name_of(self.paths)
        if (
            blocks.plan.edges[0] != self.first_time
            or not are_in(meters, blocks.plan.meters.index).all()
        ):
            raise has_changed(name)
        witness = FINGERPRINTS if "mean" in self.witness else CHECKSUMS
        for results in blocks.map(partial(each_block, [witness, task]), meters, role):
            for seen, result in results:
                expected = self.witness.loc[seen.index]
                if not np.allclose(seen, expected, rtol=_ROUNDING, atol=_ROUNDING, equal_nan=True):
                    raise has_changed(name)
                yield result

    def map_if_read_alike(
        self, task: Callable[[Readings], T], meters: pd.Index, role: str
    ) -> Iterator[T]:
        """`map` for a summary of an earlier release, whose source may now be read in another way.

        What the summary holds must serve then, as it does when the source is gone.
        """
        try:
            yield from self.map(task, meters, role)
        except (SourceGone, TooLittleData):
            raise
        except InputError as error:
            raise SourceGone(
                f"{name_of(self.paths)} has changed since an earlier release summarised it, or is "
                "now read in another way; summarise it again"
            ) from error

    def _open(self) -> Blocks:
        if self.blocks is not None:
            self.blocks = self.blocks.where_possible()
            return self.blocks
        if not self.paths or not all(Path(path).exists() for path in self.paths):
            raise SourceGone(
                "this needs the readings, which the saved summary does not hold; "
                "summarise the source again"
            )
        description = describe_source(self.paths, Options(**self.options))
        self.blocks = LocalBlocks(description)
        return self.blocks


def each_block(tasks: list[Any], readings: Readings) -> list[list[Any]]:
    """Return the result of each task for each of the small blocks that a large one is cut into."""
    return [run_steps(tasks, block) for block in readings.blocks()]
