"""Which kinds of customer there are (the Naples paper)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from aquamotif._base.checks import check_choice, check_count
from aquamotif._base.errors import InputError, TooLittleData
from aquamotif.cluster.centres import Floats, Labels
from aquamotif.data import periods, wording
from aquamotif.data.readings import MeterData
from aquamotif.data.statistics import STATISTICS
from aquamotif.preprocessing import annual_profiles, weekly_profiles
from aquamotif.studies.grouping import choosing
from aquamotif.studies.grouping.model import Grouping
from aquamotif.studies.grouping.pipeline import Groups, Recipe, Rows, Solution, fit
from aquamotif.studies.grouping.structure import Verdict, comes_back_in_time, least_size
from aquamotif.studies.means import relative_use
from aquamotif.studies.segments.describing import describe_week, describe_year
from aquamotif.studies.segments.models import (
    PAPER,
    QUICK,
    Key,
    Models,
    choose,
    merge_sparse,
    merit,
)

_PAPER_MIN_SIZE = 6
"""The paper calls a cluster of five meters or fewer sparse."""
_MAP = (
    "positions_",
    "weights_",
    "hits_",
    "neighbour_distances_",
    "quantization_error_",
    "topographic_error_",
    "topology",
)


@dataclass(frozen=True, repr=False, eq=False)
class AnnualSegments(Grouping):
    """The result of `annual_segments`. Its `groups` add each one's share of volume."""

    noun: ClassVar[str] = "segment"
    _needs: ClassVar[tuple[str, ...]] = ("by",)
    som: dict[str, Any]
    """The fitted attributes of the map, by the names that `SOM` gives them."""

    @property
    def profiles(self) -> pd.DataFrame:
        """Each segment's centre: its use in each month over its use in the year. `members` has each meter's."""
        return self.centres

    def _prepare(self, readings: MeterData) -> tuple[pd.DataFrame, pd.Series]:
        rows, reasons = _profiles(readings, self.settings["by"])
        if not rows.columns.equals(self.centres.columns):
            raise InputError(
                f"the segments have {self.centres.shape[1]} values, and these readings "
                f"give {rows.shape[1]}"
            )
        return rows, reasons

    @property
    def _subject(self) -> str:
        return "Customers' years" if self.settings["by"] == "month" else "Customers' weeks"

    def _extent(self, group: Any) -> str:
        return f"{wording.plural(group.size, 'meter')}, {group.volume_share:.0%} of all use"


def _profiles(readings: MeterData, by: str) -> tuple[pd.DataFrame, pd.Series]:
    meters = readings.result(STATISTICS)
    if by == "month":
        if (days := (readings.edges[-1] - readings.edges[0]).days) < 300:
            raise TooLittleData(
                f"this needs ten months of readings, and there are {days} days; segments "
                "that are fitted with by='week' need only a week"
            )
        rows, reason = annual_profiles(readings), "more than two of its months were not measured"
    else:
        rows, reason = weekly_profiles(readings), "less than half of its readings were measured"
        rows = rows.where(meters["measured"] >= 0.5)
    lacking = rows.isna().any(axis=1)
    reasons = pd.Series(
        np.where(meters["max"] == 0, f"it used no {readings.supply}", reason),
        meters.index,
        dtype=object,
    )
    return rows[~lacking], reasons[lacking]


def annual_segments(
    readings: MeterData,
    *,
    by: str = "month",
    n_segments: int | None = None,
    choice: tuple[str, int] | None = None,
    min_size: int | None = None,
    linkage: str | None = None,
    preset: str | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> AnnualSegments:
    """Sort meters into segments by how their use is spread over the year.

    k-means, a dendrogram, and maps of side 4 to 8 followed by either are compared over K, by
    indices from which sparse clusters are left out. The result's `structure` says whether there are
    distinct kinds, bands of a gradual range or one group. The meters that fit no segment are
    `anomalous`. Past 2,000 meters a sample is clustered and the rest assigned.

    Parameters
    ----------
    readings : Readings
    by : {"month", "week"}
        ``"week"`` compares typical weekdays and weekends, and needs only a week of readings.
    n_segments : int, optional
        Choose among the solutions with this many large clusters.
    choice : (str, int), optional
        The model and K of a row of `scores`, such as ``("C71", 31)``, in place of the automatic choice.
    min_size : int, optional
        A smaller cluster is sparse. By default 6 or 1.5% of the meters, whichever is more, and
        less for fewer than 48 meters.
    linkage : str, optional
        Of the dendrograms; by default Ward.
    preset : {"paper"}, optional
        The whole protocol on all meters: every K, 10,000 restarts of each k-means, the best of ten
        maps, centroid linkage, and the paper's rule for merging, which keeps sparse segments.
        Any other argument that is given wins.
    random_state, n_jobs : int

    Returns
    -------
    AnnualSegments
    """
    check_choice("by", by, ("month", "week"))
    recipe = _Segmenting(
        readings=readings,
        preset=preset,
        seed=random_state,
        by=by,
        n_segments=n_segments,
        choice=choice,
        min_size=min_size,
        linkage=linkage,
    )
    return fit(recipe, n_jobs)


@dataclass(kw_only=True)
class _Segmenting(Recipe[AnnualSegments]):
    result = AnnualSegments
    least_rows = 12
    most_rows = 2000

    by: str
    n_segments: int | None
    choice: tuple[str, int] | None
    min_size: int | None
    linkage: str | None

    def rows(self) -> Rows:
        return Rows(*_profiles(self.readings, self.by))

    def _least_size(self, n_rows: int) -> int:
        if self.min_size is not None:
            return check_count("min_size", self.min_size)
        if self.paper:
            return _PAPER_MIN_SIZE
        return least_size(n_rows)

    def comes_back(self, sample: pd.DataFrame, positions: Floats) -> bool:
        if self.by == "week":
            return comes_back_in_time(sample.to_numpy())
        return comes_back_in_time(
            relative_use(self.readings, periods.WEEK, sample.index).to_numpy()
        )

    def cluster(self, sample: pd.DataFrame, distances: Floats | None, verdict: Verdict) -> Solution:
        least = self._least = self._least_size(len(sample))
        usual = PAPER if self.paper else QUICK
        self._protocol = replace(usual, linkage=self.linkage or usual.linkage)
        models = self._models = Models(sample.to_numpy(), self._protocol, self.seed, None)
        scores, solutions = models.compare(models.keys(), least)

        def is_apart(key: Key) -> bool:
            large = np.bincount(solutions[key])[solutions[key]] >= least
            return choosing.all_apart(models.rows[large], solutions[key][large])

        if self.paper or self.choice is not None or self.n_segments is not None:
            chosen = _chosen(scores, self.choice, self.n_segments, 0.5 if self.paper else 0.8)
        else:
            chosen = choosing.best_solution(
                verdict, solutions, merit(scores), is_apart, least, merges_sparse=True
            )
        self._key = chosen
        labels = solutions[chosen] if chosen else np.zeros(len(sample), np.int64)
        model, k = chosen or (None, None)
        return Solution(
            labels=merge_sparse(models.rows, labels, least, self.paper),
            scores=scores,
            chosen=chosen,
            settings={
                "by": self.by,
                "model": model,
                "k": None if k is None else int(k),
                "min_size": least,
                "linkage": self._protocol.linkage,
            },
        )

    def refit(self, part: pd.DataFrame, count: int, seed: int) -> Labels:
        quick = replace(QUICK, linkage=self._protocol.linkage)
        model = self._key[0] if self._key else "A"
        return Models(part.to_numpy(), quick, seed, None).labels((model, count))

    def describe(self, groups: Groups) -> pd.DataFrame:
        volumes = self.readings.result(STATISTICS)["volume"]
        segments = groups.table["segment"]
        shares = volumes.groupby(segments).sum() / volumes.sum()
        # One member's burst moves a mean, and must not be told of the whole segment.
        typical = groups.rows.groupby(segments).median().reindex(groups.centres.index)
        typical = typical.where(typical.sum(axis=1) > 0, groups.centres)
        in_words: Callable[[Floats], str] = describe_year
        if self.by == "week":
            in_words = partial(describe_week, clock=wording.clock_name(self.readings.times))
        columns = {
            "volume_share": shares.reindex(groups.sizes.index).fillna(0),
            "sparse": groups.sizes["size"] < self._least,
            "description": [in_words(centre) for centre in typical.to_numpy()],
        }
        return pd.DataFrame(columns, groups.sizes.index)

    def own_fields(self, groups: Groups) -> dict[str, Any]:
        som = self._models.som(self._key[0] if self._key else "A")
        return {"som": {name: value for name, value in vars(som).items() if name in _MAP}}


def _chosen(
    scores: pd.DataFrame, choice: Any, n_segments: int | None, min_share: float
) -> Key | None:
    if choice is not None:
        if not isinstance(choice, tuple | list) or tuple(choice) not in list(scores.index):
            raise InputError(
                "choice must be the model and K of a row of scores, such as "
                f"{scores.index[-1][0], 3}, not {choice!r}; a map's K is less than its occupied neurons"
            )
        return str(choice[0]), int(choice[1])
    if n_segments is not None:
        if check_count("n_segments", n_segments) == 1:
            return None
        if (scores := scores[scores["n_clusters_kept"] == n_segments]).empty:
            raise InputError(
                f"no solution has {n_segments} large clusters; ask for fewer, or lower min_size"
            )
        min_share = min(min_share, scores["share_kept"].max())
    return choose(scores, min_share) or choose(scores, 0.5)
