"""How closely the rows of a block follow one course."""

from typing import Any

from aquamotif import _core
from aquamotif._base.arrays import as_floats, refuse_huge


def virtual_error(block: Any) -> float:
    """Return the mean distance between each standardised row and the standardised mean row.

    It is 0 where the rows differ only by shifts and scales. A constant row standardises to zeros,
    and NaN cells are left out.

    Examples
    --------
    >>> round(virtual_error([[1, 2, 4], [10, 20, 40]]), 9)
    0.0
    >>> round(virtual_error([[0, 2], [0, 2], [1, 0]]), 3)
    0.667
    """
    return _coherence(block)[0]


def mean_squared_residue(block: Any) -> float:
    """Return the mean square of what the row and column means leave unexplained."""
    return _coherence(block)[1]


def _coherence(block: Any) -> tuple[float, float]:
    values = as_floats(block, "the block")
    refuse_huge(values, block, "the block")
    return _core.coherence(values)
