"""Forecasts of ten real districts, in the four weeks of the Battle of Water Demand Forecasting.

The errors are in L/s. The contest's rule ranks all entries on each error, week and district, and
takes the mean rank.
"""

import numpy as np
import pandas as pd

import aquamotif as am
from benches import real
from benches.harness import Line, timed

HEADER = (
    "| forecast | first day, mean | first day, largest | other days | place among 32 | CPU time |\n"
    "|---|--:|--:|--:|--:|--:|"
)
MONDAYS = ["2022-07-25", "2022-10-31", "2023-01-16", "2023-03-06"]
TOWN_HOLIDAYS = ["2021-11-03", "2022-11-03"]
WEEK = 168
N_TEAMS = 31


def by_median(past):
    return np.nanmedian(past.volumes.to_numpy()[:, -4 * WEEK :].reshape(-1, 4, WEEK), axis=1)


def by_us(past, weather=None):
    study = am.forecast(
        past, "168h", weather=weather, country="IT", holidays=TOWN_HOLIDAYS, n_jobs=1
    )
    return study.expected.to_numpy()


def scores_of(method):
    """Return the three errors by week and district, and the mean time of a week."""
    truth = real.read(real.DISTRICTS).volumes
    shown = truth.copy()
    scores = []
    seconds = []
    for monday in MONDAYS:
        first = truth.columns.get_loc(pd.Timestamp(monday, tz=truth.columns.tz))
        # The teams never saw the earlier weeks of the contest.
        shown.iloc[:, first : first + WEEK] = np.nan
        past = am.Readings(shown.iloc[:, :first], unit="L", role="zone")
        time, expected = timed(lambda past=past: method(past))
        errors = np.abs(expected - truth.to_numpy()[:, first : first + WEEK]) / 3600
        first_day = errors[:, :24]
        own = [np.nanmean(first_day, 1), np.nanmax(first_day, 1), np.nanmean(errors[:, 24:], 1)]
        scores.append(np.transpose(own))
        seconds.append(time)
    return np.array(scores), np.mean(seconds)


def bench_contest():
    if not real.are_at_hand():
        return
    teams = pd.read_csv(real.path("bwdf_scores.csv"))[["pi1", "pi2", "pi3"]].to_numpy()
    teams = teams.reshape(N_TEAMS, -1, 3)
    by_us(real.read(real.DISTRICTS).select("DMA 1"))  # loads the study
    methods = {
        "`forecast`, with weather": lambda past: by_us(past, real.weather()),
        "`forecast`, without": by_us,
        "median of four weeks": by_median,
    }
    for title, method in methods.items():
        scores, seconds = scores_of(method)
        entries = np.vstack([teams.reshape(N_TEAMS, -1), scores.ravel()])
        ranks = pd.DataFrame(entries).fillna(np.inf).rank().mean(axis=1).to_numpy()
        place = 1 + (ranks[:-1] < ranks[-1]).sum()
        means = [f"{mean:.3f}" for mean in np.nanmean(scores, axis=(0, 1))]
        yield Line([title, *means, str(place), f"{seconds:.1f} s"])
    yield Line(["the winner", *(f"{mean:.3f}" for mean in teams[0].mean(axis=0)), "", ""])
