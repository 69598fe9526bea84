import inspect
import io
import os
import pickle
import shlex
import subprocess
import sys

import pandas as pd
import pytest

import aquamotif as am
from aquamotif import cli


def run(capsys, *arguments):
    status = cli.main([str(argument) for argument in arguments])
    return status, *capsys.readouterr()


def test_the_main_job(data, tmp_path, capsys):
    status, out, err = run(capsys, "analyze", data / "swm_trialA.zip", "-o", tmp_path)
    assert (status, err) == (0, "")
    assert "92 meters recorded 7,719,091" in out
    assert len(pd.read_csv(tmp_path / "meters.csv")) == 92
    assert "No significant pattern" in (tmp_path / "report.html").read_text()


def test_demo_then_assign(tmp_path, capsys):
    assert (
        run(
            capsys,
            "demo",
            "--meters",
            60,
            "--studies",
            "segments,days",
            "--skip",
            "days",
            "-o",
            tmp_path,
        )[0]
        == 0
    )
    assert not (tmp_path / "days.csv").exists()
    later = am.datasets.make_town(20, start="2024-01-01", seed=5, fault_share=0)
    status, out, _ = run(
        capsys,
        "assign",
        tmp_path / "segments.json",
        later.write(tmp_path / "later.parquet"),
        "--stream",
    )
    table = pd.read_csv(io.StringIO(out), index_col="meter")
    assert status == 0
    assert table.groupby(later.meters["segment"])["segment"].nunique().max() == 1
    assert table["distance"].notna().all()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "No such file"),
        (b"", "is empty"),
        (b"\x00\xff" * 99, "not"),
        (b"meter,use\na,1\n", "name one with --time"),
    ],
)
def test_a_bad_file_is_one_line_and_spares_earlier_results(tmp_path, capsys, content, message):
    report = am.analyze(am.datasets.make_town(1, 2).readings, studies=[]).write(tmp_path)
    earlier = report.read_bytes()
    if content is not None:
        (tmp_path / "a.csv").write_bytes(content)
    status, out, err = run(capsys, "analyze", tmp_path / "a.csv", "-o", tmp_path)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert "a.csv" in err
    assert message in err
    assert report.read_bytes() == earlier


def test_an_output_that_cannot_be_written(tmp_path, capsys):
    (tmp_path / "file").touch()
    status, _, err = run(
        capsys, "demo", "--meters", 1, "--studies", "night", "-o", tmp_path / "file"
    )
    assert (status, err.count("\n")) == (1, 1)


@pytest.mark.parametrize(
    "name",
    [
        "gas_fluvius_hourly.csv",
        "water_energycontrol_manual_readings.csv",
        "gas_toon_epoch_daily.csv",
        "elec_enel_day_rows.csv",
        "../InflowData.xlsx",
    ],
)
def test_inspect_gives_options_that_repeat_the_reading(data, capsys, name):
    first = run(capsys, "inspect", data / "exports" / name)[1]
    status, second, _ = run(
        capsys, "inspect", data / "exports" / name, *shlex.split(first.splitlines()[-2])
    )
    assert status == 0
    assert first.splitlines()[1] == second.splitlines()[1]
    assert (
        first.split("Quality")[1].split("To read")[0]
        == second.split("Quality")[1].split("To read")[0]
    )


def test_the_flags_cover_the_library():
    assert set(cli._READING) == set(inspect.signature(am.read_meters).parameters) - {"source"}


def test_help_and_import_load_no_heavy_library():
    code = (
        "import sys; from aquamotif.cli import main; main([]); print({'numpy', 'pandas'} & "
        "set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("set()\n")


def test_assign_keeps_ids_apart_on_a_narrow_console(tmp_path):
    volumes = am.datasets.make_town(20, 14, fault_share=0).readings.volumes
    ids = ["Łódź-Ś", "Żódź-Ń"]
    volumes.rename(dict(zip(volumes.index, ids, strict=False))).to_csv(tmp_path / "a.csv")
    model = am.annual_segments(am.Readings(volumes), by="week").save(tmp_path / "model.json")
    command = [sys.executable, "-m", "aquamotif", "assign", model, tmp_path / "a.csv"]
    out = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert pd.read_csv(io.BytesIO(out))["meter"][:2].tolist() == ids


def test_an_error_carries_its_option_and_users_text_is_left_alone(tmp_path, capsys):
    path = tmp_path / "the unit= file.csv"
    path.write_text("date,volume\n01/01/2024,5\n02/01/2024,3\n03/01/2024,4\n")
    with pytest.raises(am.InputError, match="dayfirst=True or dayfirst=False") as caught:
        am.read_meters(path)
    assert pickle.loads(pickle.dumps(caught.value)).option == "dayfirst"
    error = run(capsys, "inspect", path)[2]
    assert "the unit= file.csv" in error
    assert "--dayfirst or --no-dayfirst" in error
