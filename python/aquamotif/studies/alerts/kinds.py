"""The one table of alert kinds."""

from collections.abc import Mapping

from aquamotif._base.checks import check_number
from aquamotif._base.errors import InputError
from aquamotif.studies.alerts import bursts, leaks, notices, stoppages, stuck, zones
from aquamotif.studies.alerts.kind import Thresholds

KINDS = (
    bursts.BURST,
    zones.RISE,
    leaks.LEAK,
    stuck.STUCK,
    stoppages.NO_FLOW,
    stoppages.DROP,
    stoppages.NO_DATA,
    notices.REGISTER,
    notices.BACKFLOW,
    notices.DUPLICATE,
    notices.UNUSUAL,
)
"""In the order in which the report names them."""
BY_NAME = {kind.name: kind for kind in KINDS}

_LARGEST_THRESHOLD = 1e12
"""As good as never, and still safe to multiply."""


def default_thresholds() -> Thresholds:
    defaults = {name: value for kind in KINDS for name, value in kind.thresholds.items()}
    return {name: None if value is None else float(value) for name, value in defaults.items()}


def with_changes(thresholds: Thresholds, changes: Mapping[str, object]) -> Thresholds:
    """Return thresholds in which the user's take the place of some."""
    defaults = default_thresholds()
    changed = dict(thresholds)
    for name, value in changes.items():
        if name not in defaults:
            raise InputError(f"{name!r} is not a threshold; they are {', '.join(defaults)}")
        if value is None and defaults[name] is None:
            changed[name] = None
        else:
            changed[name] = check_number(name, value, 0, _LARGEST_THRESHOLD)
    return changed
