"""Putting patterns to work: as features, to fill gaps, and to point out odd cells."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from aquamotif._base.errors import InputError
from aquamotif._base.memory import allocate
from aquamotif.bicluster.search import Search, as_symbols

Parts: TypeAlias = Iterable[tuple[Search, NDArray[np.bool_], NDArray[np.int64]]]


def by_search(searches: Sequence[Search], symbols: Any) -> Any:
    """Return the symbols that each search is to be given. See `PatternSet.transform`."""
    if not isinstance(symbols, Mapping):
        first = searches[0]
        has_names = len({search.name for search in searches}) == len(searches)
        if not has_names or all(
            np.array_equal(search.symbols, first.symbols) for search in searches
        ):
            return symbols
        symbols = _own_symbols(searches, symbols)
    tables = list(symbols.values())
    if not tables or not all(isinstance(table, pd.DataFrame) for table in tables):
        return symbols
    # One period may set aside a meter that another keeps. It has only gaps there.
    meters = tables[0].index.append([table.index for table in tables[1:]]).unique()
    return {name: table.reindex(meters, fill_value=-1) for name, table in symbols.items()}


def _own_symbols(searches: Sequence[Search], symbols: Any) -> dict[str, pd.DataFrame]:
    """Take one search's rows of mined meters for those of all searches."""
    own = {
        search.name: pd.DataFrame(search.symbols, search.row_labels, search.column_labels)
        for search in searches
    }
    if isinstance(symbols, pd.DataFrame):
        given = as_symbols(symbols)
        if any(np.array_equal(table.reindex(symbols.index), given) for table in own.values()):
            return {
                name: table.reindex(symbols.index, fill_value=-1) for name, table in own.items()
            }
    raise InputError(
        "these patterns come from several periods or scalings, so new meters need symbols for each: "
        "pass a dict by the searches' names, or pass the readings to the study's own transform"
    )


def similarity(parts: Parts, symbols: Any) -> NDArray[np.float64]:
    """See `PatternSet.transform`."""
    blocks, places = [], []
    for search, own, positions in parts:
        if isinstance(symbols, Mapping) and search.name not in symbols:
            raise InputError(f"there are no symbols for the search {search.name!r}")
        matrix = as_symbols(symbols[search.name] if isinstance(symbols, Mapping) else symbols)
        what = f"a matrix of {len(matrix):,} meters by {len(positions):,} patterns"
        out = allocate(len(matrix) * len(positions), np.float64, what, "keep fewer patterns")
        search.core.similarity(matrix, positions, out)
        blocks.append(out.reshape(len(positions), len(matrix)))
        places.append(np.flatnonzero(own))
    if len({block.shape[1] for block in blocks}) > 1:
        raise InputError("the symbols of all searches must have the same meters")
    return (
        blocks[0]
        if len(blocks) == 1
        else np.concatenate(blocks)[np.argsort(np.concatenate(places))]
    ).T


def expectations(parts: Parts) -> tuple[Search, pd.DataFrame]:
    """Return the matrix, and the best-supported level of each cell that differs from its patterns."""
    searches, _, positions = zip(*parts, strict=True)
    first = searches[0]
    if not all(np.array_equal(search.symbols, first.symbols) for search in searches):
        raise InputError("this takes patterns from one matrix of symbols")
    if not any(search.settings.max_errors for search in searches):
        raise InputError(
            "no cell differs from a pattern without errors; mine with max_errors=1 and missing='error'"
        )
    found = np.hstack(
        [search.core.votes(own) for search, own in zip(searches, positions, strict=True)]
    )
    votes = pd.DataFrame(found.T, columns=["row", "column", "expected", "weight"])
    votes = votes.groupby(["row", "column", "expected"], as_index=False).sum()
    best = votes.sort_values("weight", ascending=False, kind="stable").drop_duplicates(
        ["row", "column"]
    )
    return first, best.assign(found=first.symbols[best["row"], best["column"]])
