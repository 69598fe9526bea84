"""The kinds of day, of the total or of each zone."""

from dataclasses import replace
from typing import Any

import pandas as pd

from aquamotif._base.document import Block, Heading, Picture, Plot, Section, Table, Text
from aquamotif.data import wording
from aquamotif.data.flows import FlowUnit, VolumeUnit
from aquamotif.studies.days.study import DailyPatterns
from aquamotif.studies.declaration import Context

_MOST_DRAWN = 12


def make_section(studies: dict[str, DailyPatterns], context: Context) -> Section:
    about = Text("Days are sorted by the shape of their use over the hours, whatever its amount.")
    unit = FlowUnit.of(context.chosen)
    blocks: list[Block] = []
    details: list[Block] = [about]
    for name, study in list(studies.items())[:_MOST_DRAWN]:
        sentences, curves, calendar, table, *indices = _blocks(study, unit, len(studies) == 1)
        if len(studies) > 1:
            details += [Heading(name), sentences, curves, calendar, table]
        elif len(study.groups) > 1:
            blocks = [sentences, curves, _briefly(table)]
            details += [calendar, table, *indices]
        else:
            details += [sentences, curves, calendar, table, *indices]
    if len(studies) > _MOST_DRAWN:
        details.append(
            Text(f"The other {len(studies) - _MOST_DRAWN:,} zones are in the tables alone.")
        )
    first = next(iter(studies.values()))
    findings = [first.headline()]
    if len(studies) > 1:
        findings = [_of_all_zones(list(studies.values()))]
    tables = {
        "days.csv": pd.concat(
            {name: s.table.join(s.days) for name, s in studies.items()}, names=["series"]
        ),
        "day_patterns.csv": pd.concat(
            {name: s.groups.join(s.curves.add_prefix("hour_")) for name, s in studies.items()},
            names=["series"],
        ),
    }
    country = first.settings["country"]
    method = (
        "Each day is divided by its mean. k-means, Ward and spectral clustering are "
        "compared over K by silhouette and "
        "Calinski\u2013Harabasz, and a gap statistic says how many kinds there are. Days off are "
        f"{f'the weekends and holidays of {country}' if country else 'Saturdays and Sundays'}."
    )
    files: dict[str, Any] = {"day_patterns.json": first.save} if len(studies) == 1 else {}
    return Section(
        blocks=blocks,
        details=details,
        measures={
            "days.csv": {"volume": "volume"},
            "day_patterns.csv": dict.fromkeys(
                ["daily_volume", *first.curves.add_prefix("hour_")], "volume"
            ),
        },
        findings=findings,
        method=method,
        tables=tables,
        files=files,
        summary={name: study.summary() for name, study in studies.items()},
    )


def _briefly(table: Block) -> Block:
    """Leave out the counts by day type and season, which would squeeze the descriptions."""
    assert isinstance(table, Table)
    return replace(table, frame=table.frame.loc[:, :"stability"])


def _of_all_zones(studies: list[DailyPatterns]) -> str:
    structures = [study.structure for study in studies]
    what = {
        "distinct": "are of distinct kinds",
        "gradual": "differ by degree",
        "none": "are all alike",
    }
    parts = [
        f"{words} in {structures.count(name)}" for name, words in what.items() if name in structures
    ]
    n_by_type = sum(study.crosstab().strength == "strongly" for study in studies)
    return (
        f"Of {len(studies)} zones, the days {wording.in_a_row(parts)}. In {n_by_type} they are "
        "strongly tied to working days and days off."
    )


def _blocks(study: DailyPatterns, unit: FlowUnit, in_full: bool) -> list[Block]:
    """Return the sentences, the curves, the calendar, the table, and `in_full` the indices."""
    types, seasons = study.crosstab("day_type"), study.crosstab("season")
    sentences = [study.headline()]
    if study.spans_seasons and not pd.isna(types.cramers_v + seasons.cramers_v):
        sentences.append(
            f"Cramér's V is {types.cramers_v:.2f} for the day type and {seasons.cramers_v:.2f} for the season."
        )
    table = study.groups[["description", "size", "daily_volume", "curve_peak", "stability"]].join(
        [types.counts, seasons.counts.add_prefix("in ")]
    )
    daily = VolumeUnit.of(study.settings["unit"], table["daily_volume"].median())
    table = table.assign(daily_volume=table["daily_volume"] * daily.factor).rename(
        columns={
            "size": "days",
            "curve_peak": "top of its mean curve",
            "daily_volume": f"{daily.name} a day",
        }
    )
    n_years = study.labels.index.year.nunique()
    blocks: list[Block] = [
        Text(" ".join([*sentences, *study.remarks()])),
        Picture(
            "Each kind's mean day, in real units and as multipliers. The bands hold 80% of its days.",
            [Plot("day_curves", study, relative, unit=unit) for relative in (False, True)],
            2.7,
        ),
        Picture(
            "When each kind occurs.",
            [Plot("calendar", study)],
            max(0.5 + 0.95 * min(n_years, 10), 0.25 * len(table) + 0.6),
        ),
        Table(table.rename_axis("pattern"), "day_patterns.csv", ["stability"]),
    ]
    plots = [
        Plot("seasonal_curves", study),
        *(Plot("scores", study, index) for index in ("silhouette", "calinski_harabasz")),
    ]
    return (
        blocks
        + [
            Picture(
                "The mean day of each season, and the indices by which the number of kinds was chosen.",
                plots,
                2.5,
            )
        ]
        * in_full
    )
