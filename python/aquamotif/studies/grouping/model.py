"""A fitted grouping: what it holds, labelling other readings by it, and saving it."""

from abc import abstractmethod
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, get_args

import numpy as np
import pandas as pd

from aquamotif._base import storage
from aquamotif._base.files import PathLike, write_text
from aquamotif.cluster.centres import Floats, euclidean
from aquamotif.data import wording
from aquamotif.data.readings import MeterData, require_readings
from aquamotif.studies.grouping.assigning import NO_FIT, classify
from aquamotif.studies.grouping.contrasts import what_varies
from aquamotif.studies.grouping.stability import LEAST_STABILITY
from aquamotif.studies.grouping.structure import Structure, least_size
from aquamotif.studies.result import Result, drawn

FORMAT, VERSION = "aquamotif model", 2


@dataclass(frozen=True, repr=False, eq=False)
class Grouping(Result):
    """Groups numbered from 1, the largest first."""

    _picture: ClassVar[str] = "centres"
    noun: ClassVar[str]
    """What a group is called."""
    row_noun: ClassVar[str] = "meter"
    _needs: ClassVar[tuple[str, ...]]
    """The settings that `classify` reads."""

    table: pd.DataFrame
    """A row for each meter or day of the input, as `classify` gives it."""
    members: pd.DataFrame
    """What was clustered, with a row for each that has enough readings."""
    centres: pd.DataFrame
    """The same for each group."""
    groups: pd.DataFrame
    """Each group's size, description and stability, and the `limit` past which nothing fits it."""
    structure: Structure
    """``"distinct"`` kinds, bands of one ``"gradual"`` range, or ``"none"``, which is a single group.

    It tells of the data, so it stays as it is if a preset or the user asks for other groups.
    """
    scores: pd.DataFrame
    """The indices of every solution that was tried, and which was `chosen`."""
    settings: dict[str, Any]

    @property
    def labels(self) -> pd.Series:
        """Each one's group, NA for whatever was set aside or fits none."""
        return self.table[self.noun]

    @property
    def set_aside(self) -> pd.Series:
        """Why each that has no group has none."""
        return self.table["reason"].dropna()

    @property
    def anomalous(self) -> pd.Index:
        """Those with enough readings that fit no group."""
        return self.table.index[self.table["reason"] == NO_FIT]

    def is_whole(self) -> bool:
        """Return whether a study from a file has what labelling needs."""
        limits, numbers = self.groups["limit"], self._prototypes.to_numpy()
        return (
            self.settings.keys() >= {*self._needs, "n_fitted", "sampled", "clock"}
            and self.structure in get_args(Structure)
            and limits.index.equals(self._prototypes.index)
            and limits.dtype.kind == numbers.dtype.kind == "f"
            and bool(np.isfinite(numbers).all())
        )

    @abstractmethod
    def _prepare(self, readings: MeterData) -> tuple[pd.DataFrame, pd.Series]:
        """Return rows like `members`, and why each other meter or day has none."""

    @property
    def _prototypes(self) -> pd.DataFrame:
        """What rows are compared with."""
        return self.centres

    def _measure(self, rows: Floats, centres: Floats) -> Floats:
        return euclidean(rows, centres)

    def classify(self, readings: MeterData, meter: str | None = None) -> pd.DataFrame:
        """Prepare other readings as the fitted ones were, and compare them with the groups.

        `meter` picks one of them, such as the zone whose days are to be labelled.

        Returns
        -------
        DataFrame
            For each meter or day: its group, the `nearest` one, the `distance` to that, and the
            `reason` if it has none.
        """
        readings = require_readings(readings) if meter is None else readings.select(meter)
        rows, reasons = self._prepare(readings)
        table = classify(
            rows, reasons, self._prototypes, self.groups["limit"], self.noun, self._measure
        )
        return table.reindex(readings.meters) if table.index.name == "meter" else table

    def assign(self, readings: MeterData, meter: str | None = None) -> pd.Series:
        """Return the group of each new meter or day, NA if it is set aside or fits none."""
        return self.classify(readings, meter)[self.noun]

    def distances(self, readings: MeterData, meter: str | None = None) -> pd.Series:
        """Return each one's distance to its nearest group; compare it with that group's `limit`."""
        return self.classify(readings, meter)["distance"]

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"structure": self.structure}

    def plot(self, *, ax: Any = None) -> Any:
        """Draw the groups' main picture."""
        return drawn(self._picture, self, ax=ax)

    def overview(self) -> pd.DataFrame:
        return self.groups

    def save(self, path: PathLike) -> Path:
        """Write the whole study as JSON, for `aquamotif.load`. That includes the ids and `members`.

        Only an earlier saved study is replaced.
        """
        content = {field.name: getattr(self, field.name) for field in fields(self)}
        text = storage.dumps(FORMAT, VERSION, {"study": type(self).__name__, **content})
        return write_text(path, text, partial(storage.is_file_of, FORMAT))

    @property
    def stable(self) -> pd.DataFrame:
        """The rows of `groups` that are more than a few odd ones, and come back from other samples."""
        sizes = self.groups["size"]
        return self.groups[
            (self.groups["stability"] >= LEAST_STABILITY) & (sizes >= least_size(sizes.sum()))
        ]

    @classmethod
    def called(cls, structure: Structure) -> str:
        """Return what a group is called in sentences."""
        return "band" if structure == "gradual" else cls.noun

    @property
    @abstractmethod
    def _subject(self) -> str:
        """What is sorted, and by what, such as "Customers' years"."""

    def findings(self) -> list[str]:
        name = self.called(self.structure).capitalize()
        each = [
            f"{name} {row.Index} ({self._extent(row)}): {row.description}."
            for row in self.stable.itertuples()
        ]
        return [self.headline(), *each, *self.remarks()]

    def _extent(self, group: Any) -> str:
        return wording.plural(group.size, self.row_noun)

    def headline(self) -> str:
        """Return one sentence on the structure, which counts the stable groups alone."""
        count, n_stable = len(self.groups), len(self.stable)
        if count == 1:
            if self.structure == "none":
                return f"{self._subject} are of one kind: they differ no more than by chance."
            return f"{self._subject} are taken as one group, though they differ."
        if self.structure == "none":
            return f"{self._subject} are of one kind, and are cut into {count} groups only as was asked."
        if self.structure == "gradual":
            when = what_varies(self._prototypes, self.settings["clock"])
            return (
                f"{self._subject} form no distinct kinds. They differ by degree, most in their use "
                f"{when}, and are cut into {count} bands."
            )
        if n_stable == count:
            return f"{self._subject} are of {count} distinct kinds."
        if not n_stable:
            return f"{self._subject} are of distinct kinds, but none of these {count} groups is stable."
        return f"{self._subject} are of distinct kinds, of which {n_stable} can be told with confidence."

    def remarks(self) -> list[str]:
        """Return sentences on the unstable groups, on all that has no group, and on the sample."""
        noun = self.row_noun
        n_odd, n_fitted = len(self.anomalous), self.settings["n_fitted"]
        n_aside = len(self.set_aside) - n_odd
        sentences = [
            f"{wording.plural(n_odd, noun)} fit{'s' * (n_odd == 1)} no {self.noun}."
        ] * bool(n_odd)
        unstable = [str(number) for number in self.groups.index.difference(self.stable.index)]
        if unstable:
            name = self.called(self.structure)
            which = (
                f"{name} {unstable[0]} is"
                if len(unstable) == 1
                else f"{name}s {wording.in_a_row(unstable)} are"
            )
            sentences.insert(0, f"{which.capitalize()} too small or unstable to lean on.")
        if n_aside:
            why = self.set_aside[self.set_aside != NO_FIT].mode().iloc[0]
            sentences.append(
                f"{wording.plural(n_aside, noun)} set aside (the usual reason: {why})."
            )
        if self.settings["sampled"]:
            sentences.append(
                f"The groups come from a random sample of {n_fitted:,}, and all others "
                "were assigned to them."
            )
        return sentences
