"""The stages that every grouping goes through.

1. The readings become rows, one for each meter or day that has enough of them.
2. A seeded sample is drawn, and the few rows that are like no other are taken out of it.
3. Its structure is judged. It is clustered in several ways, and the solution that suits is chosen.
4. Every row joins its nearest group, if it fits, and the groups are numbered by size.
5. The groups are described.

A `Recipe` supplies stages 1, 3 and 5. With the paper's preset stage 2 draws no sample, the paper's
own rule chooses in stage 3, and in stage 4 the rows stay as they were clustered.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from aquamotif._base.checks import check_choice, check_count
from aquamotif._base.threads import limited_to
from aquamotif.cluster.centres import Floats, Labels, euclidean, member_means
from aquamotif.data import wording
from aquamotif.data.readings import MeterData, require_readings
from aquamotif.studies.grouping import choosing
from aquamotif.studies.grouping.assigning import NO_FIT, classify, find_limits
from aquamotif.studies.grouping.contrasts import told_apart
from aquamotif.studies.grouping.model import Grouping
from aquamotif.studies.grouping.stability import stability
from aquamotif.studies.grouping.structure import Verdict, judge, positions_of
from aquamotif.studies.result import require_enough

G = TypeVar("G", bound=Grouping)

_DIGITS = 10
"""Rounding to these keeps rows that differ only by the last bits from being told apart."""


class Rows(NamedTuple):
    """What is compared."""

    values: pd.DataFrame
    set_aside: pd.Series
    """Why each other meter or day has no row."""


@dataclass(frozen=True, kw_only=True)
class Solution:
    """The chosen clustering of a sample."""

    labels: Labels
    """Numbered from 0 without a hole; -1 is no group."""
    centres: Floats | None = None
    """By default the members' means."""
    scores: pd.DataFrame
    chosen: object
    """Its row of `scores`, if it has one."""
    settings: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Groups:
    """All rows in their groups, which are numbered from 1 by falling size."""

    rows: pd.DataFrame
    sample: pd.DataFrame
    table: pd.DataFrame
    centres: pd.DataFrame
    sizes: pd.DataFrame
    """Each group's `size` and `limit`."""
    numbers: pd.Series
    """The group that each label of the solution became."""


@dataclass(kw_only=True)
class Recipe(ABC, Generic[G]):
    """What is particular to one grouping. One instance serves one fit."""

    result: ClassVar[type[Grouping]]
    row_name: ClassVar[str] = "meters with enough readings"
    least_rows: ClassVar[int]
    most_rows: ClassVar[int]
    """Past these, a sample is clustered."""
    paper_keeps_odd_rows: ClassVar[bool] = True

    readings: MeterData
    preset: str | None
    seed: int

    def __post_init__(self) -> None:
        require_readings(self.readings)
        check_choice("preset", self.preset, (None, "paper"))
        self.seed = check_count("random_state", self.seed, 0)

    @property
    def paper(self) -> bool:
        return self.preset == "paper"

    @abstractmethod
    def rows(self) -> Rows: ...

    def measure(self, rows: Floats, others: Floats) -> Floats:
        """Return the distance from each row to each of the others."""
        return euclidean(rows, others)

    def features(self, sample: pd.DataFrame) -> Floats:
        """Return the sample as its structure is judged."""
        return sample.to_numpy()

    @abstractmethod
    def comes_back(self, sample: pd.DataFrame, positions: Floats) -> bool:
        """Return whether the rows' differences are more than noise. See `Verdict` for `positions`."""

    @abstractmethod
    def cluster(self, sample: pd.DataFrame, distances: Floats | None, verdict: Verdict) -> Solution:
        """Cluster the sample. `distances` are those between its rows, if they are known already."""

    @abstractmethod
    def refit(self, part: pd.DataFrame, count: int, seed: int) -> Labels:
        """Cluster a part of the sample by the chosen method, into so many groups."""

    @abstractmethod
    def describe(self, groups: Groups) -> pd.DataFrame:
        """Return further columns for the table of groups, a `description` among them."""

    @abstractmethod
    def own_fields(self, groups: Groups) -> dict[str, Any]:
        """Return the fields in which its result differs from a `Grouping`."""


def fit(recipe: Recipe[G], n_jobs: int | None) -> G:
    """Take a recipe through all stages."""
    with limited_to(n_jobs):
        rows = recipe.rows()
        require_enough(len(rows.values), recipe.least_rows, recipe.row_name, rows.set_aside)
        drawn = choosing.draw(
            rows.values.index, None if recipe.paper else recipe.most_rows, recipe.seed
        )
        sample = rows.values.iloc[drawn].astype(np.float64).round(_DIGITS)
        sample, distances, verdict = _judged(recipe, sample)
        solution = recipe.cluster(sample, distances, verdict)
        groups = _assign(recipe, rows, sample, solution)
        scores = solution.scores
        sampling = {
            "seed": recipe.seed,
            "n_fitted": len(sample),
            "sampled": len(drawn) < len(rows.values),
        }
        fields: dict[str, Any] = {
            "table": groups.table,
            "members": rows.values,
            "centres": groups.centres,
            "groups": _described(recipe, groups, verdict),
            "structure": verdict.structure,
            "scores": scores.assign(chosen=[key == solution.chosen for key in scores.index]),
            "settings": solution.settings
            | sampling
            | {"clock": wording.clock_name(recipe.readings.times)},
        }
        return cast(G, recipe.result(**fields | recipe.own_fields(groups)))


def _judged(
    recipe: Recipe[Any], sample: pd.DataFrame
) -> tuple[pd.DataFrame, Floats | None, Verdict]:
    """Return the rows to cluster, their distances if those are known, and the verdict on them."""
    keeps_odd_rows = recipe.paper and recipe.paper_keeps_odd_rows
    judged = sample
    if keeps_odd_rows:
        judged = sample.iloc[choosing.draw(sample.index, recipe.most_rows, recipe.seed)]
    points = judged.to_numpy()
    distances = recipe.measure(points, points)
    kept = np.flatnonzero(choosing.usual_rows(distances))

    def comes_back(is_usual: NDArray[np.bool_], positions: Floats) -> bool:
        return recipe.comes_back(judged.iloc[kept[is_usual]], positions)

    verdict = judge(recipe.features(judged.iloc[kept]), comes_back, recipe.seed)
    if keeps_odd_rows:
        known = distances if judged.index.equals(sample.index) else None
        return sample, known, verdict._replace(positions=positions_of(recipe.features(sample)))
    kept = kept[verdict.is_usual]
    return judged.iloc[kept], distances[np.ix_(kept, kept)], verdict


def _described(recipe: Recipe[Any], groups: Groups, verdict: Verdict) -> pd.DataFrame:
    noun = recipe.result.noun
    table = groups.sizes.join(recipe.describe(groups))
    labels = groups.table[noun].reindex(groups.sample.index).to_numpy(np.int64, na_value=0)

    def refit(part: NDArray[np.intp], seed: int) -> Labels:
        return recipe.refit(groups.sample.iloc[part], len(table), seed)

    table["stability"] = stability(labels, len(table), refit, recipe.seed)
    clock = wording.clock_name(recipe.readings.times)
    table["description"] = told_apart(
        table["description"], groups.centres, recipe.result.called(verdict.structure), clock
    )
    return table


def _assign(recipe: Recipe[Any], rows: Rows, sample: pd.DataFrame, solution: Solution) -> Groups:
    noun = recipe.result.noun
    labels = solution.labels
    points, fitted = sample.to_numpy()[labels >= 0], labels[labels >= 0]
    middles = member_means(points, fitted) if solution.centres is None else solution.centres
    centres = pd.DataFrame(middles, columns=rows.values.columns)
    limits = find_limits(points, fitted, middles, recipe.measure)
    table = classify(rows.values, rows.set_aside, centres, pd.Series(limits), noun, recipe.measure)
    if recipe.paper:
        table.loc[sample.index, noun] = pd.Series(labels, sample.index, "Int64").where(labels >= 0)
        table.loc[sample.index, "reason"] = pd.Series(NO_FIT, sample.index, object).where(
            labels < 0
        )

    sizes = table[noun].value_counts().reindex(centres.index, fill_value=0).to_numpy(np.int64)
    # Groups of one size go by their centres, so that the numbers do not depend on the labels.
    order = np.lexsort((*middles.round(_DIGITS - 1).T[::-1], -sizes))
    index = pd.RangeIndex(1, len(order) + 1, name=noun)
    numbers = pd.Series(index, order)
    for column in noun, "nearest":
        table[column] = table[column].map(numbers).astype("Int64")
    if table.index.name == "meter":
        table = table.reindex(recipe.readings.meters)
    return Groups(
        rows=rows.values,
        sample=sample,
        table=table,
        centres=centres.iloc[order].set_axis(index),
        sizes=pd.DataFrame({"size": sizes[order], "limit": limits[order]}, index),
        numbers=numbers.sort_index(),
    )
