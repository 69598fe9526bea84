"""From the stretches that the rules find to cases: one row for one trouble."""

import numpy as np
import pandas as pd

from aquamotif.data import periods, wording
from aquamotif.studies.alerts.kind import BETWEEN_IDS
from aquamotif.studies.alerts.kinds import BY_NAME, KINDS

_FAINT = 4
"""A scrap beside a leak that is so many times as fast is a drip of its own, and would misdate the leak."""
_SAME_RATE = 0.15
_COMES_BACK_WITHIN = 10 * periods.WEEK
"""A leak at the same rate is the same valve, even after a longer pause."""
_END_OF_A_LEAK = 10 * periods.DAY
"""The date of a drop is uncertain by about this."""
_FEWEST_SHARING = 3
_SHARE_OF_AN_OUTAGE = 0.1
"""So many meters, and this share of all, seldom fail on one day by chance."""
_FEWEST_AT_ONE_TIME = 20
"""In a city, a collector's meters are a smaller share, and stop and start in the very same intervals."""


def without_echoes(found: pd.DataFrame) -> pd.DataFrame:
    """Keep one stretch for one event."""
    # A stuck value may look like a burst, so it has its say before a burst explains anything.
    for kind in sorted(KINDS, key=lambda kind: -len(kind.explains)):
        if kind.explains:
            pairs = _pairs(found, kind.explains, (kind.name,))
            shared = np.minimum(pairs["end"], pairs["end_own"]) - np.maximum(
                pairs["start"], pairs["start_own"]
            )
            is_mostly_shared = 2 * shared > pairs["end"] - pairs["start"]
            found = found.drop(pairs.loc[is_mostly_shared, "index"].unique())
    return found


def without_ends_of_leaks(cases: pd.DataFrame) -> pd.DataFrame:
    """Drop each drop that is only the mending of a leak."""
    pairs = _pairs(cases, ("drop",), ("leak", "rise"))
    is_then = (pairs["start"] - pairs["end_own"]).abs() <= _END_OF_A_LEAK
    return cases.drop(
        pairs.loc[is_then & (2 * pairs["rate_own"] >= pairs["rate"]), "index"].unique()
    )


def _pairs(found: pd.DataFrame, kinds: tuple[str, ...], own_kinds: tuple[str, ...]) -> pd.DataFrame:
    rows = found[found["kind"].isin(kinds)].reset_index()
    return rows.merge(found[found["kind"].isin(own_kinds)], on="meter", suffixes=("", "_own"))


def with_outages(found: pd.DataFrame, n_meters: int) -> pd.DataFrame:
    """Make one stretch of those that many meters share. Its `meter` is their count, and `meters` has their ids."""
    found = found.assign(meters="")
    for is_by_day, fewest in (
        (True, max(_FEWEST_SHARING, _SHARE_OF_AN_OUTAGE * n_meters)),
        (False, _FEWEST_AT_ONE_TIME),
    ):
        own = found[
            found["kind"].isin([kind.name for kind in KINDS if kind.can_be_shared])
            & (found["meters"] == "")
        ]
        day = own["start"].dt.tz_localize(None).dt.normalize()
        keys = [own["kind"], own["ongoing"], *([day] if is_by_day else [own["start"], own["end"]])]
        is_shared = own.groupby(keys)["meter"].transform("size") >= fewest
        if not is_shared.any():
            continue
        outages = (
            own[is_shared]
            .groupby([key[is_shared] for key in keys], sort=False)
            .agg(
                meter=("meter", lambda ids: wording.plural(len(ids), "meter")),
                meters=("meter", BETWEEN_IDS.join),
                **{name: (name, how) for name, how in _TOGETHER.items()},
            )
        )
        found = pd.concat([found.drop(own.index[is_shared]), outages], ignore_index=True)
    return found


def _sum(values: pd.Series) -> float:
    return values.sum(min_count=1)


_TOGETHER = {
    "kind": "first",
    "start": "min",
    "end": "median",
    "ongoing": "any",
    "rate": _sum,
    "volume": _sum,
    "n_spells": "max",
}


def joined(found: pd.DataFrame, least_volume: float) -> pd.DataFrame:
    """Make one case of a meter's stretches of one kind that follow each other closely.

    `latest` is the start of the last.
    """
    found = found.sort_values(["meter", "meters", "kind", "start"], kind="stable")
    found = found[~_are_drips(found, least_volume)]
    # A far larger leak after a drip is news.
    is_larger = (found["kind"] == "leak") & (found["rate"] > _FAINT * found["rate"].shift())
    begins = ~_go_on(found) | (is_larger & (found["start"] >= found["end"].shift()))
    hours = found["volume"] / found["rate"]
    by_case = found.assign(hours=hours, latest=found["start"]).groupby(begins.cumsum())
    cases = by_case.agg(
        {
            "meter": "first",
            "meters": "first",
            "kind": "first",
            "start": "min",
            "end": "max",
            "latest": "max",
        }
        | {"ongoing": "any", "rate": "last", "n_spells": "sum"}
    )
    cases["volume"] = by_case["volume"].sum(min_count=1)
    # What matters of a leak that runs is its rate now.
    is_past = ~cases["ongoing"] & (by_case.size() > 1)
    cases["rate"] = cases["rate"].mask(is_past, cases["volume"] / by_case["hours"].sum())
    is_scrap = (cases["kind"] == "leak") & (cases["volume"] < least_volume)
    return cases[~is_scrap].reset_index(drop=True)


def _go_on(found: pd.DataFrame) -> pd.Series:
    """Return whether each of some sorted stretches belongs with the one before."""
    names = ["meter", "meters", "kind"]
    reach = found["kind"].map(
        {name: kind.joins_within / periods.HOUR for name, kind in BY_NAME.items()}
    )
    pause = (found["start"] - found.groupby(names)["end"].cummax().shift()) / periods.HOUR
    is_same_leak = (found["kind"] == "leak") & np.isclose(
        found["rate"], found["rate"].shift(), rtol=_SAME_RATE
    )
    reach = reach.astype(float).mask(is_same_leak, _COMES_BACK_WITHIN / periods.HOUR)
    return (found[names] == found[names].shift()).all(axis=1) & (pause <= reach)


def _are_drips(found: pd.DataFrame, least_volume: float) -> pd.Series:
    chains = (~_go_on(found)).cumsum()
    fastest = found["rate"].groupby(chains).transform("max")
    return (
        (found["kind"] == "leak")
        & (found["volume"] < least_volume)
        & (_FAINT * found["rate"] < fastest)
    )
