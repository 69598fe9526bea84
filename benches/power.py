"""Power and false alarms on real meters.

Each town is real meters, rotated by whole weeks. A planted change multiplies 15% of them, each by
its own factor. It is found if a result overlaps it, and at least three and half of its meters are
true members.
"""

from functools import partial

import numpy as np
import pandas as pd

import aquamotif as am
from benches import real
from benches.harness import Line

HEADER = (
    "| town | `shared_events` | exact patterns | all kinds of pattern | exact, by the paper's test |\n"
    "|---|--:|--:|--:|--:|"
)
N_TOWNS = 100
MOST_PATTERNS = 300


def by_events(days):
    study = am.shared_events(am.Readings(days))
    members = study.members.groupby("event")["meter"].agg(set)
    return [(event.start, event.end, members[event.Index]) for event in study.events.itertuples()]


def by_patterns(days, **options):
    patterns = am.local_patterns(am.Readings(days), **options).patterns[:MOST_PATTERNS]
    return [
        (own.dates[0], own.dates[-1] + pd.Timedelta(days=1), set(own.meters)) for own in patterns
    ]


METHODS = (
    by_events,
    by_patterns,
    partial(by_patterns, kinds="all"),
    partial(by_patterns, test="markov", alpha=0.01, correction=None),
)


def unspoilt(days, rng):
    return days


def with_outage(days, rng):
    days.iloc[:, 100:120] = np.nan
    return days.mask(rng.random(days.shape) < 0.05)


def with_rollout(days, rng):
    ranks = days.mean(axis=1).rank(ascending=False, pct=True).to_numpy()
    return days.mask(np.arange(days.shape[1]) < 250 * ranks[:, None])


def raises_alarm(name, spoil, rng):
    days = spoil(real.rotated(name, rng), rng)
    return [bool(method(days)) for method in METHODS]


def finds_planted(factors, lengths, rng):
    days = real.rotated(real.ALICANTE, rng)
    length = rng.integers(*lengths, endpoint=True)
    first = rng.integers(4, days.shape[1] - length - 4)
    dates = days.columns[first : first + length]
    in_use = days.index[days[dates].sum(axis=1) > 0]
    truth = rng.choice(in_use, round(0.15 * len(days)), replace=False)
    days.loc[truth, dates] *= rng.uniform(*factors, (len(truth), 1))

    def is_it(start, end, meters):
        n_true = len(meters.intersection(truth))
        return start <= dates[-1] and end > dates[0] and n_true >= max(3, len(meters) / 2)

    return [any(is_it(*found) for found in method(days)) for method in METHODS]


TRIALS = {
    "False alarms: homes": partial(raises_alarm, real.ALICANTE, unspoilt),
    "... with a shared outage of 20 days, and gaps": partial(
        raises_alarm, real.ALICANTE, with_outage
    ),
    "... with a rollout, the heavy users first": partial(raises_alarm, real.ALICANTE, with_rollout),
    "False alarms: buildings": partial(raises_alarm, real.CAMBRIDGE, unspoilt),
    "... with that outage": partial(raises_alarm, real.CAMBRIDGE, with_outage),
    "... with that rollout": partial(raises_alarm, real.CAMBRIDGE, with_rollout),
    "Found: cuts of 30 to 90%, for 4 to 10 days": partial(finds_planted, (0.1, 0.7), (4, 10)),
    "... for 20 to 120 days": partial(finds_planted, (0.1, 0.7), (20, 120)),
    "Found: rises of 1.5 to 3 times, for 4 to 10 days": partial(finds_planted, (1.5, 3), (4, 10)),
    "Found: no use for one day": partial(finds_planted, (0, 0), (1, 1)),
}


def bench_power():
    if not real.are_at_hand():
        return
    for number, (title, trial) in enumerate(TRIALS.items()):
        runs = [trial(np.random.default_rng([number, run])) for run in range(N_TOWNS)]
        yield Line([title, *(f"{share:.0%}" for share in np.mean(runs, axis=0))])
