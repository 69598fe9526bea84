"""The result of `forecast`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from aquamotif._base.errors import InputError
from aquamotif.data import periods, wording
from aquamotif.data.flows import FlowUnit
from aquamotif.data.periods import Interval
from aquamotif.expected.response import Response
from aquamotif.studies.result import Result, drawn

_MOST_SAID = 12


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Forecast(Result):
    """The result of `forecast`.

    Attributes
    ----------
    expected, lower, upper : DataFrame
        Volumes, with a row for each meter and a column for each coming interval. The band from
        `lower` to `upper` holds 80% of single intervals, so its sums are no band for a sum.
    set_aside : Series
        Why a meter has no forecast.
    unit : str or None
    settings : dict
    """

    expected: pd.DataFrame
    lower: pd.DataFrame
    upper: pd.DataFrame
    set_aside: pd.Series
    unit: str | None
    settings: dict[str, Any]
    _interval: Interval
    _recent: pd.DataFrame
    _errors: pd.DataFrame
    _response: Response | None
    _flow: FlowUnit
    _daily_flow: FlowUnit

    @property
    def weather(self) -> pd.DataFrame | None:
        """How each meter's use goes with the weather, if that was given.

        It has the `threshold` in °C; the volume an hour that each degree above it adds (`warm`), each
        degree below it (`cold`), and each mm of `rain` in three days; and a `description`.
        """
        response = self._response
        if response is None:
            return None
        words = [response.describe(meter, self._daily_flow) for meter in response.table.index]
        return response.table.assign(description=words)

    def backtest(self) -> pd.DataFrame:
        """Return the errors of forecasts that were made from each day of the readings' last weeks.

        Returns
        -------
        DataFrame
            For each meter, which forecast is `used` and its `error`. Then the mean absolute error in
            an interval of the `model`, of its `base`, and of "same as `last_week`" (`last_year` for
            weeks and months), beside the `mean_use`. The model never saw those weeks.
        """
        return self._errors.copy()

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each meter and time, with `expected`, `lower` and `upper`."""
        index = pd.MultiIndex.from_product([self.expected.index, self.expected.columns])
        tables = {"expected": self.expected, "lower": self.lower, "upper": self.upper}
        return pd.DataFrame({name: own.to_numpy().ravel() for name, own in tables.items()}, index)

    def curves(self, meter: str | None = None) -> pd.DataFrame:
        """Return one meter's latest `measured` flows, and then its `expected`, `lower` and `upper` ones.

        Parameters
        ----------
        meter : str, optional
            By default the first.

        Returns
        -------
        DataFrame
            By time. Its ``attrs`` have the `meter`, the `unit` and the `interval`.
        """
        meter = self.expected.index[0] if meter is None else str(meter)
        if meter not in self.expected.index:
            raise InputError(f"there is no meter {meter!r}")
        tables = {
            "measured": self._recent,
            "expected": self.expected,
            "lower": self.lower,
            "upper": self.upper,
        }
        volumes = pd.DataFrame({name: table.loc[meter] for name, table in tables.items()})
        hours = np.diff(periods.to_seconds(periods.edges_of(volumes.index, self._interval))) / 3600
        flows = volumes.mul(self._flow.factor / hours, axis=0)
        flows.attrs = {"meter": meter, "unit": self._flow.name, "interval": self._interval}
        return flows

    def findings(self) -> list[str]:
        noun = self.settings["noun"]
        sentences = [self._headline(), *self._accuracy()]
        if self._response is not None:
            sentences += self._on_weather()
        if len(self.set_aside):
            sentences.append(
                f"No forecast is made for {wording.plural(len(self.set_aside), noun)} with too few recent readings."
            )
        return sentences + self.settings["remarks"]

    def plot(self, meter: str | None = None, *, ax: Any = None) -> Any:
        """Draw a meter's forecast; by default the first's."""
        return drawn("forecast", self, meter, ax=ax)

    def overview(self) -> pd.DataFrame:
        return pd.DataFrame({"expected": self.expected.sum(axis=1, min_count=1)}).join(self._errors)

    def _subject(self, meter: str) -> str:
        return "The total" if meter == "total" else meter

    def _headline(self) -> str:
        totals = self.expected.sum(axis=1, min_count=1).dropna()
        edges = periods.edges_of(self.expected.columns, self._interval)
        are_whole_days = (edges[[0, -1]] == edges[[0, -1]].normalize()).all()
        step = (
            max(self._interval, periods.DAY, key=periods.seconds)
            if are_whole_days
            else periods.HOUR
        )
        who = f"{self._subject(totals.index[0])} is"
        if len(totals) > 1:
            who = f"The {wording.plural(len(totals), self.settings['noun'])} are"
        volume = wording.volume(totals.sum(), self.unit)
        return f"{who} expected to use {volume}, {wording.dates(edges[0], edges[-1], step)}."

    def _accuracy(self) -> list[str]:
        naive = "last_week" if "last_week" in self._errors else "last_year"
        errors = self._errors.dropna(subset="error")
        if not errors["mean_use"].sum() > 0:
            return []
        share = errors["error"].sum() / errors["mean_use"].sum()
        interval = periods.in_words(self._interval)
        sentence = f"Tried on the latest readings, the mean error in single {wording.several(interval)} was {share:.1%}"
        compared = errors.dropna(subset=naive)
        if compared["mean_use"].sum() > 0:
            naive_share = compared[naive].sum() / compared["mean_use"].sum()
            sentence += f", against {naive_share:.1%} for “same as {naive.replace('_', ' ')}”"
        return [f"{sentence}."]

    def _on_weather(self) -> list[str]:
        table = self.weather
        described = {} if table is None else table.loc[table["description"] != "", "description"]
        if not len(described):
            return ["Use does not clearly depend on the weather."]
        said = list(described.items())[:_MOST_SAID]
        return [f"{self._subject(meter)} uses {words}." for meter, words in said]
