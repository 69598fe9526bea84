"""Which meters need a visit."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from aquamotif._base.checks import check_number
from aquamotif._base.errors import InputError, Option, SourceGone
from aquamotif._base.threads import limited_to
from aquamotif.data import units
from aquamotif.data.flows import FlowUnit
from aquamotif.data.readings import MeterData, require_readings
from aquamotif.expected.timeline import DaysOff
from aquamotif.studies.alerts import cases, history, scraps
from aquamotif.studies.alerts.kind import AlertKind, Evidence, Speech, Thresholds, Urgency
from aquamotif.studies.alerts.kinds import BY_NAME, KINDS, default_thresholds, with_changes
from aquamotif.studies.alerts.steps import alert_step, zone_step
from aquamotif.studies.alerts.volumes import RESOLUTIONS
from aquamotif.studies.calendars import on_local_clock
from aquamotif.studies.inflow import find_inflow
from aquamotif.studies.tables import Alerts

_COLUMNS = ["meter", "kind", "start", "end", "ongoing", "rate", "volume", "reason"]
_PRICED_UNITS = {"L": "m3", "hL": "m3", "ML": "m3", "US gal": "kgal", "Mgal": "kgal"}
"""Tariffs are by these larger or smaller units."""
_GALLONS_IN_A_PRICE = 1000
_HIGHEST_PRICE = 1e12


def meter_alerts(
    readings: MeterData,
    *,
    classes: pd.Series | Mapping[Any, Any] | None = None,
    by_class: Mapping[Any, Mapping[str, float]] | None = None,
    segments: Any = None,
    previous: Any = None,
    price: float | None = None,
    country: str | None = None,
    n_jobs: int | None = None,
    **thresholds: float | None,
) -> pd.DataFrame:
    """List the leaks, bursts and faults in the raw volumes, one row for one trouble, the most urgent first.

    The kinds are `leak` (use that never stops), `burst`, `rise` (a zone's lasting step up), `stuck`
    (one value again and again), `no_flow`, `no_data`, `backflow`, `drop` (a lasting fall), `register`
    (a swap, rollover or glitch), `duplicate` and `unusual` (fits no segment). A zone's inflow never
    stops, and is never called a leak. Energy neither leaks nor bursts.

    Parameters
    ----------
    readings : Readings or the result of `summarize`
    classes : Series or dict, optional
        Each meter's customer class.
    by_class : dict, optional
        Thresholds for some classes, such as ``{"hotel": {"leak_rate": 200}}``.
    segments : AnnualSegments or False, optional
        For `unusual`. By default they are worked out, if the readings allow.
    previous : DataFrame, Analysis or path, optional
        An earlier result, or its ``alerts.csv`` or folder. Its cases keep their ids.
    price : float, optional
        Of a cubic metre; of 1,000 gallons for readings in gallons; and else of the readings' own unit.
    country : str, optional
        A code such as ``"IT"``, for the holidays in a zone's expected flow, and the local clock of
        readings that are in UTC.
    n_jobs : int, optional
    **thresholds
        Any of `leak_hours`, `leak_rate`, `least_volume`, `burst_factor`, `burst_rate`, `rise_share`,
        `stuck_days`, `no_flow_days`, `no_data_days`, `drop_share` and `drop_days`.

    Returns
    -------
    DataFrame
        `meter`, `kind`, `start`, `end`, `ongoing`, `rate` (in the readings' unit an hour), the
        estimated `volume` that was lost or not recorded, a plain `reason`, the meter's
        `detection_limit`, the `case`'s id, its `status` ("new", "continuing" or "resolved"), and with a
        price its `cost`. An outage of many meters is one row, with a line for each id in `meters`.
        `unit` is that of the readings.
        ``attrs["unchecked"]`` has a sentence for whatever could not be looked for.

    Examples
    --------
    >>> from aquamotif.datasets import make_town
    >>> town = make_town(50, seed=3)
    >>> sorted(meter_alerts(town.readings, segments=False)["kind"]), sorted(town.faults["kind"])
    (['burst', 'leak'], ['burst', 'leak'])
    """
    usual = with_changes(default_thresholds(), thresholds)
    DaysOff.of(country, None)
    readings = on_local_clock(require_readings(readings), country)
    parts = _by_class(readings, usual, classes, by_class or {})
    price = check_price(price, readings)
    earlier = history.read_previous(previous, readings)
    with limited_to(n_jobs):
        return find_cases(
            readings,
            parts,
            inflow=find_inflow(readings),
            segments=segments,
            earlier=earlier,
            price=price,
            country=country,
        )


def check_price(price: object, readings: MeterData) -> float | None:
    if price is None:
        return None
    if readings.unit is None:
        raise InputError(
            "a price needs the readings' unit, and the source names none; read with ",
            Option("unit"),
        )
    return check_number("price", price, 0, _HIGHEST_PRICE)


def _by_class(
    readings: MeterData,
    usual: Thresholds,
    classes: Any,
    by_class: Mapping[Any, Mapping[str, float]],
) -> list[tuple[MeterData, Thresholds]]:
    """Return the readings of each class with its thresholds, and last those of all other meters."""
    if by_class and classes is None:
        raise InputError("by_class needs classes=, a class for each meter")
    of_meter = readings.align({} if classes is None else classes)
    special = {name: of_meter.eq(name).fillna(False).astype(bool) for name in by_class}
    if unknown := [name for name, own in special.items() if not own.any()]:
        raise InputError(f"no meter is in the class {unknown[0]!r}")
    parts = [(own, with_changes(usual, by_class[name])) for name, own in special.items()]
    parts.append((~of_meter.isin(list(special)), usual))
    return [
        (readings if own.all() else readings.select(own), limits)
        for own, limits in parts
        if own.any()
    ]


def find_cases(
    readings: MeterData,
    parts: list[tuple[MeterData, Thresholds]],
    *,
    inflow: str | None,
    segments: Any,
    earlier: pd.DataFrame | None,
    price: float | None,
    country: str | None,
) -> pd.DataFrame:
    """Do the work of `meter_alerts`, with arguments that are checked already."""
    day = scraps.usual_day(readings)
    unchecked = [
        kind.unchecked(parts[-1][1], readings) for kind in kinds_for(readings) if kind.unchecked
    ]
    tables = []
    for own, limits in parts:
        least = scraps.least_of(limits, day, readings.interval)
        zones = own.meters if own.role == "zone" else own.meters[own.meters == inflow]
        found = [_stretches(own, limits, zones, least)]
        try:
            found += _excesses(own, limits, zones, country)
        except SourceGone:
            unchecked.append(
                "Bursts and rises could not be looked for, since the summary lacks them."
            )
        tables.append(_cases(_stacked(found), zones, len(own), least.volume))
    least_volume = scraps.least_of(parts[-1][1], day, readings.interval).volume
    notices = _notices(Evidence(readings, segments), least_volume)
    if len(notices):
        notices = notices[(notices["meter"] != inflow) | (notices["kind"] != "unusual")]
    table = _stacked([*tables, notices])
    told = history.with_history(table, earlier, readings)
    table = _stacked([_with_reasons(_stacked(told.found), readings), *told.carried])
    table["unit"] = readings.unit or ""
    table["detection_limit"] = detection_limits(readings).reindex(table["meter"]).to_numpy()
    columns = [*_COLUMNS, "detection_limit", "case", "status", "meters", "unit"]
    if price is not None:
        table["cost"] = table["volume"] * price * _priced_units_in(readings.unit)
        columns.append("cost")
    ranked = Alerts(_ranked(table)[columns])
    ranked.attrs["unchecked"] = [sentence for sentence in unchecked if sentence]
    return ranked


def kinds_for(readings: MeterData) -> list[AlertKind]:
    """Return the kinds of alert that such readings can raise."""
    is_zone = readings.role == "zone"
    kinds = [kind for kind in KINDS if (kind.for_zones if is_zone else kind.for_customers)]
    return [kind for kind in kinds if kind.for_energy or readings.supply == "water"]


def detection_limits(readings: MeterData) -> pd.Series:
    """Return the smallest leak that shows in every hour on each meter: one step of its register an hour.

    A 6 L/h leak reads zero in four hours of ten on a register that counts in tens, and so takes
    some days to find. The limit is NaN where the volumes show no step.
    """
    return require_readings(readings).result(RESOLUTIONS)["resolution"].rename("detection_limit")


def _stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Stack some tables. An empty one has no say in the types."""
    return pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)


def _stretches(
    readings: MeterData, limits: Thresholds, zones: pd.Index, least: scraps.Least
) -> pd.DataFrame:
    """Return what the rules find, but for what is normal in such readings."""
    found = readings.result(alert_step(limits)).reset_index()
    if "n_spells" not in found:
        # An earlier release saved the summary.
        found["n_spells"] = 1
    found = found[found["kind"].isin([kind.name for kind in kinds_for(readings)])]
    found = found[~(found["meter"].isin(zones) & found["kind"].isin(["leak", "burst"]))]
    return scraps.without_slow_bursts(found, least)


def _excesses(
    readings: MeterData, limits: Thresholds, zones: pd.Index, country: str | None
) -> list[pd.DataFrame]:
    """Return the bursts and rises of the zones, if there are any zones."""
    if not len(zones) or readings.supply != "water":
        return []
    own = readings if len(zones) == len(readings) else readings.select(zones)
    found = own.result(zone_step(limits, country)).reset_index()
    return [found[found["volume"] >= (limits["least_volume"] or 0)]]


def _cases(
    found: pd.DataFrame, zones: pd.Index, n_meters: int, least_volume: float
) -> pd.DataFrame:
    found = cases.without_echoes(found)
    # A zone's bursts are whole already, and one may lie within another.
    is_whole = found["meter"].isin(zones) & found["kind"].isin(["burst", "rise"])
    whole = found[is_whole].assign(meters="", latest=found.loc[is_whole, "start"])
    others = cases.joined(cases.with_outages(found[~is_whole], n_meters), least_volume)
    return cases.without_ends_of_leaks(_stacked([others, whole]))


def _notices(evidence: Evidence, least_volume: float) -> pd.DataFrame:
    rows = [
        {"kind": kind.name, **notice._asdict()}
        for kind in KINDS
        if kind.notices
        for notice in kind.notices(evidence)
        if not notice.volume < least_volume
    ]
    table = pd.DataFrame(rows)
    return table.assign(
        ongoing=False, rate=np.nan, n_spells=1, meters="", latest=table.get("start")
    )


def _with_reasons(table: pd.DataFrame, readings: MeterData) -> pd.DataFrame:
    speech = Speech(readings.unit, FlowUnit.of(readings))

    def reason(alert: Any) -> str:
        words = BY_NAME[alert.kind].reason
        return alert.reason if words is None else words(alert, speech)

    return table.assign(reason=pd.array([reason(alert) for alert in table.itertuples()], str))


def _priced_units_in(unit: str | None) -> float:
    if unit in (units.GALLON, "imp gal"):
        return 1 / _GALLONS_IN_A_PRICE
    return units.factor(unit, _PRICED_UNITS[unit]) if unit in _PRICED_UNITS else 1


def _ranked(table: pd.DataFrame) -> pd.DataFrame:
    """Water still being lost comes first, then meters still wrong, then the past; each by volume."""
    urgency = table["kind"].map({kind.name: kind.urgency for kind in KINDS}).to_numpy(int)
    place = table["kind"].map({kind.name: place for place, kind in enumerate(KINDS)}).to_numpy(int)
    # Notices are never ongoing, and go by kind because few of them have a volume.
    by_kind = np.where(urgency == Urgency.NOTICE, place, 0)
    order = np.lexsort((-table["volume"].fillna(0), by_kind, urgency, ~table["ongoing"]))
    return table.iloc[order].reset_index(drop=True)
