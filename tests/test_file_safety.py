"""No run replaces or deletes what it reads or did not write, and a stopped one leaves no trace."""

import json
import os
import signal
import stat
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import pandas as pd
import pytest

import aquamotif as am
from aquamotif import cli

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and modes")


@pytest.fixture(autouse=True)
def export(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return am.datasets.make_town(4, 20, fault_share=0).write("export.csv")


def contents(folder="."):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def analyze(*arguments):
    return cli.main(["analyze", *arguments, "--studies", "demand"])


def analysis(seed=0, studies="demand"):
    return am.analyze(am.datasets.make_town(3, 10, seed=seed).readings, studies=studies)


@pytest.fixture
def no_reading(monkeypatch):
    """A refusal must come before the work, which would now crash."""
    monkeypatch.setitem(vars(am), "read_meters", None)


@pytest.mark.usefixtures("no_reading")
@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        (["meters.csv"], "meters.csv is an input"),
        (["link.csv"], "meters.csv is an input"),
        (["."], "meters.csv is an input"),
        (["export.csv"], "meters.csv would be replaced"),
    ],
)
def test_a_users_file_under_a_results_name(export, capsys, arguments, name):
    Path("meters.csv").write_bytes(export.read_bytes())
    os.link("meters.csv", "link.csv")
    before = contents()
    assert analyze(*arguments, "-o", ".") == 1
    assert name in capsys.readouterr().err
    assert contents() == before


def test_the_library_keeps_inputs_too():
    analysis().write(".")
    Path("attributes.csv").write_text("meter,class\nM1,house\nM2,flat\n")
    readings, before = am.read_meters("export.csv"), contents()
    # Last week's meters.csv is aquamotif's own, and now it is an input.
    for attributes in "attributes.csv", "meters.csv":
        with pytest.raises(am.InputError, match=f"{attributes} is an input"):
            am.analyze(readings, studies=[], attributes=attributes).write(".")
    assert contents() == before


def test_results_beside_other_files_and_again():
    Path("attributes.csv").write_text("mine")
    assert analyze("export.csv", "-o", ".") == analyze("export.csv", "-o", ".") == 0
    assert Path("attributes.csv").read_text() == "mine"


def test_an_edited_result_is_neither_replaced_nor_deleted():
    analysis().write("out")
    Path("out/demand.csv").write_text("my remarks")
    with pytest.raises(am.InputError, match=r"demand\.csv would be replaced"):
        analysis().write("out")
    analysis(studies=[]).write("out")
    assert Path("out/demand.csv").read_text() == "my remarks"
    assert not Path("out/demand_patterns.inp").exists()


def test_results_without_checksums_are_replaced_but_not_another_programs_summary():
    manifest = analysis().write("out").with_name("summary.json")
    summary = json.loads(manifest.read_text())
    del summary["sha256"]
    manifest.write_text(json.dumps(summary))
    assert "sha256" in analysis(1).write("out").with_name("summary.json").read_text()

    Path("summary.json").write_text('{"files": ["export.csv"]}')
    with pytest.raises(am.InputError, match=r"summary\.json would be replaced"):
        analysis().write(".")


@pytest.mark.usefixtures("no_reading")
def test_an_unwritable_folder_is_found_before_the_work(capsys):
    assert analyze("export.csv", "-o", "export.csv/results") == 1
    assert "export.csv/results" in capsys.readouterr().err.replace(os.sep, "/")


def test_a_failed_run_leaves_no_new_folder():
    assert analyze("nowhere.csv", "-o", "new/results") == 1
    assert os.listdir() == ["export.csv"]


@pytest.mark.parametrize("output", ["results", "."])
@pytest.mark.parametrize("stream", ["--stream", "--no-stream"])
def test_results_inside_the_source_are_not_input(output, stream):
    tables = []
    for _ in range(2):
        assert analyze(".", stream, "-o", output) == 0
        tables.append(Path(output, "meters.csv").read_text())
    assert tables[0] == tables[1]


@pytest.mark.parametrize("failure", [PermissionError(13, "in use"), KeyboardInterrupt()])
@pytest.mark.parametrize("locked", ["notes.csv", "summary.json", "demand.csv"])
def test_a_file_that_cannot_be_swapped_leaves_the_earlier_results_whole(
    monkeypatch, failure, locked
):
    analysis().write("out")
    before = contents()

    def guarded(call):
        def guard(*paths):
            if Path("out", locked) in map(Path, paths):
                raise failure
            return call(*paths)

        return guard

    monkeypatch.setattr(Path, "replace", guarded(Path.replace))
    monkeypatch.setattr(Path, "unlink", lambda path, missing_ok: guarded(os.unlink)(path))
    with pytest.raises(type(failure)):
        analysis(1, "alerts").write("out")
    assert contents() == before


@posix_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_while_writing_leaves_no_trace(export, name):
    Path("by_day").mkdir()
    Path("temporary").mkdir()
    rows = pd.read_csv(export)
    for day, part in rows.groupby(rows["time"].str[:10]):
        part.to_csv(f"by_day/{day}.csv", index=False)
    analysis().write("out")
    before = contents()
    program = f"""
        import os, signal
        import aquamotif as am
        from aquamotif.report import writing

        summary = am.summarize("by_day")
        writing._write_table = lambda *_: os.kill(os.getpid(), signal.{name})
        am.analyze(summary, studies="demand").write("out")
    """
    run = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(program)],
        env=os.environ | {"TMPDIR": os.path.abspath("temporary")},
        capture_output=True,
    )
    assert run.returncode == -getattr(signal, name), run.stderr
    assert contents() == before


@posix_only
def test_results_get_ordinary_permissions_and_private_ones_stay():
    ordinary = stat.S_IMODE(Path("export.csv").stat().st_mode)
    Path("plain").touch()
    assert ordinary == stat.S_IMODE(Path("plain").stat().st_mode)
    analysis().write("out").chmod(0o600)
    analysis().write("out")
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in Path("out").iterdir()}
    assert modes.pop("report.html") == 0o600
    assert set(modes.values()) == {ordinary}


@pytest.mark.parametrize(
    "writer",
    [
        lambda: am.daily_patterns(am.read_meters("export.csv")).save,
        lambda: am.summarize("export.csv").save,
        lambda: am.demand_patterns(am.read_meters("export.csv")).to_epanet,
        lambda: am.datasets.make_town(2, 2).write,
    ],
)
def test_a_single_file_replaces_only_its_own_kind(writer):
    write = writer()
    Path("mine").write_text("[JUNCTIONS]\n")
    with pytest.raises(am.InputError, match="mine would be replaced"):
        write("mine")
    assert Path("mine").read_text() == "[JUNCTIONS]\n"
    assert write("ours") == write("ours") == Path("ours")
    with tempfile.NamedTemporaryFile(dir=".", delete=False) as empty:
        pass
    assert write(empty.name).stat().st_size


def test_assign_spares_its_inputs_and_repeats(capsys):
    am.daily_patterns(am.read_meters("export.csv")).save("model.json")
    Path("mine.csv").write_text("mine")
    before = contents()
    for output in "export.csv", "model.json", "mine.csv":
        assert cli.main(["assign", "model.json", "export.csv", "-o", output]) == 1
        assert output in capsys.readouterr().err
    assert contents() == before
    for _ in range(2):
        assert cli.main(["assign", "model.json", "export.csv", "-o", "labels.csv"]) == 0
