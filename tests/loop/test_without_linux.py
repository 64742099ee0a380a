"""macOS cannot hold a process to a core, has no process descriptors, hides environments, and sleeps."""

import os
import time
from types import SimpleNamespace

import psutil
import pytest

from autoresearch_tui.system import one_core, process_family
from tests.project import setting


@pytest.fixture(autouse=True)
def without_linux_calls(monkeypatch):
    for name in ("sched_setaffinity", "sched_getaffinity", "pidfd_open"):
        monkeypatch.delattr(os, name, raising=False)
    one_core.obstacle.cache_clear()
    yield
    one_core.obstacle.cache_clear()


@pytest.mark.slow
def test_side_by_side_is_refused_as_a_flag_and_gives_way_as_a_setting(project):
    project.new(bench='echo "METRIC cost=$(($(cat value.txt) * 100 + RANDOM % 200))"')
    assert "only Linux can" in project.start(setting(50), 1, "--side-by-side", code=1).stderr
    with project.files.settings.open("a") as settings:
        settings.write("side_by_side = true\n")
    assert "one core. Measuring in turn." in project.start(setting(50), 1).stderr
    assert project.best() == "50"


def test_a_mac_is_kept_awake_for_as_long_as_the_loop_runs(project, tmp_path, monkeypatch):
    told, program = tmp_path / "told", tmp_path / "bin/caffeinate"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\necho $$ "$@" > {told}\nexec sleep 100\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    project.new().start(
        f"until read pid rest < {told}; do sleep 0.05; done; kill -0 $pid && echo 50 > value.txt", 1
    )
    pid, *options = told.read_text().split()
    assert (project.best(), options) == ("50", ["-i", "-w", str(os.getpid())])
    assert not psutil.pid_exists(int(pid))


def test_processes_that_show_no_environment_are_not_waited_for_one_by_one(monkeypatch):
    waits, pids = [], psutil.pids()
    monkeypatch.setattr(psutil, "pids", lambda: pids)
    monkeypatch.setattr(psutil.Process, "environ", lambda _: {})
    monkeypatch.setattr(psutil.Process, "status", lambda _: psutil.STATUS_RUNNING)
    monkeypatch.setattr(process_family, "time", SimpleNamespace(sleep=waits.append, monotonic=time.monotonic))
    process_family.Family("owner").end(thorough=True)
    assert waits == []
    assert process_family.end_orphans("owner") == 0
    assert len(waits) <= 20
