"""The report's section on alerts."""

import pandas as pd

from aquamotif._base.document import Block, Heading, Picture, Plot, Section, Table, Text
from aquamotif._base.errors import SourceGone
from aquamotif.data import wording
from aquamotif.data.readings import MeterData
from aquamotif.studies.alerts.kind import Urgency
from aquamotif.studies.alerts.kinds import KINDS, default_thresholds
from aquamotif.studies.alerts.study import kinds_for
from aquamotif.studies.declaration import Context

_MOST_METERS = 6
"""As many as fit on the first screen, and in one picture."""
_MOST_KINDS = 4
_MOST_IN_SUMMARY = 20


def make_section(table: pd.DataFrame, context: Context) -> Section:
    readings = context.chosen
    finding = " ".join([_finding(table, readings.unit), *table.attrs["unchecked"]])
    blocks: list[Block] = [
        Text(f"{finding} What is still going on comes first, and losses before faults."),
        *_pictures(table, readings),
    ]
    if len(table):
        blocks.append(Table(_shown(table, readings.unit), "alerts.csv"))
    thresholds = default_thresholds()
    kinds = table.drop_duplicates(["meter", "kind"]).groupby("meter")["kind"].agg(" ".join)
    return Section(
        blocks=blocks,
        findings=[finding],
        opening=_to_visit(table, readings.unit),
        method=" ".join(
            kind.method(thresholds, readings) for kind in kinds_for(readings) if kind.method
        ),
        tables={"alerts.csv": table},
        by_meter=kinds.to_frame("alerts"),
        summary={
            "counts": table["kind"].value_counts().to_dict(),
            "first": table[:_MOST_IN_SUMMARY],
        },
    )


def _shown(table: pd.DataFrame, unit: str | None) -> pd.DataFrame:
    shown = table[["meter", "kind", "reason", "start", "ongoing", "volume"]].assign(
        kind=table["kind"].str.replace("_", " ")
    )
    return shown.rename(
        columns={"reason": "why", "start": "from", "volume": f"volume, {wording.unit_name(unit)}"}
    )


def _to_visit(table: pd.DataFrame, unit: str | None) -> list[Block]:
    """Return the first alert of each of the first few meters. A gap that has closed needs no visit."""
    lasting = table["kind"].isin([kind.name for kind in KINDS if kind.shows_in_volumes])
    first = table[table["ongoing"] | lasting].drop_duplicates("meter")[:_MOST_METERS]
    return [Heading("Meters to visit first"), Table(_shown(first, unit))] if len(first) else []


def _finding(table: pd.DataFrame, unit: str | None) -> str:
    if table.empty:
        return "No alert was raised." if table.attrs["unchecked"] else "No meter needs a visit."
    meters = table.groupby("kind")["meter"].nunique()
    counts = [f"{meters[kind.name]:,} for {kind.noun}" for kind in KINDS if kind.name in meters]
    link = ", among them" if len(counts) > _MOST_KINDS else ":"
    finding = (
        f"{wording.plural(table['meter'].nunique(), 'meter')} raised an "
        f"alert{link} {wording.in_a_row(counts[:_MOST_KINDS])}."
    )
    losses = [kind.name for kind in KINDS if kind.urgency == Urgency.LOSING]
    losing = table[table["kind"].isin(losses)]
    if len(losing):
        running = losing.loc[losing["ongoing"], "meter"].nunique()
        lost = wording.volume(losing["volume"].sum(), unit)
        finding += f" Leaks and bursts lost about {lost}; {running or 'none'} still running."
    return finding


def _pictures(table: pd.DataFrame, readings: MeterData) -> list[Block]:
    visible = [kind.name for kind in KINDS if kind.rule and kind.shows_in_volumes]
    drawn = table[table["kind"].isin(visible)].drop_duplicates("meter")[:_MOST_METERS]
    if drawn.empty:
        return []
    try:
        own = readings.select(drawn["meter"]).load()
    except SourceGone:
        return [Text("The readings behind this summary are not at hand, so they are not drawn.")]
    plots = [Plot("alert", own, row) for _, row in drawn.iterrows()]
    caption = "The readings around the first alerts, which are shaded."
    return [Picture(caption, plots, 1.9, min(len(plots), 2))]
