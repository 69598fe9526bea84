"""Refusing a result that will not fit before the work on it starts, and handing memory back."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from aquamotif._base.errors import TooLarge

_ALWAYS_FITS = 1 << 28
"""For fewer bytes than this, asking the system would cost more than it could save."""


def release_memory() -> None:
    """Hand back to the system what a pass has freed. Each thread's allocator would keep its part."""
    import pyarrow as pa

    pa.default_memory_pool().release_unused()
    pa.system_memory_pool().release_unused()


def require_memory(n_bytes: float, what: str, instead: str) -> None:
    """Refuse at once what would otherwise fail, or swap, after a long time."""
    if n_bytes > _ALWAYS_FITS:
        import psutil

        if n_bytes > (free := psutil.virtual_memory().available):
            raise TooLarge(
                f"{what} needs {n_bytes / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB are free; {instead}"
            )


def allocate(count: int, dtype: Any, what: str, instead: str) -> NDArray[Any]:
    """Return a flat array for a kernel to fill."""
    n_bytes = count * np.dtype(dtype).itemsize
    require_memory(n_bytes, what, instead)
    try:
        return np.empty(count, dtype)
    except MemoryError:
        raise TooLarge(
            f"{what} needs {n_bytes / 1e9:,.1f} GB, more than this process may use; {instead}"
        ) from None
