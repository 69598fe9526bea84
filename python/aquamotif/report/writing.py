"""From the sections of a report to its folder of results."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from aquamotif._base.document import Chapter, Measure, MeterPages, Picture, Section
from aquamotif._base.forks import mapped_aside
from aquamotif._base.results_folder import ResultsFolder, Writer
from aquamotif._base.spreadsheets import CSV_ENCODING, csv_text
from aquamotif.data import periods, wording
from aquamotif.data.flows import FlowUnit
from aquamotif.data.readings import MeterData
from aquamotif.report import workbook
from aquamotif.report.lookup import packed
from aquamotif.report.page import render

FILES = ("report.html", "meters.csv", "patterns.csv", workbook.FILE)
"""Those that every run writes, so that a script can count on them."""
_HOW_TO_GIVE_A_UNIT = (
    "The source names no unit, so volumes are in “units”. To name it, run again with --unit L, "
    'or unit="L" in read_meters, or whichever it is.'
)
_NOT_IN_THE_WORKBOOK = ("patterns.csv",)
"""Its cells are lists, which are for programs."""


@dataclass(frozen=True, kw_only=True)
class Report:
    """All that is written."""

    readings: MeterData
    n_studied: int
    chapters: list[Chapter]
    """The last is on the readings themselves, and leads in ``meters.csv``."""
    meter_pages: MeterPages
    attributes: pd.DataFrame | None
    settings: Mapping[str, Any]
    skipped: Mapping[str, str]
    titles: Mapping[str, str]
    """Of the studies, by name."""


def write(report: Report, folder: ResultsFolder, inputs: Collection[Path]) -> Path:
    """Write the page, the tables and the summary, and return the page's path."""
    # Only a page needs the libraries that draw.
    from aquamotif.report.pictures import png

    pictures = [picture for chapter in report.chapters for picture in chapter.section.pictures()]
    with mapped_aside(png, pictures) as images:

        def write_page(path: Path) -> None:
            page = _page(report, dict(zip(pictures, images(), strict=True)))
            path.write_text(page, encoding="utf-8")

        _write_folder(report, write_page, folder, inputs)
    return folder.path / "report.html"


def _write_folder(
    report: Report, write_page: Writer, folder: ResultsFolder, inputs: Collection[Path]
) -> None:
    meters = _meters(report)
    tables = {"meters.csv": meters, "patterns.csv": pd.DataFrame(columns=["pattern"])}
    writers: dict[str, Writer] = {"report.html": write_page}
    measures: dict[str, dict[str, Measure]] = {}
    for chapter in report.chapters:
        measures |= chapter.section.measures
        tables |= chapter.section.tables
        writers |= chapter.section.files
    sheets = {
        name.removesuffix(".csv").replace("_", " "): workbook.Sheet(
            tables[name], measures.get(name, {})
        )
        for name in sorted(tables, key=lambda name: name != "alerts.csv")
        if name not in _NOT_IN_THE_WORKBOOK
    }
    writers[workbook.FILE] = partial(
        workbook.write_workbook, sheets, report.readings.unit, FlowUnit.of(report.readings)
    )
    writers |= {name: partial(_write_table, table) for name, table in tables.items()}
    folder.write(writers, _summary(report, meters), inputs)


def write_plainly(
    section: Section, picture: str, folder: ResultsFolder, inputs: Collection[Path]
) -> None:
    """Write one section without a page: its tables, and its picture under the name `picture`."""
    from aquamotif.report.pictures import png

    drawn = png(section.pictures()[0])
    writers: dict[str, Writer] = {picture: partial(Path.write_bytes, data=drawn)}
    writers |= {name: partial(_write_table, table) for name, table in section.tables.items()}
    summary = {"aquamotif": version("aquamotif"), "findings": section.findings}
    folder.write(writers, summary, inputs)


def _write_table(table: pd.DataFrame, path: Path) -> None:
    path.write_text(csv_text(table), encoding=CSV_ENCODING)


def _meters(report: Report) -> pd.DataFrame:
    *studies, data = (chapter.section for chapter in report.chapters)
    parts = [section.by_meter for section in (data, *studies) if section.by_meter is not None]
    meters = pd.concat([part.reindex(report.readings.meters) for part in parts], axis=1)
    if report.attributes is None:
        return meters
    renamed = {name: f"{name} (attribute)" for name in ("meter", *meters.columns)}
    return meters.join(report.attributes.rename(columns=renamed))


def _page(report: Report, images: Mapping[Picture, bytes]) -> str:
    readings = report.readings
    *studies, data = report.chapters
    noun = "zone" if readings.role == "zone" else "meter"
    settings = [
        f"{name} {value}" for name, value in report.settings.items() if value not in (None, {})
    ]
    subtitle = wording.dates(readings.edges[0], readings.edges[-1], periods.DAY)
    if wording.clock_name(readings.times) and periods.seconds(readings.interval) < 86_400:
        subtitle += ". All hours and days are in UTC, in the pictures and tables too."
    return render(
        images,
        title=f"{report.readings.supply.capitalize()} use of {wording.plural(report.n_studied, noun)}",
        subtitle=subtitle,
        chapters=report.chapters,
        skipped={
            report.titles.get(name, name[0].upper() + name[1:]): reason
            for name, reason in report.skipped.items()
        },
        colophon=f"aquamotif {version('aquamotif')}; {'; '.join(settings)}.",
        opening=[block for chapter in (data, *studies) for block in chapter.section.opening],
        advice=None if readings.unit else _HOW_TO_GIVE_A_UNIT,
        **packed(report.meter_pages),
    )


def _as_json(value: Any) -> Any:
    """Turn the tables within a section's summary into lists of records."""
    if isinstance(value, dict):
        return {name: _as_json(item) for name, item in value.items()}
    if not isinstance(value, pd.DataFrame):
        return value
    table = value.reset_index(drop=not any(value.index.names))
    times = {
        name: values.map(pd.Timestamp.isoformat)
        for name, values in table.items()
        if pd.api.types.is_datetime64_any_dtype(values)
    }
    return json.loads(table.assign(**times).to_json(orient="records", date_format="iso"))


def _summary(report: Report, meters: pd.DataFrame) -> dict[str, Any]:
    readings = report.readings
    sections = {chapter.anchor: chapter.section for chapter in report.chapters}
    return {
        "aquamotif": version("aquamotif"),
        "settings": report.settings,
        "readings": {
            "n_meters": len(readings),
            "role": readings.role,
            "unit": readings.unit,
            "interval": periods.in_words(readings.interval),
            "start": readings.edges[0].isoformat(),
            "end": readings.edges[-1].isoformat(),
            "volume": float(meters["volume"].sum()),
        },
        "findings": {name: part.findings for name, part in sections.items() if part.findings},
        "studies": {
            name: _as_json(part.summary)
            for name, part in sections.items()
            if part.summary is not None
        },
        "skipped": report.skipped,
    }
