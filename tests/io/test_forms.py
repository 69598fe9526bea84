import bz2
import lzma

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import aquamotif as am
from aquamotif.io.sources import text
from naive import exports


@pytest.mark.parametrize("seed", range(150))
def test_any_town_in_any_form_reads_back(seed, tmp_path):
    rng = np.random.default_rng(seed)
    start, zone = [
        ("2024-01-09", "UTC"),
        ("2023-10-21", "Europe/Madrid"),
        ("2024-03-05", "America/New_York"),
    ][seed % 3]
    town = am.datasets.make_town(
        rng.integers(2, 6), 12, start=start, timezone=zone, fault_share=0, seed=seed
    )
    volumes = town.readings.volumes + rng.choice([0, 0.25], town.readings.volumes.shape)
    volumes.index = ["007", "7", "A-12", "näs 3", "10"][: len(volumes)]
    path, options, form = exports.write(volumes, tmp_path, rng)
    read = am.read_meters(path, **options)
    assert sorted(read.meters) == sorted(volumes.index), form
    np.testing.assert_allclose(
        read.volumes.loc[volumes.index], volumes, atol=1e-6, err_msg=str(form)
    )
    assert not read.estimated.any(axis=None), form
    if form[6] != "epoch":
        assert read.times.tz_localize(None).equals(volumes.columns.tz_localize(None)), form


@pytest.fixture
def long():
    times = pd.date_range("2024-03-01", periods=30, freq="h")
    volumes = pd.DataFrame(
        np.random.default_rng(0).integers(0, 50, (3, 30)) / 4, ["001", "01", "1"], times
    )
    return volumes.rename_axis(index="meter", columns="time").stack().rename("volume").reset_index()


def test_every_kind_of_table(long, tmp_path):
    wide = long.pivot(index="time", columns="meter", values="volume")
    long.to_parquet(tmp_path / "long.parquet")
    wide.to_parquet(tmp_path / "wide.parquet")
    wide.to_excel(tmp_path / "wide.xlsx")
    long.to_parquet(tmp_path / "parts", partition_cols=["meter"])
    long.to_csv(tmp_path / "indexed.csv")
    for suffix, pack in (
        ("bz2", bz2.compress),
        ("xz", lzma.compress),
        ("zst", pa.Codec("zstd").compress),
    ):
        (tmp_path / f"long.csv.{suffix}").write_bytes(pack(long.to_csv(index=False).encode()))
    apart = long.assign(date=long["time"].dt.date, hour=long["time"].dt.hour).drop(columns="time")
    frames = (
        long,
        long.sample(frac=1, random_state=0),
        long.set_index(["meter", "time"]),
        wide,
        wide.T,
        apart,
    )
    others = (
        long.astype(str),
        long.astype({"meter": "category"}),
        pl.from_pandas(long),
        pa.table(long),
    )
    for source in (*frames, *others, [long[:40], long[40:]], *tmp_path.iterdir()):
        read = am.read_meters(source)
        assert list(read.meters) == ["001", "01", "1"]
        np.testing.assert_equal(read.volumes.to_numpy(), wide.T.to_numpy())
        assert read.times.equals(wide.index)


def test_chunks_do_not_change_the_result(long, tmp_path, monkeypatch):
    long.assign(address="1 Mill Lane\nOld Town").to_csv(tmp_path / "export.csv", index=False)
    town = am.datasets.make_town(12, 30)
    for path, expected in (
        (tmp_path / "export.csv", am.read_meters(long)),
        (town.write(tmp_path / "t.csv"), town.readings),
    ):
        monkeypatch.setattr(text, "_CHUNK_BYTES", 1)
        np.testing.assert_equal(
            am.read_meters(path).volumes.to_numpy(), expected.volumes.to_numpy()
        )


def test_one_meter_in_a_file_a_month(tmp_path):
    series = pd.Series(np.arange(60.0) % 7, pd.date_range("2024-01-01", periods=60), name="usage")
    for month, part in series.groupby(series.index.strftime("%Y-%m")):
        part.to_csv(tmp_path / f"home_{month}.csv")
    (tmp_path / "README.txt").write_text("Two months of one meter.")
    assert am.read_meters(tmp_path).volumes.loc["home"].tolist() == series.tolist()


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            "a,2024-01-01,5\na,2024-01-02,3\nb,2024-01-01,1\nb,2024-01-02,0",
            {"a": [5, 3], "b": [1, 0]},
        ),
        (
            "17,2024-01-01,5\n17,2024-01-02,3\n18,2024-01-01,1\n18,2024-01-02,0",
            {"17": [5, 3], "18": [1, 0]},
        ),
        ("2024-01-01,5\n2024-01-02,3", {"export": [5, 3]}),
        (
            "date,m1,m2,m3,Total\n2024-01-01,1,2,,3\n2024-01-02,0,1,,1",
            {"m1": [1, 0], "m2": [2, 1], "m3": [np.nan] * 2},
        ),
        (
            'id;date;use;\n="007"; 2024-01-01 ; 1 234,5 ;\n="007";2024-01-02;n/a\n="007";2024-01-03;2',
            {"007": [1234.5, np.nan, 2]},
        ),
        ("meter,month,use\na,Jan 2024,5\na,févr. 2024,3\na,März 2024,4", {"a": [5, 3, 4]}),
        (
            "meter,date,use,temperature\na,2024-01-01,5,9\nmeter,date,use,temperature\na,2024-01-02,3,9",
            {"a": [5, 3]},
        ),
        (
            "date,a,b\n,(L),(m3)\n2024-01-01,5,0.5\n2024-01-02,3,0.25",
            {"a": [5, 3], "b": [500, 250]},
        ),
        ("meter,date,value,unit\na,2024-01-01,5,L\na,2024-01-02,0.003,m3", {"a": [5, 3]}),
        ("date,use\n45292,5\n45293,3", {"use": [5, 3]}),
        ("time,use\n1704067200000,5\n1704153600000,3", {"use": [5, 3]}),
        (
            "from,until,use\n2024-01-01 00:00,2024-01-01 23:59,5\n2024-01-02 00:00,2024-01-02 23:59,3",
            {"use": [5, 3]},
        ),
    ],
)
def test_small_files_as_people_write_them(read, content, expected):
    np.testing.assert_equal(read(content).volumes.T.to_dict("list"), expected)


@pytest.mark.parametrize(
    ("content", "message", "options", "first"),
    [
        ("date,use\n01/02/2024,5\n02/02/2024,3\n03/02/2024,4", "dayfirst=", {"dayfirst": True}, 5),
        (
            'date,use\n2024-01-01,"1,234"\n2024-01-02,950',
            "'1,234'.*decimal=",
            {"decimal": "."},
            1234,
        ),
        ("date;use\n13.01.2024;1.234\n14.01.2024;950", "'1.234'.*decimal=", {"decimal": ","}, 1234),
        (
            "meter,date,a,b\nx,2024-01-01,5,1\nx,2024-01-02,3,0",
            "2 'a' .5; 3.*3 'b' .1; 0.*value=",
            {"value": "A"},
            5,
        ),
        ("date,x\n2024-01-01,5\n2024-01-02,7", "kind=", {"kind": "register"}, 2),
        ("date,flow\n2024-01-01,2\n2024-01-02,1", "unit=", {"unit": "m3/h"}, 48),
        ("meter,date,use\nx,2024-01-01,5", "interval=", {"interval": "day"}, 5),
        ("date,a (L),b (kWh)\n2024-01-01,5,1\n2024-01-02,3,0", "kWh.*L", {"value": "a"}, 5),
        (
            "meter,date,channel,use\n"
            + "".join(f"x,2024-01-0{d},in,{9 - d}\nx,2024-01-0{d},out,0\n" for d in (1, 2, 3)),
            "'channel'.*where=",
            {"where": {"channel": "in"}},
            8,
        ),
        (
            "date,use\n2024-01-01,5\n"
            + "".join(f"2024-01-1{d},{'off' if d % 3 else 9 - d}\n" for d in range(9)),
            "line 4.*'off'.*missing=",
            {"missing": "off"},
            5,
        ),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(read, content, message, options, first):
    with pytest.raises(am.InputError, match=message):
        read(content)
    assert read(content, **options).volumes.iloc[0, 0] == first


@pytest.mark.parametrize("form", ["%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M", "%y-%m-%d %H:%M"])
@pytest.mark.parametrize(("freq", "periods"), [("h", 72), ("MS", 24)])
def test_the_day_order_that_gives_a_regular_grid_wins(form, freq, periods):
    times = pd.date_range("2023-03-01", periods=periods, freq=freq)
    frame = pd.DataFrame({"date": times.strftime(form), "use": np.arange(periods) % 3})
    assert am.read_meters(frame).times.equals(times)


def test_a_few_unreadable_cells_are_noted_with_their_lines(read):
    rows = [f"a,2024-01-{day:02},{day % 4}" for day in range(1, 31)]
    rows[3], rows[9], rows[20] = "a,2024-01-04,1O", "a,2024-13-45,2", "a,2024-01-21,1,5"
    readings = read("Title\n\nmeter,date,use\n" + "\n".join(rows))
    assert np.flatnonzero(readings.volumes.iloc[0].isna()).tolist() == [3, 9, 20]
    (note,) = readings.notes.loc[readings.notes["kind"] == "unreadable", "note"]
    assert all(f"line {line}," in note for line in (7, 13, 24))


def test_a_bare_gallon_carries_through_but_does_not_convert(read):
    content = "date,use (gallons)\n2024-01-01,5\n2024-01-02,3"
    with pytest.raises(am.InputError, match="ambiguous"):
        read(content).to_unit("L")
    assert read(content, unit="imp gal").to_unit("L").volumes.iloc[0, 0] == pytest.approx(22.73045)
