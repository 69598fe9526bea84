"""Imports are light, and a missing extra is named."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import aquamotif as am
from aquamotif import cli


def test_only_the_command_line_uses_the_front_page():
    """Its names load on demand, so a use of them would hide an import from the check of layers."""
    root, users = Path(am.__file__).parent, set()
    for file in root.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                uses = any(alias.name.startswith("aquamotif") for alias in node.names)
            else:
                from_front = isinstance(node, ast.ImportFrom) and node.module == "aquamotif"
                uses = from_front and any(alias.name in am._HOMES for alias in node.names)
            if uses:
                users.add(file.name)
    assert users == {"cli.py"}


@pytest.mark.parametrize(
    ("code", "heavy"),
    [
        ("import aquamotif.cli", "numpy"),
        ("import aquamotif.metrics", "pandas"),
        ("import aquamotif.studies.analysis", "matplotlib"),
    ],
)
def test_imports_are_light(code, heavy):
    check = f"{code}, sys; sys.exit({heavy!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_a_missing_extra_is_named(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert cli.main(["analyze", "export.csv", "--scheduler", "127.0.0.1:1"]) == 1
    assert "aquamotif[dask]" in capsys.readouterr().err
    with pytest.raises(am.InputError, match=r"aquamotif\[wntr\]"):
        am.demand_patterns(am.datasets.make_town(3, 14).readings).to_wntr("network.inp")
