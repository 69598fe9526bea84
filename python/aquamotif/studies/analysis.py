"""All that the data can support, in one call."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

import pandas as pd

from aquamotif._base.checks import check_choice, check_count, listed
from aquamotif._base.document import Chapter
from aquamotif._base.errors import InputError, Option, SourceGone
from aquamotif._base.files import PathLike
from aquamotif._base.progress import track
from aquamotif._base.results_folder import ResultsFolder
from aquamotif._base.threads import check_n_jobs, limited_to
from aquamotif.data.readings import MeterData, require_readings
from aquamotif.io.attributes import read_attributes
from aquamotif.io.sources.files import paths_read
from aquamotif.io.weather import read_weather
from aquamotif.report import writing
from aquamotif.studies import attribute_section, data_section
from aquamotif.studies.alerts.history import read_previous
from aquamotif.studies.alerts.kinds import default_thresholds, with_changes
from aquamotif.studies.alerts.study import check_price
from aquamotif.studies.calendars import on_local_clock
from aquamotif.studies.declaration import Context, NotApplicable
from aquamotif.studies.inflow import find_inflow
from aquamotif.studies.meter_pages import meter_pages
from aquamotif.studies.registry import STUDIES, declared, steps_of
from aquamotif.studies.result import Result, drawn


@dataclass(repr=False, eq=False, kw_only=True)
class Analysis(Result):
    """The result of `analyze`.

    Each study's own result is an attribute under its name, such as `segments`, and is None if the
    study did not run. `days` is a dict, with those of the ``total`` or of each zone.
    """

    settings: dict[str, Any]
    attributes: pd.DataFrame | None
    left_out: pd.Series
    """Why some meters are in no study: they are the inflow, or `only` passed them over."""
    _context: Context
    _inputs: tuple[Path, ...]
    _n_jobs: int | None

    @property
    def readings(self) -> MeterData:
        return self._context.readings

    @property
    def skipped(self) -> dict[str, str]:
        """Why each study that the data cannot support did not run."""
        return self._context.skipped

    def __getattr__(self, name: str) -> Any:
        if name not in STUDIES:
            raise AttributeError(f"an Analysis has no attribute {name!r}")
        return self._context.results.get(name, declared(name).absent())

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *STUDIES]

    def write(self, folder: PathLike) -> Path:
        """Write ``report.html``, ``results.xlsx``, the CSV tables and ``summary.json``, and return the report's path.

        They replace an earlier run's only once all are written. Other files in the folder stay.

        Raises
        ------
        InputError
            If a result would replace an input, or a file that no earlier run wrote.
        """
        results = ResultsFolder(folder)
        results.check(file_names(self._context.results, self.attributes is not None), self._inputs)
        titles = {name: declared(name).title for name in STUDIES}
        with self._working():
            report = writing.Report(
                readings=self.readings,
                n_studied=len(self._context.chosen),
                chapters=self._chapters,
                meter_pages=meter_pages(self._context),
                attributes=self.attributes,
                settings=self.settings,
                skipped=self.skipped,
                titles=titles,
            )
            return writing.write(report, results, self._inputs)

    def findings(self) -> list[str]:
        sections = [chapter.section for chapter in self._chapters]
        return [" ".join(section.findings) for section in sections if section.findings]

    def overview(self) -> pd.DataFrame:
        return pd.DataFrame({"finding": self.findings()[1:]})

    def plot(self, *, ax: Any = None) -> Any:
        """Draw the total use, with the shared events marked."""
        return drawn("total", self._context.chosen, self.events, ax=ax)

    @contextmanager
    def _working(self) -> Iterator[None]:
        with limited_to(self._n_jobs), self.readings.unedited(), self._context.chosen.unedited():
            yield

    @cached_property
    def _chapters(self) -> list[Chapter]:
        results = self._context.results
        chapters = []
        with self._working():
            for name in filter(results.__contains__, STUDIES):
                study = declared(name)
                chapters.append(
                    Chapter(name, study.title, study.section(results[name], self._context))
                )
            if self.attributes is not None:
                section = attribute_section.make_section(
                    self.attributes, self.segments, self.patterns
                )
                chapters.append(Chapter("attributes", "Attributes", section))
            section = data_section.make_section(self._context, self.left_out)
        return [*chapters, Chapter("data", "The data", section)]


def file_names(studies: Iterable[str], with_attributes: bool) -> list[str]:
    """Return every file that the results of some studies may be written to."""
    names = [*writing.FILES, *data_section.FILES]
    if with_attributes:
        names.append(attribute_section.FILE)
    for study in studies:
        names += declared(study).files
    return names


def analyze(
    readings: MeterData,
    *,
    studies: Sequence[str] | str | None = None,
    country: str | None = None,
    attributes: Any = None,
    weather: Any = None,
    only: Mapping[str, Any] | None = None,
    inflow: str | None = None,
    previous: Any = None,
    price: float | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
    **thresholds: float | None,
) -> Analysis:
    """Run every study that the readings can support, with its defaults.

    Parameters
    ----------
    readings : Readings or the result of `summarize`
    studies : list of str, optional
        Some of "alerts", "forecast", "segments", "days", "events", "patterns", "demand", "shapes",
        "coclusters", "night" (for zones) and "balance" (with an inflow).
    country : str, optional
        Such as ``"IT"``: for holidays, seasons, and the local clock of readings that are in UTC.
    attributes : path or DataFrame, optional
        A row for each meter, with its id and such columns as class, district or household size.
        They are cross-tabulated with the segments and patterns, and name what an event's members share.
    weather : path or DataFrame, optional
        A table by time with ``temperature``, ``rain`` or both, for the forecast.
    only : dict, optional
        Analyse only the meters in which each of these attributes has this value, or one of a list.
    inflow : str, optional
        The meter through which the others are supplied; by default it is recognised.
    previous : path, Analysis or DataFrame, optional
        An earlier run or its folder. Each case is then marked as new, continuing or resolved.
    price : float, optional
        Of the water, as in `meter_alerts`.
    random_state, n_jobs : int
    **thresholds
        Those of `meter_alerts`.

    Returns
    -------
    Analysis
    """
    wanted = STUDIES if studies is None else listed(studies)
    for name in wanted:
        check_choice("each of studies", name, STUDIES)
    seed = check_count("random_state", random_state, 0)
    readings = on_local_clock(require_readings(readings), country)
    meters = readings.meters
    limits = with_changes(default_thresholds(), thresholds)
    table = None if attributes is None else read_attributes(attributes, meters)
    with limited_to(n_jobs), readings.unedited():
        inflow = inflow or find_inflow(readings)
        left_out = _left_out(readings, table, only or {}, inflow)
        chosen = readings.select(meters.drop(left_out.index)) if len(left_out) else readings
        context = Context(
            readings=readings,
            chosen=chosen,
            attributes=table,
            inflow=inflow,
            country=country,
            weather=read_weather(weather, readings),
            thresholds=limits,
            previous=read_previous(previous, readings),
            price=check_price(price, readings),
            seed=seed,
        )
        with chosen.unedited():
            _run(wanted, context, were_named=studies is not None)
        return Analysis(
            settings={
                "seed": seed,
                "country": country,
                "only": only,
                "inflow": inflow,
                "price": price,
                "thresholds": thresholds,
            },
            attributes=table,
            left_out=left_out,
            _context=context,
            _inputs=(*readings.sources, *paths_read(attributes), *paths_read(weather)),
            _n_jobs=check_n_jobs(n_jobs),
        )


def _run(wanted: Sequence[str], context: Context, were_named: bool) -> None:
    """Run some studies, each after those that it uses, and put their results into the context."""
    # Each study that lacks a step says so itself.
    with suppress(SourceGone):
        context.chosen.prepare(
            [*steps_of(wanted, context.chosen), *data_section.needs(context.chosen)]
        )
    order = TopologicalSorter({name: declared(name).after for name in STUDIES}).static_order()
    for name in track([name for name in order if name in wanted], "Studies"):
        try:
            result = context.attempt(name, partial(declared(name).run, context))
        except NotApplicable as error:
            if were_named:
                context.skipped[name] = str(error)
            continue
        if result is not None:
            context.results[name] = result


def _left_out(
    readings: MeterData,
    attributes: pd.DataFrame | None,
    only: Mapping[str, Any],
    inflow: str | None,
) -> pd.Series:
    if not isinstance(only, Mapping):
        raise InputError(f"only must be a dict of attributes and their values, not {only!r}")
    reasons = pd.Series(None, readings.meters, object, "left_out")
    for name, values in only.items():
        if attributes is None:
            raise InputError(
                Option("only"),
                " chooses meters by their attributes; pass ",
                Option("attributes"),
                " too",
            )
        if name not in attributes:
            raise InputError(
                Option("only"), f" names the attribute {name!r}, and there are {list(attributes)}"
            )
        wanted = [str(value).casefold() for value in listed(values)]
        kept = attributes[name].astype(str).str.casefold().isin(wanted)
        reasons[~kept] = f"its {name} is not {' or '.join(map(str, listed(values)))}"
    if inflow is not None:
        reasons[readings.select(inflow).meters] = "it is the inflow"
    if reasons.notna().all():
        raise InputError(
            f"no meter is left to analyse; the first is left out because {reasons.iloc[0]}"
        )
    return reasons.dropna()
