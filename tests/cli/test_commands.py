import json
import shlex
import subprocess
import sys

import pytest

from autoresearch_tui.cli.commands import COMMANDS
from autoresearch_tui.cli.main import main
from autoresearch_tui.cli.parser import parse
from tests.project import setting


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.name)
def test_each_example_parses_as_its_command(command):
    assert parse(shlex.split(command.example))[0] is command


@pytest.mark.parametrize("words", ["-C x status y", "status -C x y", "status y -C x", "-Cx y"])
def test_the_folder_can_be_given_anywhere(words, tmp_path, monkeypatch):
    (tmp_path / "x/y").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    args = parse(words.split())[1]
    assert (args.directory, args.path) == ("x", "y")


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("strat", "`start`"),
        ("start five", "whole number"),
        ("start 1 0", "more than 0"),
        ("new x --guardrail m", "NAME:PCT"),
    ],
)
def test_wrong_usage_exits_2(words, said, capsys):
    with pytest.raises(SystemExit) as end:
        main(words.split())
    assert (end.value.code, said in capsys.readouterr().err) == (2, True)


@pytest.mark.parametrize(
    ("words", "code", "action", "gain"),
    [
        ("--direction lower --candidate 12.0 --best 12.8", 0, "keep", 6.25),
        ("--direction lower --candidate 99 --best 100", 1, "discard", 1),
        ("--direction higher --candidate -1e-3 --best -2e-3", 0, "keep", 50),
        ("--direction lower --candidate 1", 0, "baseline", None),
        ("--direction lower --candidate 1 --best 2 --noisy", 1, "stop", None),
        ("--direction lower --candidate nan --best 2", 1, "discard", None),
    ],
)
def test_decide(words, code, action, gain, capsys):
    assert main(["decide", *words.split()]) == code
    decision = json.loads(capsys.readouterr().out)
    assert (decision["action"], decision.get("improvement_pct")) == (action, gain)


def test_parse_metrics(project):
    output = "noise\r\nMETRIC a=1e3 direction=lower\r\nMETRIC b=2\n"
    listed = json.loads(project.run("parse-metrics", "-", "--metric", "a", input=output).stdout)
    assert listed == [{"name": "a", "value": 1000, "attrs": {"direction": "lower"}}]
    assert json.loads(project.run("parse-metrics", input="none", code=1).stdout) == []
    assert "absent.log" in project.run("parse-metrics", "absent.log", code=1).stderr


def test_new_makes_its_branch_without_switching_and_refuses_over_runs(project):
    project.new().new()
    assert project.git("branch", "--format=%(HEAD)%(refname:short)").split() == [
        "autoresearch/less-cost",
        "*main",
    ]
    assert project.git("status", "--porcelain") == ""
    assert (project.status()["branch"], project.status()["state"]) == ("autoresearch/less-cost", "idle")
    project.start(setting(90), 1)
    assert "finalize --archive" in project.run("new", "Another", code=1).stderr


def test_a_session_is_found_from_a_subfolder(project):
    project.commit({"deep/er/file": ""})
    project.new().start(setting(90), 1)
    assert json.loads(project.run("-C", "deep/er", "status", "--json").stdout)["best"] == 90
    assert "set 90" in project.run("dashboard", "-C", "deep", "--output", "-").stdout


@pytest.mark.parametrize("words", [["--help"], ["status"]])
def test_light_commands_never_import_the_screen_or_git(project, words):
    project.new().start(setting(90), 1)
    command = [sys.executable, "-X", "importtime", "-m", "autoresearch_tui", *words]
    imports = subprocess.run(command, cwd=project.folder, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "argparse" in loaded
    assert not loaded & {"textual", "git", "plotext", "pydantic"}


def test_the_dashboard_starts_without_slow_imports():
    code = "import sys, autoresearch_tui.ui.app; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {*loaded.split()} & {"git", "plotext", "pydantic"}
