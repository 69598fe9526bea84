"""How much of a zone's inflow reached no customer's meter."""

import numpy as np
import pandas as pd

from aquamotif._base.document import Block, Picture, Plot, Section, Table, Text
from aquamotif._base.errors import InputError, Option
from aquamotif._base.threads import limited_to
from aquamotif.data import periods, wording
from aquamotif.data.flows import VolumeUnit
from aquamotif.data.readings import MeterData, Readings, require_readings
from aquamotif.studies import unmetered
from aquamotif.studies.declaration import Context, NotApplicable, Study
from aquamotif.studies.inflow import find_inflow
from aquamotif.studies.tables import Balance

_LEAST_SPAN_FOR_MONTHS = pd.Timedelta(days=90)
"""Fewer than three months show no course, so the report then goes by days."""
_NOTABLE = 0.02
"""Unmetered use past this share of the metered moves the losses by more than meters err."""


def water_balance(
    readings: MeterData,
    inflow: str | MeterData | None = None,
    period: object = "month",
    *,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Compare a zone's inflow with what its customers' meters recorded.

    A customer counts from its first reading to its last. If the inflow shows that customers drew
    water outside that time, as while meters are being fitted, their typical use is counted too.

    Parameters
    ----------
    readings : Readings
        The customers' meters.
    inflow : str or Readings, optional
        The id of the inflow among them, or readings of its own, which are added up. By default it
        is recognised by its size and its course.
    period : {"day", "week", "month"}
    n_jobs : int, optional

    Returns
    -------
    DataFrame
        For each period: `inflow`, `consumption`, `losses` (leaks, unmetered use and meter error),
        their `loss_share` of the inflow, and whether a side is partly `estimated`.
    """
    with limited_to(n_jobs):
        inflow = find_inflow(require_readings(readings)) if inflow is None else inflow
        if inflow is None:
            raise InputError(
                "no meter looks like the inflow of the others; name it with ", Option("inflow")
            )
        if not isinstance(inflow, MeterData):
            inflow = readings.select(inflow)
            readings = readings.select(readings.meters.drop(inflow.meters))
        supplied = inflow.total()
        return Balance(_balance(supplied, _consumption(readings, supplied), period))


def _consumption(customers: MeterData, supplied: Readings) -> Readings:
    """Return the use of the meters in service, and of any others that the inflow shows to be drawing."""
    metered = customers.total()
    before, after = unmetered.typical_use(customers)
    if not (before.any() or after.any()):
        return metered
    period = max(periods.DAY, supplied.interval, metered.interval, key=periods.seconds)
    balance = _balance(supplied, metered, period)
    extra = np.zeros_like(before)
    for use, did_draw in (before, unmetered.drew_before), (after, unmetered.drew_after):
        if not use.any():
            continue
        lacking = _balance(supplied, metered.with_cells(use, np.zeros(use.shape, bool)), period)
        table = (
            balance[["inflow", "losses"]]
            .assign(use=lacking["consumption"])
            .dropna()
            .query("inflow > 0")
        )
        if len(table) and did_draw(table):
            shares = unmetered.shares_drawn(table)
            latest = shares.index.searchsorted(metered.times.tz_localize(None), side="right") - 1
            extra += use * shares.to_numpy()[np.maximum(latest, 0)]
    volumes, estimated = metered.cells()
    # What was drawn is judged by the inflow itself, so the losses of such a time are no measurement.
    return metered.with_cells(volumes + extra, estimated | (extra > _NOTABLE * volumes))


def _balance(supplied: Readings, used: Readings, period: object) -> pd.DataFrame:
    if supplied.unit and used.unit:
        supplied = supplied.to_unit(used.unit) if supplied.unit != used.unit else supplied
    elif supplied.unit != used.unit:
        raise InputError(
            "only one of the inflow and the customers has a unit; read both with ", Option("unit")
        )
    # Both sides must span the same time, on the local clock.
    sides = [
        (side, side.times.tz_localize(None), side.edges.tz_localize(None))
        for side in (supplied, used)
    ]
    start, end = max(edges[0] for *_, edges in sides), min(edges[-1] for *_, edges in sides)
    spans = [side.times[(times >= start) & (edges[1:] <= end)] for side, times, edges in sides]
    if not all(map(len, spans)):
        raise InputError("the inflow and the customers' readings do not overlap in time")
    sums = [
        side.select(None, times[0], times[-1]).resample(period)
        for (side, *_), times in zip(sides, spans, strict=True)
    ]
    volumes, flags = (
        [getattr(side, name).iloc[0].tz_localize(None) for side in sums]
        for name in ("volumes", "estimated")
    )
    table = pd.DataFrame(
        {"inflow": volumes[0], "consumption": volumes[1], "losses": volumes[0] - volumes[1]}
    )
    return table.assign(
        loss_share=table["losses"] / table["inflow"], estimated=flags[0] | flags[1]
    ).rename_axis("start")


def _run(context: Context) -> pd.DataFrame:
    if context.inflow is None:
        raise NotApplicable("this needs a zone's inflow")
    readings = context.readings
    is_long = readings.edges[-1] - readings.edges[0] >= _LEAST_SPAN_FOR_MONTHS
    is_coarse = periods.seconds(readings.interval) > periods.seconds(periods.DAY)
    return water_balance(readings, context.inflow, "month" if is_long or is_coarse else "day")


def _section(table: pd.DataFrame, context: Context) -> Section:
    unit = context.readings.unit
    whole = table.dropna().sum()
    volumes = ["inflow", "consumption", "losses"]
    shown = VolumeUnit.of(unit, table["inflow"].median())
    scaled = table.assign(**{name: table[name] * shown.factor for name in volumes})
    finding = (
        f"Of {wording.volume(whole['inflow'], unit)} that came in through {context.inflow}, "
        f"{wording.volume(whole['losses'], unit)} "
        f"({whole['losses'] / (whole['inflow'] or float('nan')):.0%}) reached no customer's meter."
    )
    blocks: list[Block] = [
        Text(f"{finding} That is losses on the way, unmetered use and meter error together."),
        Picture(
            "Inflow and consumption.",
            [Plot("water_balance", scaled, ylabel=shown.name)],
            2.2,
        ),
    ]
    names = {name: f"{name}, {shown.name}" for name in volumes}
    return Section(
        blocks=blocks,
        details=[Table(scaled.rename(columns=names), "water_balance.csv", ["loss_share"])],
        measures={"water_balance.csv": dict.fromkeys(volumes, "volume")},
        findings=[finding],
        method=f"The inflow ({context.inflow}) less the sum of all other meters. It is left out of "
        "the other studies.",
        tables={"water_balance.csv": table},
        summary=table,
    )


STUDY = Study(
    title="Inflow and losses",
    run=_run,
    section=_section,
    selects=True,
    files=("water_balance.csv",),
)
