"""Which cases are new since an earlier run. That run's table is all the state there is."""

import hashlib
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from aquamotif._base.errors import InputError, Option
from aquamotif._base.spreadsheets import read_own_csv
from aquamotif.data import periods, units
from aquamotif.data.readings import MeterData
from aquamotif.io.sources.files import is_path
from aquamotif.studies.alerts import lasting
from aquamotif.studies.alerts.kind import BETWEEN_IDS
from aquamotif.studies.alerts.kinds import BY_NAME

FILE = "alerts.csv"
NEW = "new"
CONTINUING = "continuing"
RESOLVED = "resolved"
_NEEDED = ("meter", "kind", "start", "end", "ongoing", "rate", "volume", "reason")
_REMEMBERED = 13 * periods.WEEK
"""A case that ended so long before the readings begin cannot come back in them."""
_ID_LETTERS = 8
_PAST_OF_A_RULE = 4 * periods.WEEK
"""A case that begins sooner in the readings may be cut short by the lack of its past."""
_NOT_CHECKED = " (not checked again, for lack of readings)"
_NO_LONGER = "no longer so: "
_LEEWAY = 3 * periods.DAY
"""More readings can move a case's dates by about this."""


def read_previous(previous: Any, readings: MeterData) -> pd.DataFrame | None:
    """Return an earlier table of alerts, given as that, as an `Analysis`, or by its file or folder."""
    if previous is None:
        return None
    if is_path(previous):
        path = Path(previous).expanduser()
        path = path / FILE if path.is_dir() else path
        path = path.with_name(FILE) if path.name in ("results.xlsx", "report.html") else path
        if not path.is_file():
            raise InputError(
                Option("previous"),
                f" must be an earlier run's folder or its {FILE}, and there is no {path}",
            )
        previous = read_own_csv(path)
    elif not isinstance(previous, pd.DataFrame):
        previous = getattr(previous, "alerts", None)
    if not isinstance(previous, pd.DataFrame) or not set(_NEEDED) <= set(previous):
        raise InputError(
            Option("previous"),
            f" must be an earlier result of meter_alerts, with {', '.join(_NEEDED)}",
        )
    try:
        table = _typed(pd.DataFrame(previous).reset_index(drop=True), readings)
    except (TypeError, ValueError):
        raise InputError(
            Option("previous"),
            " has dates or numbers that are not as aquamotif wrote them; pass a file that was not saved again",
        ) from None
    for unit in set(previous.get("unit", ())) - {readings.unit or ""}:
        if not (unit and readings.unit):
            raise InputError(
                Option("previous"),
                " and the readings must both have a unit; read with ",
                Option("unit"),
            )
        table[["rate", "volume"]] *= units.factor(unit, readings.unit)
    if len(table) and table["start"].min() >= readings.edges[-1]:
        raise InputError(Option("previous"), " is of a later time than the readings")
    return table


def _typed(table: pd.DataFrame, readings: MeterData) -> pd.DataFrame:
    table = table[table["kind"].isin(list(BY_NAME))]
    typed = pd.DataFrame({name: table[name].astype(str) for name in ("meter", "kind", "reason")})
    for name in "start", "end":
        # Release 0.1 wrote offsets.
        wall = pd.to_datetime(
            table[name].astype(str).str[:19].str.replace(r"[+-]\d\d:\d\d$", "", regex=True),
            format="ISO8601",
        )
        typed[name] = periods.on_clock(pd.DatetimeIndex(wall), readings.times.tz).as_unit(
            readings.times.unit
        )
    typed["ongoing"] = table["ongoing"].astype(str).str.lower() == "true"
    for name in "rate", "volume":
        typed[name] = pd.to_numeric(table[name].replace("", np.nan)).astype(float)
    typed["meters"] = table["meters"].fillna("").astype(str) if "meters" in table else ""
    typed["case"] = table["case"].astype(str) if "case" in table else _ids(typed, ())
    return typed


def _ids(cases: pd.DataFrame, taken: Collection[str]) -> list[str]:
    """Name cases by their meter, kind and start. The first letter keeps a spreadsheet from reading a number."""
    used = set(taken)
    ids = []
    for meter, kind, start in zip(cases["meter"], cases["kind"], cases["start"], strict=True):
        name = f"{meter} {kind} {start:%Y-%m-%d %H:%M}"
        while (
            name := "C"
            + hashlib.sha256(name.encode(errors="replace")).hexdigest()[:_ID_LETTERS].upper()
        ) in used:
            pass
        used.add(name)
        ids.append(name)
    return ids


class Told(NamedTuple):
    """Tables of cases with their `case` and `status`."""

    found: list[pd.DataFrame]
    """Their reasons are still to be written."""
    carried: list[pd.DataFrame]
    """These come from the earlier run as they were."""


def with_history(cases: pd.DataFrame, previous: pd.DataFrame | None, readings: MeterData) -> Told:
    """Give each case its id and status, and add the earlier ones that were not found again."""
    cases = cases.reset_index(drop=True).assign(status=NEW)
    if previous is None:
        return Told([cases.assign(case=_ids(cases, ()))], [])
    unfound = _open_but_unfound(cases, previous, readings)
    kept_open = previous[previous["case"].isin(unfound["case"])]
    cases = cases.drop(_echoes(cases, kept_open)).reset_index(drop=True)
    previous = previous.drop(kept_open.index)
    pairs = _matches(cases, previous)
    # A case that goes on keeps the id of what was going on, and else that of its earliest part.
    heirs = pairs.sort_values(
        ["is_alike", "ongoing_then", "ongoing", "start_then"], ascending=[False, False, False, True]
    )
    heirs = _each_once(heirs).set_index("row")
    cases["case"] = heirs["case"].astype(object)
    is_nameless = cases["case"].isna()
    cases.loc[is_nameless, "case"] = _ids(
        cases[is_nameless], {*previous["case"], *kept_open["case"]}
    )
    cases["case"] = cases["case"].astype(str)

    last_end = pairs.groupby("row")["end_then"].max()
    known = cases.loc[last_end.index]
    is_notice = known["kind"].map(lambda name: BY_NAME[name].notices is not None).astype(bool)
    goes_on = known["ongoing"] | (is_notice & (known["end"] > last_end))
    cases.loc[known.index, "status"] = np.where(goes_on, CONTINUING, RESOLVED)
    _reach_back(cases, heirs[heirs["is_alike"]], readings)
    over = previous[
        ~previous["case"].isin(pairs["case"]) & (previous["end"] > readings.edges[0] - _REMEMBERED)
    ]
    reasons = over["reason"].str.removesuffix(_NOT_CHECKED)
    over = over.assign(
        ongoing=False, status=RESOLVED, reason=reasons.mask(over["ongoing"], _NO_LONGER + reasons)
    )
    is_seen = unfound["verdict"] == lasting.UNCHANGED
    unseen = unfound[~is_seen].drop(columns="verdict")
    unseen["reason"] = unseen["reason"].str.removesuffix(_NOT_CHECKED) + _NOT_CHECKED
    return Told(found=[cases, _up_to_date(unfound[is_seen], readings)], carried=[unseen, over])


def _open_but_unfound(
    cases: pd.DataFrame, previous: pd.DataFrame, readings: MeterData
) -> pd.DataFrame:
    """Return the cases that were going on and are not shown to be over, though the rules do not find them so."""
    pairs = _matches(cases, previous)
    start = readings.edges[0]
    is_same_kind = (pairs["kind"] == pairs["kind_then"]) | pairs["kind"].isin(["burst", "rise"])
    is_whole = (pairs["start_then"] >= start + _PAST_OF_A_RULE) | (pairs["kind"] == "no_data")
    # A leak by the hour needs no past, and is found from the readings' first day.
    is_from_the_start = pairs["start"] <= pairs["start_then"].clip(lower=start) + _LEEWAY
    is_followed = is_same_kind & is_from_the_start & (pairs["ongoing"] | (pairs["kind"] == "leak"))
    is_settled = (
        is_whole | is_followed | ((pairs["kind"] == "leak") & is_same_kind & pairs["ongoing"])
    )
    doubtful = previous[previous["ongoing"] & ~previous["case"].isin(pairs.loc[is_settled, "case"])]
    doubtful = doubtful.assign(verdict=lasting.verdicts(doubtful, readings), status=CONTINUING)
    return doubtful[doubtful["verdict"] != lasting.OVER]


def _echoes(cases: pd.DataFrame, kept_open: pd.DataFrame) -> pd.Index:
    """Return the rows that only tell a part of some open case again."""
    pairs = cases.reset_index().merge(kept_open, on="meter", suffixes=("", "_then"))
    is_echo = [
        pair.kind in BY_NAME[pair.kind_then].explains
        or (
            BY_NAME[pair.kind].family == BY_NAME[pair.kind_then].family
            and pair.start <= pair.start_then + _LEEWAY
        )
        for pair in pairs.itertuples()
    ]
    return pd.Index(
        pairs.loc[np.array(is_echo, bool) & (pairs["end"] > pairs["start_then"]), "index"].unique()
    )


def _up_to_date(unchanged: pd.DataFrame, readings: MeterData) -> pd.DataFrame:
    """Let cases whose use has not changed run on at their rate, to the end of the readings."""
    end = readings.edges[-1]
    volume = unchanged["volume"] + unchanged["rate"] * ((end - unchanged["end"]) / periods.HOUR)
    return unchanged.drop(columns="verdict").assign(
        end=end, volume=volume, n_spells=1, latest=unchanged["start"]
    )


def _each_once(pairs: pd.DataFrame) -> pd.DataFrame:
    """Keep the first pairs such that no row and no earlier case is in two."""
    rows: set[int] = set()
    ids: set[str] = set()
    kept = []
    for place, (row, case) in enumerate(zip(pairs["row"], pairs["case"], strict=True)):
        if row not in rows and case not in ids:
            rows.add(row)
            ids.add(case)
            kept.append(place)
    return pairs.iloc[kept]


def _matches(cases: pd.DataFrame, previous: pd.DataFrame) -> pd.DataFrame:
    """Pair each case with the earlier ones of its meter and family that it overlaps or soon follows."""

    def keyed(table: pd.DataFrame) -> pd.DataFrame:
        families = table["kind"].map({name: kind.family for name, kind in BY_NAME.items()})
        members = (
            table["meters"].str.split(BETWEEN_IDS).where(table["meters"] != "", table["meter"])
        )
        keys = table.drop(columns="meters").assign(
            who=members.astype(object), family=families.astype(object)
        )
        return keys.assign(is_shared=table["meters"] != "").explode("who")

    pairs = (
        keyed(cases)
        .reset_index(names="row")
        .merge(keyed(previous), on=["who", "family"], suffixes=("", "_then"))
    )
    pairs = pairs.drop_duplicates(["row", "case"])
    pairs["is_alike"] = pairs["is_shared"] == pairs["is_shared_then"]
    is_cut_off = pairs["ongoing_then"] & (pairs["start"] <= pairs["end_then"] + _LEEWAY)
    overlap = (pairs["start"] <= pairs["end_then"]) | is_cut_off
    return pairs[overlap & (pairs["start_then"] <= pairs["end"])]


def _reach_back(cases: pd.DataFrame, heirs: pd.DataFrame, readings: MeterData) -> None:
    """Give a case that began before these readings its start and its water from the earlier run."""
    older = heirs[heirs["start_then"] < readings.edges[0]]
    if len(older):
        unseen = (older["end"] - older["end_then"]) / (older["end"] - older["start"])
        cases.loc[older.index, "volume"] = older["volume_then"] + older["volume"] * unseen.clip(
            0, 1
        )
        cases.loc[older.index, "start"] = older["start_then"]
        cases.loc[older.index, "latest"] = older["start_then"].where(
            older["n_spells"] == 1, older["latest"]
        )
