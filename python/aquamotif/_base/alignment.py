"""Arrays in the layout that the kernels take."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def laid_out(values: Any, dtype: Any = None) -> NDArray[Any]:
    """Return an aligned, C-ordered array of a type, copying only if it must."""
    values = np.ascontiguousarray(values, dtype)
    return values if values.flags.aligned else values.copy()


class KeptAligned:
    """For objects whose arrays go to the kernels. Dask unpickles those as views at any address."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            vars(self)[name] = laid_out(value) if isinstance(value, np.ndarray) else value
