"""The report's section on the forecast."""

from dataclasses import replace

import pandas as pd

from aquamotif._base.document import Picture, Plot, Section, Text
from aquamotif.studies.forecast.result import Forecast

FORECAST_FILE = "forecast.csv"
BACKTEST_FILE = "backtest.csv"
PICTURE_FILE = "forecast.png"
_MOST_DRAWN = 12


def _picture(study: Forecast) -> Picture:
    meters = study.expected.index.difference(study.set_aside.index, sort=False)
    drawn = meters[:_MOST_DRAWN]
    caption = "The latest readings, and the forecast with the band that holds four values in five."
    if 1 < len(drawn) < len(meters):
        caption += f" These are the first {len(drawn)} of {len(meters):,}."
    plots = [Plot("forecast", study, meter) for meter in drawn]
    return Picture(
        caption, plots, height=2.2 if len(plots) == 1 else 1.4, columns=min(len(plots), 2)
    )


def make_section(study: Forecast, context: object = None) -> Section:
    headline, *rest = study.findings()
    backtest = study.backtest()
    if study.weather is not None:
        backtest["weather"] = study.weather["description"]
    return Section(
        blocks=[Text(" ".join([headline, *rest[:1], *study.settings["remarks"]])), _picture(study)],
        details=[
            Text(sentence) for sentence in rest[1:] if sentence not in study.settings["remarks"]
        ],
        measures={
            FORECAST_FILE: dict.fromkeys(("expected", "lower", "upper"), "volume"),
            BACKTEST_FILE: dict.fromkeys(backtest.select_dtypes("number"), "volume"),
        },
        findings=[headline],
        method="The median of the last four like days, with holidays as Sundays. A model of recent "
        "residuals, the calendar and any weather corrects it where that did better on the last eight "
        "weeks. The band comes from the misses in those weeks.",
        tables={FORECAST_FILE: study.to_frame(), BACKTEST_FILE: backtest},
        summary=study.summary(),
    )


def joined_section(first: Forecast, *others: Forecast) -> Section:
    """Return the picture and all sentences of the first forecast, with the tables of all."""
    sections = [make_section(study) for study in (first, *others)]
    tables = {
        name: pd.concat([section.tables[name] for section in sections])
        for name in sections[0].tables
    }
    return replace(sections[0], findings=first.findings(), tables=tables)
