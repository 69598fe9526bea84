"""Zones whose flow has a known make-up."""

import numpy as np
import pandas as pd


def weather(rng, times):
    """Seasons, and spells of some days."""
    n_days = len(pd.date_range(times[0], times[-1])) + 2
    spells = pd.Series(rng.normal(0, 7, n_days)).ewm(2).mean().to_numpy()
    days = (times.tz_localize(None).normalize() - times[0].tz_localize(None).normalize()).days
    seasons = 15 - 9 * np.cos(2 * np.pi * times.day_of_year / 365)
    return pd.DataFrame({"temperature": seasons + spells[days]}, times)


def flows(rng, times, n_zones=1, drift=0.03):
    """Litres an interval about 3,600, with a daily and weekly rhythm, a level that wanders, and noise."""
    shape = 1 + 0.4 * np.sin(2 * np.pi * (times.hour - 6) / 24) * (len(set(times.hour)) > 1)
    rhythm = np.asarray(shape * np.where(times.day_of_week == 6, 0.7, 1))
    steps = pd.DataFrame(rng.normal(0, 1, (len(times), n_zones)))
    level = steps.ewm(halflife=pd.Timedelta(days=4), times=times).mean()
    level = (drift * level / level[len(times) // 10 :].std()).clip(-4 * drift, 4 * drift)
    noise = rng.normal(0, 0.02, (n_zones, len(times)))
    values = 3600 * rhythm * (1 + level.to_numpy().T + noise)
    return pd.DataFrame(values, [f"zone {n}" for n in range(n_zones)], times)
