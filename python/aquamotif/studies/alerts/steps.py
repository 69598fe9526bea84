"""The passes over the readings in which the rules look for stretches."""

from typing import Any

import numpy as np
import pandas as pd

from aquamotif import _core
from aquamotif.data.readings import Readings
from aquamotif.data.steps import Step
from aquamotif.expected.timeline import DaysOff
from aquamotif.studies.alerts.kind import Thresholds
from aquamotif.studies.alerts.kinds import default_thresholds
from aquamotif.studies.alerts.stuck import STUCK, set_aside
from aquamotif.studies.alerts.volumes import Meters, calendar_of, hourly_or_coarser
from aquamotif.studies.alerts.zones import find_excesses

_TYPES = {
    "kind": object,
    "row": int,
    "start": int,
    "end": int,
    "ongoing": bool,
    "rate": float,
    "volume": float,
    "n_spells": int,
}
_NOT_OF_RULES = ("least_volume", "rise_share")


def alert_step(thresholds: Thresholds) -> Step[pd.DataFrame]:
    """Its key names only the thresholds that were changed, so a new kind leaves the keys as they are."""
    defaults = default_thresholds()
    names = [name for name in thresholds if name not in _NOT_OF_RULES]
    changes = {name: thresholds[name] for name in names if thresholds[name] != defaults[name]}
    return Step("alerts", _by_rules).using(**changes)


def zone_step(thresholds: Thresholds, country: str | None) -> Step[pd.DataFrame]:
    return Step("zone_alerts", _of_zones).using(
        rise_share=thresholds["rise_share"], country=country
    )


def _by_rules(block: Readings, **changes: float | None) -> pd.DataFrame:
    thresholds: Thresholds = {**default_thresholds(), **changes}
    block = hourly_or_coarser(block)
    calendar = calendar_of(block.times, block.interval)
    rows = _core.alerts(Meters.of(block), calendar, thresholds)
    for stretch in set_aside(block):
        hours = calendar.elapsed[stretch.end] - calendar.elapsed[stretch.start]
        if hours >= 24 * thresholds["stuck_days"]:
            rows.append((STUCK.name, *stretch))
    return _table(rows, block)


def _of_zones(block: Readings, rise_share: float, country: str | None) -> pd.DataFrame:
    block = hourly_or_coarser(block)
    found = find_excesses(block, {"rise_share": rise_share}, DaysOff(country))
    return _table([(kind, *stretch) for kind, stretch in found], block)


def _table(rows: list[Any], block: Readings) -> pd.DataFrame:
    """Return some stretches, each after the name of its kind, as a table by meter."""
    records = np.array(rows, list(_TYPES.items()))
    records = records[np.argsort(records["row"], kind="stable")]
    meters = block.meters[records["row"]]
    columns = {name: records[name] for name in _TYPES if name != "row"}
    columns["kind"] = pd.Series(records["kind"], meters, object)
    columns["start"] = block.edges[records["start"]]
    columns["end"] = block.edges[records["end"]]
    return pd.DataFrame(columns, meters)
