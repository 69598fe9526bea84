"""A pattern in one sentence, which is true of the members that it counts.

It is made from the members' own cells. A noisy pattern's symbols will not do, since no member need
hold them: at an edge, all of them may spend their error on the same column.
"""

from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aquamotif.bicluster.search import Search
from aquamotif.data import periods, wording

_MOST_STAGES_TOLD = 4


class Told(NamedTuple):
    """The attributes of a `Pattern` that its sentence is made from."""

    search: Search
    rows: NDArray[np.int64]
    start: int
    starts: NDArray[np.int64]
    symbols: NDArray[np.int8]
    cells: NDArray[np.int8]
    shifts: NDArray[np.int64]
    errors: NDArray[np.int64]
    cycle: str | None


class Stage(NamedTuple):
    """Some columns of a pattern, counted from its start, on which its members keep one level."""

    level: int
    first: int
    stop: int


def sentence(pattern: Told) -> str:
    """Say who did what, and when."""
    cells = pattern.cells
    levels = cells - pattern.shifts[:, None]
    stages = _stages(levels, cells >= 0) if pattern.errors.any() else _runs(pattern.symbols)
    is_known = cells >= 0
    holds = [_hold(stage, levels, is_known) for stage in stages]
    # An edge that only half of the members hold is where the others spent their errors.
    for side in 0, -1:
        while len(stages) > 1 and 2 * holds[side].sum() <= len(cells):
            del stages[side], holds[side]
    did_it = np.all(holds, axis=0)

    who = wording.plural(len(pattern.rows), "row" if pattern.search.meters is None else "meter")
    if not did_it.any():
        return f"{who} went nearly alike, {_when(pattern, [Stage(0, 0, len(pattern.symbols))])}"
    if not did_it.all():
        who = f"{did_it.sum():,} of {who}"
    is_shifted = bool(pattern.shifts[did_it].any())
    course = _relative_course(pattern, stages) if is_shifted else _course(pattern, stages, did_it)

    extras = []
    told = np.repeat(
        [stage.level for stage in stages], [stage.stop - stage.first for stage in stages]
    )
    columns = slice(stages[0].first, stages[-1].stop)
    differs = (levels[did_it, columns] != told) | (cells[did_it, columns] < 0)
    n_exceptions = int(differs.sum(axis=1).max())
    if n_exceptions:
        extras.append(f"up to {wording.plural(n_exceptions, 'exception')} each")
    if is_shifted:
        extras.append("each at its own level")
    text = f"{who} {course}, {_when(pattern, stages)}"
    return f"{text} ({'; '.join(extras)})" if extras else text


def _runs(word: NDArray[np.integer]) -> list[Stage]:
    stages: list[Stage] = []
    for level, run in groupby(word.tolist()):
        first = stages[-1].stop if stages else 0
        stages.append(Stage(level, first, first + len(list(run))))
    return stages


def _stages(levels: NDArray[np.integer], is_known: NDArray[np.bool_]) -> list[Stage]:
    """Return the runs of each column's commonest level."""
    choices = np.arange(levels.min(), levels.max() + 1)
    votes = ((levels == choices[:, None, None]) & is_known).sum(axis=1)
    return _runs(choices[votes.argmax(axis=0)].clip(0))


def _hold(
    stage: Stage, levels: NDArray[np.integer], is_known: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Return which members are at a stage's level for most of it."""
    is_at_level = ((levels == stage.level) & is_known)[:, stage.first : stage.stop]
    return 2 * is_at_level.sum(axis=1) > stage.stop - stage.first


def _when(pattern: Told, stages: list[Stage]) -> str:
    """Give the dates of the one excursion or change, or else those of all stages."""
    edges, interval = pattern.search.edges, pattern.search.interval
    first = pattern.start + stages[0].first
    stop = int(pattern.starts.max()) + stages[-1].stop
    lead = ""
    if pattern.starts.max() > pattern.start:
        step = "column" if interval is None else periods.in_words(interval)
        lead = f"each over {wording.plural(stages[-1].stop - stages[0].first, step)} of its own within "
    elif edges is not None and not pattern.cycle:
        is_excursion = len(stages) == 3 and stages[0].level == stages[-1].level
        if is_excursion or len(stages) == 2:
            first = pattern.start + stages[1].first
            stop = pattern.start + stages[1].stop
    if edges is None or interval is None:
        return f"{lead}columns {first} to {stop - 1}"
    return lead + wording.dates(edges[first], edges[stop], interval)


def _course(pattern: Told, stages: list[Stage], did_it: NDArray[np.bool_]) -> str:
    names = pattern.search.levels
    course = [stage.level for stage in stages]
    if len(course) == 1:
        return _stay(pattern, stages[0], did_it)
    between = f"between {names[min(course)]} and {names[max(course)]}"
    if pattern.cycle:
        return f"kept one {pattern.cycle} cycle {between}"
    if len(course) > _MOST_STAGES_TOLD:
        return f"made the same {len(course) - 1} changes {between}"
    text = f"{_verb(course[1] - course[0])} from {names[course[0]]} to {names[course[1]]}"
    if course[2:] == course[:1]:
        return f"{text} and back"
    return text + "".join(f", then to {names[level]}" for level in course[2:])


def _stay(pattern: Told, stage: Stage, did_it: NDArray[np.bool_]) -> str:
    """Tell of one level, and of the way to it if all came the same way."""
    names = pattern.search.levels
    name = names[stage.level]
    columns = pattern.starts[did_it] + stage.first - 1
    before = pattern.search.symbols[pattern.rows[did_it], columns]
    steps = stage.level - before
    if (columns >= 0).all() and (before >= 0).all() and ((steps > 0).all() or (steps < 0).all()):
        origin = f" from {names[before[0]]}" if np.ptp(before) == 0 else ""
        return f"{_verb(steps[0])}{origin} to {name}"
    # Scaling makes a meter's least use "none", even if that is a steady flow.
    return "stayed at their lowest" if name in ("none", "lowest") else f"stayed {name}"


def _relative_course(pattern: Told, stages: list[Stage]) -> str:
    course = [stage.level for stage in stages]
    steps = [after - before for before, after in pairwise(course)]
    if not steps:
        return "stayed level"
    if pattern.cycle:
        return f"kept one {pattern.cycle} cycle over {wording.plural(max(course) - min(course) + 1, 'level')}"
    if len(course) > _MOST_STAGES_TOLD:
        return f"made the same {len(steps)} changes"
    moves = [f"{_verb(step)} by {wording.plural(abs(step), 'level')}" for step in steps]
    return f"{moves[0]} and back" if course[2:] == course[:1] else ", then ".join(moves)


def _verb(step: int) -> str:
    return "dropped" if step < 0 else "rose"
