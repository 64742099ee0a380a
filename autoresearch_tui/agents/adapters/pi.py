"""pi. It never asks permission, and it exits with 0 after a provider's error."""

import json
from pathlib import Path

from autoresearch_tui.agents.adapters.base import GUARD, TEXT_ONLY_PROMPT, Adapter, Event
from autoresearch_tui.agents.base import Task
from autoresearch_tui.agents.trouble import Trouble

_EXTENSION = Path(__file__).with_name("pi_extension.js")
_EDIT_TOOLS = ("read", "edit", "write", "grep", "find", "ls")


class Pi(Adapter):
    title = "pi"
    package = "@earendil-works/pi-coding-agent"
    sign_in = "Set the provider's API key, or run `pi` and use /login."
    reports_cost = True

    def edit_arguments(self, task: Task) -> list[str]:
        servers = {
            name: server | {"timeout": self.tool_seconds} for name, server in self.mcp_servers(task).items()
        }
        self.env["AUTORESEARCH_PLUGIN"] = json.dumps({"guard": GUARD, "servers": servers})
        tools = [*_EDIT_TOOLS, *(f"mcp__{name.replace('-', '_')}__*" for name in servers)]
        if self.settings.agent_shell:
            tools.append("bash")
        mcp = [] if servers else ["--no-mcp"]
        return [*self._common(), "--tools", ",".join(tools), "--extension", str(_EXTENSION), *mcp]

    def text_arguments(self) -> list[str]:
        # Extensions stay, since one may be the user's provider.
        bare = ["--no-tools", "--no-mcp", "--no-skills", "--no-context-files"]
        return [*self._common(), *bare, "--system-prompt", TEXT_ONLY_PROMPT]

    def _common(self) -> list[str]:
        return ["--mode", "json", "--no-session", *self.model_arguments()]

    def read(self, event: Event) -> None:
        if event["type"] == "tool_execution_start":
            self.transcript.used(event["toolName"], event["args"])
        elif event["type"] == "tool_execution_end" and event["isError"]:
            self.transcript.note(f"{event['toolName']} failed: {_text(event['result'])}")
        elif event["type"] == "message_update":
            self.transcript.recovered()
        elif event["type"] == "message_end" and event["message"]["role"] == "assistant":
            self._read_answer(event["message"])

    def _read_answer(self, message: Event) -> None:
        transcript, usage = self.transcript, message.get("usage", {})
        inputs = [usage.get(key) for key in ("input", "cacheRead", "cacheWrite")]
        transcript.spent(usage.get("cost", {}).get("total"), inputs, [usage.get("output")])
        transcript.said(_text(message))
        if message["stopReason"] == "stop":
            transcript.finish()
        elif message["stopReason"] != "toolUse":
            transcript.troubled(
                Trouble.of(message.get("errorMessage") or f"its answer ended early ({message['stopReason']})")
            )


def _text(message: Event) -> str:
    return "\n".join(part["text"] for part in message["content"] if part["type"] == "text")
