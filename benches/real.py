"""Real meters, from the folder that AQUAMOTIF_DATA names, and towns that are made of them."""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import aquamotif as am

ALICANTE = "swm_trialA.zip"
DISTRICTS = "InflowData.xlsx"
CAMBRIDGE = "cambridge_daily.csv.gz"


def are_at_hand():
    return "AQUAMOTIF_DATA" in os.environ


def path(name):
    return Path(os.environ["AQUAMOTIF_DATA"], name)


@cache
def read(name):
    return am.read_meters(path(name))


@cache
def weather():
    """That of the districts."""
    return pd.read_excel(path("WeatherData.xlsx"), engine="calamine")


@cache
def daily(name):
    """Whole weeks of days, of the meters that are in use and mostly measured."""
    days = read(name).resample("day").volumes
    days = days.iloc[:, : days.shape[1] // 7 * 7]
    days.columns = pd.date_range(days.columns[0].date(), periods=days.shape[1])
    return days[(days.notna().mean(axis=1) > 0.5) & (days.sum(axis=1) > 0)]


def rotated(name, rng, n_meters=None):
    """Each meter moved by its own whole weeks, so that they share their weekly rhythm and nothing else."""
    days = daily(name)
    rows = np.resize(days.to_numpy(), (n_meters or len(days), days.shape[1]))
    moved = [np.roll(row, 7 * rng.integers(len(row) // 7)) for row in rows]
    return pd.DataFrame(moved, columns=days.columns).rename(str)


@cache
def day_curves():
    """Alicante's wholly measured days, each over its mean."""
    hours = read(ALICANTE).measured()
    days = hours[:, : hours.shape[1] // 24 * 24].reshape(-1, 24)
    days = days[days.sum(axis=1) > 0]
    return np.random.default_rng(0).permutation(days / days.mean(axis=1, keepdims=True))


@cache
def year_curves():
    """900 rotated homes by day, each over its mean."""
    days = rotated(ALICANTE, np.random.default_rng(0), 900)
    years = days.interpolate(axis=1, limit_direction="both").to_numpy()
    return np.ascontiguousarray(years / years.mean(axis=1, keepdims=True))
