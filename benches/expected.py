"""Forecasts, filled gaps and comparisons on real meters, against what was hidden from them."""

import numpy as np
import pandas as pd

import aquamotif as am
from aquamotif.preprocessing import fill_gaps
from benches import real
from benches.harness import Line, timed

HEADER = "| trial | result |\n|---|--:|"
N_STRETCHES = 200
DAY = pd.Timedelta(days=1)


def bench_bands():
    if not real.are_at_hand():
        return
    homes = real.read(real.ALICANTE)
    districts = real.read(real.DISTRICTS)
    cases = {
        "districts": (districts, "IT"),
        "districts by day": (districts.resample("day"), "IT"),
        "Alicante's total": (homes.total(), "ES-VC"),
        "Alicante's homes": (homes, "ES-VC"),
    }
    for name, (readings, country) in cases.items():
        truth = pd.DataFrame(readings.measured(), readings.meters, readings.times)
        inside = []
        for end in pd.date_range(readings.times[0] + 30 * DAY, readings.times[-1] - 8 * DAY, 16):
            study = am.forecast(readings.select(end=f"{end:%F}"), country=country)
            week = truth[study.expected.columns]
            is_known = (week + study.expected).notna().to_numpy()
            inside.append(((study.lower <= week) & (week <= study.upper)).to_numpy()[is_known])
        yield Line([f"The 80% band holds, {name}", f"{np.concatenate(inside).mean():.0%}"])
    one = districts.select("DMA 5")
    seconds = timed(lambda: am.forecast(one, weather=real.weather(), country="IT", n_jobs=1))[0]
    yield Line(["CPU time of one district's forecast, with weather", f"{seconds:.2f} s"])


def bench_gaps():
    if not real.are_at_hand():
        return
    truth = real.read(real.DISTRICTS).volumes
    for n_days in 1, 14:
        rng = np.random.default_rng(n_days)
        hidden = np.zeros(truth.shape, bool)
        for row in hidden:
            for first in np.arange(500, len(row) - 1000, 1500) + rng.integers(500):
                row[first : first + 24 * n_days] = True
        shown = truth.mask(hidden)
        filled = fill_gaps(am.Readings(shown), "any", country="IT").volumes
        line = shown.interpolate(axis=1, limit_area="inside")
        ours, theirs = ((own - truth).abs().where(hidden).mean(axis=1) for own in (filled, line))
        ratios = ours / theirs
        yield Line(
            [
                f"Error of `fill_gaps` over that of a straight line, gaps of {n_days} d in the districts",
                f"{ratios.mean():.2f}; at worst {ratios.max():.2f}",
            ]
        )


def covers(days, factor, rng, **options):
    """Compare two adjacent stretches of one to six weeks, of which the second is multiplied."""
    length = 7 * rng.integers(1, 7)
    first = rng.integers(length, len(days.times) - length)
    before, after = days.times[first - length : first], days.times[first : first + length]
    volumes = days.volumes.copy()
    volumes[after] *= factor
    changed = am.Readings(volumes, days.estimated)
    study = am.compare(changed, (before[0], before[-1]), (after[0], after[-1]), **options)
    prefix = "adjusted_" if "weather" in options else ""
    table = pd.concat([study.total.to_frame().T, study.meters])
    table = table[table["before"] > 0]
    holds = (table[f"{prefix}lower"] <= factor) & (factor <= table[f"{prefix}upper"])
    return holds.iloc[0], holds[1:].mean(), table[f"{prefix}upper"].iloc[0] < 1


def bench_comparisons():
    if not real.are_at_hand():
        return
    districts = real.read(real.DISTRICTS).resample("day")
    cases = {
        "Alicante": (real.read(real.ALICANTE).resample("day"), {"country": "ES-VC"}),
        "districts": (districts, {"country": "IT"}),
        "districts without the weather's part": (
            districts,
            {"country": "IT", "weather": real.weather()},
        ),
    }
    for name, (days, options) in cases.items():
        for factor, title in (1, "no change"), (0.9, "a cut of 10%"):
            rng = np.random.default_rng(round(10 * factor))
            total, each, seen = np.mean(
                [covers(days, factor, rng, **options) for _ in range(N_STRETCHES)], axis=0
            )
            result = f"total {total:.0%}, meters {each:.0%}"
            if factor < 1:
                result += f"; clear in {seen:.0%}"
            yield Line([f"The 95% interval of `compare` covers {title}, {name}", result])
