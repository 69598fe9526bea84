"""The core's loops over raw cells against Arrow's and Python's own."""

import numpy as np
import pyarrow as pa
import pytest

from aquamotif import _core
from aquamotif.io.cells.text import Bytes, bare, bare_texts, distinct


@pytest.mark.parametrize("seed", range(12))
def test_distinct_cells_are_arrows(seed):
    rng = np.random.default_rng(seed)
    cycle = rng.integers(-5, 30, 20)
    numbers = np.repeat(np.tile(cycle, 6), rng.choice([0, 1, 1, 1, 7], 120))
    for cells in pa.array(numbers), pa.array(["é" * number for number in numbers]):
        expected = cells[seed:].dictionary_encode()
        found = distinct(cells[seed:])
        assert found.cells == expected.dictionary
        assert found.codes.tolist() == expected.indices.to_pylist()


@pytest.mark.parametrize("mark", ".,")
def test_plain_numbers_are_pythons(mark):
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=3000) * 10.0 ** rng.integers(-4, 17, 3000)
    texts = [f"{number:.{rng.integers(12)}f}" for number in numbers] + ["1e3", ".5", "5.", "+2", ""]
    cells = pa.array([text.replace(".", mark) for text in texts])
    expected = [float(text or "nan") for text in texts]
    values, n_decimals = _core.plain_numbers(*Bytes.of(cells), mark)
    np.testing.assert_array_equal(values, expected)
    assert n_decimals.tolist() == [len(text.partition(".")[2]) for text in texts]


@pytest.mark.parametrize("cell", [".", "-", "1.2.3", "1,5", " 1", "1 L", "1:", "/1", "٣"])
def test_other_cells_are_not_plain(cell):
    assert _core.plain_numbers(*Bytes.of(pa.array(["123456789", cell])), ".") is None


def test_padding_comes_off():
    texts = ["a", "", " a", "a\u00a0", '="007"', "\ufeffb", "é", '"', ""]
    assert bare_texts(pa.array(texts)) == list(map(bare, texts))
