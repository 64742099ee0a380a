"""An old git, and too little memory."""

import os
import resource
import shutil
import sys

import pytest

from tests.project import setting


@pytest.fixture
def git_version(tmp_path, monkeypatch):
    def pretend(version):
        """The real git, but for what it says of its version."""
        program = tmp_path / "bin" / "git"
        program.parent.mkdir()
        real = shutil.which("git")
        program.write_text(
            f'#!/bin/sh\ncase " $* " in *" version ") echo "git version {version}";; *) exec {real} "$@";; esac\n'
        )
        program.chmod(0o755)
        monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")

    return pretend


def test_an_old_git_is_refused_before_anything_is_written(project, git_version):
    git_version("2.30.1 (Apple Git-130)")
    for command in (["new", "Less cost"], ["demo", "--dir", "shop"]):
        said = project.run(*command, code=1).stderr
        assert "2.30.1" in said
        assert "2.32 or later" in said
    assert not project.files.folder.exists()
    assert not (project.folder / "shop").exists()


def test_commit_hooks_need_a_git_that_can_run_them(project, git_version):
    git_version("2.34.1")
    project.new().start(setting(90), 1)
    with project.files.settings.open("a") as settings:
        settings.write("commit_hooks = true\n")
    said = project.start(setting(90, 80), 1, code=1).stderr
    assert all(part in said for part in ("commit_hooks", "2.34.1", "2.36 or later"))
    assert project.outcomes() == ["baseline", "gain"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this limit")
def test_running_out_of_memory_is_a_message(project):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    with (project.folder / "output").open("wb") as file:
        file.truncate(2 << 30)
    assert "Out of memory" in project.run("parse-metrics", "output", code=1, preexec_fn=limit_memory).stderr
