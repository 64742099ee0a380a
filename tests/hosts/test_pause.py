"""A pause beside another tool's loop."""

import json
import subprocess
import sys

import pytest

from autoresearch_tui.hosts.hold import STILL_PAUSED
from autoresearch_tui.hosts.tool_calls import judge
from tests.project import PATIENCE, wait_until
from tests.ui.screen import dashboard

TABLE = "commit\tloss\tstatus\tdescription\na1b2c3d\t9\tkeep\tbaseline\n"
ROW = "b2c3d4e\t10\tdiscard\twider\n"
PI = '{"type":"config","metricName":"t","bestDirection":"lower"}\n{"run":1,"metric":9,"status":"keep"}\n'
NATIVE = '{"type":"config","schema_version":1,"name":"x","metric":"t","direction":"lower","created_at":"x"}\n'


def call(project, tool, **arguments):
    return json.dumps({"cwd": str(project.folder), "tool_name": tool, "tool_input": arguments}).encode()


def add_row(log):
    with log.open("a") as file:
        file.write(ROW)


@pytest.mark.parametrize(
    ("log", "text", "in_root", "ends"),
    [
        ("autoresearch.jsonl", PI, True, "autoresearch-claude-code"),
        ("autoresearch.jsonl", NATIVE, True, "Pi Autoresearch"),
        (".autoresearch/autoresearch.jsonl", NATIVE, False, "Pi Autoresearch"),
        (".auto/log.jsonl", PI, False, ""),
        ("autoresearch/loop-1/results.tsv", TABLE, False, ""),
    ],
    ids=range(5),
)
def test_the_file_goes_where_the_tool_looks_and_leaves_no_trace(project, log, text, in_root, ends):
    project.commit({log: text})
    before = sorted(project.folder.iterdir())
    said = project.run("pause").stderr
    assert (ends in said, "for good" in said) == (True, bool(ends))
    assert (project.folder / ".autoresearch-off").exists() == in_root
    assert project.git("status", "--porcelain") == ""
    assert project.status()["pause"] == "requested"
    assert judge(call(project, "Edit", file_path="value.txt"), 0) == STILL_PAUSED
    project.run("resume")
    assert (project.status()["pause"], sorted(project.folder.iterdir())) == (None, before)


def test_only_edits_are_held_and_never_those_of_our_own_loop(project, monkeypatch):
    project.commit({"results.tsv": TABLE})
    project.run("pause")
    for command in (
        "sh bench.sh > run.log",
        "cat >> results.tsv",
        "git commit -am x",
        "sed -n 1p a",
        "perl -Ilib b",
        "sh bench.sh | tee -a out.txt",
        "echo '{}' >> autoresearch.jsonl; echo a > /dev/null; echo 'a > b'",
    ):
        assert judge(call(project, "Bash", command=command), 0) is None
    for command in ("sed -i s/a/b/ x", "perl -pi -e 1 x", "cat > x <<E\n1\nE", "cat <<'E' > x\n1\nE"):
        assert judge(call(project, "Bash", command=command), 0) == STILL_PAUSED
    for command in ("echo 1 > x", "printf 1 >> x", "echo 1 | tee -a x", "bash -c 'tee x <<< 1'"):
        assert judge(call(project, "Bash", command=command), 0) == STILL_PAUSED
    monkeypatch.setenv("AUTORESEARCH_RUN", "2")
    assert judge(call(project, "Edit", file_path="value.txt"), 0) is None


def test_the_state_is_what_is_observed(project):
    project.commit({"results.tsv": TABLE})
    project.run("pause")
    for expected in ("requested", "ignored"):
        add_row(project.folder / "results.tsv")
        assert project.status()["pause"] == expected
    assert "Pause ignored: 2 runs have arrived since" in project.run("status").stdout
    for ending in ("killed", "resumed"):
        command = [sys.executable, "-P", "-m", "autoresearch_tui.hosts.guard", "inf"]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as guard:
            guard.stdin.write(call(project, "Write", file_path="value.txt"))
            guard.stdin.close()
            wait_until(lambda: project.status()["pause"] == "holding")
            guard.kill() if ending == "killed" else project.run("resume")
            assert (guard.wait(PATIENCE) == 0) == (ending == "resumed")
        assert project.status()["pause"] == ("ignored" if ending == "killed" else None)
    assert not project.files.folder.exists()


@pytest.mark.parametrize("host", ["pi", "claude", "codex", "opencode", "gemini"])
def test_the_guard_alone_can_be_made_whole_and_undone(project, host):
    before = project.users_view()
    shown = project.run("install", host, "--guard-only").stdout
    assert ("guard" in shown or "plugins" in shown, "skills" in shown, "mcp" in shown) == (True, False, False)
    assert "skills" in project.run("install", host).stdout
    assert all("onFailure" in path.read_text() for path in project.folder.glob(".claude/settings*"))
    assert "Already installed" in project.run("install", host, "--guard-only").stderr
    project.run("install", host, "--undo")
    assert project.users_view() == before


@pytest.mark.slow
@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_an_ignored_pause_offers_the_guard(project, anyio_backend):
    project.commit({"results.tsv": TABLE + ROW})
    async with dashboard(project.folder, (80, 24)) as screen:
        await screen.press("p")
        add_row(project.folder / "results.tsv")
        add_row(project.folder / "results.tsv")
        await screen.shows("I install guard")
        await screen.press("I")
        await screen.shows("Where does the agent run?")
        await screen.press("2")
        await screen.shows("create .claude/settings.local.json")
        assert not (project.folder / ".claude").exists()
        await screen.press("y")
        await screen.shows("Restart Claude Code")
    assert "hosts.guard" in (project.folder / ".claude/settings.local.json").read_text()
