"""The package's commands and briefing, in one real pi that is driven over its RPC mode."""

import json
import subprocess
from queue import SimpleQueue
from threading import Thread

import pytest

from autoresearch_tui.contract.contract import read_contract
from tests.project import PATIENCE
from tests.scripted_model.agents import agent_under_test, all_agents_only
from tests.scripted_model.steps import Say


class Chat:
    def __init__(self, process):
        self._process, self._events = process, SimpleQueue()
        Thread(target=lambda: [self._events.put(line) for line in process.stdout], daemon=True).start()

    def send(self, until, **command):
        """Returns the first event that holds all of `until`."""
        print(json.dumps(command), file=self._process.stdin, flush=True)
        while not (event := json.loads(self._events.get(timeout=PATIENCE))).items() >= until.items():
            assert event.get("success", True), event
            assert event["type"] != "extension_error", event
        return event

    def command(self, text):
        shown = self.send({"method": "notify"}, type="prompt", message=text)
        return shown["notifyType"], shown["message"]

    def turn(self, text):
        self.send({"type": "agent_settled"}, type="prompt", message=text)


@pytest.fixture
def pi(tmp_path, monkeypatch):
    with agent_under_test("pi", tmp_path, monkeypatch) as pi:
        yield pi


@pytest.fixture
def chat(pi, project):
    settings = pi.home / ".pi/agent/settings.json"
    settings.write_text(
        json.dumps(json.loads(settings.read_text()) | {"compaction": {"keepRecentTokens": 1}})
    )
    project.run("install", "pi", "--global")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([pi.program, "--mode", "rpc"], cwd=project.folder, **pipes) as process:
        try:
            yield Chat(process)
        finally:
            process.terminate()


@pytest.mark.slow
def test_commands_and_briefing(chat, pi, project):
    listed = chat.send({"command": "get_commands"}, type="get_commands")["data"]["commands"]
    assert {"autoresearch", "autoreason", "skill:autoresearch", "skill:autoreason"} <= {
        command["name"] for command in listed
    }
    assert chat.command("/autoresearch frobnicate")[1].startswith("Usage: /autoresearch status|new|")

    chat.command("""/autoresearch new Don't $(cost) so much --bench 'sh bench.sh' --scope="value.txt" """)
    contract = read_contract(project.files)
    assert (contract.goal, contract.scope) == ("Don't $(cost) so much", ("value.txt",))

    pi.model.script(then=Say("Noted."))
    chat.turn("one")
    chat.turn("two")
    assert pi.model.requests[-1].text.count("Don't $(cost) so much") == project.run("context").stdout.count(
        "Don't $(cost) so much"
    ), "an unchanged briefing is not sent again"

    chat.command("/autoresearch pause")
    chat.send({"command": "compact"}, type="compact")
    chat.turn("three")
    after_compaction = pi.model.requests[-1].text
    assert after_compaction.count("Autoresearch is paused") == 1
    assert "Don't $(cost) so much" not in after_compaction


@all_agents_only
@pytest.mark.slow
def test_every_other_command(chat, pi, project):
    def shown(words):
        kind, said = chat.command(f"/autoresearch {words}")
        assert kind == "info", said
        return said

    project.new().run("pause")
    kind, said = chat.command("/autoresearch ralph")
    assert (kind, "paused" in said) == ("error", True)
    shown("resume")

    pi.model.script(*pi.write("value.txt", "90\n"), Say("set 90"))
    assert chat.command("/autoresearch start 1 --skip-proof")[0] == "info"
    assert project.outcomes() == ["baseline", "gain"], "with no agent named, the loop uses pi"
    assert "You are a coding assistant running inside pi" in pi.model.requests[-1].text

    pi.model.script(*pi.write("value.txt", "80\n"), Say("set 80"))
    assert "set 80" in shown("ralph 1 --skip-proof")
    assert project.best() == "80"
    assert all("set 80" in shown(words) for words in ("", "status", "dashboard"))
    assert shown("validate").split() == project.run("validate").stdout.split()
    assert "No loop is running" in shown("quit")
    assert "autoresearch/less-cost" in shown("finalize")

    project.write({"my plan.md": "# Plan\n\nShip the importer in May.\n"})
    role = project.script(
        'test $AUTORESEARCH_ROLE = judge && echo "RANKING: X, Y, Z" || echo Ship it in June.'
    )
    flags = f"--max-passes 1 --final-judges 0 --json --agent-cmd '{role}'"
    kind, said = chat.command(f'/autoreason @"my plan.md" {flags}')
    assert (kind, '"passes": 1' in said) == ("info", True), said
