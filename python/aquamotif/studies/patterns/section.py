"""Which meters did the same thing, and when."""

import json

import numpy as np
import pandas as pd

from aquamotif._base.document import Block, Heading, Picture, Plot, Section, Table, Text
from aquamotif.bicluster import Pattern
from aquamotif.data import wording
from aquamotif.studies.declaration import Context
from aquamotif.studies.patterns.study import LocalPatterns

_MOST_LISTED, _MOST_MEMBERS = 5000, 2_000_000
"""Past either, patterns.csv holds only the best patterns."""


def make_section(study: LocalPatterns, context: Context) -> Section:
    settings, found = study.settings, study.patterns
    period = settings["period"][0]
    n_members = found[:_MOST_LISTED].figure("n_rows").cumsum() if found else np.zeros(0)
    listed = found[: max(int(np.searchsorted(n_members, _MOST_MEMBERS)), 6)] or study.candidates()
    frame = listed.to_frame(details=True).assign(significant=bool(found))
    frame.index += 1
    for name in "symbols", "members":
        frame[name] = [json.dumps(cells, ensure_ascii=False) for cells in frame[name]]

    has_events = "events" in context.results
    elsewhere = []
    if has_events:
        elsewhere.append(
            "Changes by each meter's own amount, which are far commoner, are under Shared events."
        )
    blocks: list[Block] = [
        Text(
            f"A pattern is a group of meters whose use was at the same level, {period} " f"after {period}. It is "
            "significant if they did this at the same time more than their own habits explain. "
            + " ".join([study.findings()[0], *elsewhere])
        ),
        Picture(
            f"Each meter's own level of use, {period} by {period}. Like meters stand together.",
            [Plot("symbols", study.symbols, study.levels)], 4.2,
        ),
    ]  # fmt: skip
    if found:
        drawn = [(at + 1, found[at], echoes) for at, echoes in study.stories.items()][:6]
    else:
        drawn = [(at + 1, pattern, 0) for at, pattern in enumerate(listed[:3])]
        blocks += [
            Text(
                "The strongest candidates follow. They are not significant: chance alone "
                "makes patterns like these."
            )
        ] * bool(listed)
    for number, pattern, echoes in drawn:
        again = (
            f" Mostly the same meters do much the same in {wording.plural(echoes, 'other pattern')}."
            * bool(echoes)
        )
        blocks += [
            Heading(f"{'Pattern' if found else 'Candidate'} {number}: {pattern.describe()}"),
            Picture(
                f"Each line is a member, coloured where the pattern holds.{again}",
                [_pattern_plot(study, pattern)],
                2.3,
            ),
        ]
    if study.mined:
        plots = [Plot("coverage", found)] * bool(found) + [Plot("p_values", study.mined, found)]
        caption = "How many significant patterns each meter is in, and how " if found else "How "
        blocks += [
            Heading("All significant patterns" if found else "The candidates"),
            Picture(caption + "unlikely each mined pattern is by chance.", plots, 2.8),
        ]
        shown = frame[["description", "n_rows", "n_columns", "first", "flat"]].assign(
            surprise=-listed.log10_p()
        )
        names = {
            "n_rows": "meters",
            "n_columns": "periods",
            "first": "from",
            "surprise": "surprise (\u2212log\u2081\u2080 p)",
        }
        blocks.append(Table(shown.rename(columns=names), "patterns.csv"))
        blocks += [Text(f"patterns.csv lists the best {len(listed):,} of {len(found):,}.")] * (
            len(found) > len(listed)
        )
    if len(study.set_aside):
        blocks += [
            Heading("Meters that were not searched"),
            Table(study.set_aside.to_frame("reason"), "meters.csv"),
        ]
    by_meter = pd.DataFrame(
        {"n_patterns": found.coverage().astype("Int64"), "patterns_set_aside": study.set_aside}
    )
    method = (
        f"Each meter's readings are scaled to its own range, averaged by {period} and cut "
        f"into {len(study.levels)} "
        f"levels. All {len(study.mined):,} maximal {wording.in_a_row(settings['kinds'])} "
        "patterns of at least "
        f"{settings['min_meters']} meters and "
        f"{wording.plural(settings['min_periods'], period)} are tested by the "
        f"{settings['test']} test at {settings['alpha']:.0%}, with "
        f"{settings['correction'] or 'no'} correction. Where "
        f"two overlap by more than {settings['overlap']:.0%} of the smaller, the weaker is dropped."
    )
    return Section(
        blocks=[],
        details=blocks,
        gist=study.findings()[0],
        # The events tell the same happenings better, so they alone make the headlines.
        findings=[] if has_events else study.findings()[:3],
        method=method,
        tables={"patterns.csv": frame},
        by_meter=by_meter,
        summary=study.summary(),
    )


def _pattern_plot(study: LocalPatterns, pattern: Pattern) -> Plot:
    has_values = (
        pattern.search.column_labels.equals(study.values.columns)
        and len(study.settings["scaling"]) == 1
    )
    if not has_values:
        return Plot("pattern", pattern, ylabel="level")
    ylabel = "scaled use" if study.settings["scaling"][0] else "mean use"
    return Plot("pattern", pattern, study.values, ylabel=ylabel)
