"""Progress bars, shown only to a person at a terminal or in a notebook, and only for long steps.

``AQUAMOTIF_PROGRESS=0`` in the environment turns them off everywhere, and ``=1`` on.
"""

import os
import sys
from collections.abc import Iterable
from typing import Any, TypeVar

T = TypeVar("T")


def _wanted() -> bool:
    setting = os.environ.get("AQUAMOTIF_PROGRESS")
    if setting is not None:
        return setting != "0"
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


def _bar(label: str, **options: Any) -> Any:
    # Without its widgets a notebook gets the text bar; tqdm.auto would warn about that.
    if "ipykernel" in sys.modules and _has_widgets():
        from tqdm.notebook import tqdm as widget

        return widget(desc=label, leave=False, **options)
    from tqdm import tqdm

    return tqdm(desc=label, leave=False, **options)


def _has_widgets() -> bool:
    from importlib.util import find_spec

    return find_spec("ipywidgets") is not None


def track(items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    """Iterate with a bar that appears after a second."""
    return _bar(label, iterable=items, total=total, delay=1) if _wanted() else items


class KernelBar:
    """The bar of a Rust call, which makes it after a second and then updates it."""

    def __init__(self, label: str) -> None:
        layout = "{l_bar}{bar}| {elapsed}<{remaining}"
        self._bar = _bar(label, total=1, bar_format=layout) if _wanted() else None

    def show(self, done: int, total: int) -> None:
        if self._bar is not None:
            self._bar.total = max(total, done, 1)
            self._bar.n = done
            self._bar.refresh()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
