"""Each pattern's sentence is read back, and recomputed from its members' own cells."""

import re
from itertools import groupby

import numpy as np
import pandas as pd
import pytest

from aquamotif.bicluster import CCC, Lagged
from aquamotif.preprocessing.symbols import LEVELS

LEVEL = "|".join(sorted(LEVELS, key=len, reverse=True))
MINERS = [
    CCC(3, 3),
    CCC(5, 4, max_errors=1),
    CCC(6, 5, max_errors=2, missing="error"),
    CCC(4, 3, max_shift=2),
    CCC(6, 4, max_shift=1, max_errors=1),
    Lagged(4, 3, max_lag=2),
]


def sticky_symbols(rng):
    """Twenty days of January, on which the date is the column plus one."""
    symbols = rng.choice([0, 0, 1, 2, 3], (40, 20))
    for day in range(1, 20):
        symbols[:, day] = np.where(rng.random(40) < 0.6, symbols[:, day - 1], symbols[:, day])
    symbols[rng.random(symbols.shape) < 0.03] = -1
    return pd.DataFrame(symbols, columns=pd.date_range("2024-01-01", periods=20))


def claimed_steps(course):
    """Return the changes of level that a sentence claims, if it names each."""
    if relative := re.findall(r"(rose|dropped) by (\d)", course):
        steps = [int(size) * (1 if verb == "rose" else -1) for verb, size in relative]
    elif re.match(r"(rose|dropped) from", course):
        steps = np.diff([LEVELS.index(name) for name in re.findall(LEVEL, course)]).tolist()
        assert course.startswith("rose") == (steps[0] > 0)
    else:
        return None
    return [*steps, -steps[0]] if course.endswith("and back") else steps


def takes(cells, steps, level):
    """Return whether some cells, in their order, go from a level by these steps."""
    left = iter(cells)
    return all(wanted in left for wanted in level + np.cumsum([0, *steps]))


@pytest.mark.parametrize("miner", MINERS)
def test_each_sentence_is_true_of_as_many_as_it_counts(miner, rng):
    symbols = sticky_symbols(rng)
    patterns = miner.fit(symbols).patterns_
    n_changes = 0
    for pattern in patterns[:: max(len(patterns) // 300, 1)]:
        text = pattern.describe()
        parts = r"(?:(\d+) of )?(\d+) meters (.*?), (each over .*? within )?(?:(\d+) to )?(\d+) January 2024"
        some, every, course, lag, first, last = re.match(parts, text).groups()
        count = int(some or every)
        assert int(every) == pattern.n_rows >= count > 0, text
        start, stop = int(first or last) - 1, int(last)
        assert pattern.start <= start < stop <= pattern.columns.max() + 1, text
        rows = symbols.to_numpy()[pattern.rows]
        if "own level" in text:
            assert not re.search(rf"\b({LEVEL})\b", course), text

        # The level of the dates that are given is held by all who are counted, for most of them.
        stay = re.fullmatch(
            rf"(?:stayed|(?:rose|dropped)(?: from (?:{LEVEL}))? to) ({LEVEL})(?: and back)?",
            course.replace("at their lowest", "none"),
        )
        if stay and not lag:
            shares = (rows[:, start:stop] == LEVELS.index(stay[1])).mean(axis=1)
            assert (shares > 0.5).sum() >= count, text

        if steps := claimed_steps(course):
            n_changes += 1
            named = re.search(LEVEL, course)
            levels = range(len(LEVELS)) if "own level" in text else [LEVELS.index(named[0])]
            own = [
                symbols.to_numpy()[row, max(columns[0] - 1, 0) : columns[-1] + 1]
                for row, columns in zip(pattern.rows, pattern.columns, strict=True)
            ]
            assert (
                sum(any(takes(cells, steps, level) for level in levels) for cells in own) >= count
            ), text
        if (changes := re.search(r"the same (\d+) changes", course)) and not pattern.errors.any():
            assert {len(list(groupby(cells))) - 1 for cells in pattern.cells} == {int(changes[1])}
    assert n_changes > 3


def test_a_level_that_no_member_holds_is_not_told():
    rows = [[1, 0, 0, 0, 0], [2, 0, 0, 0, 0], [0, 0, 0, 0, 0], [4, 0, 0, 0, 0]]
    symbols = pd.DataFrame(rows, columns=pd.date_range("2024-01-01", periods=5))
    (pattern,) = CCC(4, 5, max_errors=1).fit(symbols).patterns_
    assert (
        pattern.describe()
        == "4 meters stayed at their lowest, 1 to 5 January 2024 (up to 1 exception each)"
    )
