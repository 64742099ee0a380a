import os
import subprocess
import tempfile

import pytest

from autoresearch_tui.agents.tuning.knobs import KnobFinder
from autoresearch_tui.contract.contract import read_contract
from autoresearch_tui.contract.scaffold import benchmark_gaps
from autoresearch_tui.contract.settings import load_settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.readings.metrics import parse_metrics
from autoresearch_tui.system.git import Git
from autoresearch_tui.workflows.demo import create_demo


def shell(command, files):
    return subprocess.run(command, shell=True, cwd=files.project, capture_output=True, text=True)


def knobs(files):
    return KnobFinder().find(files.project, read_contract(files).scope)


def test_the_session_is_ready_to_start(tmp_path):
    files = create_demo(tmp_path / "new" / "my démo")
    assert (read_contract(files).gaps, benchmark_gaps(files)) == ((), [])
    reading, *_ = parse_metrics(shell(".autoresearch/autoresearch.sh", files).stdout)
    assert reading.name == read_contract(files).metric
    assert reading.value > 0
    assert Git(files.project).run("status", "--porcelain", "--", "shop", "data", "README.md") == ""
    settings = load_settings(files)
    assert (settings.agent, settings.max_discards, settings.plateau) == ("tuner", 0, 0)
    assert not settings.retest
    assert settings.max_runs > sum(2 * (len(knob.space.options) - 1) for knob in knobs(files))


def test_only_float_money_breaks_the_check(tmp_path):
    files = create_demo(tmp_path)
    check = load_settings(files).check

    def turn(name, option):
        next(knob for knob in knobs(files) if knob.name == name).turn(files.project, option)

    start = {knob.name: knob for knob in knobs(files) if knob.name != "MONEY_TYPE"}
    for step in range(max(len(knob.space.options) for knob in start.values())):
        for name, knob in start.items():
            options = sorted(knob.space.options, key=lambda option, first=knob.value: option != first)
            turn(name, options[min(step, len(options) - 1)])
        assert "orders are right" in shell(check, files).stdout
    turn("MONEY_TYPE", "float")
    broken = shell(check, files)
    assert broken.returncode == 1
    assert "orders are wrong" in broken.stderr


def test_a_folder_in_use_is_refused_and_left_alone(tmp_path):
    (tmp_path / "notes").write_text("mine")
    for target in (tmp_path, tmp_path / "notes", tmp_path / "notes" / "below"):
        with pytest.raises(UserError, match="--dir"):
            create_demo(target)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("notes", "mine")]


def test_needs_no_identity_and_ignores_hooks_signing_and_ignore_rules(tmp_path, private_home, monkeypatch):
    hook = private_home / "pre-commit"
    hook.write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    (private_home / "ignore").write_text("*.csv\n")
    (private_home / ".gitconfig").write_text(
        f"[user]\nuseConfigOnly = true\n[commit]\ngpgSign = true\n[gpg]\nprogram = false\n"
        f"[core]\nhooksPath = {private_home}\nexcludesFile = {private_home / 'ignore'}\n"
    )
    monkeypatch.setattr(tempfile, "tempdir", os.fspath(tmp_path))
    project = create_demo(None).project
    assert project.parent == tmp_path
    assert "data/orders.csv" in Git(project).run("ls-tree", "-r", "--name-only", "main")
