"""Which meters need a visit."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from aquamotif._base.errors import InputError
from aquamotif._base.threads import limited_to
from aquamotif.data.readings import MeterData, Readings, require_readings
from aquamotif.data.steps import Step
from aquamotif.studies.alerts.kind import AlertKind, Evidence, Thresholds, Urgency
from aquamotif.studies.alerts.kinds import KINDS, default_thresholds, with_changes
from aquamotif.studies.alerts.volumes import RESOLUTIONS, Volumes
from aquamotif.studies.inflow import find_inflow

_COLUMNS = ["meter", "kind", "start", "end", "ongoing", "rate", "volume", "reason"]
_FOUND = {
    "kind": object,
    "row": int,
    "start": int,
    "end": int,
    "ongoing": bool,
    "rate": float,
    "volume": float,
}


def meter_alerts(
    readings: MeterData,
    *,
    classes: pd.Series | Mapping[Any, Any] | None = None,
    by_class: Mapping[Any, Mapping[str, float]] | None = None,
    segments: Any = None,
    n_jobs: int | None = None,
    **thresholds: float | None,
) -> pd.DataFrame:
    """List the leaks, bursts and faults in the raw volumes, the most urgent first.

    The kinds are `leak` (use that never stops), `burst`, `stuck` (one value again and again),
    `no_flow`, `no_data`, `backflow`, `drop` (a lasting fall), `register` (a swap, rollover or
    glitch), `duplicate` and `unusual` (fits no segment). A zone's inflow never stops, and is never
    called a leak; see `night_flows`. Energy neither leaks nor bursts.

    Parameters
    ----------
    readings : Readings
    classes : Series or dict, optional
        Each meter's customer class.
    by_class : dict, optional
        Thresholds for some classes, such as ``{"hotel": {"leak_rate": 200}}``.
    segments : AnnualSegments or False, optional
        For `unusual`. By default they are worked out, if the readings allow.
    n_jobs : int, optional
    **thresholds
        Any of `leak_hours`, `leak_rate`, `burst_factor`, `burst_rate`,
        `stuck_days`, `no_flow_days`, `no_data_days`, `drop_share` and `drop_days`.

    Returns
    -------
    DataFrame
        `meter`, `kind`, `start`, `end`, `ongoing`, `rate` (in the readings' unit an hour), the
        estimated `volume` that was lost or not recorded, a plain `reason`, and the meter's
        `detection_limit`. ``attrs["unchecked"]`` has a sentence for whatever could not be looked
        for, such as leaks on meters that are read daily.

    Examples
    --------
    >>> from aquamotif.datasets import make_town
    >>> town = make_town(50, seed=3)
    >>> sorted(meter_alerts(town.readings, segments=False)["kind"]), sorted(town.faults["kind"])
    (['burst', 'leak'], ['burst', 'leak'])
    """
    usual = with_changes(default_thresholds(), thresholds)
    if by_class and classes is None:
        raise InputError("by_class needs classes=, a class for each meter")
    of_meter = require_readings(readings).align({} if classes is None else classes)
    special = {name: of_meter.eq(name).fillna(False).astype(bool) for name in by_class or {}}
    if unknown := [name for name, own in special.items() if not own.any()]:
        raise InputError(f"no meter is in the class {unknown[0]!r}")
    parts = [(own, with_changes(usual, (by_class or {})[name])) for name, own in special.items()]
    parts.append((~of_meter.isin(list(special)), usual))
    with limited_to(n_jobs):
        found = pd.concat(
            (readings if own.all() else readings.select(own)).result(alert_step(limits))
            for own, limits in parts
            if own.any()
        )
        table = _with_reasons(_without_echoes(found.reset_index(), readings), readings.unit)
        table = _with_notices(table, Evidence(readings, segments))
        table["detection_limit"] = detection_limits(readings).reindex(table["meter"]).to_numpy()
        unchecked = [
            kind.unchecked(usual, readings) for kind in kinds_for(readings) if kind.unchecked
        ]
    table = _ranked(table)
    table.attrs["unchecked"] = [sentence for sentence in unchecked if sentence]
    return table


def kinds_for(readings: MeterData) -> list[AlertKind]:
    """Return the kinds of alert that such readings can raise."""
    kinds = [kind for kind in KINDS if kind.for_zones or readings.role != "zone"]
    return [kind for kind in kinds if kind.for_energy or readings.supply == "water"]


def _find_alerts(block: Readings, **changes: float | None) -> pd.DataFrame:
    """Return what the rules of all kinds find in a block, by meter."""
    thresholds = {**default_thresholds(), **changes}
    volumes = Volumes(block)
    found = [
        (kind.name, *stretch)
        for kind in KINDS
        if kind.rule
        for stretch in kind.rule(volumes, thresholds)
    ]
    table = pd.DataFrame(found, columns=list(_FOUND)).astype(_FOUND)
    edges = volumes.block.edges
    table = table.assign(start=edges[table["start"]], end=edges[table["end"]])
    table = table.sort_values("row", kind="stable")
    return table.set_index(block.meters[table["row"]]).drop(columns="row")


def alert_step(thresholds: Thresholds) -> Step[pd.DataFrame]:
    """Its key names only the thresholds that were changed, so a new kind leaves the keys as they are."""
    defaults = default_thresholds()
    changes = {name: value for name, value in thresholds.items() if value != defaults[name]}
    return Step("alerts", _find_alerts).using(**changes)


def detection_limits(readings: MeterData) -> pd.Series:
    """Return the smallest leak that shows in every hour on each meter: one step of its register an hour.

    A 6 L/h leak reads zero in four hours of ten on a register that counts in tens, and so takes
    some days to find. The limit is NaN where the volumes show no step.
    """
    return require_readings(readings).result(RESOLUTIONS)["resolution"].rename("detection_limit")


def _without_echoes(found: pd.DataFrame, readings: MeterData) -> pd.DataFrame:
    """Keep one alert for one event, and none that is normal for a zone."""
    found = found[found["kind"].isin([kind.name for kind in kinds_for(readings)])]
    for_zones = [kind.name for kind in KINDS if kind.for_zones]
    found = found[(found["meter"] != find_inflow(readings)) | found["kind"].isin(for_zones)]
    # A stuck value may look like a burst, so it has its say before a burst explains anything.
    for kind in sorted(KINDS, key=lambda kind: -len(kind.explains)):
        if kind.explains:
            echoes = found[found["kind"].isin(kind.explains)].reset_index()
            pairs = echoes.merge(
                found[found["kind"] == kind.name], on="meter", suffixes=("", "_own")
            )
            shared = np.minimum(pairs["end"], pairs["end_own"]) - np.maximum(
                pairs["start"], pairs["start_own"]
            )
            mostly_shared = 2 * shared > pairs["end"] - pairs["start"]
            found = found.drop(pairs.loc[mostly_shared, "index"].unique())
    return found


def _with_reasons(found: pd.DataFrame, unit: str | None) -> pd.DataFrame:
    reasons = {kind.name: kind.reason for kind in KINDS if kind.reason}
    words = [reasons[alert.kind](alert, unit) for alert in found.itertuples()]
    return found.assign(reason=words)[_COLUMNS]


def _with_notices(table: pd.DataFrame, evidence: Evidence) -> pd.DataFrame:
    rows = [
        (
            notice.meter,
            kind.name,
            notice.start,
            notice.end,
            False,
            np.nan,
            notice.volume,
            notice.reason,
        )
        for kind in KINDS
        if kind.notices
        for notice in kind.notices(evidence)
    ]
    if not rows:
        return table.copy()
    return pd.DataFrame([*table.itertuples(index=False, name=None), *rows], columns=_COLUMNS)


def _ranked(table: pd.DataFrame) -> pd.DataFrame:
    """Water still being lost comes first, then meters still wrong, then the past; each by volume."""
    urgency = table["kind"].map({kind.name: kind.urgency for kind in KINDS}).to_numpy(int)
    place = table["kind"].map({kind.name: place for place, kind in enumerate(KINDS)}).to_numpy(int)
    # Notices are never ongoing, and go by kind because few of them have a volume.
    by_kind = np.where(urgency == Urgency.NOTICE, place, 0)
    order = np.lexsort((-table["volume"].fillna(0), by_kind, urgency, ~table["ongoing"]))
    return table.iloc[order].reset_index(drop=True)
