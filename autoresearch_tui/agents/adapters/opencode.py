"""opencode. It is configured through its environment, and has no closing event."""

import json
import os
import re
from pathlib import Path

from autoresearch_tui.agents.adapters.base import GUARD, TEXT_ONLY_PROMPT, Adapter, Event
from autoresearch_tui.agents.base import Task
from autoresearch_tui.agents.trouble import Trouble, retry_after
from autoresearch_tui.errors import UserError

_PLUGIN = Path(__file__).with_name("opencode_plugin.js")
_AGENT = "autoresearch"
_CONFIG = "OPENCODE_CONFIG_CONTENT"
_STREAM_ERROR = re.compile(r'message="stream error".* error\.error="(?:\w+Error: )?(.*)"')
_EDIT_TOOLS = ("read", "edit", "glob", "grep")


class Opencode(Adapter):
    title = "opencode"
    package = "opencode-ai"
    sign_in = "Run `opencode auth login`, or set the provider's API key."
    sign_of_trouble = "stream error"
    reports_cost = True

    def edit_arguments(self, task: Task) -> list[str]:
        config, servers = _users_config(), self.mcp_servers(task)
        for name, server in servers.items():
            command = [server["command"], *server["args"]]
            config.setdefault("mcp", {})[name] = {
                "type": "local",
                "command": command,
                "enabled": True,
                "timeout": self.tool_seconds * 1000,
            }
        if self.settings.agent_shell:
            # The plugin is what permits the shell, since a plugin that fails to load is skipped.
            config.setdefault("plugin", []).append(_PLUGIN.as_uri())
            self.env["AUTORESEARCH_PLUGIN"] = json.dumps({"guard": GUARD, "agent": _AGENT})
        allowed = dict.fromkeys([*_EDIT_TOOLS, *(f"{name}_*" for name in servers)], "allow")
        return [
            *self._arguments(config, {"permission": {"*": "deny", **allowed}}),
            "--dir",
            str(task.folder.absolute()),
        ]

    def text_arguments(self) -> list[str]:
        return self._arguments(_users_config(), {"permission": {"*": "deny"}, "prompt": TEXT_ONLY_PROMPT})

    def _arguments(self, config: Event, agent: Event) -> list[str]:
        # An agent's permissions outrank the user's general ones.
        config.setdefault("agent", {})[_AGENT] = {"mode": "primary", **agent}
        self.env[_CONFIG] = json.dumps(config | {"snapshot": False, "share": "disabled"})
        # Its retries show only in its log.
        events = ["--format", "json", "--print-logs", "--log-level", "ERROR"]
        # Without a title it asks the model for one.
        return ["run", *events, "--agent", _AGENT, "--title", "experiment", *self.model_arguments()]

    def read(self, event: Event) -> None:
        transcript, part = self.transcript, event.get("part", {})
        match event["type"]:
            case "step_start":
                transcript.recovered()
            case "text":
                transcript.said(part["text"])
            case "tool_use":
                transcript.used(part["tool"], part["state"]["input"])
                if error := part["state"].get("error"):
                    transcript.note(f"{part['tool']} failed: {error}")
            case "step_finish":
                tokens = part.get("tokens", {})
                inputs = [tokens.get("input"), *tokens.get("cache", {}).values()]
                transcript.spent(part.get("cost"), inputs, [tokens.get("output"), tokens.get("reasoning")])
                if part["reason"] == "stop":
                    transcript.finish()
            case "error":
                data = event["error"].get("data", {})
                message = data.get("message") or event["error"]["name"]
                seconds = retry_after(data.get("responseHeaders", {}))
                transcript.troubled(Trouble.of(message, data.get("statusCode"), seconds))

    def read_plain(self, line: str) -> None:
        if error := _STREAM_ERROR.search(line):
            self.transcript.troubled(Trouble.of(error[1]))
        else:
            super().read_plain(line)


def _users_config() -> Event:
    try:
        return dict(json.loads(os.environ.get(_CONFIG) or "{}"))
    except (ValueError, TypeError) as error:
        raise UserError(f"{_CONFIG} does not hold a JSON object.", "Correct or unset it.") from error
