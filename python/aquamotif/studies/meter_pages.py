"""What the report tells of one meter. It could go to that customer, so it names no other meter."""

import numpy as np
import pandas as pd

from aquamotif._base.document import MeterPages
from aquamotif._base.errors import SourceGone, TooLittleData
from aquamotif.data import periods, wording
from aquamotif.data.flows import FlowUnit
from aquamotif.data.statistics import STATISTICS
from aquamotif.data.volumes_by import volumes_by
from aquamotif.studies.alerts.kind import BETWEEN_IDS
from aquamotif.studies.alerts.kinds import BY_NAME
from aquamotif.studies.declaration import Context
from aquamotif.studies.means import at_least
from aquamotif.studies.rates import Rates

_MOST_PERIODS = 1100
"""Three years of days."""
_FOR_THE_UTILITY = ("duplicate", "unusual")


def meter_pages(context: Context) -> MeterPages:
    readings = context.readings
    interval = at_least(periods.DAY, readings)
    rates = _rates(context).iloc[:, -_MOST_PERIODS:]
    unit = FlowUnit.of(readings, "day").suited_to(rates[:1000].mean(axis=1).median())
    edges = periods.edges_of(rates.columns, interval) if rates.shape[1] else readings.edges[:0]
    return MeterPages(
        facts=_facts(context),
        curves=rates,
        factor=unit.factor,
        edges=edges,
        unit=unit.name,
        cases=_cases(context.results.get("alerts")),
    )


def _rates(context: Context) -> pd.DataFrame:
    """Return the use an hour in each whole day. Without the sums, days that are mostly estimated are gaps."""
    readings = context.readings
    sums = volumes_by(readings, periods.DAY)
    if sums is None:
        try:
            return Rates.of(context.chosen).table
        except (SourceGone, TooLittleData):
            return pd.DataFrame(index=readings.meters[:0])
    edges = periods.edges_of(sums.columns, at_least(periods.DAY, readings))
    is_whole = (edges[:-1] >= readings.edges[0]) & (edges[1:] <= readings.edges[-1])
    return (sums / (np.diff(periods.to_seconds(edges)) / 3600)).loc[:, is_whole]


def _facts(context: Context) -> pd.DataFrame:
    readings = context.readings
    statistics = readings.result(STATISTICS)
    span = wording.dates(readings.edges[0], readings.edges[-1], periods.DAY)
    facts = {
        f"Use, {span}": statistics["volume"].map(
            lambda own: wording.volume(own, readings.unit), na_action="ignore"
        ),
        "Share of the time that was measured": statistics["measured"].map("{:.0%}".format),
    }
    if (segments := context.results.get("segments")) is not None and len(segments.groups) > 1:
        names = {
            group.Index: f"{group.Index}, of {wording.plural(group.size, 'meter')}: {group.description}"
            for group in segments.groups.itertuples()
        }
        facts["Group"] = segments.labels.astype(object).map(names).fillna("none")
    table = pd.DataFrame(facts, readings.meters)
    if context.attributes is None:
        return table
    return pd.concat(
        [table, context.attributes.astype(object).map(str, na_action="ignore").rename(columns=str)],
        axis=1,
    )


def _cases(alerts: pd.DataFrame | None) -> pd.DataFrame:
    if alerts is None:
        return pd.DataFrame(columns=["meter", "start", "end", "text"])
    own = alerts[~alerts["kind"].isin(_FOR_THE_UTILITY)]
    is_shared = own["meters"] != ""
    members = own["meters"].str.split(BETWEEN_IDS).where(is_shared, own["meter"])
    own = own.assign(meter=members, text=[_case_in_words(case) for case in own.itertuples()])
    return (
        pd.DataFrame(own).explode("meter")[["meter", "start", "end", "text"]].sort_values("start")
    )


def _case_in_words(case: pd.Series) -> str:
    noun = BY_NAME[case.kind].noun.capitalize()
    when = f"since {wording.date(case.start)}"
    if not case.ongoing:
        when = wording.dates(case.start, max(case.end, case.start + periods.HOUR), periods.DAY)
    if case.meters:
        return f"{noun}, {when}, on many meters at once."
    if np.isnan(case.volume):
        return f"{noun}, {when}: {case.reason}."
    return f"{noun}, {when}: {case.reason}; about {wording.volume(case.volume, case.unit or None)} in all."
