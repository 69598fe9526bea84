"""The report's section on alerts."""

import pandas as pd

from aquamotif._base.arrays import are_in
from aquamotif._base.document import Block, Heading, Picture, Plot, Section, Table, Text
from aquamotif._base.errors import SourceGone
from aquamotif.data import wording
from aquamotif.data.flows import VolumeUnit
from aquamotif.data.readings import MeterData
from aquamotif.studies.alerts import history
from aquamotif.studies.alerts.kind import Urgency
from aquamotif.studies.alerts.kinds import BY_NAME, KINDS
from aquamotif.studies.alerts.study import kinds_for
from aquamotif.studies.declaration import Context

_MOST_TO_VISIT = 8
_MOST_DRAWN = 6
_MOST_IN_SUMMARY = 20
_LOSSES = [kind.name for kind in KINDS if kind.urgency == Urgency.LOSING]


def make_section(table: pd.DataFrame, context: Context) -> Section:
    readings = context.chosen
    findings = [
        *_findings(table, context),
        *table.attrs["unchecked"],
    ]
    blocks: list[Block] = [Text(" ".join(findings))]
    if len(table):
        blocks += [*_pictures(table, context.readings), _table(table, context, history.FILE)]
    methods = (
        kind.method(context.thresholds, readings) for kind in kinds_for(readings) if kind.method
    )
    own = table[are_in(table["meter"], context.readings.meters)]
    kinds = own.drop_duplicates(["meter", "kind"]).groupby("meter")["kind"].agg(" ".join)
    return Section(
        blocks=blocks,
        findings=findings,
        opening=_to_do(table, context),
        method=" ".join(filter(None, methods)),
        tables={history.FILE: table},
        measures={history.FILE: {"rate": "flow", "volume": "volume", "detection_limit": "flow"}},
        by_meter=kinds.to_frame("alerts"),
        summary={
            "counts": table["kind"].value_counts().to_dict(),
            "first": table[:_MOST_IN_SUMMARY].drop(columns="meters"),
        },
    )


def _table(table: pd.DataFrame, context: Context, file: str | None = None) -> Table:
    unit = VolumeUnit.of(context.readings.unit, table["volume"].median())
    columns = {
        "meter": table["meter"],
        "kind": table["kind"].str.replace("_", " "),
        "why": table["reason"],
        "from": table["start"].dt.tz_localize(None).dt.normalize(),
        f"volume, {unit.name}": table["volume"] * unit.factor,
    }
    if "cost" in table:
        columns["cost"] = table["cost"]
    if file:
        columns["ongoing"] = table["ongoing"]
    if context.previous is not None:
        columns["status"] = table["status"]
    return Table(
        pd.DataFrame(columns), file, links=are_in(table["meter"], context.readings.meters).tolist()
    )


def _to_do(table: pd.DataFrame, context: Context) -> list[Block]:
    """Only what is still going on is worth a visit."""
    ongoing = table[table["ongoing"]]
    if ongoing.empty:
        return [Heading("To visit now"), Text("Nothing that was found is still going on.")]
    blocks: list[Block] = [Heading("To visit now"), _table(ongoing[:_MOST_TO_VISIT], context)]
    if len(ongoing) > _MOST_TO_VISIT:
        blocks.append(Text(f"These are the first of {len(ongoing):,}. All are under Alerts."))
    return blocks


def _findings(table: pd.DataFrame, context: Context) -> list[str]:
    if table.empty:
        return ["No alert was raised." if table.attrs["unchecked"] else "No meter needs a visit."]
    ongoing = table[table["ongoing"]]
    sentences = [f"No case is still going on, of {len(table):,} that were found."]
    if len(ongoing):
        counts = ongoing["kind"].value_counts()
        parts = [
            f"{name.replace('_', ' ')}: {counts[name]:,}" for name in BY_NAME if name in counts
        ]
        verb = "is" if len(ongoing) == 1 else "are"
        sentences = [
            f"{wording.plural(len(ongoing), 'case')} {verb} still going on ({', '.join(parts)})."
        ]
    if (previous := context.previous) is not None:
        new = wording.plural((table["status"] == history.NEW).sum(), "case")
        n_back = ongoing["case"].isin(previous.loc[~previous["ongoing"], "case"]).sum()
        back = f", and {n_back:,} came back" if n_back else ""
        sentences.append(f"Since the previous run, {new} came up{back}.")
    losing = table[table["kind"].isin(_LOSSES)]
    # The inflow's excess holds the customers' leaks over again.
    is_inflow = losing["meter"] == context.inflow
    if not is_inflow.all():
        sentences.append(_lost(losing[~is_inflow], context.chosen))
    if is_inflow.any():
        excess = wording.volume(losing.loc[is_inflow, "volume"].sum(), context.readings.unit)
        sentences.append(
            f"The inflow was {excess} above its expected flow, which may hold customers' leaks."
        )
    return sentences


def _lost(losing: pd.DataFrame, readings: MeterData) -> str:
    counts = losing["kind"].value_counts()
    what = wording.in_a_row(
        wording.plural(counts[name], name) for name in _LOSSES if name in counts
    )
    # A district's excess may be a fire, a fair or a new factory.
    verb = "came to" if readings.role == "zone" else "lost"
    text = f"In all, {what} {verb} about {wording.volume(losing['volume'].sum(), readings.unit)}"
    if readings.role == "zone":
        text += " above the expected flow"
    if "cost" in losing:
        text += f", worth {wording.number(losing['cost'].sum())}"
    if len(losing) == 1:
        return f"{text}."
    largest = losing.loc[losing["volume"].idxmax()]
    size = wording.volume(largest["volume"], readings.unit)
    return f"{text}; the largest was a {largest['kind']} of {size} from {wording.date(largest['start'])}."


def _pictures(table: pd.DataFrame, readings: MeterData) -> list[Block]:
    visible = [kind.name for kind in KINDS if not kind.notices and kind.shows_in_volumes]
    is_here = are_in(table["meter"], readings.meters) & (table["end"] > readings.edges[0])
    drawn = table[table["kind"].isin(visible) & is_here][:_MOST_DRAWN]
    if drawn.empty:
        return []
    try:
        own = readings.select(drawn["meter"]).load()
    except SourceGone:
        return [Text("The readings behind this summary are not at hand, so they are not drawn.")]
    plots = [Plot("alert", own, row) for _, row in drawn.iterrows()]
    caption = "The readings around the first cases, which are shaded."
    return [Picture(caption, plots, 1.7, min(len(plots), 2))]
