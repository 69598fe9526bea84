import os
from pathlib import Path

import matplotlib
import numpy as np
import pytest

import aquamotif as am

matplotlib.use("Agg")


@pytest.fixture(scope="session")
def data():
    """The folder of real public exports, which the project does not ship."""
    if not os.environ.get("AQUAMOTIF_DATA"):
        pytest.skip("AQUAMOTIF_DATA is not set")
    return Path(os.environ["AQUAMOTIF_DATA"])


@pytest.fixture(scope="session")
def alicante(data):
    return am.read_meters(data / "swm_trialA.zip")


@pytest.fixture(scope="session")
def districts(data):
    return am.read_meters(data / "InflowData.xlsx")


@pytest.fixture(scope="session")
def town():
    return am.datasets.make_town(300, seed=3)


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)
