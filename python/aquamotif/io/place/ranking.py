"""Which of several files is the last: the one that reaches latest, whatever their names."""

from dataclasses import replace

import numpy as np

from aquamotif.io.cells.stamps import unpack
from aquamotif.io.describe.source import Description
from aquamotif.io.observed import Observed
from aquamotif.io.parse.scan import Codebook
from aquamotif.io.place.dates import resolve_dates
from aquamotif.io.place.plan import stated_order


def latest_last(
    description: Description, seen: list[Observed], book: Codebook
) -> Description | None:
    """Return the tables in the order of how late they reach, if that matters and is another one."""
    tables = description.tables
    if not tables[0].spec.is_ranked or any(own.fault for own in seen):
        return None
    candidates = np.array([key for own in seen for key in own.latest], np.int64)
    if not len(candidates):
        return None
    fields = unpack(np.concatenate([book.stamps.stamps()[0], candidates]))
    dayfirst = stated_order(description.options, [one.spec for one in tables])
    days, exists, _ = resolve_dates(fields, dayfirst, description.name)
    times = np.where(exists, days * 86_400 + fields.seconds, 0)[-len(candidates) :]
    reach = np.zeros(len(tables), np.int64)
    np.maximum.at(reach, np.repeat(range(len(seen)), [len(own.latest) for own in seen]), times)
    if (np.diff(reach) >= 0).all():
        return None
    return replace(description, tables=[tables[at] for at in np.argsort(reach, kind="stable")])
