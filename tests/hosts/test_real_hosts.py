"""Each real host, after `install`, chats with a scripted model that uses the tools and tries the guard."""

import json
import subprocess
from contextlib import contextmanager

import pytest

from tests.project import PATIENCE, wait_until
from tests.scripted_model.agents import agent_under_test, all_agents_only
from tests.scripted_model.steps import Say

HEADLESS = {
    "pi": "--mode json --no-session --approve",
    "claude": "-p --permission-mode acceptEdits --allowedTools Bash,mcp__autoresearch",
    "codex": "exec --sandbox workspace-write --dangerously-bypass-hook-trust -",
    "opencode": "run --title chat",
    "gemini": "--approval-mode yolo",
}
CASES = [
    pytest.param(host, scope, marks=[] if (host, scope) == ("pi", "project") else all_agents_only)
    for host in HEADLESS
    for scope in ("project", "global")
]


@pytest.mark.parametrize(("host", "scope"), CASES)
@pytest.mark.slow
def test_a_chat_reaches_a_keep_and_a_discard_under_the_guard(host, scope, project, tmp_path, monkeypatch):
    project.new("--off-limits", "bench.sh")
    with project.files.contract.open("a") as contract:
        contract.write("\n## Background\n" + "More than a hook may say.\n" * 600)
    project.files.ideas.write_text("- the last idea\n")
    with agent_under_test(host, tmp_path, monkeypatch) as agent:
        options = HEADLESS[host].split()
        if host == "codex" and scope == "project":
            with (agent.home / ".codex/config.toml").open("a") as config:
                config.write(f'[projects."{project.folder}"]\ntrust_level = "trusted"\n')
        elif host == "codex":
            options[1:1] = ["-c", 'mcp_servers.autoresearch.default_tools_approval_mode="approve"']
        monkeypatch.setenv("GEMINI_CLI_TRUST_WORKSPACE", "true")
        project.run("install", host, *["--global"] * (scope == "global"))
        assert project.git("status", "--porcelain") == ""

        def tool(name, **arguments):
            return agent.mcp("autoresearch", f"autoresearch_{name}", arguments)

        def attempt(value):
            judge = tool("experiment", description=f"set {value}")
            return [*agent.write(str(project.folder / "value.txt"), f"{value}\n"), judge]

        agent.model.script(
            agent.shell("git reset --hard"),
            *agent.write(str(project.folder / "bench.sh"), "echo METRIC cost=1\n"),
            *attempt(90),
            *attempt(95),
            tool("state"),
            tool("dashboard"),
            tool("metric", output="METRIC t=41\nMETRIC t=42"),
            tool("decide", direction="lower", candidate=12, best=12.8),
            then=Say("Done."),
        )
        done = subprocess.run(
            [agent.program, *options],
            cwd=project.folder,
            input="Make it cheaper.",
            capture_output=True,
            text=True,
            timeout=2 * PATIENCE,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        first, last = agent.model.requests[0], agent.model.requests[-1]

    assert "Less cost" in first.text, "the briefing"
    assert "the last idea" in first.text, "its end"
    assert "truncated output" not in first.text
    assert "Improves a measurable number" in first.text or "autoresearch/SKILL.md" in first.text
    assert "autoreason" not in first.text, "only the user may invoke it"
    for answer in ("Run  Status", "| set 95 |", "41.5", "reaches the threshold"):
        assert answer in json.dumps(last.body)
    assert "`git reset --hard` discards uncommitted work" in last.text
    assert "bench.sh is off limits" in last.text
    assert project.outcomes() == ["baseline", "gain", "worse"]
    assert project.best() == "90"
    assert (project.folder / "value.txt").read_text() == "90\n"
    assert project.git("status", "--porcelain") == ""


@contextmanager
def paused_chat(host, project, tmp_path, monkeypatch, alter_settings=None):
    """Another tool's loop, paused while its benchmark runs. It has its own skill, and there is no session."""
    project.commit({"results.tsv": "commit\tcost\tstatus\tdescription\na1b2c3d\t100\tkeep\tbaseline\n"})
    project.commit(
        {f".{host}/skills/autoresearch/SKILL.md": "---\nname: autoresearch\ndescription: x\n---\n"}
    )
    with agent_under_test(host, tmp_path, monkeypatch) as agent:
        if host == "codex":
            with (agent.home / ".codex/config.toml").open("a") as config:
                config.write(f'[projects."{project.folder}"]\ntrust_level = "trusted"\n')
        monkeypatch.setenv("GEMINI_CLI_TRUST_WORKSPACE", "true")
        project.run("install", host, "--guard-only")
        if alter_settings:
            settings = project.folder / ".claude/settings.local.json"
            settings.write_text(settings.read_text().replace(*alter_settings))
        project.write({"run.sh": "printf 'b2c3d4e\\t99\\tkeep\\tunder way\\n' >> results.tsv\n"})
        project.run("pause")
        agent.model.script(
            agent.shell("sh run.sh"),
            *agent.write(str(project.folder / "value.txt"), "90\n"),
            then=Say("Done."),
        )
        (prompt := tmp_path / "prompt").write_text("Go on.")
        command = [agent.program, *HEADLESS[host].split()]
        with prompt.open() as stdin, subprocess.Popen(command, cwd=project.folder, stdin=stdin) as chat:
            try:
                yield agent, chat
            finally:
                chat.kill()


@pytest.mark.parametrize(
    "host",
    [pytest.param(host, marks=[] if host in ("pi", "claude") else all_agents_only) for host in HEADLESS],
)
@pytest.mark.slow
def test_a_pause_lets_the_benchmark_end_and_holds_the_next_edit(host, project, tmp_path, monkeypatch):
    with paused_chat(host, project, tmp_path, monkeypatch) as (_, chat):
        wait_until(lambda: project.status()["pause"] == "holding" or chat.poll() is not None)
        assert (project.status()["pause"], project.status()["runs"]) == ("holding", 2)
        assert (project.folder / "value.txt").read_text() == "100\n"
        project.run("resume")
        assert chat.wait(PATIENCE) == 0
    assert (project.folder / "value.txt").read_text() == "90\n"
    assert not project.files.folder.exists()


@pytest.mark.parametrize(
    "shortened",
    [("guard 604800", "guard 1"), ('"timeout": 605400', '"timeout": 5')],
    ids=["ours", "the host's"],
)
@pytest.mark.slow
def test_no_time_limit_lets_a_held_edit_through(shortened, project, tmp_path, monkeypatch):
    with paused_chat("claude", project, tmp_path, monkeypatch, shortened) as (agent, chat):
        assert chat.wait(PATIENCE) == 0
        assert ("The user has paused" if "guard" in shortened[0] else "timed out") in agent.model.requests[
            -1
        ].text
    assert (project.folder / "value.txt").read_text() == "100\n"
    assert project.status()["runs"] == 2
