"""Timing, and the rows that a benchmark reports."""

import ctypes
import re
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Row:
    """Our time beside a peer's from the same run. The target is the least ratio of theirs to ours."""

    work: str
    ours: float
    peer: str
    theirs: float
    target: float | None = None
    note: str = ""

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours

    @property
    def holds(self) -> bool:
        return self.ratio >= (self.target or 0)

    def __str__(self) -> str:
        target = (
            "" if self.target is None else f"{self.target:.3g}x" + ("" if self.holds else " MISSED")
        )
        cells = (
            self.work,
            seconds(self.ours),
            self.peer,
            seconds(self.theirs),
            ratio_text(self.ratio),
            target,
            self.note,
        )
        return f"| {' | '.join(cells)} |"


@dataclass(frozen=True)
class Cost:
    """Like a `Row`, beside a peer that does far less. The limit is on our time over theirs."""

    work: str
    ours: float
    peer: str
    theirs: float
    limit: float | None = None
    note: str = ""
    fits_memory: bool = True

    @property
    def holds(self) -> bool:
        is_quick = self.limit is None or self.ours <= self.limit * self.theirs
        return is_quick and self.fits_memory

    def __str__(self) -> str:
        limit = "" if self.limit is None else f"{self.limit:.2g}"
        cells = (
            self.work,
            seconds(self.ours),
            self.peer,
            seconds(self.theirs),
            f"{self.ours / self.theirs:.2g} times its time",
            limit if self.holds else f"{limit} MISSED",
            self.note,
        )
        return f"| {' | '.join(cells)} |"


@dataclass(frozen=True)
class Line:
    """A row of a suite that has its own HEADER."""

    cells: list[str]
    holds: bool = True

    def __str__(self) -> str:
        return f"| {' | '.join(self.cells)}{'' if self.holds else ' MISSED'} |"


HEADER = (
    "| work | ours | peer | peer's time | ratio | target | result |\n|---|--:|---|--:|--:|--:|---|"
)


def ratio_text(ratio: float) -> str:
    return f"{ratio:,.0f}x" if ratio >= 9.95 else f"{ratio:.2g}x"


def seconds(value: float) -> str:
    for unit, size in ("s", 1), ("ms", 1e-3), ("µs", 1e-6):
        if value >= size or unit == "µs":
            return (
                f"{value / size:,.0f} {unit}"
                if value / size >= 100
                else f"{value / size:.3g} {unit}"
            )
    return ""


def timed(
    call: Callable[[], Any], clock: Callable[[], float] = time.process_time, budget: float = 1
) -> tuple[float, Any]:
    """Return the least time of as many calls as fit the budget, and the last result."""
    best, began = float("inf"), time.perf_counter()
    for _ in range(2000):
        start = clock()
        result = call()
        best = min(best, clock() - start)
        if time.perf_counter() - began > budget:
            break
    return best, result


@dataclass(frozen=True)
class Race:
    """The least time of each side in equally many runs, and its last result."""

    ours: float
    found: Any
    peer: str
    """The fastest of those that were given."""
    theirs: float
    expected: Any

    def row(self, work: str, target: float | None = None, note: str = "", scale: float = 1) -> Row:
        """`scale` says how many times the peer's work we were given."""
        return Row(work, self.ours, self.peer, self.theirs * scale, target, note)


_MOST_RUNS = 2000
_SECONDS_FOR_ONE_RUN = 10
"""A call that takes longer has little noise, and is run once."""


def race(
    ours: Callable[[], Any],
    peers: Mapping[str, Callable[[], Any]],
    clock: Callable[[], float] = time.process_time,
    budget: float = 1,
    fewest_runs: int = 3,
) -> Race:
    """Run every side as often as the slowest fits the budget."""
    calls = [ours, *peers.values()]
    outcomes = [timed(call, clock, budget=0) for call in calls]
    slowest = max(1e-6, *(elapsed for elapsed, _ in outcomes))
    n_runs = min(max(int(budget / slowest), fewest_runs), _MOST_RUNS)
    if slowest > _SECONDS_FOR_ONE_RUN:
        n_runs = 1
    for side, call in enumerate(calls):
        for _ in range(n_runs - 1):
            elapsed, result = timed(call, clock, budget=0)
            outcomes[side] = min(elapsed, outcomes[side][0]), result
    by_peer = dict(zip(peers, outcomes[1:], strict=True))
    fastest = min(by_peer, key=lambda peer: by_peer[peer][0])
    return Race(*outcomes[0], fastest, *by_peer[fastest])


def wall(call: Callable[[], Any], budget: float = 2) -> tuple[float, Any]:
    return timed(call, time.perf_counter, budget)


def unstudied(readings: Any) -> Any:
    """Return the same readings without the results that they keep, so that a call does its work."""
    return readings.with_cells(*readings.cells())


def peak() -> float:
    """Return the most memory that this process has held, in MB. It needs Linux."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6


def added_memory(call: Callable[[], Any]) -> float:
    """Return by how many MB a call raises the memory that is held, at its peak."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = peak()
    call()
    return peak() - before


def in_fresh_process(setup: str, code: str) -> tuple[float, float, float]:
    """Return the wall seconds of `code`, and the peak memory in MB before and after it."""
    program = f"""
import time
from benches.harness import peak
{setup}
before, began = peak(), time.perf_counter()
{code}
print(time.perf_counter() - began, before, peak())
"""
    output = subprocess.run(
        [sys.executable, "-c", program], check=True, stdout=subprocess.PIPE, text=True
    ).stdout
    elapsed, before, after = map(float, output.split()[-3:])
    return elapsed, before, after


def run_program(*arguments: object) -> tuple[float, float]:
    """Return the wall seconds of Python with some arguments, from start to exit, and its peak MB."""
    command = [sys.executable, "-c", _MEASURING, sys.executable, *map(str, arguments)]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    elapsed, kilobytes = map(float, output.split())
    return elapsed, kilobytes * 1024 / 1e6


_MEASURING = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
"""A small process starts the program, since a child's peak begins at the size of its parent."""
