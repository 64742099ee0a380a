import sys
import tomllib
from pathlib import Path

import pytest

from autoresearch_tui.system import extras


def test_the_requirements_are_those_of_the_package():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert extras.extras().keys() == project["optional-dependencies"].keys() - {"dev"}


@pytest.mark.parametrize(
    ("marker", "has_pip", "command"),
    [
        ("pipx_metadata.json", True, "pipx inject tool"),
        ("pyvenv.cfg", True, "'/my env/python' -m pip install"),
        ("uv-receipt.toml", False, "uv pip install --python '/my env/python'"),
    ],
)
def test_the_cure_installs_where_this_program_runs(tmp_path, monkeypatch, marker, has_pip, command):
    (tmp_path / "tool").mkdir()
    (tmp_path / "tool" / marker).touch()
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "tool"))
    monkeypatch.setattr(sys, "executable", "/my env/python")
    monkeypatch.setattr(extras, "find_spec", lambda name: has_pip)
    assert f"`{command} 'optuna<6,>=5'`" in extras.how_to_install("optuna")
