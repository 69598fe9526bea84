"""What the coming days will use."""

import re
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from aquamotif._base.checks import check_count
from aquamotif._base.errors import Option, TooLittleData
from aquamotif._base.memory import require_memory
from aquamotif._base.threads import limited_to
from aquamotif.data import periods, wording
from aquamotif.data.flows import FlowUnit
from aquamotif.data.periods import DAY, WEEK, Interval
from aquamotif.data.readings import MeterData, Readings, require_readings
from aquamotif.data.steps import rows_of
from aquamotif.data.weather import Weather
from aquamotif.expected.base import known_volumes
from aquamotif.expected.forecasting import Effort, Outlook, look_ahead, n_tried_columns
from aquamotif.expected.timeline import DaysOff, Timeline
from aquamotif.io.weather import read_weather
from aquamotif.studies.calendars import lacking_holidays, on_local_clock
from aquamotif.studies.forecast.result import Forecast
from aquamotif.studies.rates import weather_response
from aquamotif.studies.result import require_enough

MOST_LEARNED = 100
"""More series than these get the base alone, a block at a time."""
_TAUGHT_IN_ALL = 280_000
_MOST_TAUGHT = 28_000
_TRIED_IN_ALL = 50_000
_MOST_TRIED = 5_000
_FEWEST_TRIED = 1_000
"""The pairs of origin and target, in all and for one series. Accuracy hardly grows beyond them."""
_DAYS_OR_WEEKS = re.compile(r"(?i)(?<![a-z])[dw]")
_FEWEST_DAYS = 14
_FEWEST_PERIODS = 6
_LONGEST_MEMORY = 4 * 52 * WEEK
_MEMORY_OF_THE_BASE = 9 * WEEK
"""Before the backtest, the base alone needs no more of the past than this."""
_FEWEST_SHOWN_HORIZONS = 2
_MOST_NAMED = 24
_UNUSUAL_CHANGE = 0.2
_UNUSUAL_MISSES = 4
"""A last day is unusual if it lies that share from its base, and so many times the usual miss."""


@dataclass(frozen=True, kw_only=True)
class _Plan:
    """What is the same for all blocks."""

    timeline: Timeline
    """Of the past that is used, and then of the forecast."""
    n_past: int
    weather: Weather | None
    effort: Effort
    seed: int


def forecast(
    readings: MeterData,
    horizon: Any = "7D",
    *,
    weather: Any = None,
    country: str | None = None,
    holidays: Any = None,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> Forecast:
    """Forecast each zone's or meter's use, from where the readings end.

    The base is the median of the last four like days, with holidays as Sundays. For up to 100 series,
    a model then predicts what that leaves. It is used for a series only if it beats the base in a
    backtest on the last eight weeks, which also gives the band.

    Parameters
    ----------
    readings : Readings or the result of `summarize`
        At least two weeks or six longer periods, and twice the horizon. For the sum of some
        customers, pass their ``total()``.
    horizon : str or Timedelta, default "7D"
        It is rounded up to whole intervals. Days are those of the clock, so "7D" and "168h" differ
        by an hour when that changes.
    weather : path or DataFrame, optional
        A table by time with ``temperature``, ``rain`` or both. Where it runs past the readings, it
        is taken as the weather's forecast.
    country : str, optional
        A code such as ``"IT"`` or ``"ES-VC"``, for holidays, weekends, and the local clock of
        readings that are in UTC.
    holidays : list of dates, optional
        More days off, such as ``["2024-11-03"]``.
    random_state : int, default 0
    n_jobs : int, optional
        By default every core is used.

    Returns
    -------
    Forecast

    Examples
    --------
    >>> days = pd.date_range("2024-01-01", periods=28)
    >>> litres = pd.DataFrame([[100, 100, 100, 100, 100, 60, 50] * 4], ["school"], days)
    >>> forecast(Readings(litres), holidays=["2024-01-31"]).expected.loc["school"].tolist()
    [100.0, 100.0, 50.0, 100.0, 100.0, 60.0, 50.0]
    """
    days_off = DaysOff.of(country, holidays)
    seed = check_count("random_state", random_state, 0)
    readings = on_local_clock(require_readings(readings), country)
    with limited_to(n_jobs):
        return make_forecast(readings, horizon, read_weather(weather, readings), days_off, seed)


def make_forecast(
    readings: MeterData, horizon: Any, weather: Weather | None, days_off: DaysOff, seed: int
) -> Forecast:
    """Do the work of `forecast`, with arguments that are checked already."""
    future = _future(readings, horizon)
    require_memory(3 * 8 * len(readings) * len(future), "the forecast", "pass a shorter horizon")
    is_learned = len(readings) <= MOST_LEARNED
    plan = _plan(readings, future, weather, days_off, is_learned, seed)
    task = partial(_forecast_block, plan)
    parts = [task(readings.load())] if is_learned else list(readings.map_blocks(task))
    tables = {
        name: rows_of(pd.concat([part[name] for part in parts]), readings.meters)
        for name in parts[0]
    }
    expected = tables["expected"]
    if expected.isna().all(axis=None):
        raise TooLittleData("this needs a recent reading, and no meter has one")
    lacking = expected.index[expected.isna().any(axis=1)]
    with_weather = weather is not None and is_learned
    return Forecast(
        expected=expected,
        lower=(expected - tables["margins"]).clip(lower=0),
        upper=expected + tables["margins"],
        set_aside=pd.Series("it has too few recent readings", lacking, object, "set_aside"),
        unit=readings.unit,
        settings={
            "horizon": periods.in_words(periods.as_interval(horizon)),
            "country": days_off.country,
            "seed": seed,
            "noun": "zone" if readings.role == "zone" else "meter",
            "remarks": [
                *_on_the_latest(tables["errors"], tables["latest"]),
                *_remarks(plan, weather, days_off, is_learned),
            ],
        },
        _interval=readings.interval,
        _recent=tables["recent"],
        _errors=tables["errors"],
        _response=weather_response(readings, weather, days_off)
        if weather and with_weather
        else None,
        _flow=FlowUnit.of(readings),
        _daily_flow=FlowUnit.of(readings, "day"),
    )


def _future(readings: MeterData, horizon: Any) -> pd.DatetimeIndex:
    """Return the starts of the intervals to forecast."""
    span = periods.as_interval(horizon)
    interval = readings.interval
    step = periods.seconds(interval)
    n_past = len(readings.times)
    if step <= periods.seconds(DAY):
        require_enough(round(n_past * step / periods.seconds(DAY)), _FEWEST_DAYS, "days")
    else:
        require_enough(n_past, _FEWEST_PERIODS, wording.several(periods.in_words(interval)))
    count = -(-periods.seconds(span) // step)
    if 2 * (count - 1) > n_past:
        raise TooLittleData(
            "a forecast takes readings of twice its horizon, to be tried on; pass a shorter ",
            Option("horizon"),
        )
    start = readings.edges[-1]
    is_in_days = isinstance(horizon, str) and _DAYS_OR_WEEKS.search(horizon)
    if is_in_days or periods.months(span) or step > 3600:
        end = periods.on_clock(pd.DatetimeIndex([start.tz_localize(None) + span]), start.tz)[0]
    else:
        end = start + span
    times = _following(start, interval, count + 1 + 3600 // step).as_unit(readings.times.unit)
    return times[times < end]


def _following(start: pd.Timestamp, interval: Interval, count: int) -> pd.DatetimeIndex:
    if periods.seconds(interval) <= 3600:
        return pd.date_range(start, periods=count, freq=interval, name="time")
    walls = pd.date_range(start.tz_localize(None), periods=count, freq=interval, name="time")
    return periods.on_clock(walls, start.tz)


def _plan(
    readings: MeterData,
    future: pd.DatetimeIndex,
    weather: Weather | None,
    days_off: DaysOff,
    is_learned: bool,
    seed: int,
) -> _Plan:
    n_past = len(readings.times)
    timeline = Timeline.of(readings.times.append(future), readings.interval, days_off)
    n_needed = max(timeline.columns_in(_LONGEST_MEMORY), _FEWEST_PERIODS, 3 * len(future))
    if not is_learned and not timeline.is_yearly:
        n_tried = n_tried_columns(timeline, n_past)
        n_needed = max(n_tried + timeline.columns_in(_MEMORY_OF_THE_BASE), 3 * len(future))
    first = max(n_past - n_needed, 0)
    effort = Effort(
        n_taught=min(_TAUGHT_IN_ALL // len(readings), _MOST_TAUGHT) if is_learned else 0,
        n_tried=int(np.clip(_TRIED_IN_ALL // len(readings), _FEWEST_TRIED, _MOST_TRIED)),
    )
    return _Plan(
        timeline=timeline.part(slice(first, None)),
        n_past=n_past - first,
        weather=weather if is_learned else None,
        effort=effort,
        seed=seed,
    )


def _forecast_block(plan: _Plan, block: Readings) -> dict[str, pd.DataFrame]:
    block = block.select(start=plan.timeline.times[0])
    past = known_volumes(block)
    if block.role == "customer":
        # A customer that has been silent throughout the backtest has left, or has another meter.
        n_tried = n_tried_columns(plan.timeline, plan.n_past)
        has_left = np.isnan(block.cells()[0][:, -n_tried:]).all(axis=1, keepdims=True)
        past = np.where(has_left, np.nan, past)
    n_known = (~np.isnan(past)).sum(axis=1, keepdims=True)
    past = np.where(n_known < min(plan.timeline.columns_in(WEEK), plan.n_past // 2), np.nan, past)
    outlook = look_ahead(past, plan.timeline, plan.weather, plan.effort, plan.seed)
    future = plan.timeline.times[plan.n_past :]
    n_shown = max(_FEWEST_SHOWN_HORIZONS * len(future), 4 * _FEWEST_PERIODS)
    return {
        "expected": pd.DataFrame(outlook.expected, block.meters, future),
        "margins": pd.DataFrame(outlook.margins, block.meters, future),
        "recent": block.volumes.iloc[:, -n_shown:].copy(),
        "latest": pd.DataFrame({"change": outlook.latest_change}, block.meters),
        "errors": _errors_table(outlook, block.meters, plan.timeline.is_yearly),
    }


def _errors_table(outlook: Outlook, meters: pd.Index, is_yearly: bool) -> pd.DataFrame:
    errors = outlook.errors
    columns = {
        "used": np.where(outlook.is_learned, "model", "base"),
        "error": np.where(outlook.is_learned, errors["model"], errors["base"]),
        "model": errors["model"],
        "base": errors["base"],
        "last_year" if is_yearly else "last_week": errors["naive"],
        "mean_use": outlook.mean_use,
    }
    return pd.DataFrame(columns, meters)


def _on_the_latest(errors: pd.DataFrame, latest: pd.DataFrame) -> list[str]:
    """Name the few series whose last day is missing or unusual. Among many homes some always are."""
    if len(errors) > _MOST_NAMED:
        return []
    sentences = []
    usual = errors["base"] / errors["mean_use"]
    for meter, change in latest["change"].items():
        who = "the total" if meter == "total" else meter
        if np.isnan(change):
            sentences.append(
                f"The latest readings of {who} are missing, so its forecast rests on earlier ones."
            )
        elif abs(change) > max(_UNUSUAL_CHANGE, _UNUSUAL_MISSES * usual[meter]):
            way = "above" if change > 0 else "below"
            sentences.append(
                f"The latest readings of {who} are {abs(change):.0%} {way} the usual. If that lasts, its "
                "forecast is too near the usual."
            )
    return sentences


def _remarks(
    plan: _Plan, weather: Weather | None, days_off: DaysOff, is_learned: bool
) -> list[str]:
    remarks = lacking_holidays(plan.timeline.times, days_off.country)
    if weather is None:
        return remarks
    if not is_learned or plan.timeline.is_yearly:
        why = "readings longer than a day" if is_learned else f"more than {MOST_LEARNED} meters"
        return [*remarks, f"The weather is not used in a forecast of {why}."]
    last = weather.hours.dropna(how="all").index[-1]
    if last < plan.timeline.times[-1].tz_localize(None).floor("h"):
        remarks.append(
            f"The weather ends on {wording.date(last)}, so that of the last weeks is assumed from then on."
        )
    return remarks
