"""Each real host, after `install`, chats with a scripted model that uses the tools and tries the guard."""

import json
import subprocess

import pytest

from tests.project import PATIENCE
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
