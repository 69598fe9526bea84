"""Many patterns, kept compactly."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, overload

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from aquamotif import _core
from aquamotif._base.checks import check_choice, check_count, check_number
from aquamotif._base.errors import InputError
from aquamotif.bicluster import uses
from aquamotif.bicluster.pattern import Pattern
from aquamotif.bicluster.search import Search
from aquamotif.data import periods, wording

Positions = NDArray[np.int64]

_FIGURES = (
    "start",
    "stop",
    "n_rows",
    "n_columns",
    "area",
    "flat",
    "log10_p_markov",
    "log10_p_timing",
)
_CORRECTIONS = {
    None: "none",
    "none": "none",
    "bonferroni": "bonferroni",
    "bh": "bh",
    "fdr": "bh",
    "fdr_bh": "bh",
    "benjamini-hochberg": "bh",
    "rotations": "rotations",
    "calibrated": "rotations",
}


class PatternSet(Sequence[Pattern]):
    """Patterns from one search or several. Members are worked out only when a pattern is looked at.

    Index it with a position for a `Pattern`, or with a slice, positions or a mask for a smaller
    set. ``a | b`` is the union. Each pattern stays in the family of tests of its own search,
    whatever is filtered out or joined.
    """

    def __init__(
        self,
        searches: tuple[Search, ...],
        sources: Positions,
        positions: Positions,
        ranked: bool = False,
    ) -> None:
        self.searches, self._sources, self._positions, self._ranked = (
            searches,
            sources,
            positions,
            ranked,
        )

    @classmethod
    def of(cls, search: Search) -> "PatternSet":
        return cls((search,), np.zeros(len(search.core), np.int64), np.arange(len(search.core)))

    def __len__(self) -> int:
        return len(self._positions)

    def __iter__(self) -> Iterator[Pattern]:
        for source, position in zip(self._sources.tolist(), self._positions.tolist(), strict=True):
            yield Pattern(self.searches[source], position)

    @overload
    def __getitem__(self, key: int) -> Pattern: ...
    @overload
    def __getitem__(self, key: slice | list[int] | NDArray[Any]) -> "PatternSet": ...
    def __getitem__(self, key: Any) -> "Pattern | PatternSet":
        if isinstance(key, int | np.integer):
            return Pattern(self.searches[self._sources[key]], int(self._positions[key]))
        if not isinstance(key, slice):
            key = np.asarray(key, None if len(key) else np.int64)
        return PatternSet(self.searches, self._sources[key], self._positions[key], self._ranked)

    def parts(self) -> Iterator[tuple[Search, NDArray[np.bool_], Positions]]:
        """Yield each search, which of these patterns are its own, and their positions in it."""
        for source, search in enumerate(self.searches):
            own = self._sources == source
            yield search, own, self._positions[own]

    def _gather(self, get: Callable[[Search, Positions], NDArray[Any]]) -> NDArray[Any]:
        values = np.concatenate([get(search, positions) for search, _, positions in self.parts()])
        return (
            values
            if len(self.searches) == 1
            else values[np.argsort(np.argsort(self._sources, kind="stable"))]
        )

    def figure(self, name: str) -> NDArray[Any]:
        """Return one numeric column of `to_frame`, without working out the others."""
        check_choice("the figure", name, _FIGURES)
        return self._gather(lambda search, positions: search.figure(name)[positions])

    def log10_p(self, test: str | None = None) -> NDArray[np.float64]:
        """Return the p-values of a test: by default of the timing test, wherever there is timing."""
        return self._gather(
            lambda search, positions: search.figure(f"log10_p_{_test(search, test)}")[positions]
        )

    def to_frame(self, details: bool = False) -> pd.DataFrame:
        """Return a row for each pattern, with its columns, size and p-values.

        With `details` each also has its sentence, symbols, members and coherence, which takes
        time in proportion to the members.
        """
        frame = pd.DataFrame({name: self.figure(name) for name in _FIGURES}).rename_axis("pattern")
        frame["kind"] = pd.Categorical([search.settings.kind for search in self.searches]).take(
            self._sources
        )
        if len(self.searches) > 1 and all(search.name for search in self.searches):
            frame["search"] = pd.Categorical([search.name for search in self.searches]).take(
                self._sources
            )
        if all(search.times is not None for search in self.searches):
            for name, figure, back in (("first", "start", 0), ("last", "stop", 1)):
                labels = [
                    s.column_labels[s.figure(figure)[positions] - back]
                    for s, _, positions in self.parts()
                ]
                frame[name] = labels[0].append(labels[1:])[
                    np.argsort(np.argsort(self._sources, kind="stable"))
                ]
        if details:
            measures = self._gather(
                lambda search, positions: np.transpose(search.core.coherence(positions))
            )
            frame[["virtual_error", "mean_squared_residue"]] = measures
            ids = {id(search): search.row_labels.to_numpy(object) for search in self.searches}
            frame[["description", "symbols", "members"]] = pd.DataFrame(
                [
                    (p.describe(), p.symbols.tolist(), ids[id(p.search)][p.rows].tolist())
                    for p in self
                ],
                columns=range(3),
            )
        return frame

    def significant(
        self,
        alpha: float = 0.05,
        test: str | None = None,
        correction: str | None = "bonferroni",
        *,
        n_rotations: int | None = None,
        random_state: int = 0,
    ) -> "PatternSet":
        """Keep the patterns that chance does not explain, the most surprising first.

        Parameters
        ----------
        alpha : float
        test : {"timing", "markov"}, optional
            ``"timing"``, the default, asks whether the members did this *at the same time* more
            than their own habits explain. ``"markov"`` is the paper's test, which treats all
            meters as alike. Patterns with unbounded lags have only the Markov test.
        correction : {"bonferroni", "bh", "rotations", None}
            ``"bonferroni"`` keeps the chance of any false pattern below `alpha`, and ``"bh"``
            (Benjamini-Hochberg) their expected share. ``"rotations"`` gives the same guarantee as
            the first with a less strict threshold, found by mining rotated copies.
        n_rotations : int, optional
            The number of copies; by default ``10 / alpha - 1``.
        random_state : int
            The seed of the rotations.
        """
        if not check_number("alpha", alpha, 0, 1) > 0:
            raise InputError("alpha must be above 0")
        check_choice("correction", correction, _CORRECTIONS)
        copies = (
            round(10 / alpha) - 1
            if n_rotations is None
            else check_count("n_rotations", n_rotations)
        )
        if (
            _CORRECTIONS[correction] == "rotations"
            and not 1 / alpha - 1 - 1e-9 <= copies <= 100_000
        ):
            raise InputError(
                f"calibrating at alpha={alpha} takes 1 / alpha - 1 to 100,000 rotations, not {copies:,}"
            )
        settings = _CORRECTIONS[correction], copies, check_count("random_state", random_state, 0)
        p_values = self.log10_p(test)
        thresholds = np.array(
            [search.threshold(alpha, _test(search, test), *settings) for search in self.searches]
        )
        passing = p_values <= thresholds[self._sources]
        return self[passing]._in_order(p_values[passing])

    def _in_order(self, keys: NDArray[Any]) -> "PatternSet":
        order = np.argsort(keys, kind="stable")
        return PatternSet(self.searches, self._sources[order], self._positions[order], ranked=True)

    def sort(self, by: str = "p", ascending: bool | None = None) -> "PatternSet":
        """Order by a numeric column of `to_frame`, or by ``"p"``, the default test's p-value.

        Unless `ascending` is given, sizes come largest first and all else smallest first.
        """
        keys = self.log10_p() if by == "p" else self.figure(by).astype(np.float64)
        if ascending is None:
            ascending = by not in ("n_rows", "n_columns", "area")
        return self._in_order(keys if ascending else -keys)

    def filter(
        self,
        *,
        min_rows: int = 1,
        max_rows: int | None = None,
        min_columns: int = 1,
        max_columns: int | None = None,
        flat: bool | None = None,
        meter: Any = None,
        at: Any = None,
    ) -> "PatternSet":
        """Keep the patterns of some size, the flat ones or the others, those that have a `meter`
        (an id, or a row's position), or those whose columns hold the date or column `at`."""
        kept = np.ones(len(self), bool) if flat is None else self.figure("flat") == flat
        for name, least, most in (
            ("rows", min_rows, max_rows),
            ("columns", min_columns, max_columns),
        ):
            sizes = self.figure(f"n_{name}")
            kept &= sizes >= check_count(f"min_{name}", least, 0)
            kept &= most is None or sizes <= check_count(f"max_{name}", most, 0)
        if at is not None:
            columns = np.array([_column_at(search, at) for search in self.searches])[self._sources]
            kept &= (self.figure("start") <= columns) & (columns < self.figure("stop"))
        if meter is not None:
            rows = {
                id(search): search.row_labels.get_indexer_for([meter])[0]
                for search in self.searches
            }
            if max(rows.values()) < 0:
                raise InputError(f"there is no meter {meter!r}")
            kept[kept] = [rows[id(pattern.search)] in pattern.rows for pattern in self[kept]]
        return self[kept]

    def without_overlap(self, threshold: float = 0.7, measure: str = "jaccard") -> "PatternSet":
        """Go through the patterns best first, and drop each that overlaps a kept one too much.

        Best first is this set's own order after `significant` or `sort`, and otherwise by p-value.

        Parameters
        ----------
        threshold : float
            The largest overlap that is allowed, from 0 to 1.
        measure : {"jaccard", "smaller"}
            The shared cells over the cells of either pattern, or over those of the smaller.
        """
        check_choice("measure", measure, ("jaccard", "smaller"))
        ranked, meters = self if self._ranked else self.sort(), self._meters()
        placed = [
            (search.core, self._rows_among(search, meters), edges)
            for search, edges in zip(self.searches, self._edges(), strict=True)
        ]
        limit = check_number("threshold", threshold, 0, 1)
        return ranked[
            _core.without_overlap(placed, ranked._sources, ranked._positions, measure, limit)
        ]

    def best(self, count: int) -> "PatternSet":
        """Return up to so many patterns with the smallest p-values, significant or not, that share little."""
        return self.sort()[: 200 * check_count("count", count)].without_overlap(0.3, "smaller")[
            :count
        ]

    def _meters(self) -> pd.Index:
        first, *others = (search.row_labels for search in self.searches)
        return (
            first if all(first.equals(other) for other in others) else first.append(others).unique()
        )

    @staticmethod
    def _rows_among(search: Search, meters: pd.Index) -> Positions:
        own = search.row_labels
        return (
            np.arange(len(own)) if own.equals(meters) else meters.get_indexer(own).astype(np.int64)
        )

    def _edges(self) -> list[Positions]:
        """Return each search's columns on one axis: as themselves if all have the same, or as time."""
        first, *others = self.searches
        if all(other.column_labels.equals(first.column_labels) for other in others):
            return [np.arange(first.symbols.shape[1] + 1)] * len(self.searches)
        if any(search.edges is None for search in self.searches):
            raise InputError(
                "these patterns have different columns, and no dates by which to compare them"
            )
        return [periods.to_seconds(search.edges) for search in self.searches]

    def coverage(self) -> pd.Series:
        """Return the number of patterns that each meter belongs to, 0 included."""
        return self._coverage.copy()

    @cached_property
    def _coverage(self) -> pd.Series:
        meters = self._meters()
        counts = np.zeros(len(meters), np.int64)
        for search, _, positions in self.parts():
            counts[self._rows_among(search, meters)] += search.core.coverage(positions)[0]
        return pd.Series(counts, meters, name="n_patterns")

    def summary(self, overlap: float = 0.7, measure: str = "jaccard") -> pd.DataFrame:
        """Return the paper's table, with a row for each search.

        It has the number of patterns, the mean and spread of their sizes, how many the overlap
        filter keeps, how many of those have a Markov p-value below 0.05 and below 0.01, and the
        shares of the meters and of the cells that the kept ones cover.
        """
        rows = []
        for search, own, _ in self.parts():
            kept = self[own]._only(search).sort("log10_p_markov").without_overlap(overlap, measure)
            counts, covered = search.core.coverage(kept._positions)
            row = {"kind": search.settings.kind, "min_rows": search.settings.min_rows}
            row |= {"min_columns": search.settings.min_columns, "n_patterns": int(own.sum())}
            for name in ("rows", "columns"):
                sizes = pd.Series(self[own].figure(f"n_{name}"))
                row |= {f"mean_{name}": sizes.mean(), f"std_{name}": sizes.std(ddof=0)}
            row["n_after_overlap"] = len(kept)
            row |= {
                f"p_below_{p}": int((kept.log10_p("markov") < np.log10(p)).sum())
                for p in (0.05, 0.01)
            }
            rows.append(
                row | {"meters_covered": (counts > 0).mean(), "cells_covered": covered.mean()}
            )
        names = [search.name or number for number, search in enumerate(self.searches)]
        return pd.DataFrame(rows, pd.Index(names, name="search"))

    def transform(self, symbols: Any) -> Any:
        """Return each meter's similarity to each pattern, from 0 to 1, for new meters too.

        It is 1 / (1 + d), where d is the Euclidean distance between the meter's symbols and the
        pattern's, on the pattern's columns and at the best shift or lag that its search allows.
        Gaps are left out and the rest is scaled up; a meter with only gaps there scores 0.

        Parameters
        ----------
        symbols : array or DataFrame of shape (n_meters, n_periods)
            For a union over several periods or scalings, a dict of them by the searches' names.
            For meters that were mined, their rows of any one search's symbols serve too.
        """
        symbols = uses.by_search(self.searches, symbols)
        scores = uses.similarity(self.parts(), symbols)
        first = next(iter(symbols.values())) if isinstance(symbols, Mapping) else symbols
        return (
            pd.DataFrame(scores, first.index, copy=False).rename_axis(columns="pattern")
            if hasattr(first, "iloc")
            else scores
        )

    def fill_gaps(self) -> Any:
        """Return the symbols that were mined, with each gap that a pattern spans filled from it.

        A meter belongs to a pattern across a gap only if that was mined with ``missing="error"``.
        Where its patterns disagree, the level that most of its fellow members hold wins.
        """
        search, cells = uses.expectations(self.parts())
        gaps, filled = cells[cells["found"] < 0], search.symbols.copy()
        filled[gaps["row"], gaps["column"]] = gaps["expected"]
        return (
            filled if search.meters is None else pd.DataFrame(filled, search.meters, search.times)
        )

    def odd_cells(self) -> pd.DataFrame:
        """Return the cells that break a pattern of their meter, the best supported first.

        Each has its `meter` and `time`, the level `found`, the level `expected`, and as `weight`
        the fellow members that hold that, added up over the patterns.
        """
        search, cells = uses.expectations(self.parts())
        odd = cells[cells["found"] >= 0].reset_index(drop=True)
        odd = odd.assign(
            meter=search.row_labels[odd["row"]], time=search.column_labels[odd["column"]]
        )
        return odd[["meter", "time", "found", "expected", "weight"]]

    def _only(self, search: Search) -> "PatternSet":
        return PatternSet((search,), 0 * self._sources, self._positions, self._ranked)

    def __or__(self, other: "PatternSet") -> "PatternSet":
        """Return the patterns of both sets. One that the same search gave to both stands once."""
        if not isinstance(other, PatternSet):
            return NotImplemented
        searches = list(self.searches)
        for search in other.searches:
            if not any(search.is_like(known) for known in searches):
                searches.append(search)
        if len({(search.meters is None) for search in searches}) > 1:
            raise InputError("one of these sets has meter ids and the other has none")
        homes = np.array(
            [[search.is_like(s) for s in searches].index(True) for search in other.searches]
        )
        sources = np.concatenate([self._sources, homes[other._sources]])
        positions = np.concatenate([self._positions, other._positions])
        if homes.min() >= len(self.searches):
            return PatternSet(tuple(searches), sources, positions)
        firsts = np.sort(np.unique(sources << 40 | positions, return_index=True)[1])
        return PatternSet(tuple(searches), sources[firsts], positions[firsts])

    def __repr__(self) -> str:
        kinds = wording.in_a_row(dict.fromkeys(search.settings.kind for search in self.searches))
        lines = [f"  {pattern.describe()}" for pattern in self[:5]] + ["  ..."] * (len(self) > 5)
        return "\n".join([f"<PatternSet: {wording.plural(len(self), f'{kinds} pattern')}>", *lines])


def _test(search: Search, test: str | None) -> str:
    check_choice("test", test, (None, "timing", "markov"))
    if test == "timing" and not search.has_timing:
        raise InputError(
            "patterns with unbounded lags have no timing to test; use test='markov', or set max_lag"
        )
    return test or ("timing" if search.has_timing else "markov")


def _column_at(search: Search, at: Any) -> int:
    if isinstance(at, int | np.integer):
        return int(at)
    if search.edges is None:
        raise InputError(
            f"these patterns have no dates, so at= takes a column's position, not {at!r}"
        )
    time = pd.DatetimeIndex([at])
    time = periods.on_clock(time, search.edges.tz) if time.tz is None else time
    return int(search.edges.searchsorted(time[0], side="right")) - 1
