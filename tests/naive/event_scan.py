"""A plain NumPy scan for shared events, as a yardstick. It scores and tests windows, and refines nothing."""

import numpy as np
import pandas as pd

SHIFTS = (-3, -2, -1.2, -0.6, -0.3, 0.3, 0.6, 1.2)
LENGTHS_BY_SPAN = {57: (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14), None: (21, 28, 42, 56, 84, 112)}
SHARE = 0.1
N_COPIES = 199


def residuals(daily, span):
    """Log use, less its weekly rhythm and its median over `span` days or over all."""
    logs = np.log(daily + 0.05 * np.nanmean(daily, axis=1, keepdims=True))
    if span:
        half = span // 2
        wrapped = pd.DataFrame(np.pad(logs, ((0, 0), (half, half)), "wrap").T)
        medians = wrapped.rolling(span, center=True, min_periods=7).median()
        logs -= medians.to_numpy().T[:, half:-half]
    weeks = logs.reshape(len(logs), -1, 7)
    return (weeks - np.nanmedian(weeks, axis=1, keepdims=True)).reshape(logs.shape)


def running_sums(values):
    return np.pad(np.tile(values, 2), ((0, 0), (1, 0))).cumsum(axis=1)


def terms_of(daily):
    """Each meter's part of the score by first day and channel, and each channel's length and sign."""
    n_days = daily.shape[1]
    terms, channels = [], []
    for span, lengths in LENGTHS_BY_SPAN.items():
        left = residuals(daily, span)
        noise = np.maximum(1.48 * np.nanmedian(np.abs(left), axis=1, keepdims=True), 0.1)
        n_known = running_sums(~np.isnan(left))
        for shift in SHIFTS:
            gains = np.log1p((left / noise) ** 2 / 4) - np.log1p(((left - shift) / noise) ** 2 / 4)
            sums = running_sums(np.nan_to_num(2.5 * gains))
            for length in lengths:
                ends = slice(length, length + n_days)
                usable = n_known[:, ends] - n_known[:, :n_days] >= 2 * length / 3
                ratios = np.exp((sums[:, ends] - sums[:, :n_days]) / np.sqrt(length)) * usable
                means = ratios.sum(axis=1) / np.maximum(usable.sum(axis=1), 1)
                ratios = np.where(usable, ratios / np.maximum(means, 1)[:, None], 1)
                terms.append(np.log1p(SHARE * (ratios - 1)).astype(np.float32))
                channels.append((length, np.sign(shift)))
    return np.stack(terms, axis=2), np.array(channels)


def scan(daily):
    """Return the first day, the day after the last and the rows of each event, at 5%."""
    terms, channels = terms_of(daily)
    lengths, signs = channels.T.astype(int)
    n_meters, n_days, _ = terms.shape
    twice = np.tile(terms, (1, 2, 1))
    rng = np.random.default_rng(0)
    maxima = []
    for _ in range(N_COPIES):
        total = np.zeros(terms.shape[1:], np.float32)
        for row, offset in enumerate(7 * rng.integers(0, n_days // 7, n_meters)):
            total += twice[row, offset : offset + n_days]
        maxima.append(total.max())
    bound = np.sort(maxima)[-((N_COPIES + 1) // 20)]

    scores = terms.sum(axis=0)
    firsts = np.arange(n_days)[:, None]
    scores[firsts + lengths > n_days] = -np.inf
    events = []
    while scores.max() > bound:
        first, channel = np.unravel_index(scores.argmax(), scores.shape)
        stop = first + lengths[channel]
        rows = np.flatnonzero(terms[:, first, channel] > np.log(2 * (1 - SHARE)))
        events.append((first, stop, rows))
        scores[(firsts < stop) & (firsts + lengths > first) & (signs == signs[channel])] = -np.inf
    return events
