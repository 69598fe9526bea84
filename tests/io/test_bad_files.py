import gzip
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

import aquamotif as am
from aquamotif.io.sources import limits

GOOD = "meter,time,use\n" + "".join(f"a,2024-01-{day:02},{day % 3}\n" for day in range(1, 29))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "is empty"),
        ("a.csv", b"\n\n ,\n", "is empty"),
        ("a.csv", b"meter,time,use\n", "no readings"),
        ("a.csv", b"meter,use\na,1\nb,2\n", "no time column"),
        ("a.csv", b"meter,time\na,2024-01-01\n", "no column of numbers"),
        ("a.csv", b"meter,time,use\na,2024-01-01,\n", "no readings"),
        ("a.csv", bytes(range(256)) * 9, "not (a )?text"),
        (
            "a.csv",
            GOOD.replace("a,2024-01-03", '"a,2024-01-03').encode(),
            "line 4: a quotation mark",
        ),
        ("a.csv", GOOD.replace("\n", ",5\n").replace("use,5", "use").encode(), "decimal commas"),
        (
            "a.csv",
            (GOOD + GOOD.replace(",1\n", ",8\n").replace(",2\n", ",7\n")).encode(),
            "several different values",
        ),
        ("a.zip", b"PK\x03\x04 and no more", "cannot be read"),
        ("a.csv.gz", gzip.compress(GOOD.encode())[:-20], "cannot be read"),
        ("a.parquet", b"PAR1 and no more", "cannot be read"),
        ("a.xlsx", b"PK\x03\x04 and no more", "cannot be read"),
        ("a.xls", b"\xd0\xcf\x11\xe0 and no more", "cannot be read"),
    ],
)
def test_a_bad_file_gets_one_line_that_names_it(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(am.InputError, match=message) as error:
        am.read_meters(tmp_path / name)
    assert name in str(error.value)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    "source", ["no such file.csv", [], None, 5, np.zeros((3, 3)), pd.DataFrame()]
)
def test_a_source_that_is_none(source):
    with pytest.raises(am.InputError):
        am.read_meters(source)


@pytest.mark.parametrize(
    "option",
    [
        {"kind": "x"},
        {"unit": "buckets"},
        {"unit": "gallon"},
        {"timezone": "Mars"},
        {"interval": "0h"},
        {"meter": "x"},
        {"time": "use"},
    ],
)
def test_a_wrong_option_is_named(read, option):
    with pytest.raises(am.InputError, match=next(iter(option.values()))):
        read(GOOD, **option)


def test_a_grid_far_larger_than_the_data_is_refused(read):
    with pytest.raises(am.InputError, match="limit of 5,000,000"):
        read(GOOD + "a,2024-03-01,1\n", interval="1s")
    with pytest.raises(am.InputError, match="cells a reading"):
        read(GOOD + "".join(f"{meter},2024-01-01,1\n" for meter in range(9)), interval="1s")


def test_a_file_that_unpacks_to_too_much_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MIN_UNPACKED_BYTES", 1 << 20)
    content = GOOD.encode() + b"a,2024-01-01,1\n" * 400_000
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(content))
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", content)
    for name in "a.csv.gz", "a.zip":
        with pytest.raises(am.InputError, match="unpacks to more than"):
            am.read_meters(tmp_path / name)


def test_a_sheet_with_a_far_corner_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "time", 1
    book.create_sheet("other")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(type(book.active), "iter_rows", lambda *_, **__: iter(()))
        book.save(tmp_path / "a.xlsx")
    with pytest.raises(am.InputError, match="XFD1048576"):
        am.read_meters(tmp_path / "a.xlsx")


@pytest.mark.parametrize("seed", range(150))
def test_damaged_text_is_read_or_refused(tmp_path, seed):
    rng = np.random.default_rng(seed)
    content = bytearray(GOOD[: rng.integers(20, 500)].encode())
    for _ in range(rng.integers(1, 8)):
        at, pieces = (
            rng.integers(len(content)),
            [
                b"",
                b'"',
                b";",
                b",",
                b"\n",
                b"\r",
                b"\xff",
                b"9" * 25,
                b"-",
                b" 24:00",
                b"e999",
                b"\xc2\xb2",
            ],
        )
        content[at : at + rng.integers(3)] = pieces[rng.integers(len(pieces))]
    (tmp_path / "a.csv").write_bytes(content)
    try:
        outcome = not np.isinf(am.read_meters(tmp_path / "a.csv").volumes).any(axis=None)
    except am.InputError as error:
        outcome = "a.csv" in str(error)
    assert outcome
