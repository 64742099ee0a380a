"""macOS cannot hold a process to a core, and has no process descriptors."""

import os

import pytest

from autoresearch_tui.system import one_core
from tests.project import setting


@pytest.fixture(autouse=True)
def without_linux_calls(monkeypatch):
    for name in ("sched_setaffinity", "sched_getaffinity", "pidfd_open"):
        monkeypatch.delattr(os, name, raising=False)
    one_core.obstacle.cache_clear()
    yield
    one_core.obstacle.cache_clear()


def test_side_by_side_is_refused_as_a_flag_and_gives_way_as_a_setting(project):
    project.new(bench='echo "METRIC cost=$(($(cat value.txt) * 100 + RANDOM % 200))"')
    assert "only Linux can" in project.start(setting(50), 1, "--side-by-side", code=1).stderr
    with project.files.settings.open("a") as settings:
        settings.write("side_by_side = true\n")
    assert "one core. Measuring in turn." in project.start(setting(50), 1).stderr
    assert project.best() == "50"
