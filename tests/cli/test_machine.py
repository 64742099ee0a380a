import json
import os
import shutil
import subprocess

import pytest


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """A folder that is the whole PATH, and holds git, bash and sh."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("git", "bash", "sh"):
        (folder / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(folder))
    return folder


def put(path, script):
    path.unlink(missing_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def states(project, *options, code=0):
    checks = json.loads(project.run("doctor", "--json", *options, code=code).stdout)
    return {check["name"]: check["state"] for check in checks}


def test_doctor_finds_agents_without_starting_them(project, programs, tmp_path):
    put(programs / "codex", f"echo > {tmp_path}/started")
    found = states(project)
    assert (found["git"], found["codex"], found["claude"], found["terminal"]) == (
        "ok",
        "ok",
        "absent",
        "absent",
    )
    assert not (tmp_path / "started").exists()


def test_doctor_fails_on_an_old_git_or_no_room_for_worktrees(project, programs, monkeypatch):
    put(programs / "git", "echo git version 2.25.1")
    monkeypatch.setenv("XDG_CACHE_HOME", str(project.folder / "value.txt"))
    found = states(project, code=1)
    assert (found["git"], found["worktrees"]) == ("problem", "problem")
    (programs / "git").unlink()
    assert "Install git" in project.run("doctor", code=1, stdin=subprocess.DEVNULL).stdout


def test_doctor_asks_the_agent_that_is_named(project, programs):
    assert states(project, "--agent-cmd", "echo ready")["answer"] == "ok"
    assert states(project, "--agent-cmd", "exit 3", code=1)["answer"] == "problem"
    assert states(project, "--agent", "pi", code=1)["answer"] == "problem"


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("fin", "finalize"),
        ("start --par", "--parallel"),
        ("new --direction l", "lower"),
        ("status val", "value.txt"),
    ],
)
def test_completion_in_bash(project, tmp_path, typed, offered):
    (tmp_path / "script").write_text(project.run("completion", "bash").stdout)
    press_tab = (
        f"source {tmp_path}/script; COMP_WORDS=(autoresearch-tui {typed}); COMP_CWORD={len(typed.split())}; "
        '_shtab_autoresearch_tui; echo "${COMPREPLY[@]}"'
    )
    done = subprocess.run(["bash", "-c", press_tab], cwd=project.folder, capture_output=True, text=True)
    assert done.stdout.split() == [offered]


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_the_other_shells_accept_their_scripts(project, tmp_path, shell):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    (tmp_path / "script").write_text(script := project.run("completion", shell).stdout)
    subprocess.run([shell, "-n", tmp_path / "script"], check=True, env={**os.environ, "HOME": str(tmp_path)})
    assert "max-discards" in script
