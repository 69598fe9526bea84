"""The passes over the readings in which the rules look for stretches."""

from collections.abc import Iterable

import pandas as pd

from aquamotif.data.readings import Readings
from aquamotif.data.steps import Step
from aquamotif.expected.timeline import DaysOff
from aquamotif.studies.alerts.kind import Stretch, Thresholds
from aquamotif.studies.alerts.kinds import KINDS, default_thresholds
from aquamotif.studies.alerts.volumes import Volumes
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
    thresholds = {**default_thresholds(), **changes}
    volumes = Volumes(block)
    found = (
        (kind.name, stretch)
        for kind in KINDS
        if kind.rule
        for stretch in kind.rule(volumes, thresholds)
    )
    return _table(found, volumes)


def _of_zones(block: Readings, rise_share: float, country: str | None) -> pd.DataFrame:
    volumes = Volumes(block)
    return _table(find_excesses(volumes, {"rise_share": rise_share}, DaysOff(country)), volumes)


def _table(found: Iterable[tuple[str, Stretch]], volumes: Volumes) -> pd.DataFrame:
    """Return some stretches by meter."""
    rows = [(kind, *stretch) for kind, stretch in found]
    table = pd.DataFrame(rows, columns=list(_TYPES)).astype(_TYPES)
    edges = volumes.block.edges
    table = table.assign(start=edges[table["start"]], end=edges[table["end"]])
    table = table.sort_values("row", kind="stable")
    return table.set_index(volumes.block.meters[table["row"]]).drop(columns="row")
