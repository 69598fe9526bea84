"""Demand patterns as sections of an EPANET input file.

EPANET accepts most mistakes without a word: it drops multipliers past the 39th of a line, splits
an id at a space, appends to a repeated id, and gives a pattern named ``1`` to every junction that
names none. So lines are short, and ids are made here.
"""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from aquamotif._base.errors import InputError, Option
from aquamotif._base.files import start_of
from aquamotif.data import units

_PER_LINE, _LONGEST_ID = 6, 31
_US, _IMPERIAL, _FOOT = (units.factor(unit, "L") for unit in ("US gal", "imp gal", "ft3"))
LITRES_PER_HOUR = {
    "LPS": 3600,
    "LPM": 60,
    "MLD": 1e6 / 24,
    "CMH": 1000,
    "CMD": 1000 / 24,
    "CFS": 3600 * _FOOT,
    "GPM": 60 * _US,
    "MGD": 1e6 * _US / 24,
    "IMGD": 1e6 * _IMPERIAL / 24,
    "AFD": 43_560 * _FOOT / 24,
}


Place = tuple[str, ...]
"""The junctions that share a meter's water. None at all stands for every one with a demand."""


class Export(NamedTuple):
    multipliers: pd.DataFrame
    """A row for each group."""
    step: int
    """The seconds of each multiplier."""
    demands: pd.Series | None
    """Litres an hour, by `Place` and group."""


def pattern_ids(groups: Iterable[str], taken: Iterable[str] = ()) -> dict[str, str]:
    """Return an id for each group that is safe and unlike the others in any case of letters."""
    ids, used = {}, {name.lower() for name in taken}
    for group in groups:
        letters = unicodedata.normalize("NFKD", group).encode("ascii", "ignore").decode()
        stem = name = "AQ_" + re.sub(r"\W+", "_", letters).strip("_")[: _LONGEST_ID - 10]
        count = 1
        while name.lower() in used:
            name = f"{stem}_{(count := count + 1)}"
        ids[group] = name
        used.add(name.lower())
    return ids


def sections(export: Export, flow_units: str, clock: str) -> str:
    ids, weekly = (
        pattern_ids(export.multipliers.index),
        export.multipliers.shape[1] * export.step > 86_400,
    )
    lines = ["[TIMES]", f" PATTERN TIMESTEP {export.step // 3600}:00", "", "[PATTERNS]"]
    lines.append(
        f";Each has mean 1 and begins at 00:00{clock}{' on Monday' * weekly}. For another start "
        "set PATTERN START."
    )
    for group, row in zip(export.multipliers.index, export.multipliers.to_numpy(), strict=True):
        lines.append(f";{ids[group]} is the group {group[:60]!a}")
        for first in range(0, len(row), _PER_LINE):
            values = " ".join(f"{value:.6f}" for value in row[first : first + _PER_LINE])
            lines.append(f" {ids[group]} {values}")
    if export.demands is not None:
        lines += ["", "[DEMANDS]", f";Junction, base demand in {flow_units}, pattern"]
        for (place, group), litres in export.demands.items():
            if len(place) != 1:
                raise InputError(
                    "water is spread over junctions by their present demands; pass the model as ",
                    Option("network"),
                )
            (junction,) = place
            if (
                not re.fullmatch(r'[^\s;"\[][^\s;"]*', junction)
                or not junction.isprintable()
                or len(junction.encode()) > _LONGEST_ID
            ):
                raise InputError(
                    f"{junction!r} cannot be an EPANET id, which has at most 31 bytes and "
                    "no space, quote or semicolon"
                )
            lines.append(f" {junction} {litres / LITRES_PER_HOUR[flow_units]:.9g} {ids[group]}")
    return "\n".join([*lines, "", ""])


def is_our_file(path: Path) -> bool:
    """Return whether a file is what `sections` makes, with no network pasted around it."""
    if not re.match(
        rb"\[TIMES\]\s+PATTERN TIMESTEP \S+\s+\[PATTERNS\]\s+;Each has mean 1", start_of(path)
    ):
        return False
    headings = re.findall(rb"^\s*\[(\w+)\]", path.read_bytes(), re.MULTILINE)
    return set(headings) <= {b"TIMES", b"PATTERNS", b"DEMANDS"}
