"""Which columns of numbers hold the values."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa

from aquamotif._base.errors import InputError, Option
from aquamotif.io.columns import Column, listing, narrowed
from aquamotif.io.numbers import is_number, parse_numbers


def value_candidates(free: list[Column], where: dict[Column, list[str]], name: str) -> list[Column]:
    numeric = [c for c in free if c not in where and c.holds in ("numbers", "nothing")]
    numeric = numeric or [c for c in free if c not in where and any(map(is_number, c.filled))]
    if not numeric:
        raise InputError(
            f"{name} has no column of numbers among {listing(free)}; name one with ",
            Option("value"),
        )
    counter_names = "", "index", "row", "unnamed 0"
    return narrowed(
        numeric,
        lambda c: not (c.header.is_id and c.n_distinct == 1 and c.may_be_id),
        lambda c: not ((c.header.is_id or c.header.words in counter_names) and c.counts_rows),
        lambda c: (
            not c.header.is_about("other") or c.header.unit or c.header.kind in ("volume", "flow")
        ),
        lambda c: (
            not (c.header.is_about("label") and c.may_be_id and c.n_distinct <= 10) or c.header.kind
        ),
        lambda c: not (c.header.is_only("total") and len(numeric) > 2),
    )


def value_columns(numeric: list[Column], meter: Column | None, decimal: str | None) -> list[Column]:
    if 1 < len(numeric) <= 5:
        numeric = _without_differences(numeric, meter, decimal or ".")
    if meter is None:
        has_units = any(column.header.unit for column in numeric)
        return [column for column in numeric if not (has_units and column.header.has_other_unit)]
    kinds = [column.header.kind for column in numeric]
    return narrowed(
        numeric,
        lambda c: c.holds == "numbers",
        lambda c: c.header.kind or c.header.unit or c.header.says("value"),
        lambda c: c.header.unit is None or c.header.unit.is_water,
        lambda c: c.header.kind != "flow",
        lambda c: c.header.kind == "register" and kinds.count("volume") == 1,
    )


def refuse_factors(free: list[Column], values: list[Column], name: str) -> None:
    """Refuse a column of multipliers, since nothing says whether the values include them."""
    for column in free:
        is_factor = column.holds == "numbers" and column.header.is_about("factor")
        if is_factor and not all(re.fullmatch(r"1([.,]0*)?(e0)?", cell) for cell in column.filled):
            raise InputError(
                f"{name} has a column {column}, and may or may not have applied it; multiply "
                f"first, or take the values as they are with ",
                Option("value", values[0].header.text),
            )


def _without_differences(numeric: list[Column], meter: Column | None, decimal: str) -> list[Column]:
    """Drop the columns that only give the steps of a register beside them, in any power of ten."""
    order = np.argsort(meter.cells, kind="stable") if meter else slice(None)
    series = {c: parse_numbers(pa.array(c.cells), decimal, None, (), "")[0][order] for c in numeric}

    def follows(volumes: Column, register: Column) -> bool:
        steps = np.abs(np.diff(series[register]))
        for beside in (series[volumes][1:], series[volumes][:-1]):
            moved = (beside > 0) & (steps > 0)
            powers = np.log10(beside[moved] / steps[moved])
            hits = Counter(np.round(powers[np.abs(powers - np.round(powers)) < 1e-4]).tolist())
            if max(hits.values(), default=0) >= max(0.3 * moved.sum(), 3) and _rises(
                series[register]
            ):
                return True
        return False

    named = {column.header.kind for column in numeric}
    if len(numeric) == 2 and named == {"register", "volume"}:
        return [column for column in numeric if column.header.kind == "register"]
    kept = [c for c in numeric if not any(follows(c, other) for other in numeric if other is not c)]
    return kept or numeric


def _rises(values: np.ndarray) -> bool:
    steps = np.diff(values)
    return bool(
        3 * min((steps > 0).sum(), (steps < 0).sum()) < max((steps > 0).sum(), (steps < 0).sum())
    )
