"""A summary of a large source that holds what the studies need."""

from typing import Any

from aquamotif._base.threads import limited_to
from aquamotif.data.readings import MeterData
from aquamotif.data.steps import Step
from aquamotif.io.options import Options
from aquamotif.io.stream.summary import Needs, Summary, summarize_source
from aquamotif.studies import data_section
from aquamotif.studies.registry import STUDIES, declared, steps_of


def usual_steps(readings: MeterData) -> list[Step[Any]]:
    """Return the steps of a whole report."""
    return [*data_section.needs(readings), *steps_of(STUDIES, readings)]


def _rehearse(readings: MeterData) -> None:
    # It takes half a second to import, and only saving needs it.
    from aquamotif.studies.analysis import analyze

    analyze(readings, studies=[name for name in STUDIES if declared(name).selects]).findings()


NEEDS = Needs(steps=usual_steps, rehearse=_rehearse)


def summarize(source: Any, client: Any = None, **reading_options: Any) -> Summary:
    """Go through a source that is too large to load, a block of meters at a time.

    A source sorted or split by meter is read where it is. One split by day or month is first
    regrouped by meter: in the temporary folder, or by Dask's shuffle.

    Parameters
    ----------
    source : as for `read_meters`, or a Dask DataFrame
    client : dask.distributed.Client, optional
        Its workers must be able to open the source's paths. Once it is closed, further passes
        run on this machine.
    **reading_options
        Those of `read_meters`.

    Returns
    -------
    Summary
    """
    options = Options(**reading_options)
    with limited_to(options.n_jobs):
        return summarize_source(source, options, client, NEEDS)
