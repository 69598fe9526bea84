"""Timing, and the rows that a benchmark reports."""

import ctypes
import re
import subprocess
import sys
import time
from collections.abc import Callable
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
