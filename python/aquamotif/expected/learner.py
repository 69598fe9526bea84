"""Predicting what the base leaves: the mean of a robust linear model and of boosted trees.

Each series has a linear model of its own for each band of leads, drawn towards one that all share.
The trees are shared, and take many examples to be of use.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import ridge_regression

from aquamotif._base.gappy import Flags, Floats
from aquamotif._base.threads import ordered_map, without_native_threads
from aquamotif.data.periods import DAY, HOUR, WEEK
from aquamotif.expected.base import Pairs
from aquamotif.expected.features import Examples, Singles
from aquamotif.expected.timeline import Ints, Timeline

_ENDS_OF_BANDS = (4 * HOUR, DAY, WEEK + HOUR, 4 * WEEK)
"""The last hour's residual tells much of the next few, and little of next week."""
_PENALTY = 0.3
_SMALL_ERROR = 0.02
"""Larger errors count by their size and not by its square, as in Huber's loss."""
_ROUNDS = 2
_MOST_SHARED_EXAMPLES = 20_000
_FEWEST_FOR_TREES = 40_000
_MOST_FOR_TREES = 70_000
"""With fewer, trees add nothing to the linear model. More would mainly cost time."""


class Learner:
    """Both models, for the series of one timeline."""

    def __init__(self, timeline: Timeline, seed: int) -> None:
        self._timeline = timeline
        self._seed = seed
        self._coefficients: dict[int, Floats] = {}
        """By band of leads, a row for each series."""
        self._trees: HistGradientBoostingRegressor | None = None

    def fit(self, examples: Examples, pairs: Pairs, chosen: Flags) -> None:
        """Learn from the `chosen` pairs. A later call goes on from the linear models, and keeps the trees."""
        residuals = examples.residuals.astype(np.float32)
        is_usable = ~np.isnan(residuals) & chosen
        tasks: list[Callable[[], None]] = []
        if not self._coefficients and is_usable.sum() >= _FEWEST_FOR_TREES:
            tasks.append(partial(self._fit_trees, examples, pairs, is_usable))
        bands = self._bands(pairs)
        for band in np.unique(bands[chosen]).tolist():
            in_band = is_usable & (bands == band)
            tasks.append(partial(self._fit_band, band, examples.features, residuals, in_band))
        with without_native_threads():
            list(ordered_map(_run, tasks, None))

    def predict(self, examples: Examples, pairs: Pairs) -> Floats:
        """Return the expected use of each series at each pair."""
        residuals = np.zeros(examples.base.shape)
        bands = self._bands(pairs)
        for band, coefficients in self._coefficients.items():
            features = examples.features[:, :, bands == band]
            residuals[:, bands == band] = np.einsum("fsp,sf->sp", features, coefficients)
        if self._trees is not None:
            rows, columns = np.indices(residuals.shape).reshape(2, -1)
            with without_native_threads():
                by_trees = self._trees.predict(self._for_trees(examples, pairs, rows, columns))
            residuals = (residuals + by_trees.reshape(residuals.shape)) / 2
        return np.maximum(examples.base + np.nan_to_num(residuals * examples.scale), 0)

    def _bands(self, pairs: Pairs) -> Ints:
        step = pd.Timedelta(self._timeline.interval)
        return np.searchsorted([end / step for end in _ENDS_OF_BANDS], pairs.leads, side="right")

    def _sample(self, is_usable: Flags, most: int) -> tuple[Ints, Ints]:
        cells = np.flatnonzero(is_usable)
        if len(cells) > most:
            cells = np.sort(np.random.default_rng(self._seed).choice(cells, most, replace=False))
        return np.divmod(cells, is_usable.shape[1])

    def _fit_band(self, band: int, features: Singles, residuals: Singles, is_usable: Flags) -> None:
        shared = np.zeros(len(features))
        if len(residuals) > 1:
            rows, columns = self._sample(is_usable, _MOST_SHARED_EXAMPLES)
            shared = _huber(features[:, rows, columns].T, residuals[rows, columns], shared, shared)
        starts = self._coefficients.get(band, np.tile(shared, (len(residuals), 1)))
        self._coefficients[band] = np.array(
            [
                _huber(features[:, row].compress(own, axis=1).T, residuals[row, own], shared, start)
                for row, (own, start) in enumerate(zip(is_usable, starts, strict=True))
            ]
        )

    def _fit_trees(self, examples: Examples, pairs: Pairs, is_usable: Flags) -> None:
        rows, columns = self._sample(is_usable, _MOST_FOR_TREES)
        self._trees = HistGradientBoostingRegressor(
            loss="absolute_error",
            learning_rate=0.12,
            max_iter=70,
            max_leaf_nodes=48,
            min_samples_leaf=40,
            max_features=0.3,
            max_bins=63,
            early_stopping=False,
            random_state=self._seed % 2**32,
        ).fit(self._for_trees(examples, pairs, rows, columns), examples.residuals[rows, columns])

    def _for_trees(self, examples: Examples, pairs: Pairs, rows: Ints, columns: Ints) -> Floats:
        timeline = self._timeline
        own = pairs.where(columns)
        calendar = [
            own.leads,
            timeline.slots[own.targets],
            timeline.weekdays[own.targets],
            timeline.is_off[own.origins - 1],
        ]
        return np.vstack([examples.features[: examples.n_plain, rows, columns], *calendar, rows]).T


def _run(task: Callable[[], None]) -> None:
    # OpenMP's limit is one for each thread.
    with without_native_threads():
        task()


def _huber(features: Singles, targets: Singles, prior: Floats, start: Floats) -> Floats:
    """Return coefficients that are drawn towards `prior`, by reweighted ridge regressions from `start`."""
    if not len(targets):
        return prior
    beyond_prior = targets - features @ prior.astype(np.float32)
    coefficients = start
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for _ in range(_ROUNDS):
            errors = np.abs(targets - features @ coefficients.astype(np.float32))
            weights = _SMALL_ERROR / np.maximum(errors, _SMALL_ERROR)
            coefficients = prior + ridge_regression(
                features, beyond_prior, _PENALTY, sample_weight=weights, solver="cholesky"
            )
    return coefficients
