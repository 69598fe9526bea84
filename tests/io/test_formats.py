"""Each format's own metadata is followed, and what is no table is refused by its name."""

import datetime
import sqlite3
from contextlib import closing

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

import aquamotif as am
from naive.exports import water


def notes(readings):
    return " ".join(readings.notes["note"])


@pytest.fixture
def database(stacked, tmp_path):
    with closing(sqlite3.connect(tmp_path / "meters.db")) as connection:
        stacked.to_sql("readings", connection, index_label="id")
        yield connection


@pytest.mark.parametrize("read", [am.read_meters, am.summarize])
def test_a_query_in_chunks(read, database, totals):
    found = read(pd.read_sql("select * from readings", database, chunksize=50))
    assert water(found.select(list(totals)).load() if read is am.summarize else found) == totals


def test_a_chunk_with_no_values_has_another_type(database, stacked):
    database.execute("update readings set kolik = null where id < 50")
    found = am.read_meters(pd.read_sql("select * from readings", database, chunksize=50))
    assert found.volumes.sum(axis=None) == stacked["kolik"][50:].sum()


def test_an_arrow_stream(stacked, totals):
    stream = pa.Table.from_pandas(stacked).to_reader(max_chunksize=40)
    assert water(am.read_meters(stream)) == totals


def test_a_stream_of_something_else():
    with pytest.raises(am.InputError, match=r"must give data frames.*tuple"):
        am.read_meters(iter([(1, 2)]))


def test_spark_times_are_in_utc(stacked, tmp_path):
    path = tmp_path / "spark.parquet"
    table = pa.Table.from_pandas(stacked)
    pq.write_table(table, path, use_deprecated_int96_timestamps=True, store_schema=False)
    assert str(am.read_meters(path, timezone="Europe/Rome").times[0]) == "2024-05-13 02:00:00+02:00"


def test_folders_are_columns_and_empty_parts_are_noted(stacked, totals, tmp_path):
    stacked.to_parquet(tmp_path, partition_cols=["kde"])
    stacked[:0].drop(columns="kde").to_parquet(tmp_path / "kde=Inn" / "empty.parquet")
    (tmp_path / "kde=Inn" / "late.csv").write_text("when,kolik\n")
    found = am.read_meters(tmp_path)
    assert water(found) == totals
    assert "empty.parquet has a header and no readings" in notes(found)
    assert "late.csv has a header and no readings" in notes(found)


@pytest.fixture
def book(stacked):
    book = openpyxl.Workbook()
    book.active.append(list(stacked))
    for row in stacked.itertuples(index=False):
        book.active.append(row)
    return book


@pytest.fixture
def read_book(tmp_path):
    def read(book, **options):
        book.save(tmp_path / "export.xlsx")
        return am.read_meters(tmp_path / "export.xlsx", **options)

    return read


def test_a_hidden_sheet_is_read_only_by_name(book, totals, read_book):
    draft = book.copy_worksheet(book.active)
    draft.title = "draft"
    draft.sheet_state = "hidden"
    draft["C2"] = 5000
    found = read_book(book)
    assert water(found) == totals
    assert "hidden sheet 'draft'" in notes(found)
    assert read_book(book, sheet="draft").volumes.max(axis=None) == 5000


def test_a_merged_id_holds_for_its_rows(book, totals, read_book):
    for first in 2, 98, 194:
        book.active.merge_cells(f"B{first}:B{first + 95}")
    assert water(read_book(book)) == totals


def test_a_merged_value_is_not_counted_in_each_row(book, read_book):
    book.active.merge_cells("C2:C5")
    with pytest.raises(am.InputError, match="merged over several rows"):
        read_book(book)


def test_error_cells_are_gaps(book, stacked, read_book):
    for row in range(2, 32):
        book.active[f"C{row}"] = "#DIV/0!"
    found = read_book(book)
    assert found.volumes.sum(axis=None) == stacked["kolik"][30:].sum()
    assert "row 2, 'kolik': '#DIV/0!'" in notes(found)


def test_dates_from_1904(book, read_book):
    book.epoch = CALENDAR_MAC_1904
    assert read_book(book).times[0] == pd.Timestamp("2024-05-13")


def test_24_00_in_a_sheet(wide, read_book):
    book = openpyxl.Workbook()
    book.active.append(["date", "time", "use"])
    for when, use in zip(wide["when"], wide["Inn"], strict=True):
        book.active.append([when.date(), (when.hour + 1) / 24, use])
        book.active.cell(book.active.max_row, 2).number_format = "hh:mm"
    found = read_book(book)
    assert found.times[0] == datetime.datetime(2024, 5, 13)
    assert found.volumes.iloc[0].tolist() == wide["Inn"].tolist()


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("<!DOCTYPE html>\n<html><body>Please sign in</body></html>", "an HTML page"),
        ('<?xml version="1.0"?>\n<feed><entry/></feed>', "XML"),
        ('[{"time": "2024-01-01", "use": 5}]', "JSON"),
        ("100,NEM12,202401020000,A,B\n200,123,W1,1,W1,,9,kL,30,\n300,20240101,1,2", "a NEM12 file"),
    ],
)
def test_other_text_is_named(content, name, read):
    with pytest.raises(am.InputError, match=f"export.csv is {name}"):
        read(content)


@pytest.mark.usefixtures("database")
def test_a_database_file_is_named(tmp_path):
    with pytest.raises(am.InputError, match=r"a SQLite database.*read_sql"):
        am.read_meters(tmp_path / "meters.db")


def test_a_delta_table_is_named(stacked, tmp_path):
    stacked.to_parquet(tmp_path / "part-0.parquet")
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(am.InputError, match="a Delta table"):
        am.read_meters(tmp_path)
