"""A summary as one Parquet file: a row for each meter, and all else as JSON in its metadata."""

import ast
import json
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from aquamotif._base import files, storage
from aquamotif._base.checks import listed
from aquamotif._base.errors import InputError
from aquamotif._base.gappy import Floats
from aquamotif.data import periods
from aquamotif.data.cells import CELLS
from aquamotif.data.notes import Note, join_notes, notes_table
from aquamotif.data.steps import key_of
from aquamotif.data.totals import Tally
from aquamotif.io.options import Options
from aquamotif.io.sources.files import SUMMARY_KEY
from aquamotif.io.sources.table import reading

FORMAT = SUMMARY_KEY.decode()
VERSION = 3
WITNESS = "witness"
"""The key of the table by which a change of the source is noticed."""
EARLIER_RELEASE = "saved"
"""The kind of the note that a summary of an earlier format gets."""
_THRESHOLDS_OF_FORMAT_2 = {
    "burst_factor": 2.5,
    "burst_rate": None,
    "drop_days": 28,
    "drop_share": 0.5,
    "leak_hours": 24,
    "leak_rate": 0,
    "no_data_days": 3,
    "no_flow_days": 30,
}


class Contents(NamedTuple):
    meters: pd.Index
    results: dict[str, Any]
    """By the keys of their steps."""
    about: dict[str, Any]


def plain_options(options: dict[str, Any]) -> dict[str, Any]:
    """Return the reading options as values that can be saved."""
    plain = options | {"timezone": storage.zone_name(Options(**options).zone)}
    plain["missing"] = listed(options["missing"])
    if options["interval"] is not None:
        plain["interval"] = periods.in_words(periods.as_interval(options["interval"]))
    if options["where"]:
        plain["where"] = {
            column: [str(value) for value in listed(kept)]
            for column, kept in options["where"].items()
        }
    return plain


def _open(path: Path) -> pq.ParquetFile:
    return pq.ParquetFile(path, page_checksum_verification=True, thrift_string_size_limit=2**31 - 1)


def _is_summary(path: Path) -> bool:
    try:
        with _open(path) as file:
            return FORMAT.encode() in (file.schema_arrow.metadata or {})
    except (OSError, pa.ArrowException):
        return False


def check_target(path: files.PathLike, inputs: Collection[Path]) -> None:
    """Refuse a path that holds anything but an earlier summary, which may be the one in use."""
    target = Path(path).expanduser()
    if not _is_summary(target):
        files.check_replaceable(target, _is_summary, inputs)


def write(path: files.PathLike, contents: Contents) -> Path:
    meters, results, about = contents
    tables = {key: table for key, table in results.items() if isinstance(table, pd.DataFrame)}
    sums = {key: value for key, value in results.items() if key not in tables}
    dense = {key: table for key, table in tables.items() if _is_dense(table, meters)}
    dense |= {key: table.reindex(meters) for key, table in tables.items() if _are_cells(key)}
    columns = {"meter": pa.array(meters, pa.string())}
    for number, (key, table) in enumerate(dense.items()):
        name = key.partition("{")[0]
        columns |= {
            f"{number} {name} {label}": _as_column(values) for label, values in table.items()
        }
    content = {
        "about": about,
        "dense": {key: table.columns for key, table in dense.items()},
        "others": {key: table for key, table in tables.items() if key not in dense},
        "sums": {
            key: vars(value) if isinstance(value, Tally) else value for key, value in sums.items()
        },
    }
    table = pa.table(columns, metadata={FORMAT: storage.dumps(FORMAT, VERSION, content)})
    with files.replacing(path, _is_summary) as scratch:
        pq.write_table(
            table,
            scratch,
            compression="zstd",
            use_dictionary=False,
            write_statistics=False,
            write_page_checksum=True,
        )
    return Path(path).expanduser()


def _is_dense(table: pd.DataFrame, meters: pd.Index) -> bool:
    """Return whether a table is one row of numbers for each meter, and so fits Parquet's columns."""
    return table.index.equals(meters) and all(dtype.kind in "iuf" for dtype in set(table.dtypes))


def _are_cells(key: str) -> bool:
    """Return whether a key is that of `CELLS`, for all meters or for some."""
    return key.partition(" ")[0] == CELLS.key


def _as_column(values: pd.Series) -> pa.Array:
    """Where bytes are lacking there is a null. NaN stays a number."""
    return pa.array(values.to_numpy(), from_pandas=values.dtype == object)


def read(path: Path) -> Contents:
    with reading(str(path)), _open(path) as file:
        text = (file.schema_arrow.metadata or {}).get(FORMAT.encode(), b"{}")
        version, content = storage.loads(text, str(path), FORMAT, VERSION)
        cells = file.read()
    if cells.num_columns != 1 + sum(map(len, content["dense"].values())):
        raise InputError(f"{path} is damaged: it lacks some of its columns")
    meters = pd.Index(cells[0].to_pylist(), name="meter")
    columns = iter(cells.columns[1:])
    results = content["others"]
    for key, labels in content["dense"].items():
        numbers = {at: next(columns).to_numpy() for at in range(len(labels))}
        results[key] = pd.DataFrame(numbers, meters).set_axis(labels, axis=1)
        if _are_cells(key):
            results[key] = results[key].dropna()
    for key, value in content["sums"].items():
        results[key] = Tally(**value) if isinstance(value, dict) else value
    contents = Contents(meters, results, content["about"])
    if version == 1:
        contents = _from_format_1(contents)
    return _from_format_2(contents) if version <= 2 else contents


def _from_format_2(old: Contents) -> Contents:
    """Format 2 counted meters outside their time in service, and keyed alerts by every threshold."""
    results = {}
    for key, result in old.results.items():
        name, brace, settings = key.partition("{")
        if name == "tally_all":
            results["tally"] = _tally_from_format_2(*result)
        elif name == "find_alerts":
            thresholds = json.loads(brace + settings)["thresholds"]
            changes = {
                name: value
                for name, value in thresholds.items()
                if value != _THRESHOLDS_OF_FORMAT_2[name]
            }
            results[key_of("alerts", changes)] = result
        else:
            results[key] = result
    note = Note(
        EARLIER_RELEASE,
        "an earlier release saved this summary, and looked for no stuck values; summarise the source again for those",
    )
    notes = join_notes([old.about["notes"], notes_table([note])])
    return Contents(old.meters, results, old.about | {"notes": notes})


def _tally_from_format_2(
    volume: Floats,
    guessed: Floats,
    n_terms: Floats,
    n_reported: Floats,
    n_guessed: Floats,
    outside: Floats,
    n_outside: Floats,
) -> Tally:
    in_service = np.maximum(volume - outside, 0)
    return Tally(
        volume=in_service,
        guessed_volume=np.maximum(guessed - outside, 0),
        shape=in_service,
        flat_volume=np.zeros_like(volume),
        n_terms=n_terms - n_outside,
        n_reported=n_reported,
        n_guessed=n_guessed - n_outside,
        outside_volume=outside,
        n_outside=n_outside,
    )


def _from_format_1(old: Contents) -> Contents:
    """Format 1 keyed results by the ``repr`` of a call, and had no checksums and no changes."""
    results = {
        _key_from_format_1(key): result for key, result in old.results.items() if key != "counts"
    }
    results[WITNESS] = results["fingerprints"]
    paths, options = old.about["source"] or ([], vars(Options()))
    if options["timezone"]:
        # A dateutil zone stands there as the repr of its file.
        options["timezone"] = options["timezone"].removesuffix("')").rpartition("zoneinfo/")[2]
    first_time = int(periods.to_seconds(old.about["times"])[0])
    about: dict[str, Any] = old.about | {
        "paths": paths,
        "options": options,
        "first_time": first_time,
        "changes": [],
    }
    return Contents(old.meters, results, about)


def _key_from_format_1(key: str) -> str:
    """
    >>> _key_from_format_1("block_means(period=Timedelta('7 days 00:00:00'), scaling=None)")
    'block_means{"period": "week", "scaling": null}'
    """

    def settings(call: ast.Call) -> dict[str, Any]:
        return {str(keyword.arg): value(keyword.value) for keyword in call.keywords}

    def value(node: ast.expr) -> Any:
        if not isinstance(node, ast.Call):
            return ast.literal_eval(node)
        # A Timedelta has one argument without a name, and a record of settings has none.
        return pd.Timedelta(value(node.args[0])) if node.args else settings(node)

    name = key.partition("(")[0]
    key = re.sub(
        r"<DateOffset: months=(\d+)>",
        lambda found: repr(periods.in_words(pd.DateOffset(months=int(found[1])))),
        key,
    )
    call = ast.parse(key, mode="eval").body
    return key_of(name.lstrip("_"), settings(call)) if isinstance(call, ast.Call) else key
