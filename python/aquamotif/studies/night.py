"""Whether a zone is losing more water than before, by its minimum night flow."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from aquamotif._base.checks import check_counts
from aquamotif._base.document import Block, Picture, Plot, Section, Table, Text
from aquamotif._base.errors import InputError, TooLittleData
from aquamotif._base.threads import limited_to
from aquamotif.data import periods, wording
from aquamotif.data.flows import FlowUnit
from aquamotif.data.readings import MeterData, Readings, require_readings
from aquamotif.data.statistics import STATISTICS
from aquamotif.data.steps import Step
from aquamotif.studies.declaration import Context, NotApplicable, Study
from aquamotif.studies.night_steps import FEWEST_NIGHTS, NightStep, find_steps, latest_jump
from aquamotif.studies.result import Result, drawn

WINDOW = (2, 4)
"""The local hours between which customers use least."""
_MIN_NIGHTS = 14
_RECENT_NIGHTS = 28
"""Whole weeks, so that each weekday counts alike."""
_NOTABLE_RISE = 0.1
"""A yearly rise of less than this share of the median is within what seasons and meters do."""
_NIGHTS_FOR_A_CREEP = 365
"""A slope over less than a year may be a season's."""
_MOST_DRAWN = 12
_ZONES_FILE = "night_flows.csv"
_STEPS_FILE = "night_steps.csv"
_NIGHTS_FILE = "nights.csv"


@dataclass(frozen=True, repr=False, eq=False)
class NightFlows(Result):
    """The result of `night_flows`. Flows are in `unit` an hour."""

    nights: pd.DataFrame
    """Each zone's lowest hourly mean in each night's window."""
    zones: pd.DataFrame
    """Its `median`, that of the last 28 nights (`recent`), the median's share of the mean flow, and
    the `trend` a year (Theil-Sen, on weekly medians; from the same weeks a year apart if there are any)."""
    steps: pd.DataFrame
    """Each time that a `zone`'s night flow went to another level: its `date`, and the level `before` and `after`."""
    unit: str | None
    flow_unit: FlowUnit
    """In which sentences and pictures are."""
    window: str = ""
    """The hours of the night in words, if they are in UTC and so may be no night at all."""

    def findings(self) -> list[str]:
        shares = self.zones["share_of_mean"].dropna()
        span = (
            f"{shares.min():.0%} to {shares.max():.0%}"
            if len(shares) > 1
            else f"{shares.max():.0%}"
        )
        sentences = [f"Minimum night flow is {span} of the mean flow{self.window}."]
        if self.nights.count(axis=1).max() < FEWEST_NIGHTS:
            return [*sentences, f"Steps could not be looked for: they take {FEWEST_NIGHTS} nights."]
        lasting = self._lasting_rises()
        for step in lasting.itertuples():
            size, after, lately = map(
                self.flow_unit.words, (step.size, step.after, self.zones.loc[step.zone, "recent"])
            )
            sentences.append(
                f"In {_named(step.zone)} it stepped up by {size} on {wording.date(step.date)}, to {after}; "
                f"lately it is {lately}."
            )
        jumps = self.nights.apply(latest_jump, axis=1)
        for zone, jump in jumps[jumps > 0].sort_values(ascending=False).items():
            size = self.flow_unit.words(jump)
            sentences.insert(
                1,
                f"In {_named(zone)} the last few nights are {size} above those of three weeks before.",
            )
        if len(sentences) == 1:
            sentences.append("It has taken no step up that still holds.")
        if self.nights.shape[1] < _NIGHTS_FOR_A_CREEP:
            return sentences
        # A leak that grows slowly takes no step.
        growing = self.zones[self.zones["trend"] > _NOTABLE_RISE * self.zones["median"]]
        for zone, own in growing.drop(lasting["zone"], errors="ignore").iterrows():
            yearly = self.flow_unit.words(own["trend"])
            sentences.append(f"In {_named(zone)} it is creeping up by {yearly} each year.")
        return sentences

    def _lasting_rises(self) -> pd.DataFrame:
        """Return each zone's largest step up that has held ever since, the largest first."""
        rises = self.steps.assign(size=self.steps["after"] - self.steps["before"]).query("size > 0")
        has_held = []
        for step in rises.itertuples():
            since = self.nights.loc[step.zone, step.date :].dropna()
            lowest = since.rolling(min(_MIN_NIGHTS, len(since))).median().min()
            has_held.append(lowest > step.before + step.size / 2)
        return rises.loc[has_held].sort_values("size", ascending=False).drop_duplicates("zone")

    def plot(self, zone: str | None = None, *, ax: Any = None) -> Any:
        """Draw a zone's nights; by default the first's."""
        return drawn("night_flow", self, zone, ax=ax)

    def overview(self) -> pd.DataFrame:
        return self.zones


def _named(zone: str) -> str:
    return "the total" if zone == "total" else zone


def night_minima(block: Readings, window: tuple[int, int]) -> pd.DataFrame:
    hourly = block.resample("hour") if periods.seconds(block.interval) < 3600 else block
    times = hourly.times.tz_localize(None)
    inside = (times.hour - window[0]) % 24 < (window[1] - window[0]) % 24
    # A night is named after the day on which it ends.
    nights = (
        times[inside] + pd.Timedelta(hours=(24 - window[0]) * (window[0] > window[1]))
    ).normalize()
    return (
        pd.DataFrame(hourly.measured()[:, inside].T, nights.rename("date"), block.meters)
        .groupby("date")
        .min()
        .T
    )


NIGHT_MINIMA = Step("night_minima", night_minima)


def night_flows(
    readings: MeterData, window: tuple[int, int] = WINDOW, *, n_jobs: int | None = None
) -> NightFlows:
    """Return each zone's minimum night flow, its steps and its trend. A rise points to growing leakage.

    Parameters
    ----------
    readings : Readings
        The inflows of zones, hourly or finer. For customers' meters, pass their ``total()``.
    window : (int, int)
        The local hours from and until which it is night.
    n_jobs : int, optional
    """
    if not len(set(hours := check_counts("window", window, 0, 23))) == len(hours) == 2:
        raise InputError(f"window must be two different hours from 0 to 23, not {window!r}")
    if periods.seconds(require_readings(readings).interval) > 3600:
        raise TooLittleData(
            "this needs a reading every hour, and there is one every "
            f"{periods.in_words(readings.interval)}"
        )
    with limited_to(n_jobs):
        nights = readings.result(NIGHT_MINIMA.using(window=hours))
        statistics = readings.result(STATISTICS)
    if not nights.notna().any(axis=None):
        raise TooLittleData("this needs a measured night, and there is none")
    means = statistics["mean"] * 3600 / periods.seconds(readings.interval)
    zones = pd.DataFrame(
        {"median": nights.median(axis=1), "recent": nights.iloc[:, -_RECENT_NIGHTS:].median(axis=1)}
    )
    zones = zones.assign(
        share_of_mean=zones["median"] / means,
        trend=[_trend(row.dropna()) for _, row in nights.iterrows()],
    )
    clock = wording.clock_name(readings.times)
    in_words = f", from {hours[0]:02}:00 to {hours[1]:02}:00{clock}" if clock else ""
    found = [(zone, *step) for zone, own in nights.iterrows() for step in find_steps(own)]
    steps = pd.DataFrame(found, columns=["zone", *NightStep._fields])
    steps = steps.astype({"date": nights.columns.dtype, "before": float, "after": float})
    return NightFlows(nights, zones, steps, readings.unit, FlowUnit.of(readings), in_words)


def _trend(nights: pd.Series) -> float:
    from scipy.stats import theilslopes

    if len(nights) < _MIN_NIGHTS:
        return np.nan
    weeks = nights.groupby((nights.index - nights.index[0]).days // 7).median()
    # Comparing like weeks keeps the seasons out of it.
    yearly = (weeks.reindex(weeks.index + 52).to_numpy() - weeks).dropna()
    return float(
        yearly.median() if len(yearly) >= 8 else 52.18 * theilslopes(weeks, weeks.index).slope
    )


def _run(context: Context) -> NightFlows:
    if context.chosen.role == "zone":
        return night_flows(context.chosen)
    if context.inflow is None:
        raise NotApplicable("this needs a zone's inflow")
    return night_flows(context.readings.select(context.inflow))


def _section(study: NightFlows, context: Context) -> Section:
    zones = study.zones
    unit = study.flow_unit
    levels = zones.assign(
        **{name: zones[name] * unit.factor for name in ("median", "recent", "trend")}
    )
    names = {
        "median": f"median, {unit.name}",
        "recent": f"last {_RECENT_NIGHTS} nights, {unit.name}",
        "trend": f"trend a year, {unit.name}",
        "share_of_mean": "share of mean flow",
    }
    steps = study.steps[["zone", "date"]].assign(
        **{f"{name}, {unit.name}": study.steps[name] * unit.factor for name in ("before", "after")}
    )
    meaning = "Little water is used at night, so the lowest flow then is mostly leakage, and a rise points to more."
    if context.readings.supply != "water":
        meaning = "The lowest use at night is that of whatever is always on."
    drawn = zones.dropna(subset="median").index[:_MOST_DRAWN]
    plots = [Plot("night_flow", study, zone) for zone in drawn]
    blocks: list[Block] = [
        Text(" ".join([meaning, *study.findings()[:4]])),
        Picture(
            "Each night's lowest hour, the median over four weeks, and a line at each step.",
            plots,
            1.5,
            min(len(plots), 2),
        ),
    ]
    details: list[Block] = [
        Table(levels.rename(columns=names), _ZONES_FILE, ["share of mean flow"])
    ]
    if len(steps):
        details.append(Table(steps.sort_values("date", ascending=False), _STEPS_FILE))
    return Section(
        blocks=blocks,
        details=details,
        findings=study.findings()[:3],
        method=f"The lowest measured hour from {WINDOW[0]:02}:00 to {WINDOW[1]:02}:00"
        f"{wording.clock_name(context.readings.times)}. A step is a sudden change between the medians of two "
        "fortnights. The trend compares like weeks a year apart, or is a Theil\u2013Sen slope.",
        tables={_ZONES_FILE: zones, _STEPS_FILE: study.steps, _NIGHTS_FILE: study.nights.T},
        measures={
            _ZONES_FILE: dict.fromkeys(("median", "recent", "trend"), "flow"),
            _STEPS_FILE: dict.fromkeys(("before", "after"), "flow"),
            _NIGHTS_FILE: {"": "flow"},
        },
        summary=study.summary(),
    )


STUDY = Study(
    selects=True,
    title="Night flow",
    run=_run,
    section=_section,
    files=(_ZONES_FILE, _STEPS_FILE, _NIGHTS_FILE),
)
