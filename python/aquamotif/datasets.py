"""A made-up town whose truth is known, for demonstrations, tests and benchmarks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from aquamotif._base.checks import check_count, check_number
from aquamotif._base.errors import InputError
from aquamotif._base.files import PathLike, replacing, start_of
from aquamotif._base.gappy import Floats
from aquamotif.data.periods import HOUR, on_clock
from aquamotif.data.readings import Readings

__all__ = ["Town", "make_town"]

_BLOCK = 256
_SEGMENTS = {
    "steady": 0.34,
    "away in August": 0.2,
    "garden": 0.2,
    "holiday home": 0.14,
    "business": 0.12,
}
_FAULTS = ("leak", "burst", "no_flow", "no_data", "drop", "leak", "burst", "duplicate")


_MARK = b"aquamotif town"
"""The key of Parquet's metadata by which a generated file is known."""


def _is_town(path: Path) -> bool:
    import pyarrow.parquet

    start = start_of(path)
    if start.startswith(b"PAR1"):
        return _MARK in (pyarrow.parquet.read_schema(path).metadata or {})
    return re.match(rb'"meter","time","volume \(L\)"\nM\d+,', start) is not None


def _bump(at: Any, middle: float, width: float, power: int = 2) -> Floats:
    return np.exp(-(((at - middle) / width) ** power))


@dataclass(frozen=True, repr=False, eq=False)
class Town:
    """The truth about a generated town, and its readings, which are made when first asked for."""

    meters: pd.DataFrame
    """By meter: its `kind`, its annual `segment`, its `occupants` and its `district`."""
    events: pd.DataFrame
    """What groups of meters did together: `kind`, `start`, `end` and the list of `meters`."""
    faults: pd.DataFrame
    """What went wrong on single meters: `meter`, `kind`, `start`, `end` and `rate` in L/h."""
    times: pd.DatetimeIndex
    seed: int

    @cached_property
    def readings(self) -> Readings:
        """Hourly volumes in whole litres."""
        return Readings(pd.concat(self.blocks()), unit="L", interval=HOUR)

    def blocks(self) -> Iterator[pd.DataFrame]:
        """Yield the volumes of a few hundred meters at a time, for a town too large to hold."""
        for first in range(0, len(self.meters), _BLOCK):
            meters = self.meters.iloc[first : first + _BLOCK]
            rng = np.random.default_rng([self.seed, 1, first])
            volumes = self._use(meters, rng)
            self._break(volumes, meters.index, rng)
            yield pd.DataFrame(volumes, meters.index, self.times, copy=False)

    def write(self, path: PathLike) -> Path:
        """Write an export with a row for each reading: Parquet if the name ends so, or else CSV.

        Only an earlier town is replaced.
        """
        import pyarrow as pa
        import pyarrow.csv
        import pyarrow.parquet

        target = Path(path).expanduser()
        stamps = pa.array(
            self.times if target.suffix == ".parquet" else self.times.astype(str), None
        )
        schema = pa.schema(
            {"meter": pa.string(), "time": stamps.type, "volume (L)": pa.float64()}, {_MARK: ""}
        )
        with replacing(target, _is_town) as scratch:
            if target.suffix == ".parquet":
                writer = pyarrow.parquet.ParquetWriter(scratch, schema)
            else:
                plain = pyarrow.csv.WriteOptions(quoting_style="none")
                writer = pyarrow.csv.CSVWriter(scratch, schema, write_options=plain)
            with writer:
                for block in self.blocks():
                    rows, columns = np.nonzero(block.notna().to_numpy())
                    cells = [
                        pa.array(block.index, pa.string()).take(rows),
                        stamps.take(columns),
                        block.to_numpy()[rows, columns],
                    ]
                    writer.write_table(pa.table(cells, schema=schema))
        return target

    def _use(self, meters: pd.DataFrame, rng: np.random.Generator) -> Floats:
        """Draw each hour's use: whether a tap is opened, and how much it then runs."""
        day_of, days = pd.factorize(self.times.tz_localize(None).normalize())
        hour, weekend = self.times.hour.to_numpy(), self.times.day_of_week.to_numpy() >= 5
        segment, count = meters["segment"].to_numpy(str)[:, None], len(meters)
        date = days.day_of_year.to_numpy() + rng.normal(0, 3, (count, 1))
        present = self._presence(meters, date, days, rng)

        workday = (
            0.05
            + 0.9 * _bump(hour, 7, 1.6)
            + 0.45 * _bump(hour, 13, 3.5)
            + 0.9 * _bump(hour, 20, 2.4)
        )
        rest_day = (
            0.05
            + 0.9 * _bump(hour, 10, 2.4)
            + 0.6 * _bump(hour, 14.5, 2.5)
            + 0.75 * _bump(hour, 20, 2.4)
        )
        office = 0.97 * _bump(hour, 13, 5.2, 8) * ~weekend
        rhythm = np.where(
            segment == "business", office, np.where(weekend, rest_day, workday)
        ).astype(np.float32)
        opened = (rng.random(rhythm.shape, np.float32) < rhythm) & present[:, day_of]
        size = np.where(segment == "business", 45, 7 + 5 * meters[["occupants"]].to_numpy())
        size = (size * rng.lognormal(0, 0.25, (count, 1))).astype(np.float32)
        volumes = (
            opened
            * size
            * (0.5 + rhythm)
            * (0.4 + 0.6 * rng.standard_exponential(rhythm.shape, np.float32))
        )

        watering = (segment == "garden") * _bump(date, 200, 62) > rng.random(date.shape)
        evening = np.flatnonzero((hour == 21) | (hour == 22))
        volumes[:, evening] += (watering & present)[:, day_of[evening]] * size * 9
        return np.round(volumes).astype(np.float64)

    def _presence(
        self, meters: pd.DataFrame, date: Floats, days: pd.DatetimeIndex, rng: np.random.Generator
    ) -> Any:
        """Return whether each home is lived in on each day."""
        segment = meters["segment"].to_numpy(str)[:, None]
        present = np.ones(date.shape, bool)
        for _ in range(max(1, round(len(days) / 150))):
            leaves = rng.uniform(-5, max(len(days), 150), (len(meters), 1))
            since = np.arange(len(days)) - leaves
            present &= (
                (since < 0) | (since > rng.uniform(2, 7, leaves.shape)) | (segment == "business")
            )
        present &= (segment != "away in August") | (np.abs(date - 228) > 11)
        present &= (
            (segment != "holiday home") | (np.abs(date - 205) < 42) | (np.abs(date - 102) < 6)
        )
        for kind, start, end, members in self.events.itertuples(index=False):
            first, stop = days.searchsorted([start.tz_localize(None), end.tz_localize(None)])
            rows = meters.index.isin(members)
            present[rows, max(first - 1, 0) : stop + 1] = kind == "absence"
            present[rows, first:stop] = kind != "absence"
        return present

    def _break(self, volumes: Floats, meters: pd.Index, rng: np.random.Generator) -> None:
        faults = self.faults[self.faults["meter"].isin(meters)]
        for meter, kind, start, end, rate in faults.itertuples(index=False):
            row = meters.get_loc(meter)
            hours = volumes[row, slice(*self.times.searchsorted([start, end]))]
            if kind in ("leak", "burst"):
                hours += np.round(rate * rng.uniform(0.95, 1.05, len(hours)))
            elif kind == "duplicate":
                hours[:] = volumes[row - 1]
            else:
                hours[:] = np.round(hours * {"no_flow": 0, "no_data": np.nan, "drop": 0.25}[kind])

    def __repr__(self) -> str:
        return (
            f"<Town: {len(self.meters):,} meters, {len(self.times):,} hours, "
            f"{len(self.events)} shared events, {len(self.faults):,} faults>"
        )


def make_town(
    n_meters: int = 728,
    days: int = 365,
    *,
    start: Any = "2023-01-01",
    timezone: str | None = None,
    n_events: int = 2,
    fault_share: float = 0.04,
    seed: int = 0,
) -> Town:
    """Generate a town of households, holiday homes and businesses, with hourly meters.

    They have daily, weekly and seasonal rhythms and their own absences. Shared events and faults
    are planted among them, and returned as the truth.

    Parameters
    ----------
    n_meters, days : int
    start : str or Timestamp
        The first day.
    timezone : str, optional
        Gives the clock its changes.
    n_events : int
        In turn, households away together for nine days, and holiday homes in use for six. A town
        of less than four weeks has none.
    fault_share : float
        The share of meters with a leak, a burst, no flow, no data, a lasting drop or a copy of
        another's series.
    seed : int

    Examples
    --------
    >>> town = make_town(100, 90, seed=1)
    >>> town.readings.volumes.shape, town.events["kind"].tolist()
    ((100, 2160), ['absence', 'visit'])
    """
    n_meters, days = check_count("n_meters", n_meters), check_count("days", days)
    if n_meters > 10**8 or days > 36_500:
        raise InputError("a town has at most 100 million meters and 100 years")
    rng = np.random.default_rng([check_count("seed", seed, 0), 0])
    midnights = on_clock(pd.date_range(pd.Timestamp(start).normalize(), periods=days + 1), timezone)
    times = pd.date_range(midnights[0], midnights[-1], freq="h", inclusive="left", name="time")
    ids = pd.Index(
        [f"M{number:0{len(str(n_meters))}}" for number in range(1, n_meters + 1)], name="meter"
    )
    segments = rng.choice(list(_SEGMENTS), n_meters, p=list(_SEGMENTS.values()))
    kinds = np.where(np.isin(segments, ["holiday home", "business"]), segments, "household")
    meters = pd.DataFrame({"kind": kinds, "segment": segments}, ids)
    meters["occupants"] = np.where(kinds == "business", 0, rng.integers(1, 6, n_meters))
    meters["district"] = rng.choice(["North", "East", "South", "West"], n_meters)

    homes = rng.permutation(np.flatnonzero(kinds == "household"))
    n_faults = min(round(check_number("fault_share", fault_share, 0, 1) * n_meters), len(homes))
    faults = _plan_faults(homes[:n_faults], ids, midnights, rng)
    sound = {"absence": homes[n_faults:], "visit": np.flatnonzero(kinds == "holiday home")}
    events = []
    for number in range(check_count("n_events", n_events, 0) if days >= 28 else 0):
        kind, length, share = (("absence", 9, 0.16), ("visit", 6, 0.6))[number % 2]
        # Each pair falls in autumn and in late winter of a year from January, clear of the holidays.
        first = (
            int((days - 12) * ((0.8, 0.13)[number % 2] + 0.06 * (number // 2)) % (days - 12)) + 1
        )
        members = np.sort(rng.choice(sound[kind], round(share * len(sound[kind])), replace=False))
        events.append((kind, midnights[first], midnights[first + length], ids[members].tolist()))
    return Town(
        meters,
        pd.DataFrame(events, columns=["kind", "start", "end", "meters"]),
        faults,
        times,
        seed,
    )


def _plan_faults(
    rows: Any, ids: pd.Index, midnights: pd.DatetimeIndex, rng: np.random.Generator
) -> pd.DataFrame:
    faults, faulty, n_hours = [], set(rows.tolist()), (midnights[-1] - midnights[0]) // HOUR
    for number, row in enumerate(rows):
        kind = _FAULTS[number % len(_FAULTS)]
        if kind == "duplicate" and (row % _BLOCK == 0 or row - 1 in faulty):
            kind = "leak"
        first, length, rate = int(rng.uniform(0.1, 0.9) * n_hours), n_hours, np.nan
        if kind == "leak":
            length, rate = (
                24 * rng.integers(3, 60) if number % 3 else n_hours,
                np.round(rng.lognormal(2.7, 0.7)) + 3,
            )
        elif kind == "burst":
            length, rate = rng.integers(2, 12), np.round(rng.uniform(900, 3000))
        elif kind == "no_data":
            length = 24 * rng.integers(4, 30)
        else:
            first = 0 if kind == "duplicate" else int(rng.uniform(0.3, 0.7) * n_hours)
        start = midnights[0] + first * HOUR
        faults.append((ids[row], kind, start, min(start + length * HOUR, midnights[-1]), rate))
    table = pd.DataFrame(faults, columns=["meter", "kind", "start", "end", "rate"])
    return table.sort_values("meter", ignore_index=True)
