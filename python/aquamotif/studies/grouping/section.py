"""What the report shows of every grouping of meters."""

from aquamotif._base.document import Block, Picture, Plot, Section, Table, Text
from aquamotif.studies.grouping.model import Grouping

_MOST_PANELS = 11


def member_panels(study: Grouping, caption: str) -> Picture:
    groups = [*study.groups.index[:_MOST_PANELS], *[None] * bool(len(study.anomalous))]
    columns = 2 if len(groups) in (2, 4) else min(len(groups), 3)
    return Picture(caption, [Plot("members", study, group) for group in groups], 1.8, columns)


def grouping_section(
    study: Grouping, about: str, blocks: list[Block], details: list[Block], method: str
) -> Section:
    """A grouping without `blocks`, or with one group, takes one line until it is unfolded."""
    noun = study.noun
    opening = Text(" ".join([about, study.headline(), *study.remarks()]))
    by_meter = study.table[[noun, "reason"]].rename(columns={"reason": f"{noun}_set_aside"})
    centres = study.centres.rename(columns=lambda label: str(label).split(" 00:")[0])
    tables = {f"{noun}s.csv": study.groups.join(centres)}
    is_shown = bool(blocks) and len(study.groups) > 1
    return Section(
        blocks=[opening, *blocks] if is_shown else [],
        details=details if is_shown else [opening, *blocks, *details],
        gist=study.headline(),
        method=method,
        tables=tables,
        by_meter=by_meter,
        summary=study.summary(),
    )


def groups_table(study: Grouping, *columns: str) -> Table:
    frame = study.groups[["description", "size", *columns, "stability"]].rename(
        columns={"size": "meters", "volume_share": "share of use"}
    )
    return Table(frame, f"{study.noun}s.csv", ["share of use", "stability"])
