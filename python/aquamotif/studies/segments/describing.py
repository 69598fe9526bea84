"""A segment's year or week in words."""

import numpy as np

from aquamotif._base.gappy import Floats
from aquamotif.data import wording


def describe_year(profile: Floats) -> str:
    """
    >>> describe_year(np.array([1] * 7 + [0.5] + [1] * 4))
    'use falls by half in August'
    """
    usual = float(np.median(profile))
    if usual < 0.15 * profile.max():
        return f"nearly all use is {wording.months(profile > 0.2 * profile.max())}"
    ratios, parts = profile / usual, []
    if ratios.min() < 0.85:
        low = ratios <= (1 + ratios.min()) / 2
        falls = {
            0.2: "a fifth",
            0.25: "a quarter",
            1 / 3: "a third",
            0.5: "half",
            2 / 3: "two thirds",
            0.75: "three quarters",
        }
        fall = 1 - ratios[low].mean()
        size = falls[min(falls, key=lambda share: abs(share - fall))]
        parts.append(
            f"{'all but stops' if fall > 0.85 else f'falls by {size}'} {wording.months(low)}"
        )
    if ratios.max() > 1.18:
        high = ratios >= (1 + ratios.max()) / 2
        rise = ratios[high].mean()
        parts.append(
            f"{f'is {rise:.1f} times the usual' if rise >= 1.75 else f'rises by {round(20 * rise - 20) * 5}%'} "
            f"{wording.months(high)}"
        )
    return "use " + (", and ".join(parts) or "is steady all year")


def describe_week(profile: Floats, clock: str) -> str:
    weekday, weekend = profile.reshape(2, -1)
    peak = [f"{int(day.argmax()) * 24 // len(day):02}:00{clock}" for day in (weekday, weekend)]
    if weekend.mean() < 0.25 * weekday.mean():
        return f"use peaks at {peak[0]} on weekdays, and all but stops at weekends"
    if weekday.mean() < 0.25 * weekend.mean():
        return f"use is mostly at weekends, and peaks at {peak[1]}"
    if peak[0] == peak[1]:
        return f"use peaks at {peak[0]} all week"
    return f"use peaks at {peak[0]} on weekdays and at {peak[1]} at weekends"
