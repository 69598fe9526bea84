"""The columns of numbers that may still be the water, and the question about those in doubt."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NoReturn

from aquamotif._base.checks import listed
from aquamotif._base.errors import InputError, Option
from aquamotif.io.describe.columns import Column, Sample
from aquamotif.io.describe.questions import listing, name_for
from aquamotif.io.describe.series import Family, Series
from aquamotif.io.spec import Check

BELOW_ZERO = "it is often below 0, and use is not"
UNCHANGING = "it does not change"
EMPTY = "it is empty"


@dataclass
class Choice:
    """The columns that are left, and why each other is not used."""

    left: list[Series]
    sample: Sample
    remarks: dict[Column, str] = field(default_factory=dict)
    checks: dict[Column, Check] = field(default_factory=dict)

    def drop(self, dropped: Iterable[Series], remark: str, check: Check | None = None) -> None:
        """Leave some columns out, unless none would be left."""
        gone = set(dropped).intersection(self.left)
        if len(gone) == len(self.left):
            return
        self.left = self.without(gone)
        for series in gone:
            self.remarks[series.column] = remark
            if check:
                self.checks[series.column] = check

    def keep(self, test: Callable[[Series], object], remark: str) -> None:
        """Leave out the columns that fail a test, unless all do."""
        self.drop([series for series in self.left if not test(series)], remark)

    def without(self, others: Iterable[Series]) -> list[Series]:
        known = set(others)
        return [series for series in self.left if series not in known]

    def drop_what_is_no_use(self, among: list[Series]) -> None:
        """Beside one series, leave out what a meter's use never looks like."""
        for series in among:
            if series.names_water:
                continue
            levels = set(series.column.known)
            if levels == {1}:
                self.drop([series], UNCHANGING, Check.IS_NO_FACTOR)
            elif series.family == Family.CONSTANT or levels <= {0}:
                self.drop([series], UNCHANGING)
            elif series.family == Family.SIGNED:
                self.drop([series], BELOW_ZERO)
            elif series.family == Family.CODES and levels == {0, 1}:
                self.drop([series], "it is a flag")

    def ask_which(self, problem: str = "there are several columns of values") -> NoReturn:
        columns = [series.column for series in self.left]
        raise InputError(
            f"{self.sample.name}: {problem}: {listing(columns)}; choose with ", Option("value")
        )

    def ask_whether(self, doubtful: Iterable[Series]) -> None:
        """Ask about the doubtful columns, unless the user has said to keep such ones."""
        sure = self.without(doubtful)
        unsure = [series.column for series in self.without(sure)]
        ignored = listed(self.sample.options.ignore)
        if not unsure or "" in ignored:
            return
        if len(sure) <= len(unsure) and not any(series.names_water for series in sure):
            self.ask_which()
        raise InputError(
            f"{self.sample.name}: there are columns that may or may not be meters: "
            f"{listing(unsure)}, beside {listing([series.column for series in sure])}; leave them "
            "out with ",
            Option("ignore", ignored + [name_for(column, self.sample) for column in unsure]),
            ", keep them with ",
            Option("ignore", [*ignored, ""] if ignored else ""),
            ", or name the meters with ",
            Option("value"),
        )
