"""What to put in the hydraulic model."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from aquamotif._base.checks import check_choice
from aquamotif._base.errors import InputError, TooLittleData
from aquamotif._base.files import PathLike, write_text
from aquamotif._base.threads import limited_to
from aquamotif.data import periods, units, wording
from aquamotif.data.readings import TALLY, MeterData, require_readings
from aquamotif.data.statistics import SERVICE_SHARES
from aquamotif.preprocessing.profiles import slot_codes, slot_rates_step, week_step
from aquamotif.studies.calendars import calendar
from aquamotif.studies.demand import epanet
from aquamotif.studies.result import Result

UNASSIGNED = "unassigned"


@dataclass(frozen=True, repr=False, eq=False)
class DemandPatterns(Result):
    """The result of `demand_patterns`. Rows are groups, or with `by` pairs of a group and a kind of day."""

    daily: pd.DataFrame
    """Multipliers with mean 1, by hour of the day."""
    weekly: pd.DataFrame
    """Multipliers with mean 1 over the whole week, by hour from Monday 00:00; NaN where no such day was read."""
    demands: pd.DataFrame
    """`n_meters`, `base_demand` and that `per_meter` (in `unit` an hour), and the daily and weekly peak factors."""
    meters: pd.DataFrame
    """Each meter's `group`, and its base demand over all days (`all`) or over each kind."""
    unit: str | None
    clock: str = ""
    """What follows each hour in words: UTC, if they are not those of the local clock."""

    def unmonitored(self, counts: pd.Series | Mapping[Any, float]) -> pd.DataFrame:
        """Return the demand of connections without a meter, from how many there are in each group.

        Each is taken to use what its group's meters do on average. The table has the form of
        `weekly`, in `unit` an hour.
        """
        numbers = pd.to_numeric(pd.Series(counts), errors="coerce").rename(index=str)
        groups = self.demands.index.get_level_values("group")
        if len(unknown := numbers.index.difference(groups)) or not (numbers >= 0).all():
            raise InputError(
                f"there is no group {unknown[0]!r}"
                if len(unknown)
                else "counts must be numbers of at least 0"
            )
        scale = self.demands["per_meter"] * numbers.reindex(groups).to_numpy()
        return self.weekly.mul(scale, axis=0)[scale.notna()]

    def to_epanet(
        self,
        path: PathLike,
        junctions: Any = None,
        *,
        pattern: str = "weekly",
        flow_units: str = "LPS",
        days: Any = None,
    ) -> Path:
        """Write the sections of an EPANET input file: [TIMES], [PATTERNS] and, with `junctions`, [DEMANDS].

        Each group has one pattern, whose id is made from its name; a comment gives both. The
        pattern step is set for the whole model, and [DEMANDS] replaces a junction's own demand.

        Parameters
        ----------
        path : path
            A new file, or one that this method wrote. A network is never replaced.
        junctions : Series, dict or DataFrame, optional
            Each meter's junction; a DataFrame has the columns ``meter`` and ``junction``.
        pattern : {"weekly", "daily"}
            A weekly pattern begins on Monday at 00:00.
        flow_units : str
            Those of the model, as its [OPTIONS] name them.
        days : optional
            With `by`, the kind of day to write.
        """
        check_choice("flow_units", flow_units, epanet.LITRES_PER_HOUR)
        text = epanet.sections(self._export(junctions, pattern, days), flow_units, self.clock)
        return write_text(path, text, epanet.is_our_file)

    def to_wntr(
        self, model: Any, junctions: Any = None, *, pattern: str = "weekly", days: Any = None
    ) -> dict[str, str]:
        """Add the patterns to a WNTR model and replace its junctions' demands. Return each group's pattern id.

        The patterns follow the model's own pattern step, pattern start and starting clock time.
        """
        return epanet.add_to_model(self._export(junctions, pattern, days), model)

    def _export(self, junctions: Any, pattern: str, days: Any) -> epanet.Export:
        check_choice("pattern", pattern, ("weekly", "daily"))
        multipliers, kinds = (
            self.weekly if pattern == "weekly" else self.daily,
            self.meters.columns[1:],
        )
        column = "all" if multipliers.index.nlevels == 1 else str(days)
        if column not in kinds or (days is not None and multipliers.index.nlevels == 1):
            raise InputError(
                f"days= must be one of {list(kinds)}"
                if multipliers.index.nlevels > 1
                else "days= needs patterns made with by="
            )
        if multipliers.index.nlevels > 1:
            multipliers = multipliers.xs(column, level=1)
        if multipliers.isna().any(axis=None):
            raise InputError(
                "the readings do not cover every hour of such a pattern; try pattern='daily'"
            )
        step = 24 // self.daily.shape[1] * 3600
        if junctions is None:
            return epanet.Export(multipliers, step, None)
        if isinstance(junctions, pd.DataFrame):
            if not {"meter", "junction"} <= set(junctions.columns):
                raise InputError("a table of junctions needs the columns 'meter' and 'junction'")
            junctions = junctions.set_index("meter")["junction"]
        at = pd.Series(junctions).convert_dtypes().dropna().astype(str).rename(index=str)
        if at.index.has_duplicates:
            raise InputError(f"meter {at.index[at.index.duplicated()][0]!r} has two junctions")
        if len(lost := self.meters.index.difference(at.index)):
            raise InputError(
                f"{wording.plural(len(lost), 'meter')} such as {lost[0]!r} have no "
                "junction, and their water would be lost; give each one, or leave them "
                "out with readings.select"
            )
        litres = self.meters[column] * units.factor(self.unit, "L")
        return epanet.Export(
            multipliers,
            step,
            litres.groupby([at[litres.index].rename("junction"), self.meters["group"]]).sum(),
        )

    def findings(self) -> list[str]:
        def sentence(who: str, base: float, day: pd.Series) -> str:
            volume = wording.volume(24 * base, self.unit)
            if len(day) == 1:
                return f"{who} averages {volume} a day."
            return (
                f"{who} averages {volume} a day, and peaks at {day.max():.2f} times its mean "
                f"at {day.idxmax():02}:00{self.clock}."
            )

        bases = self.demands["base_demand"]
        names = [
            (name, " on ".join(name) if isinstance(name, tuple) else name)
            for name in bases.nlargest(10).index
        ]
        each = [
            sentence(f"Demand of {who}", bases[name], self.daily.loc[name]) for name, who in names
        ]
        if self.daily.index.nlevels > 1:
            return each
        weights = bases / bases.sum() if bases.sum() else bases + 1 / len(bases)
        return [
            sentence("Demand", bases.sum(), self.daily.mul(weights, axis=0).sum()),
            *each * (len(bases) > 1),
        ]

    def overview(self) -> pd.DataFrame:
        return self.demands


def demand_patterns(
    readings: MeterData,
    groups: pd.Series | Mapping[Any, Any] | None = None,
    *,
    by: str | pd.Series | None = None,
    n_jobs: int | None = None,
) -> DemandPatterns:
    """Make multipliers and base demands whose product gives back the measured volume.

    They come from summed volumes, with each meter's gaps filled from its own typical hour.

    Parameters
    ----------
    readings : Readings
    groups : Series or dict, optional
        Each meter's group, such as the `labels` of `annual_segments`. Those without one make the
        group "unassigned". By default all meters are one group, or each zone its own.
    by : {"season", "day_type"} or Series by date, optional
        Make patterns for each kind of day, such as the `labels` of `daily_patterns`. Its `days`
        have the seasons and day types of other calendars.
    n_jobs : int, optional

    Examples
    --------
    >>> from aquamotif.datasets import make_town
    >>> demand_patterns(make_town(20, 28).readings).weekly.shape
    (1, 168)
    """
    step = week_step(require_readings(readings))
    if groups is None:
        of_meter = (
            readings.meters.to_series()
            if readings.role == "zone"
            else pd.Series("total", readings.meters)
        )
    elif (of_meter := readings.align(groups)).isna().all():
        raise InputError(f"none of the meters has a group; their ids begin {readings.meters[0]!r}")
    codes, names = pd.factorize(of_meter, sort=groups is not None)
    names = pd.Index([*map(str, names), *[UNASSIGNED] * bool((codes < 0).any())], name="group")
    day_parts, kinds = _kinds_of_day(readings, by)
    with limited_to(n_jobs):
        rates = readings.result(slot_rates_step(readings, day_parts))
        presence = _presence(readings)
    read = rates.notna().all(axis=1).to_numpy()
    per_day = 86_400 // step
    if not read.any() or len(set(rates.columns % per_day)) < per_day:
        raise TooLittleData("this needs a whole day of readings")
    rates, of_meter = rates[read], pd.Series(names[codes], readings.meters, name="group")[read]

    presence = presence[read]
    rates = rates.mul(presence, axis=0)

    hours = (
        pd.Series(np.diff(periods.to_seconds(readings.edges)) / 3600)
        .groupby(slot_codes(readings.times, step, day_parts))
        .sum()
    )
    sums = rates.groupby(of_meter).sum().reindex(names.unique()).dropna()
    meters, daily, weekly, demands = of_meter.to_frame(), {}, {}, {}
    for part, kind in enumerate(kinds):
        slots = rates.columns[rates.columns // (7 * per_day) == part]
        weights, own = hours[slots], sums[slots]
        meters[kind] = rates[slots].to_numpy() @ (weights / weights.sum()).to_numpy()
        of_day = (own * weights).T.groupby(slots % per_day).sum().T / weights.groupby(
            slots % per_day
        ).sum()
        daily[kind], weekly[kind] = (
            _multipliers(of_day, per_day, step),
            _multipliers(own.set_axis(slots % (7 * per_day), axis=1), 7 * per_day, step),
        )
        table = (
            meters.groupby("group")[kind]
            .agg(n_meters="size", base_demand="sum")
            .reindex(sums.index)
        )
        demands[kind] = table.assign(
            per_meter=table["base_demand"] / presence.groupby(of_meter).sum(),
            daily_peak_factor=daily[kind].max(axis=1),
            weekly_peak_factor=weekly[kind].max(axis=1),
        )
    tables = [
        parts["all"] if by is None else pd.concat(parts, names=["days"]).swaplevel().loc[sums.index]
        for parts in (daily, weekly, demands)
    ]
    return DemandPatterns(
        tables[0], tables[1], tables[2], meters, readings.unit, wording.clock_name(readings.times)
    )


def _presence(readings: MeterData) -> pd.Series:
    """Return how much of a customer each meter is: less than one if it replaced another, or was replaced."""
    shares = readings.result(SERVICE_SHARES)["in_service"]
    if readings.role == "zone" or not shares.between(0, 1, "neither").any():
        return 0 * shares + 1
    tally = readings.result(TALLY)
    return shares + (1 - shares) * np.average(tally.unmetered_share(), weights=tally.n_outside)


def _kinds_of_day(readings: MeterData, by: Any) -> tuple[tuple[int, ...] | None, list[str]]:
    if by is None:
        return None, ["all"]
    dates = readings.times.tz_localize(None).normalize().unique()
    if isinstance(by, str):
        check_choice("by", by, ("season", "day_type"))
        by = calendar(dates)[by]
    if (
        not isinstance(by, pd.Series)
        or not isinstance(by.index, pd.DatetimeIndex)
        or by.index.has_duplicates
    ):
        raise InputError(
            "by must be 'season', 'day_type', or a Series with one label for each date"
        )
    parts, kinds = pd.factorize(by.tz_localize(None).reindex(dates), sort=True)
    if not len(kinds):
        raise InputError("by has none of the readings' dates")
    return tuple(parts.tolist()), [
        f"{kind} days" if kind == "group" else str(kind) for kind in kinds
    ]


def _multipliers(rates: pd.DataFrame, n_slots: int, step: int) -> pd.DataFrame:
    """Divide each row by its mean. A group with no use gets ones, since its base demand is 0."""
    means = rates.mean(axis=1)
    scaled = rates.div(means, axis=0).where(means > 0, 1.0, axis=0).reindex(columns=range(n_slots))
    return scaled.set_axis(pd.Index(scaled.columns * step // 3600, name="hour"), axis=1)
