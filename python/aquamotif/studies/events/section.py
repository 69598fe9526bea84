"""The report's section on shared events."""

from aquamotif._base.document import Block, Picture, Plot, Section, Table, Text
from aquamotif.data import wording
from aquamotif.studies.declaration import Context
from aquamotif.studies.events.study import SharedEvents

EVENTS_FILE = "events.csv"
MEMBERS_FILE = "event_members.csv"
_MOST_HEADLINES = 3
_MOST_DRAWN = 4


def make_section(study: SharedEvents, context: Context) -> Section:
    settings, events = study.settings, study.events
    first, *each = study.findings()
    about = (
        f"In a shared event, the use of several {settings['noun']}s changed at the same time, each "
        "by its own amount, and more than their own habits explain."
    )
    blocks: list[Block] = [Text(" ".join([about, first, *study.limits()]))]
    if len(events):
        caption = (
            "The events with the most water. Each is shaded, and each line is use over that line's "
            "mean before and after."
        )
        plots = [Plot("event", study, number) for number in events.index[:_MOST_DRAWN]]
        blocks.append(Picture(caption, plots, height=1.8, columns=min(len(plots), 2)))
        blocks.append(Table(events[["description"]], EVENTS_FILE))
    method = (
        f"Each meter's use by {wording.in_a_row(settings['period'])} is compared with its own level "
        "and weekly rhythm. An event must outdo copies in which each meter is rotated in time, so "
        f"that the chance of any false one is {settings['alpha']:.0%}. Expected use is a member's mean "
        "on like days before and after, outside its other events."
    )
    by_meter = (
        study.members.groupby("meter")["event"].size().reindex(context.chosen.meters, fill_value=0)
    )
    return Section(
        blocks=blocks if len(events) else [],
        details=[] if len(events) else blocks,
        measures={name: {"volume": "volume"} for name in (EVENTS_FILE, MEMBERS_FILE)},
        findings=[first, *each[: min(len(events), _MOST_HEADLINES)]],
        method=method,
        tables={EVENTS_FILE: events, MEMBERS_FILE: study.members.set_index("event")},
        by_meter=by_meter.astype("Int64").to_frame("n_events"),
        summary=study.summary(),
    )
