"""What the results of all studies share."""

from abc import ABC, abstractmethod
from html import escape
from typing import Any

import pandas as pd

from aquamotif._base.errors import TooLittleData
from aquamotif.data import wording


class Result(ABC):
    """A study's result says what it found, in a terminal or in a notebook."""

    @abstractmethod
    def findings(self) -> list[str]:
        """Return what was found, in plain sentences, the main one first."""

    @abstractmethod
    def overview(self) -> pd.DataFrame:
        """Return the one table to look at first."""

    @abstractmethod
    def plot(self, *, ax: Any = None) -> Any:
        """Draw the one picture to look at first, and return its axes. `aquamotif.plot` has the others."""

    def summary(self) -> dict[str, Any]:
        """Return what ``summary.json`` says of it."""
        return {"settings": getattr(self, "settings", {}), "overview": self.overview()}

    def __repr__(self) -> str:
        first, *rest = self.findings()
        return "\n  ".join([f"{type(self).__name__}: {first}", *rest])

    def _repr_html_(self) -> str:
        table = self.overview().to_html(max_rows=20, float_format=wording.number, na_rep="")
        # The class keeps MathJax off ids that hold a dollar sign.
        return f'<div class="tex2jax_ignore mathjax_ignore"><p>{escape(self.findings()[0])}</p>{table}</div>'


def drawn(picture: str, *arguments: object, **options: object) -> Any:
    """Call a function of `aquamotif.plot`, which is loaded only now."""
    from aquamotif import plot

    return getattr(plot, picture)(*arguments, **options)


def require_enough(count: int, least: int, what: str, reasons: pd.Series | None = None) -> None:
    """Refuse a study that has too little to work on, and say what it needs."""
    if count < least:
        why = ""
        if reasons is not None and len(reasons):
            why = f" ({len(reasons):,} set aside, most often because {reasons.mode().iloc[0]})"
        raise TooLittleData(
            f"this needs at least {least} {what}, and there "
            f"{'is' if count == 1 else 'are'} {count}{why}"
        )
