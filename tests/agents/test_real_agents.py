"""The real programs, with only their model scripted. Each is skipped unless a pinned copy is installed."""

import shlex
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from autoresearch_tui.agents.base import AgentFailed, Question, RateLimited, Task
from autoresearch_tui.agents.choice import ADAPTERS, choose_agent, choose_text_agent
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.errors import UserError
from tests.scripted_model.agents import ALL_AGENTS, KEY, agent_under_test, all_agents_only
from tests.scripted_model.steps import INPUT_TOKENS, OUTPUT_TOKENS, Call, Fail, Hang, Say

pytestmark = pytest.mark.slow

NAMES = list(ADAPTERS) if ALL_AGENTS else ["pi", "claude", "codex"]
WITH_SHELL = [name for name in NAMES if not ADAPTERS[name].why_no_shell]
MODELS = {
    "pi": "local/other",
    "opencode": "local/other",
    "gemini": "gemini-2.5-pro",
    "claude": "claude-other",
}
ORACLE = (
    f'SECRET="forty two" {shlex.join([sys.executable, str(Path(__file__).with_name("oracle_server.py"))])}'
)
LIMIT = "anthropic-ratelimit-unified-"


@pytest.fixture
def start(tmp_path, monkeypatch):
    with ExitStack() as stack:
        yield lambda name: stack.enter_context(agent_under_test(name, tmp_path, monkeypatch))


def propose(agent, project, task=None, **settings):
    chosen = choose_agent(Settings(agent=agent.name, **settings))
    return chosen.propose(Task("Lower the cost.", project.folder, 2, timeout=120, **task or {}))


def ask(agent, **settings):
    return choose_text_agent(Settings(agent=agent.name, **settings)).reply(Question("/Count.", timeout=120))


@pytest.mark.parametrize("name", NAMES)
def test_a_keep_and_a_discard_in_the_loop(name, start, project):
    agent = start(name)
    better, worse = agent.write("value.txt", "90\n"), agent.write("value.txt", "95\n")
    if name == "codex":  # It reads through tools of ours.
        better.insert(0, agent.mcp("project_files", "read_file", {"path": "bench.sh"}))
    agent.model.script(*better, Say("Done.\nset 90\nIDEA: try zero"), *worse, Say("set 95"))
    project.new().run("start", "2", "--agent", name)

    assert project.outcomes() == ["baseline", "gain", "worse"]
    assert project.best() == "90"
    _, kept, discarded = project.records("result")
    assert (kept["description"], discarded["description"]) == ("set 90", "set 95")
    requests = len(better) + 1
    assert kept["tokens"] == {"input": requests * INPUT_TOKENS, "output": requests * OUTPUT_TOKENS}
    assert bool(kept.get("cost_usd")) == ADAPTERS[name].reports_cost
    assert "value.txt" in (project.files.runs / "2" / "agent.log").read_text()
    first, second = agent.model.requests[0], agent.model.requests[requests]
    assert "Less cost" in first.text
    assert "try zero" in second.text
    assert name != "codex" or "cat value.txt" in agent.model.requests[1].text
    assert "Done." not in second.text, "each experiment is a fresh call"
    assert agent.shell("").name not in first.tools
    assert not any(KEY in path.read_text() for path in project.files.folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("name", NAMES)
def test_a_text_only_call_to_the_chosen_model_has_no_tools(name, start):
    agent, model = start(name), MODELS.get(name, "other")
    agent.model.script(Say("One.\n\nTwo."))
    reply = ask(agent, model=model)

    assert (reply.text, reply.usage.input_tokens) == ("One.\n\nTwo.", INPUT_TOKENS)
    [request] = agent.model.requests
    assert "/Count." in request.text
    assert model.removeprefix("local/") in request.body.get("model", request.path)
    # Codex has no switch for its tools: it is left without a shell, read-only, in an empty folder.
    assert "exec_command" not in request.tools if name == "codex" else not request.tools


@pytest.mark.parametrize("name", NAMES)
def test_a_refused_key_halts_before_the_retries(name, start):
    agent = start(name)
    agent.model.script(then=Fail(401, "That key is unknown"))
    with pytest.raises(UserError, match="no key or login"):
        ask(agent)
    assert len(agent.model.requests) <= 3


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=all_agents_only if n == "codex" else ()) for n in NAMES]
)
def test_mcp_servers_reach_the_model_and_edits_stay_in_the_project(name, start, project):
    agent, outside, activity = start(name), project.root.parent / "outside.txt", []
    steps = [agent.mcp("my-oracle", "ask", {"question": "why"}), agent.write(str(outside), "x\n")[-1]]
    agent.model.script(*steps, Say("asked"))
    propose(agent, project, {"on_activity": activity.append}, mcp_servers={"my-oracle": ORACLE})

    assert "why: forty two" in agent.model.requests[1].text
    assert any("ask" in line for line in activity[:-1])
    assert not outside.exists()


@pytest.mark.parametrize("name", WITH_SHELL)
def test_a_shell_runs_under_the_guard(name, start, project, tmp_path):
    agent, refusals = start(name), tmp_path / "refusals"
    project.write({"other.txt": "unsaved\n"})
    allowed = f"{sys.executable} -c 'print(6 * 7)' > made.txt"
    agent.model.script(agent.shell(allowed), agent.shell("git reset --hard"), Say("ran"))
    propose(agent, project, {"env": {"AUTORESEARCH_REFUSALS": str(refusals)}}, agent_shell=True)

    assert (project.folder / "made.txt").read_text() == "42\n"
    assert (project.folder / "other.txt").read_text() == "unsaved\n"
    assert "reset" in refusals.read_text()
    assert "autoresearch-tui refused this" in agent.model.requests[-1].text


@pytest.mark.parametrize("name", [name for name in NAMES if name in ("claude", "gemini")])
def test_no_shell_while_the_hooks_are_off(name, start, project, monkeypatch):
    agent = start(name)
    if name == "claude":
        monkeypatch.setenv("CLAUDE_CODE_SIMPLE", "1")
    else:
        settings = agent.home / ".gemini/settings.json"
        settings.write_text('{"hooksConfig": {"enabled": false}, // mine\n' + settings.read_text()[1:])
    agent.model.script(Hang())
    with pytest.raises(UserError, match="hooks are turned off"):
        propose(agent, project, agent_shell=True)


def test_codex_is_refused_a_shell(start):
    start("codex")
    with pytest.raises(UserError, match="skips a hook"):
        choose_agent(Settings(agent="codex", agent_shell=True))


@pytest.mark.parametrize("name", NAMES)
def test_a_long_rate_limit_is_handed_to_the_loop_with_its_reset_time(name, start):
    agent, reset = start(name), int(time.time()) + 7200
    details = {"type": "usage_limit_reached", "code": None, "resets_at": reset} if name == "codex" else {}
    agent.model.script(
        then=Fail(429, "Rate limit reached. Please retry in 7200s.", {"retry-after": 7200}, details)
    )
    with pytest.raises(RateLimited) as raised:
        ask(agent)
    assert raised.value.seconds == pytest.approx(7200, abs=200)


@pytest.mark.parametrize("allowed", [False, True])
def test_claude_pays_for_overage_only_if_allowed(allowed, start, project, monkeypatch):
    agent = start("claude")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", KEY)
    paying = {"status": "rejected", "overage-status": "allowed", "reset": int(time.time()) + 7200}
    headers = {LIMIT + key: value for key, value in paying.items()}
    agent.model.script(Call("Glob", {"pattern": "*"}, headers=headers), Say("paid") if allowed else Hang())
    if allowed:
        assert propose(agent, project, allow_overage=True).description == "paid"
    else:
        with pytest.raises(RateLimited, match="allow_overage") as raised:
            propose(agent, project)
        assert raised.value.seconds == pytest.approx(7200, abs=200)


@pytest.mark.parametrize("name", [name for name in NAMES if ADAPTERS[name].reports_cost])
def test_a_turn_ends_when_the_money_does(name, start, project):
    agent = start(name)
    agent.model.script(then=agent.write("value.txt", "1\n")[0])
    with pytest.raises(AgentFailed, match="max_cost") as raised:
        propose(agent, project, {"cost_left_usd": 0.005})
    assert raised.value.usage.cost_usd >= 0.005


@pytest.mark.parametrize("name", NAMES)
def test_an_agent_without_a_shell_tries_and_repairs_its_change(name, start, project):
    agent = start(name)
    first = [*agent.write("value.txt", "13\n"), agent.mcp("experiment", "check", {}), Say("my idea")]
    tools = [agent.mcp("experiment", tool, {}) for tool in ("measure", "profile")]
    repair = [*agent.write("value.txt", "77\n"), *tools, Say("mended")]
    agent.model.script(*first, *repair)
    check = 'test "$(cat value.txt)" != 13 || { echo un"lucky"; exit 1; }'
    project.new("--check", check, "--profile", "echo hot-$(cat value.txt)")
    project.run("start", "1", "--agent", name)

    requests = agent.model.requests
    assert "unlucky" not in requests[len(first) - 2].text
    assert "unlucky" in requests[len(first) - 1].text
    assert "Repair your change" in requests[len(first)].text
    assert "cost = 77" in requests[-2].text
    assert "hot-77" in requests[-1].text
    assert project.outcomes() == ["baseline", "gain"]
    kept = project.records("result")[1]
    [logged] = kept["repairs"]
    assert logged["tokens"]["input"] == len(repair) * INPUT_TOKENS
    assert kept["tokens"]["input"] == len(requests) * INPUT_TOKENS
    assert bool(logged["cost_usd"]) == ADAPTERS[name].reports_cost
