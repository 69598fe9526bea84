"""Checking on every row that the columns which were left out deserve it."""

import numpy as np

from aquamotif._base.errors import Option
from aquamotif._base.gappy import Flags, Floats
from aquamotif.io.observed import Observed
from aquamotif.io.parse.values import cell_at, read_numbers
from aquamotif.io.sources.table import Batch, Fault
from aquamotif.io.spec import Check, ColumnSpec, TableSpec


def run_checks(
    spec: TableSpec, batch: Batch, usable: Flags, values: Floats, observed: Observed
) -> None:
    for column in spec.columns:
        if column.check == Check.ADDS_NOTHING:
            _count_only_in_twin(
                column, spec, batch, usable & np.isnan(values).all(axis=0), observed
            )
        elif column.check:
            _check_unchanged(column, spec, batch, usable)


def _count_only_in_twin(
    column: ColumnSpec, spec: TableSpec, batch: Batch, empty: Flags, observed: Observed
) -> None:
    if empty.any():
        twin = read_numbers(spec, batch.columns[column.place].filter(empty)).values
        observed.n_only_in_twin += int(np.count_nonzero(twin > 0))


def _check_unchanged(column: ColumnSpec, spec: TableSpec, batch: Batch, usable: Flags) -> None:
    numbers = read_numbers(spec, batch.columns[column.place]).values
    expected = column.constant if column.check == Check.IS_CONSTANT else 1
    changed = usable & ~np.isnan(numbers) & (numbers != expected)
    if column.check == Check.IS_NO_FACTOR:
        changed &= np.isin(numbers, 10.0 ** np.arange(-3, 7))
    if not changed.any():
        return
    line, _, text = cell_at(batch, column, int(changed.argmax()))
    name = column.header or column.place
    if column.check == Check.IS_CONSTANT:
        raise Fault(
            line,
            f"{column} stood still until it is {text!r} here, so it may be a meter; leave it out with ",
            Option("ignore", name),
            ", or name the meters with ",
            Option("value"),
        )
    raise Fault(
        line,
        f"{column} is {text!r}, a multiplier that the values may or may not include; apply it with ",
        Option("multiplier", name),
        ", or take them as they are with ",
        Option("ignore", name),
    )
