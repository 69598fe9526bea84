"""Like intervals are the right ones, and nothing from an origin on reaches its forecast."""

import numpy as np
import pandas as pd
import pytest

from aquamotif.data.periods import DAY, HOUR
from aquamotif.expected.base import Base, Pairs
from aquamotif.expected.features import Features
from aquamotif.expected.learner import Learner
from aquamotif.expected.timeline import DaysOff, Timeline
from naive import zones


def test_the_base_is_the_median_of_the_last_four_known_like_hours(rng):
    times = pd.date_range("2024-03-01", "2024-05-10", freq="h", tz="Europe/Rome")
    values = rng.choice([np.nan, 40, 41, 41, 42], (3, len(times)))
    timeline = Timeline.of(times, HOUR, DaysOff.of("IT", "2024-04-16"))
    holidays = times.strftime("%m-%d").isin(["04-01", "04-16", "04-25", "05-01"])
    weekdays = np.where(holidays, 6, times.day_of_week)
    origins = rng.integers(1000, len(times) - 400, 60)
    targets = origins + rng.integers(400, size=60)
    base = Base(values, timeline).at(Pairs(origins, targets))
    for place, (origin, target) in enumerate(zip(origins, targets, strict=True)):
        is_like = (weekdays == weekdays[target]) & (times.hour == times.hour[target])
        for row, own in enumerate(values[:, :origin][:, is_like[:origin]]):
            assert base[row, place] == np.median(own[~np.isnan(own)][-4:])


@pytest.mark.parametrize(
    ("country", "date", "weekday"),
    [
        ("IL", "2024-04-23", 5),
        ("CN", "2024-02-04", 2),
        ("GB", "2024-12-25", 6),
        (None, "2024-12-25", 2),
    ],
)
def test_a_holiday_is_like_the_last_day_of_the_weekend(country, date, weekday):
    timeline = Timeline.of(pd.DatetimeIndex([date]), DAY, DaysOff.of(country, None))
    assert timeline.weekdays.tolist() == [weekday]


def test_no_feature_and_no_model_sees_past_the_origin(rng):
    times = pd.date_range("2023-01-02", periods=24 * 420, freq="h")
    timeline = Timeline.of(times, HOUR, DaysOff())
    values = zones.flows(rng, times, 2).to_numpy(copy=True)
    values[rng.random(values.shape) < 0.1] = np.nan
    origin = 24 * 390
    other = values.copy()
    other[:, origin:] *= rng.uniform(0.9, 1.2, other[:, origin:].shape)
    firsts = rng.integers(200, origin + 300, 3000)
    taught = Pairs(firsts, firsts + rng.integers(168, size=3000))
    ahead = Pairs(np.full(600, origin), origin + np.arange(600))

    def outcome(own):
        features = Features(Base(own, timeline), None, with_last_year=True)
        learner = Learner(timeline, 0)
        learner.fit(features.at(taught), taught, taught.targets < origin)
        examples = features.at(ahead)
        return examples.features, learner.predict(examples, ahead)

    for one, again in zip(outcome(values), outcome(other), strict=True):
        assert one.std() > 0
        np.testing.assert_array_equal(one, again)
