"""Base demands, their patterns and their peaks, and the ways into a hydraulic model."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from aquamotif._base.checks import check_choice
from aquamotif._base.errors import InputError, Option
from aquamotif._base.files import PathLike, write_text
from aquamotif.data import units, wording
from aquamotif.studies.demand import epanet
from aquamotif.studies.demand import network as networks
from aquamotif.studies.result import Result, drawn

TOTAL = "total"
EVERYWHERE = "all"
_MOST_SENTENCES = 10


@dataclass(frozen=True, repr=False, eq=False)
class DemandPatterns(Result):
    """The result of `demand_patterns`. Rows are groups, or with `by` pairs of a group and a kind of day."""

    daily: pd.DataFrame
    """Multipliers with mean 1, by hour of the day."""
    weekly: pd.DataFrame
    """Multipliers with mean 1 over the whole week, by hour from Monday 00:00; NaN where no such day was read."""
    demands: pd.DataFrame
    """`n_meters`, `base_demand` and that `per_meter` (in `unit` an hour), and the highest multiplier of each
    averaged curve, `daily_curve_peak` and `weekly_curve_peak`. Most days pass those; see `peaks`."""
    peaks: pd.DataFrame
    """What was measured in the ``total`` and in each group: the `mean` in `unit` an hour, and over
    that the highest day (`max_day_factor`, on `max_day`) and its 99th percentile (`p99_day_factor`),
    and the same for hours."""
    meters: pd.DataFrame
    """Each meter's `group`, and its base demand over all days (`all`) or over each kind."""
    unit: str | None
    role: str
    remarks: tuple[str, ...]
    """Sentences on what was left out or could not be measured."""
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
        network: Any = None,
        pattern: str = "weekly",
        days: Any = None,
        hourly: bool = False,
        flow_units: str | None = None,
    ) -> Path:
        """Write a copy of an EPANET network that has these demands, and return its path.

        The copy keeps the network's units, pattern step, start and demand multiplier, and the
        engine delivers the measured water. Writing it again from the copy changes nothing.

        Parameters
        ----------
        path : path
            A new file, or one that is as this method wrote it. No other is replaced.
        junctions : Series, dict, DataFrame or "all", optional
            Each meter's junction, or a list of them over which its water is spread by their
            present demands. A DataFrame has the columns ``meter`` and ``junction``. Their demands
            are replaced, and the other junctions keep theirs. ``"all"``, the default with a
            network, spreads the water over every junction that has a demand.
        network : path or wntr WaterNetworkModel, optional
            It is not changed, and needs the extra ``aquamotif[wntr]``. Without one, only the
            sections [TIMES], [PATTERNS] and, with `junctions`, [DEMANDS] are written.
        pattern : {"weekly", "daily"}
            With a weekly one, the run begins on a Monday.
        days : optional
            With `by`, the kind of day to write.
        hourly : bool, default False
            Whether to shorten a pattern step of over an hour, which would average the peak away.
            The network's own patterns are rewritten to do as before.
        flow_units : str, optional
            Those of the sections without a network; by default ``"LPS"``.
        """
        check_choice("flow_units", flow_units, (None, *epanet.LITRES_PER_HOUR))
        if network is None:
            export = self._export(junctions, pattern, days)
            return write_text(
                path, epanet.sections(export, flow_units or "LPS", self.clock), epanet.is_our_file
            )
        if flow_units is not None:
            raise InputError(
                "a network is written in its own units; leave out ", Option("flow_units")
            )
        if junctions is None and self.role == "zone" and len(self.meters) > 1:
            raise InputError(
                "each zone supplies junctions of its own; name them with ", Option("junctions")
            )
        model = networks.open_network(network)
        self.to_wntr(
            model,
            EVERYWHERE if junctions is None else junctions,
            pattern=pattern,
            days=days,
            hourly=hourly,
        )
        return networks.write_network(model, path)

    def to_wntr(
        self,
        model: Any,
        junctions: Any = None,
        *,
        pattern: str = "weekly",
        days: Any = None,
        hourly: bool = False,
    ) -> dict[str, str]:
        """Change a WNTR model as `to_epanet` does its copy, and return each group's pattern id.

        Without `junctions`, only the patterns are added.
        """
        return networks.add_to_model(self._export(junctions, pattern, days), model, hourly)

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
        litres = self.meters[column] * units.factor(self.unit, "L")
        demands = litres.groupby([self._places(junctions), self.meters["group"]]).sum()
        return epanet.Export(multipliers, step, demands)

    def _places(self, junctions: Any) -> pd.Series:
        """Return each meter's `Place`."""
        if isinstance(junctions, str):
            check_choice("junctions", junctions, (EVERYWHERE,))
            return pd.Series([()] * len(self.meters), self.meters.index)
        if isinstance(junctions, pd.DataFrame):
            if not {"meter", "junction"} <= set(junctions.columns):
                raise InputError("a table of junctions needs the columns 'meter' and 'junction'")
            junctions = junctions.set_index("meter")["junction"]
        given = pd.Series(junctions).rename(index=str)
        if self.role != "zone" and given.dropna().index.has_duplicates:
            twice = given.index[given.index.duplicated()][0]
            raise InputError(
                f"meter {twice!r} has two junctions; to spread its water, give them as one list"
            )
        names = given.explode().dropna().convert_dtypes().astype(str)
        if len(lost := self.meters.index.difference(names.index)):
            raise InputError(
                f"{wording.plural(len(lost), 'meter')} such as {lost[0]!r} have no "
                "junction, and their water would be lost; give each one, or leave them "
                "out with readings.select"
            )
        places: dict[str, dict[str, None]] = {}
        for meter, name in names.items():
            places.setdefault(str(meter), {})[name] = None
        return pd.Series([tuple(places[meter]) for meter in self.meters.index], self.meters.index)

    def findings(self) -> list[str]:
        bases = self.demands["base_demand"]
        each = [
            self._sentence(
                f"Demand of {' on '.join(name) if isinstance(name, tuple) else name}",
                bases[name],
                self.daily.loc[name],
                name,
            )
            for name in bases.nlargest(_MOST_SENTENCES).index
        ]
        if self.daily.index.nlevels > 1:
            return [*each, f"Over all days: {self._peak_words(TOTAL)}".strip(), *self.remarks]
        weights = bases / bases.sum() if bases.sum() else bases + 1 / len(bases)
        whole = self._sentence("Demand", bases.sum(), self.daily.mul(weights, axis=0).sum(), TOTAL)
        first = " ".join([whole, *self.remarks])
        return [first, *each] if len(bases) > 1 else [first]

    def _sentence(self, who: str, base: float, day: pd.Series, name: object) -> str:
        text = f"{who} averages {wording.volume(24 * base, self.unit)} a day"
        if len(day) > 1:
            text += f", and its average day is busiest at {day.idxmax():02}:00{self.clock}"
        return f"{text}. {self._peak_words(name)}".strip()

    def _peak_words(self, name: object) -> str:
        if isinstance(name, tuple) or name not in self.peaks.index:
            return ""
        peaks, parts = self.peaks.loc[name], []
        if pd.notna(day := peaks["max_day"]):
            parts.append(
                f"highest day was {peaks['max_day_factor']:.2f} times the mean ({wording.date(day)})"
            )
        if pd.notna(hour := peaks.get("max_hour")):
            when = f"{wording.date(hour)}, {hour:%H:%M}{self.clock}"
            parts.append(f"highest hour was {peaks['max_hour_factor']:.2f} times the mean ({when})")
        return f"The {', and the '.join(parts)}." if parts else ""

    def plot(self, *, ax: Any = None) -> Any:
        """Draw the multipliers."""
        return drawn(
            "demand", self, "daily" if self.weekly.isna().any(axis=None) else "weekly", ax=ax
        )

    def overview(self) -> pd.DataFrame:
        return self.demands
