"""Demand patterns in a user's own network, through WNTR.

WNTR works in cubic metres a second, and validates nothing. So everything is checked here before
the model is changed.
"""

import copy
import hashlib
import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from aquamotif._base.errors import InputError
from aquamotif._base.files import PathLike, replacing
from aquamotif._base.gappy import Floats
from aquamotif.studies.demand.epanet import Export, Place, pattern_ids

_LITRES_PER_HOUR = 3.6e6
"""In one of WNTR's cubic metres a second."""
_HOUR = 3600
_DAY = 86_400
_SHORTEST_STEP = 60
_AS_WRITTEN = 1e-5
"""A demand within this share of the new one differs by a file's rounding, and stays."""
_SIGNATURE = b"; Written by aquamotif, SHA-256 "


def add_to_model(export: Export, model: Any, hourly: bool) -> dict[str, str]:
    """Put the patterns and demands into a model, in place of any that an earlier call put there."""
    if not hasattr(model, "junction_name_list"):
        raise InputError(
            "expected a wntr WaterNetworkModel (pip install 'aquamotif[wntr]'), not "
            f"{type(model).__name__}"
        )
    multiplier = model.options.hydraulic.demand_multiplier
    if not multiplier > 0:
        raise InputError(
            f"the model's demand multiplier is {multiplier}, so it can deliver no water"
        )
    own_step = int(model.options.time.pattern_timestep)
    step = int(np.gcd(own_step, _HOUR)) if hourly else own_step
    rows = _on_the_models_clock(export, model.options.time, step)
    demands = _by_junction(export, model)
    ids = pattern_ids(export.multipliers.index, _patterns_in_use(model, set(demands)))

    if step != own_step:
        for _, pattern in model.patterns():
            pattern.multipliers = np.repeat(pattern.multipliers, own_step // step)
        model.options.time.pattern_timestep = step
    for name, row in zip(ids.values(), rows, strict=True):
        if name in model.pattern_name_list:
            model.get_pattern(name).multipliers = row
        else:
            model.add_pattern(name, row.tolist())
    for junction, by_group in demands.items():
        bases = {
            ids[group]: litres / _LITRES_PER_HOUR / multiplier for group, litres in by_group.items()
        }
        _replace_demands(model.get_node(junction), bases)
    return ids


def _on_the_models_clock(export: Export, clock: Any, step: int) -> Floats:
    """Return the multipliers for each `step` from the model's start. A longer step takes their mean."""
    ahead = int(clock.start_clocktime - clock.pattern_start)
    fine = int(np.gcd.reduce([step, export.step, ahead]))
    if step <= 0 or _DAY % step or fine < _SHORTEST_STEP:
        raise InputError(
            f"the model's pattern step of {step} seconds must divide a day, and its start "
            "be in whole minutes"
        )
    cells = export.multipliers.to_numpy().repeat(export.step // fine, axis=1)
    cells = np.roll(cells, -ahead // fine, axis=1)
    return cells.reshape(len(cells), -1, step // fine).mean(axis=2)


def _by_junction(export: Export, model: Any) -> dict[str, dict[str, float]]:
    """Return the litres an hour of each group at each junction."""
    demands: dict[str, dict[str, float]] = {}
    if export.demands is None:
        return demands
    present = pd.Series(
        {name: _present_demand(node) for name, node in model.junctions()}, dtype=float
    )
    ids = pattern_ids(export.multipliers.index)
    earlier = pd.Series(
        {
            (entry.pattern_name, name): entry.base_value
            for name, node in model.junctions()
            for entry in node.demand_timeseries_list
            if entry.pattern_name in ids.values()
        },
        dtype=float,
    )
    for (place, group), litres in export.demands.items():
        shares = _shares(place, present)
        # Where districts share a junction, its present demand is no longer the one that they went by.
        if len(shares) > 1 and all(earlier.get((ids[group], name), 0) > 0 for name in shares):
            shares = _shares(tuple(shares), earlier[ids[group]])
        for junction, share in shares.items():
            own = demands.setdefault(str(junction), {})
            own[group] = own.get(group, 0) + share * litres
    return demands


def _present_demand(junction: Any) -> float:
    """Return a junction's mean demand. A negative one is a source, and no customer."""

    def mean(demand: Any) -> float:
        is_constant = demand.pattern is None or not len(demand.pattern.multipliers)
        return demand.base_value * (1 if is_constant else np.mean(demand.pattern.multipliers))

    return sum(max(mean(demand), 0) for demand in junction.demand_timeseries_list)


def _shares(place: Place, present: pd.Series) -> dict[str, float]:
    if unknown := [name for name in place if name not in present.index]:
        raise InputError(f"the model has no junction {unknown[0]!r}")
    if len(place) == 1:
        return {place[0]: 1.0}
    weights = present[list(place)] if place else present
    if not weights.sum() > 0:
        among = f" among those with {place[0]!r}" if place else ""
        raise InputError(f"no junction{among} has a demand, by which the water could be spread")
    return (weights[weights > 0] / weights.sum()).to_dict()


def _patterns_in_use(model: Any, replaced: set[str]) -> set[str]:
    """Return the ids of the patterns that the rest of the model needs, and so cannot be ours."""
    used = {str(model.options.hydraulic.pattern)}
    for name, junction in model.junctions():
        kept = (
            demand
            for demand in junction.demand_timeseries_list
            if name not in replaced or demand.base_value < 0
        )
        used.update(str(demand.pattern_name) for demand in kept)
    for name in model.pattern_name_list:
        users = model.patterns.get_usage(name) or ()
        if not name.startswith("AQ_") or any(kind != "Junction" for _, kind in users):
            used.add(name)
    return used


def _replace_demands(junction: Any, bases: dict[str, float]) -> None:
    """Give a junction a base demand for each of some patterns. What it supplies stays."""
    entries = junction.demand_timeseries_list
    earlier = {entry.pattern_name: entry.base_value for entry in entries}
    for place in reversed(range(len(entries))):
        if entries[place].base_value >= 0:
            del entries[place]
    for pattern, base in bases.items():
        is_same = abs(earlier.get(pattern, -1) - base) <= _AS_WRITTEN * base
        junction.add_demand(earlier[pattern] if is_same else base, pattern)


def open_network(network: Any) -> Any:
    """Return a model that may be changed, from an input file or from another model."""
    try:
        import wntr
    except ImportError:
        raise InputError("a network needs WNTR; run pip install 'aquamotif[wntr]'") from None
    if not isinstance(network, str | os.PathLike):
        return copy.deepcopy(network)
    path = Path(network).expanduser()
    try:
        return wntr.network.read_inpfile(str(path))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not in UTF-8, which WNTR needs; save it so") from None
    except Exception as error:
        # WNTR's parser raises whatever the line at fault happens to cause.
        raise InputError(f"{path} cannot be read as an EPANET network: {error}") from error


def write_network(model: Any, path: PathLike) -> Path:
    """Write a model in its own units. The first line signs the rest, so that an edit is noticed."""
    import wntr

    # With a name, WNTR writes it and the time of day.
    model.name = None
    with replacing(path, is_our_network) as scratch:
        wntr.network.write_inpfile(model, str(scratch))
        text = scratch.read_bytes()
        scratch.write_bytes(_signature(text) + text)
    return Path(path).expanduser()


def _signature(text: bytes) -> bytes:
    return _SIGNATURE + hashlib.sha256(text).hexdigest().encode() + b"\n"


def is_our_network(path: Path) -> bool:
    """Return whether a file is as `write_network` left it."""
    first, newline, rest = path.read_bytes().partition(b"\n")
    return first + newline == _signature(rest)
