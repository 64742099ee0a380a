import json
import os
import subprocess
import sys

import pytest

from autoresearch_tui.hosts.tool_calls import judge

GUARD = (sys.executable, "-P", "-m", "autoresearch_tui.hosts.guard")
CONTRACT = "## Objective\nLess\n## Files in Scope\n- `src/**`\n## Off Limits\n- `tests/**`\n"
PATCH = "*** Begin Patch\n*** Update File: src/a.py\n{}\n@@\n-a\n+git reset --hard\n*** End Patch\n"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    folder = tmp_path / "my project"
    for name in (".autoresearch", "src", "tests"):
        (folder / name).mkdir(parents=True)
    (folder / ".autoresearch/autoresearch.md").write_text(CONTRACT)
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    monkeypatch.chdir(tmp_path)
    return folder


def request(cwd, tool, **arguments):
    return json.dumps({"cwd": str(cwd), "tool_name": tool, "tool_input": arguments}).encode()


def hook(stdin, cwd, **variables):
    return subprocess.run(GUARD, input=stdin, cwd=cwd, env=os.environ | variables, capture_output=True)


@pytest.mark.parametrize(
    ("tool", "key"),
    [
        ("Write", "file_path"),
        ("Edit", "file_path"),
        ("NotebookEdit", "notebook_path"),
        ("write_file", "file_path"),
        ("replace", "file_path"),
        ("edit", "path"),
        ("write", "filePath"),
    ],
)
def test_every_hosts_edit_tool_is_judged(folder, tool, key):
    def why(path):
        return judge(request(folder, tool, **{key: str(path)}))

    assert why("src/a.py") is None
    assert why("README.md") is None, "out of scope is the user's business"
    assert why(folder.parent / "notes.md") is None
    assert "tests/a.py is off limits" in why(folder / "tests/a.py")
    assert "tests/a.py is off limits" in why("src/../tests/a.py")
    assert "is protected" in why(".autoresearch/autoresearch.sh")
    assert "is protected" in why("src/.env")


@pytest.mark.parametrize("name", ["autoresearch.ideas.md", "worklog.md"])
def test_only_a_chatting_agent_may_edit_the_backlog_and_the_worklog(folder, name, monkeypatch):
    write = request(folder, "Write", file_path=f".autoresearch/{name}")
    assert judge(write) is None
    with monkeypatch.context() as loop:
        loop.setenv("AUTORESEARCH_RUN", "2")
        assert "is protected" in judge(write)
    (folder / ".autoresearch" / name).symlink_to("autoresearch.md")
    assert "is protected" in judge(write)


def test_reading_is_free(folder):
    assert judge(request(folder, "Read", file_path=".autoresearch/autoresearch.md")) is None


def test_other_spellings_of_a_path_are_the_same_path(folder):
    (folder / "src/link").symlink_to(folder / "tests")
    (folder.parent / "alias").symlink_to(folder)
    for path in ("src/link/a.py", "@tests/a.py", str(folder.parent / "alias/tests/a.py")):
        assert "tests/a.py is off limits" in judge(request(folder, "write", path=path))


def test_a_chat_above_the_project_cannot_edit_what_it_forbids(folder):
    assert "off limits" in judge(request(folder.parent, "Write", file_path="my project/tests/a.py"))


@pytest.mark.parametrize(("tool", "key"), [("apply_patch", "command"), ("apply_patch", "patchText")])
def test_a_patch_is_judged_by_its_paths_not_as_a_command(folder, tool, key):
    assert judge(request(folder, tool, **{key: PATCH.format("")})) is None
    for line in ("*** Move to: tests/a.py", "*** Delete File: tests/a.py", "*** Add File: tests/a.py\r"):
        assert "tests/a.py is off limits" in judge(request(folder, tool, **{key: PATCH.format(line)}))


def test_a_patch_sent_through_the_shell_is_judged_too(folder):
    command = f"apply_patch <<'EOF'\n{PATCH.format('*** Add File: tests/a.py')}EOF"
    assert "off limits" in judge(request(folder, "Bash", command=command))


def test_a_command_is_judged_from_the_folder_it_runs_in(folder, monkeypatch):
    assert judge(request(folder / "src", "Bash", command="rm tests/a.py")) is None
    assert "off limits" in judge(request(folder / "src", "Bash", command="rm ../tests/a.py"))
    assert "off limits" in judge(request(folder, "bash", command="rm a.py", workdir="tests"))
    assert "off limits" in judge(request(folder, "shell", command=["sh", "-c", "rm tests/a.py"]))
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(folder))
    assert "whole project" in judge(request(folder.parent, "Bash", command="rm -r 'my project'"))


def test_it_does_nothing_without_a_session(folder):
    assert judge(request(folder.parent, "Bash", command="git reset --hard")) is None
    assert judge(request(folder.parent, "Write", file_path=".env")) is None
    assert judge(b"not JSON") is None


def test_a_worktree_without_a_contract_is_under_the_sessions(folder, monkeypatch):
    (tree := folder.parent / "tree").mkdir()
    monkeypatch.setenv("AUTORESEARCH_SESSION", str(folder))
    assert "tests/a.py is off limits" in judge(request(tree, "Write", file_path="tests/a.py"))


@pytest.mark.slow
def test_refused_commands_exit_2_and_are_appended_to_the_loops_file(folder):
    refusals = folder.parent / "refused"
    codes = [
        hook(call, folder, AUTORESEARCH_REFUSALS=str(refusals))
        for call in (
            request(folder, "Bash", command="git reset --hard"),
            request(folder, "Bash", command="ls"),
            request(folder, "Write", file_path="tests/a.py"),
            request(folder, "Bash", command="rm -r tests"),
        )
    ]
    assert [done.returncode for done in codes] == [2, 0, 2, 2]
    assert b"discards uncommitted work" in codes[0].stderr
    assert [line.split("`")[1] for line in refusals.read_text().splitlines()] == [
        "git reset --hard",
        "rm -r tests",
    ]


@pytest.mark.parametrize("stdin", [b"\xff{", b'{"tool_name": "Write", "tool_input": {"path": 7}}'])
def test_what_it_cannot_judge_is_blocked(folder, stdin):
    done = hook(stdin, folder)
    assert done.returncode == 2
    assert b"tell the user" in done.stderr


def test_it_imports_nothing_heavy(folder):
    done = hook(request(folder, "Bash", command="ls"), folder, PYTHONPROFILEIMPORTTIME="1")
    loaded = {line.split("|")[-1].strip() for line in done.stderr.decode().splitlines()}
    assert "autoresearch_tui.contract.commands" in loaded
    assert not loaded & {"mcp", "pydantic", "git", "psutil", "rich", "textual", "tomlkit"}
