"""Reading the agents' events and errors, and the runner around a program that misbehaves."""

import json
import random
from contextlib import nullcontext
from datetime import datetime
from pathlib import Path

import pytest

from autoresearch_tui.agents.base import AgentFailed, Question, RateLimited, Task, Usage
from autoresearch_tui.agents.choice import ADAPTERS, choose_agent, choose_text_agent
from autoresearch_tui.agents.program import conclude, take_line
from autoresearch_tui.agents.transcript import Transcript
from autoresearch_tui.agents.trouble import Cause, Trouble, retry_after, wait_in
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.errors import UserError

EXIT_CODES = {("pi", "auth-error"): 0, ("pi", "rate-limit"): 0, ("gemini", "auth-error"): 145}


def recorded(shared, name, kind):
    return (shared / "data" / "agent-transcripts" / f"{name}-{kind}.jsonl").read_text().splitlines()


def replay(name, lines, on_activity=len):
    adapter = ADAPTERS[name](Settings(), Path(), Transcript(Path("/repo"), on_activity))
    for line in lines:
        take_line(adapter, line)
    return adapter


@pytest.mark.parametrize(
    ("name", "cost"),
    [("pi", 0.00642), ("claude", 0.00848), ("codex", None), ("opencode", 0.00642), ("gemini", None)],
)
def test_a_recorded_success(shared, name, cost):
    activity = []
    adapter = replay(name, recorded(shared, name, "ok"), activity.append)
    conclude(adapter, 0)
    assert adapter.transcript.usage == Usage(pytest.approx(cost), 2000, 100)
    assert adapter.transcript.reply == activity[1] == "DESCRIPTION: set N to 2"
    assert activity[0].split()[1:] == ["a.py"]
    with pytest.raises(AgentFailed, match="exited with code 3"):
        conclude(adapter, 3)


@pytest.mark.parametrize("name", ADAPTERS)
@pytest.mark.parametrize(("kind", "error"), [("auth-error", UserError), ("rate-limit", RateLimited)])
def test_a_recorded_error(shared, name, kind, error):
    adapter = replay(name, recorded(shared, name, kind))
    with pytest.raises(error):
        conclude(adapter, EXIT_CODES.get((name, kind), 1))


@pytest.mark.parametrize("name", ADAPTERS)
def test_events_of_any_shape_are_survived(shared, name):
    rng = random.Random(name)

    def mangled(value):
        if rng.random() < 0.05:
            return rng.choice([None, [], {}, "x", -1, 1e999, [None], True])
        if isinstance(value, dict):
            return {key: mangled(inner) for key, inner in value.items() if rng.random() > 0.03}
        return [mangled(inner) for inner in value] if isinstance(value, list) else value

    events = [json.loads(line) for kind in ("ok", "rate-limit") for line in recorded(shared, name, kind)]
    for _ in range(60):
        adapter = replay(name, [json.dumps(mangled(event)) for event in events[: rng.randrange(len(events))]])
        assert isinstance(adapter.transcript.reply, str)
        assert 0 <= (adapter.transcript.usage.cost_usd or 0) < 5


@pytest.mark.parametrize(
    ("severity", "message", "status", "fails"),
    [
        ("error", "The model response was blocked due to safety settings.", "error", True),
        ("error", "Maximum session turns exceeded", "success", True),
        ("warning", "Loop detected, stopping execution", "success", True),
        ("warning", "Agent execution blocked: by a hook", "success", False),
    ],
)
def test_geminis_error_events(severity, message, status, fails):
    events = [
        {"type": "message", "role": "assistant", "content": "Let me see."},
        {"type": "error", "severity": severity, "message": message},
        {"type": "result", "status": status, "stats": {"input_tokens": 7}},
    ]
    adapter = replay("gemini", map(json.dumps, events))
    with pytest.raises(AgentFailed, match=message) if fails else nullcontext():
        conclude(adapter, 0)
    assert message in str(adapter.transcript.log)
    assert adapter.transcript.usage.input_tokens == 7


@pytest.mark.parametrize(
    ("message", "status", "cause"),
    [
        ("unexpected status 401 Unauthorized", None, Cause.KEY),
        ("API key not valid. Please pass a valid API key.", 400, Cause.KEY),
        ("Not logged in · Please run /login", None, Cause.KEY),
        ('429: {"code": "insufficient_quota"}', None, Cause.CREDIT),
        ("Your credit balance is too low", 400, Cause.CREDIT),
        ("Please wait, or switch to another /auth method", 429, Cause.RATE),
        ("You have hit your usage limit", 403, Cause.RATE),
        ("Overloaded", None, Cause.RATE),
        ('Model "x" not found', None, Cause.MODEL),
        ("No such file: line 401 of port 4290", None, Cause.OTHER),
        ("Internal error", 500, Cause.OUTAGE),
        ("unexpected status 502 Bad Gateway", None, Cause.OUTAGE),
        ("We're currently experiencing high demand, which may cause temporary errors.", None, Cause.OUTAGE),
        ("Selected model is at capacity. Please try a different model.", None, Cause.RATE),
        ("Your workspace is out of credits. Add credits to continue.", None, Cause.CREDIT),
        ("You hit your spend cap set in your workspace.", None, Cause.CREDIT),
        ("Request too large for m on tokens per min (rate_limit_exceeded)", 429, Cause.SIZE),
        ("Your input was flagged: 'the rate limit has no api key'", 403, Cause.MODERATION),
        ('402 {"reason": "in_flight_budget_exhausted"}', None, Cause.RATE),
    ],
)
def test_the_cause_of_an_error(message, status, cause):
    assert Trouble.of(message, status).cause is cause


@pytest.mark.parametrize(
    ("message", "seconds"),
    [
        ("Please try again in 1m30.5s.", 90.5),
        ("try again in 250ms", 0.25),
        ("Try again in ~2 hours, 5 minutes", 7500),
        ('"retryDelay": "32s"', 32),
        ("Your quota will reset after 1h2m3s.", 3723),
        ("You've hit your limit · resets 3pm (UTC)", 3660),
        ("try again at 1:59 AM.", 12 * 3600),
        ("try again at Mar 3rd, 2031 2:00 PM.", 86460),
        ("try again at 27:99 PM", None),
        ("try again in 3 simple steps", None),
    ],
)
def test_the_wait_in_a_message(message, seconds):
    assert wait_in(message, datetime(2031, 3, 2, 14)) == seconds


@pytest.mark.parametrize(
    ("value", "seconds"), [("7", 7), ("Wed, 21 Oct 2015 07:28:00 GMT", 0), ("nan", None)]
)
def test_the_wait_in_a_header(value, seconds):
    assert retry_after({"retry-after": value}) == seconds


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Makes a shell script the only `pi` there is."""

    def install(script):
        (tmp_path / "pi").write_text(f"#!/bin/sh\nPATH=/bin:/usr/bin\n{script}\n")
        (tmp_path / "pi").chmod(0o755)

    monkeypatch.setenv("PATH", str(tmp_path))
    return install


@pytest.mark.parametrize(
    ("script", "settings", "task", "reason"),
    [
        ("sleep 60", {"agent_silence": 0.2}, {}, "no sign of life"),
        ("while :; do echo .; sleep 0.05; done", {}, {"timeout": 0.2}, "agent_timeout"),
        ("sleep 60", {}, {"cancelled": lambda: True}, "interrupted"),
        ("echo 'a warning'; echo 'Error: no disk' >&2; exit 4", {}, {}, "exited with code 4: Error: no disk"),
        ('echo \'{"type": "session"}\'', {}, {}, "ended without an answer"),
    ],
)
def test_a_program_that_does_not_answer(program, tmp_path, script, settings, task, reason):
    program(script)
    with pytest.raises(AgentFailed, match=reason):
        choose_agent(Settings(agent="pi", **settings)).propose(Task("", tmp_path, 2, **task))


def test_a_broken_installation_halts(program):
    program("exec no-such-runtime")
    with pytest.raises(UserError, match=r"cannot be started.*no-such-runtime.*npm install"):
        choose_text_agent(Settings(agent="pi")).reply(Question(""))


@pytest.mark.parametrize(
    ("choose", "settings", "message"),
    [
        (choose_agent, {"agent": "claude"}, "npm install -g @anthropic-ai/claude-code"),
        (choose_agent, {"agent": "clod"}, "no built-in agent named `clod`. Choose tuner, optuna, pi, claude"),
        (choose_agent, {"agent": "pi", "mcp_servers": {"../x": "x"}}, "Rename it"),
        (choose_text_agent, {}, "none is chosen. Pass `--agent NAME`"),
        (choose_text_agent, {"agent": "tuner"}, "the tuner cannot"),
    ],
)
def test_a_choice_that_cannot_work_is_refused_with_the_cure(program, choose, settings, message):
    program("true")
    with pytest.raises(UserError, match=message):
        choose(Settings(**settings))


def _answer(**message):
    event = {"type": "message_end", "message": {"role": "assistant", "content": [], **message}}
    return f"echo '{json.dumps(event)}'"


@pytest.mark.parametrize(
    "script",
    [
        _answer(stopReason="stop", content=[{"type": "text", "text": "TEXT"}]),
        _answer(stopReason="error", errorMessage="401 TEXT"),
        "echo TEXT >&2; exit 3",
        "echo TEXT >&2; exit 127",
    ],
)
@pytest.mark.parametrize("settings", [{"agent": "pi"}, {"agent_cmd": "pi"}])
def test_no_part_of_a_key_survives_where_a_message_is_cut(program, tmp_path, monkeypatch, script, settings):
    key = "Zq81" * 40
    monkeypatch.setenv("PROVIDER_API_KEY", key)
    monkeypatch.setenv("PATH", f"{tmp_path}:/bin:/usr/bin")
    program(script.replace("TEXT", f"{key} " * 20))
    said = []
    try:
        task = Task("", tmp_path, 2, on_activity=said.append)
        said.append(choose_agent(Settings(**settings)).propose(task).description)
    except (AgentFailed, UserError) as error:
        said.append(str(error))
    assert "[redacted]" in said[-1]
    assert "Zq81" not in "".join(said)
