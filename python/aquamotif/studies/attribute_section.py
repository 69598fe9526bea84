"""The report's section on the meters' own attributes."""

import pandas as pd

from aquamotif._base.document import Block, Heading, Section, Table, Text
from aquamotif.studies.calendars import associate
from aquamotif.studies.patterns.study import LocalPatterns
from aquamotif.studies.segments.study import AnnualSegments

FILE = "attributes.csv"


def make_section(
    table: pd.DataFrame, segments: AnnualSegments | None, patterns: LocalPatterns | None
) -> Section:
    """Cross-tabulate each attribute with the segments, and with membership of the leading patterns."""
    in_patterns = (
        {
            f"pattern {at + 1}": pd.Series(
                table.index.isin(patterns.patterns[at].meters), table.index
            )
            for at in list(patterns.stories)[:4]
        }
        if patterns
        else {}
    )
    blocks: list[Block] = [
        Text(
            "How the meters' own attributes go with the segments and the leading "
            "patterns. Cramér's V runs from 0 to 1."
        )
    ]
    findings, rows = [], []
    for name, values in table.items():
        if (
            not 1
            < values.nunique()
            <= (len(values) if pd.api.types.is_numeric_dtype(values) else 50)
        ):
            continue
        shown = [associate(members.astype(int), values).counts for members in in_patterns.values()]
        counts = pd.DataFrame(
            {
                title: own.loc[1]
                for title, own in zip(in_patterns, shown, strict=True)
                if 1 in own.index
            }
        )
        heading = str(name)
        if segments:
            found = associate(segments.labels, values)
            counts = found.counts.T.add_prefix("segment ").join(counts, how="outer")
            heading += f": {found.strength} tied to the segments (V = {found.cramers_v:.2f})" * (
                found.cramers_v >= 0
            )
            findings += [f"The attribute “{name}” is {found.strength} tied to the segments."] * (
                found.strength != "hardly"
            )
        counts = counts.fillna(0).astype(int).rename(index=str)
        blocks += [
            Heading(heading),
            Table(counts.rename_axis(index=str(name), columns=None), FILE),
        ]
        rows.append(
            counts.rename_axis(index="value")
            .assign(attribute=name)
            .set_index("attribute", append=True)
            .swaplevel()
        )
    tables = {FILE: pd.concat(rows)} if rows else {}
    return Section(blocks=[], details=blocks, findings=findings[:3], tables=tables)
