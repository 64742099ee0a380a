import asyncio
import json
import shlex
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest
from mcp import Client

from autoresearch_tui.contract.settings import save_setting
from autoresearch_tui.hosts import briefing
from autoresearch_tui.hosts.server import BackgroundExperiments, build_server
from tests.project import BENCH, PATIENCE, PROGRAM, setting, wait_until
from tests.scripted_model.agents import all_agents_only

# Another party's server, written without the SDK so that it starts at once.
OTHER_SERVER = """
import json, pathlib, sys
for request in map(json.loads, sys.stdin):
    params = request.get("params") or {}
    text = params.get("arguments", {}).get("prefix", "") + pathlib.Path("value.txt").read_text()
    result = {
        "initialize": {"protocolVersion": params.get("protocolVersion"), "capabilities": {"tools": {}},
                       "serverInfo": {"name": "other", "version": "1"}},
        "tools/list": {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in ("read", "fail")]},
        "tools/call": {"content": [{"type": "text", "text": text}], "isError": params.get("name") == "fail"},
    }.get(request["method"])
    answer = {"result": result} if result else {"error": {"code": -32601, "message": "no such method"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
"""


@pytest.fixture
def chat(project, monkeypatch):
    """Runs a coroutine function with a client of our server."""
    monkeypatch.chdir(project.folder)

    async def connected(talk):
        async with Client(build_server(experiments)) as client:
            return await talk(client)

    experiments = BackgroundExperiments()
    yield lambda talk: asyncio.run(connected(talk))
    experiments.close()


@pytest.fixture
def call(chat):
    def call(tool, **arguments):
        return chat(lambda client: client.call_tool(f"autoresearch_{tool}", arguments))

    return call


def hanging_on_90(project):
    """Returns the file in which the benchmark leaves its process id once it hangs."""
    mark = project.root.parent / "hanging"
    project.commit({"bench.sh": f"if grep -q 90 value.txt; then echo $$ > {mark}; sleep 600; fi\n{BENCH}"})
    project.new().write({"value.txt": "90\n"})
    return mark


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_five_tools_and_an_experiment_takes_only_a_description(chat):
    tools = {tool.name: tool for tool in chat(lambda client: client.list_tools()).tools}
    assert set(tools) == {
        f"autoresearch_{n}" for n in ("state", "metric", "decide", "dashboard", "experiment")
    }
    assert list(tools["autoresearch_experiment"].input_schema["properties"]) == ["description"]


@pytest.mark.slow
def test_a_keep_with_progress_then_a_discard_whatever_the_agent_claims(project, chat, call):
    project.new().write({"value.txt": "90\n"})
    progress = []

    async def note(step, _total, message):
        progress.append((step, message))

    arguments = {"description": "ninety"}
    kept = chat(lambda client: client.call_tool("autoresearch_experiment", arguments, progress_callback=note))
    assert json.loads(kept.content[0].text) == kept.structured_content
    assert (kept.structured_content["action"], kept.structured_content["value"]) == ("keep", 90)
    assert [step for step, _ in progress] == list(range(1, len(progress) + 1))
    assert any("baseline" in message.lower() for _, message in progress)

    project.write({"value.txt": "95\n"})
    claimed = call("experiment", description="better", value=1, action="keep").structured_content
    assert (claimed["action"], claimed["value"]) == ("discard", 95)

    project.run("pause")
    assert call("experiment", description="more").structured_content["action"] == "wait"
    headline = {"runCount": 3, "bestMetric": 90, "bestRun": 2, "baselineMetric": 100}
    counts = {"keptCount": 2, "discardedCount": 1, "crashedCount": 0, "isPaused": True}
    state = call("state").structured_content
    assert state.items() >= (headline | counts).items()
    assert (state["config"]["metric"], state["config"]["direction"]) == ("cost", "lower")

    project.files.dashboard.unlink()
    assert call("dashboard").structured_content.items() >= (headline | {"wrote": False}).items()
    assert not project.files.dashboard.exists()
    assert "| ninety |" in call("dashboard", write_file=True).content[0].text
    assert "| ninety |" in project.files.dashboard.read_text()


@pytest.mark.slow
def test_cancelling_ends_the_benchmark_and_leaves_the_change(project, chat, monkeypatch):
    mark, progress = hanging_on_90(project), []
    monkeypatch.setattr("autoresearch_tui.hosts.server._HEARTBEAT_SECONDS", 0.1)

    async def note(_step, _total, message):
        progress.append(message)

    async def talk(client):
        first = asyncio.create_task(
            client.call_tool("autoresearch_experiment", {"description": "a"}, progress_callback=note)
        )
        await asyncio.to_thread(wait_until, lambda: mark.exists() and mark.read_text())
        progress.clear()
        await asyncio.to_thread(wait_until, lambda: any("Still at work" in line for line in progress))
        second = await client.call_tool("autoresearch_experiment", {"description": "b"})
        assert "still running" in second.content[0].text
        assert (await client.call_tool("autoresearch_state")).structured_content["state"] == "running"
        first.cancel()
        with suppress(asyncio.CancelledError):
            await first
        await asyncio.to_thread(wait_until, lambda: project.status()["state"] != "running")

    chat(talk)
    assert has_ended(int(mark.read_text()))
    assert (project.folder / "value.txt").read_text() == "90\n"


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["hang up", pytest.param("terminate", marks=all_agents_only)])
def test_a_server_that_loses_its_host_leaves_no_benchmark_behind(project, ending):
    mark = hanging_on_90(project)
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    experiment = {"name": "autoresearch_experiment", "arguments": {"description": "a"}}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*PROGRAM, "mcp"], cwd=project.folder, text=True, **pipes) as server:
        for message in (
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": experiment},
        ):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
        assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "autoresearch"
        benchmark = int(wait_until(lambda: mark.exists() and mark.read_text()))
        server.terminate() if ending == "terminate" else server.stdin.close()
        assert server.wait(PATIENCE) == (-signal.SIGTERM if ending == "terminate" else 0)
    assert has_ended(benchmark)
    assert (project.folder / "value.txt").read_text() == "90\n"


def test_refusals_reach_the_caller_as_text(call, monkeypatch):
    for result in (call("state"), call("dashboard"), call("experiment", description="a")):
        assert result.is_error
        assert "autoresearch-tui new" in result.content[0].text
    assert "METRIC" in call("metric", output="nothing").content[0].text
    assert "not a finite number" in call("metric", output="METRIC a=1\nMETRIC a=nan").content[0].text
    assert call("decide", direction="lower", candidate="nan").is_error
    monkeypatch.setenv("AUTORESEARCH_RUN", "2")
    assert "The loop measures" in call("experiment", description="a").content[0].text


def test_metric(project, call):
    output = "METRIC mb=7\nMETRIC t=8 direction=higher\nMETRIC t=12\nMETRIC t=10\n"
    details = call("metric", output=output, primary_metric="t").structured_content
    assert details.pop("allMetrics")[1] == {"name": "t", "value": 8, "attrs": {"direction": "higher"}}
    assert details == {
        "primaryMetric": "t",
        "primaryMedian": 10,
        "primaryDirection": "higher",
        "primarySamples": [8, 12, 10],
        "primaryCV": 20,
        "noisy": True,
        "noiseThreshold": 5,
        "secondaryMetrics": {"mb": 7},
        "commit": project.git("rev-parse", "--short", "HEAD"),
    }
    first = call("metric", output=output).structured_content
    assert (first["primaryMetric"], first["primaryDirection"], first["noisy"]) == ("mb", "lower", False)
    assert call("metric", output="METRIC t=-1\nMETRIC t=1").structured_content["primaryCV"] is None


def test_decide(call):
    def decided(**more):
        return call("decide", direction="lower", candidate=12.0, best=12.8, **more).structured_content

    assert (decided()["action"], decided()["improvement_pct"]) == ("keep", 6.25)
    assert decided(tests_passed=False)["action"] == decided(min_effect_size_pct=7)["action"] == "discard"
    assert decided(noisy=True)["action"] == "stop"


def test_the_briefing_hook_speaks_only_to_a_chat_in_a_session(project, monkeypatch):
    event = {"cwd": str(project.folder), "hook_event_name": "SessionStart"}
    assert briefing.reply(event) == {}
    project.new()
    said = briefing.reply(event)["hookSpecificOutput"]
    assert said["hookEventName"] == "SessionStart"
    assert said["additionalContext"].strip() == project.run("context").stdout.strip()
    monkeypatch.setenv("AUTORESEARCH_RUN", "2")
    assert briefing.reply(event) == {}


def test_mcp_call_prints_the_text_or_names_what_is_wrong(project):
    project.new()
    other = shlex.join([sys.executable, "-S", "-c", OTHER_SERVER])
    save_setting(project.files, "mcp_servers", {"other": other, "dead": "echo no key >&2", "mute": "cat >&2"})

    def mcp_call(*words, code=1):
        return project.run("mcp", "call", *words, code=code)

    assert mcp_call("other", "read", "--args", '{"prefix": "n="}', code=0).stdout.strip() == "n=100"
    assert json.loads(mcp_call("other", "read", "--json", code=0).stdout)["content"][0]["text"] == "100\n"
    assert "`fail` failed: 100" in mcp_call("other", "fail").stderr
    assert "It has: read, fail" in mcp_call("other", "write").stderr
    assert "These are: other, dead, mute" in mcp_call("typo", "read").stderr
    assert "no key" in mcp_call("dead", "read").stderr
    assert "no answer in 0.2 seconds" in mcp_call("mute", "read", "--timeout", "0.2").stderr
    for wrong in (["other"], ["other", "read", "--args", "[1]"], ["other", "read", "--args", "{a}"]):
        with pytest.raises(SystemExit, match="2"):
            mcp_call(*wrong)


@pytest.mark.slow
def test_a_check_inside_the_loop_calls_a_server_that_sees_the_candidate(project):
    seen = project.root.parent / "seen"
    called = shlex.join([*PROGRAM, "mcp", "call", "other", "read"])
    project.new("--check", f"grep -q 100 value.txt || {called} > {seen}")
    save_setting(project.files, "mcp_servers", {"other": shlex.join([sys.executable, "-c", OTHER_SERVER])})
    project.start(setting(90), 1, "--skip-proof")
    assert project.outcomes() == ["baseline", "gain"]
    assert seen.read_text().strip() == "90"
