import textwrap

import numpy as np
import pandas as pd
import pytest

import aquamotif as am


@pytest.fixture
def read(tmp_path):
    """Read text as a CSV file."""

    def read(text, **options):
        path = tmp_path / "export.csv"
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return am.read_meters(path, **options)

    return read


@pytest.fixture
def read_table(read):
    """Read a frame from the CSV file that it is saved as."""
    return lambda table, **options: read(table.to_csv(index=False), **options)


@pytest.fixture
def wide():
    """Four days of three homes, in litres, with the hours in a column."""
    rng = np.random.default_rng(0)
    use = rng.integers(1, 60, (96, 3)) * (rng.random((96, 3)) < 0.7)
    table = pd.DataFrame(use, columns=["Bakery", "School", "Inn"])
    table.insert(0, "when", pd.date_range("2024-05-13", periods=96, freq="h"))
    return table


@pytest.fixture
def stacked(wide):
    """The same with a row for each reading, under headers that say nothing."""
    return wide.melt("when", var_name="kde", value_name="kolik")


@pytest.fixture
def totals(wide):
    return wide.drop(columns="when").sum().to_dict()
