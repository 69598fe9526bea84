"""What changes far below the rows that were sampled is read rightly, or refused with its line."""

import gzip

import numpy as np
import pandas as pd
import pytest

import aquamotif as am
from aquamotif.io.sources import text
from aquamotif.io.stream import pieces

N_ROWS = 6000
LATE = 3000
HOURS = pd.date_range("2024-01-01", periods=N_ROWS, freq="h").astype(str)
USE = np.random.default_rng(0).integers(1, 900, N_ROWS)


@pytest.fixture(params=["in memory", "streamed", "packed"])
def total(request, tmp_path, monkeypatch):
    """Read lines in many chunks, and return their water."""
    monkeypatch.setattr(text, "_CHUNK_BYTES", 20_000)
    monkeypatch.setattr(text, "_SAMPLE_BYTES", 40_000)
    monkeypatch.setattr(text, "_READ_BYTES", 10_000)
    monkeypatch.setattr(pieces, "PIECE_READINGS", 1000)

    def total(lines, **options):
        content = "".join(f"{line}\n" for line in lines).encode()
        if request.param == "packed":
            (path := tmp_path / "export.csv.gz").write_bytes(gzip.compress(content))
        else:
            (path := tmp_path / "export.csv").write_bytes(content)
        read = am.summarize if request.param == "streamed" else am.read_meters
        found = read(path, **options)
        total.notes = " ".join(found.notes["note"])
        return found.total().volumes.sum(axis=None)

    return total


def lines(header, form, values=USE):
    return [header, *map(form.format, HOURS, values)]


def test_a_multiplier(total):
    rows = lines("time,use (L),mult", "{},{},1")
    rows[LATE] = f"{HOURS[LATE - 1]},{USE[LATE - 1]},10"
    with pytest.raises(am.InputError, match=rf"line {LATE + 1}: 'mult' is '10'.*multiplier='mult'"):
        total(rows)
    assert total(rows, multiplier="mult") == USE.sum() + 9 * USE[LATE - 1]
    assert total(rows, ignore="mult") == USE.sum()


def test_a_second_header_in_another_unit(total):
    rows = lines("time,use (L)", "{},{}")
    rows.insert(LATE + 1, "time,use (m3)")
    assert total(rows) == USE[:LATE].sum() + 1000 * USE[LATE:].sum()


def test_a_second_header_in_another_order(total):
    rows = lines("time,use (L),bar", "{},{},3.1")[: LATE + 1]
    rows += ["time,bar,use (L)", *lines("", "{},3.1,{}")[LATE + 1 :]]
    assert total(rows, value="use (L)") == USE.sum()


def test_a_repeated_header_and_a_footer_are_noted(total):
    rows = lines("time,use (L)", "{},{}")
    rows.insert(LATE, rows[0])
    assert total([*rows, "End of report"]) == USE.sum()
    assert "2 rows of text" in total.notes


def test_a_decimal_mark_that_shows_late(total):
    rows = lines("time;use", "{};{},125")
    rows[LATE] = f"{HOURS[LATE - 1]};1,5"
    assert total(rows) == (USE + 0.125).sum() - (USE[LATE - 1] + 0.125) + 1.5


def test_a_thousands_mark_that_shows_late(total):
    rows = lines("time;use", "{};{},125")
    rows[LATE] = f"{HOURS[LATE - 1]};1,000.5"
    assert total(rows) == (1000 * USE + 125).sum() - (1000 * USE[LATE - 1] + 125) + 1000.5


def test_another_decimal_mark(total):
    rows = lines("time;use", "{};{}.125", USE % 9)
    rows[LATE:] = [row.replace(".", ",") for row in rows[LATE:]]
    with pytest.raises(am.InputError, match=r"line \d+.*decimal='either'"):
        total(rows)
    assert total(rows, decimal="either") == (USE % 9 + 0.125).sum()


def test_a_quote_that_is_left_open(total):
    rows = lines("time,use (L),remark", "{},{},")
    rows[LATE] += '"lid broken'
    with pytest.raises(am.InputError, match=rf"line {LATE + 1}: a quotation mark"):
        total(rows)


def test_a_remark_over_two_lines(total):
    rows = lines("time,use (L),remark", "{},{},")
    for place in range(LATE, N_ROWS, 7):
        rows[place] += '"lid broken,\nreported"'
    assert total(rows) == USE.sum()


def test_a_row_with_a_cell_too_many_is_noted(total):
    rows = lines("time,use (L)", "{},{}")
    rows[LATE] += ",5"
    assert total(rows) == USE.sum() - USE[LATE - 1]
    assert f"line {LATE + 1}" in total.notes
