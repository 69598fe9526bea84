"""Results as plain JSON values, and back. Nothing that is read is ever run."""

import datetime
import hashlib
import json
import zoneinfo
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from aquamotif._base.errors import InputError, Option
from aquamotif._base.files import start_of

_NON_FINITE = {"nan": np.nan, "inf": np.inf, "-inf": -np.inf}
_ARRAY_TYPES = ("bool", "int8", "int32", "int64", "float32", "float64")


def encode(value: Any) -> Any:
    """Return JSON values. Anything that JSON lacks is an object whose one key names its type."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, float) and not np.isfinite(value):
        return {"float": repr(value)}
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return list(map(encode, value))
    if isinstance(value, tuple):
        return {"tuple": encode(list(value))}
    if isinstance(value, Mapping):
        return {"dict": [[encode(key), encode(item)] for key, item in value.items()]}
    if isinstance(value, pd.DataFrame):
        columns = [_encode_column(column) for _, column in value.items()]
        return {"frame": [_encode_index(value.index), _encode_index(value.columns), columns]}
    if isinstance(value, pd.Series):
        return {"series": [_encode_index(value.index), encode(value.name), _encode_column(value)]}
    if isinstance(value, pd.Index):
        return {"index": _encode_index(value)}
    if isinstance(value, np.ndarray):
        return {"array": [list(value.shape), _encode_column(pd.Series(value.ravel()))]}
    raise InputError(f"a {type(value).__name__} cannot be saved")


def _encode_index(index: pd.Index) -> list[Any]:
    return [
        [encode(name), _encode_column(index.get_level_values(level).to_series())]
        for level, name in enumerate(index.names)
    ]


def _encode_column(column: pd.Series) -> list[Any]:
    if pd.api.types.is_datetime64_any_dtype(column):
        times = pd.DatetimeIndex(column)
        zone = (
            times.tz.utcoffset(None).total_seconds()
            if isinstance(times.tz, datetime.timezone)
            else zone_name(times.tz)
        )
        return ["time", times.asi8.tolist(), times.unit, zone]
    kind = str(column.dtype)
    plain = kind in _ARRAY_TYPES and np.isfinite(column.to_numpy()).all()
    return [kind, column.tolist() if plain else encode(column.tolist())]


def zone_name(zone: datetime.tzinfo | None) -> str | None:
    """Return the name under which a time zone is saved: its own, or its offset if that is fixed.

    >>> from dateutil import tz
    >>> zone_name(tz.gettz("Europe/Madrid")), zone_name(tz.tzoffset("CET", 3600)), zone_name(tz.UTC)
    ('Europe/Madrid', '+01:00', 'UTC')
    """
    if zone is None:
        return None
    # dateutil's zones have no name of their own, only the path of their file.
    name = str(zone).removesuffix("')").removeprefix("tzfile('").rpartition("zoneinfo/")[2]
    with suppress(KeyError, OSError, ValueError):
        return zoneinfo.ZoneInfo(name).key
    if zone.utcoffset(None) is None:
        raise InputError(
            f"the time zone {zone!r} has no name to be saved under; read with one such as ",
            Option("timezone", "Europe/Madrid"),
        )
    offset = datetime.time(tzinfo=zone).isoformat().removeprefix("00:00:00")
    return "UTC" if offset == "+00:00" else offset


def decode(value: Any) -> Any:
    """Undo `encode`."""
    if isinstance(value, list):
        return list(map(decode, value))
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()
    if kind == "float":
        return _NON_FINITE[content]
    if kind == "tuple":
        return tuple(decode(content))
    if kind == "dict":
        return {decode(key): decode(item) for key, item in content}
    if kind == "index":
        return _decode_index(content)
    if kind == "array":
        return _decode_column(content[1]).to_numpy(copy=True).reshape(content[0])
    if kind == "series":
        return (
            _decode_column(content[2])
            .set_axis(_decode_index(content[0]))
            .rename(decode(content[1]))
        )
    index, columns, cells = value["frame"]
    frame = pd.DataFrame(
        dict(enumerate(map(_decode_column, cells))),
        pd.RangeIndex(len(index := _decode_index(index))),
    )
    return frame.set_axis(index).set_axis(_decode_index(columns), axis=1)


def _decode_index(levels: list[Any]) -> pd.Index:
    parts = [pd.Index(_decode_column(column), name=decode(name)) for name, column in levels]
    return parts[0] if len(parts) == 1 else pd.MultiIndex.from_arrays(parts)


def _decode_column(column: list[Any]) -> pd.Series:
    kind, cells, *clock = column
    if kind == "time":
        unit, zone = clock
        times = pd.Series(np.array(cells, np.int64).view(f"datetime64[{unit}]"))
        zone = (
            datetime.timezone(datetime.timedelta(seconds=zone)) if isinstance(zone, float) else zone
        )
        return times if zone is None else times.dt.tz_localize("UTC").dt.tz_convert(zone)
    if kind in (*_ARRAY_TYPES, "Int64", "Float64", "boolean", "object"):
        return pd.Series(decode(cells), dtype=kind)
    return pd.Series(
        [np.nan if cell is None else cell for cell in decode(cells)], dtype=object
    ).infer_objects()


def dumps(kind: str, version: int, content: Any) -> str:
    """Return the text of a file: what it is, its format's version, a checksum and its content."""
    body = json.dumps(encode(content), separators=(",", ":"), allow_nan=False)
    return f'{{"format":"{kind}","version":{version},"sha256":"{_checksum(body)}",\n"content":{body}}}\n'


def is_file_of(kind: str, path: Path) -> bool:
    """Return whether a file begins as those do that `dumps` makes."""
    return start_of(path).startswith(f'{{"format":"{kind}",'.encode())


def _checksum(body: str) -> str:
    return hashlib.sha256(body.encode()).hexdigest()


class Stored(NamedTuple):
    version: int
    content: Any


def loads(text: bytes, path: str, kind: str, newest: int) -> Stored:
    """Return what `dumps` wrote in any version up to `newest`, or say what is wrong with it."""
    try:
        file = json.loads(text)
    except (ValueError, RecursionError):
        raise InputError(f"{path} is damaged, or is not an {kind}: it is not valid JSON") from None
    if not isinstance(file, dict) or file.get("format") != kind:
        raise InputError(f"{path} is not an {kind}")
    if type(file.get("version")) is int and file["version"] > newest:
        raise InputError(
            f"{path} has format version {file['version']}, newer than this release reads; "
            "upgrade aquamotif"
        )
    try:
        if file["version"] in range(1, newest + 1) and file["sha256"] == _checksum(
            json.dumps(file["content"], separators=(",", ":"))
        ):
            with np.errstate(all="raise"):
                return Stored(file["version"], decode(file["content"]))
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        OSError,
        RecursionError,
        TypeError,
        ValueError,
    ):
        pass
    raise InputError(f"{path} is damaged: its content is not what was saved")
