"""The alert rules in plain NumPy. The core's own files give the reason for each threshold."""

from aquamotif.studies.alerts.kind import Stretch
from naive.alert_rules import bursts, leaks, repeats, stoppages
from naive.alert_rules.volumes import Volumes


def stuck(meters, limits):
    for row, start, end, ongoing, value, _ in repeats.find_repeats(meters.exact):
        if meters.hours(start, end) >= 24 * limits["stuck_days"]:
            yield Stretch(row, start, end, ongoing, value / meters.hours(start, start + 1))


RULES = {
    "burst": bursts.find_bursts,
    "leak": leaks.find_leaks,
    "stuck": stuck,
    "no_flow": stoppages.without_flow,
    "drop": stoppages.find_drops,
    "no_data": stoppages.without_data,
}


def stretches(block, limits):
    """Return the kind and the fields of each stretch, by row."""
    meters = Volumes(block)
    found = [(kind, *own) for kind, rule in RULES.items() for own in rule(meters, limits)]
    return sorted(found, key=lambda own: own[1])
