"""Gemini CLI. Hooks and MCP servers can only come from a settings file, so it may get a home of its own."""

import json
import os
import re
from pathlib import Path

from autoresearch_tui import jsonc
from autoresearch_tui.agents.adapters.base import GUARD_HOOK, Adapter, Event
from autoresearch_tui.agents.base import Task
from autoresearch_tui.agents.trouble import Trouble
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import read_typed_file

_EDIT_TOOLS = ("read_file", "write_file", "replace", "glob", "grep_search", "list_directory")
_SHELL = "run_shell_command"
_DENY_ALL = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 900\n'
_ALLOW = '[[rule]]\ntoolName = {}\ndecision = "allow"\npriority = 950\n'
_RETRY = re.compile(r"Attempt (\d+) failed")
_RETRIES = 3  # Its ten take four minutes.


class Gemini(Adapter):
    title = "Gemini CLI"
    package = "@google/gemini-cli"
    sign_in = "Set GEMINI_API_KEY, or run `gemini` and sign in."
    sign_of_trouble = "Attempt "
    reports_cost = False

    _chunks = ""
    _has_shell = False
    _is_cut_short = False

    def edit_arguments(self, task: Task) -> list[str]:
        # Its policies take an underscore for the end of a server's name.
        servers = {
            name.replace("_", "-"): server | {"timeout": self.tool_seconds * 1000}
            for name, server in self.mcp_servers(task).items()
        }
        tools = [*_EDIT_TOOLS, _SHELL] if self.settings.agent_shell else _EDIT_TOOLS
        rules = [_ALLOW.format(json.dumps(tools))]
        rules += [_ALLOW.format('"*"') + f'mcpName = "{name}"\n' for name in servers]
        if servers or self.settings.agent_shell:
            self._give_home(servers)
        return [*self._arguments(rules, list(servers)), "--approval-mode", "auto_edit"]

    def text_arguments(self) -> list[str]:
        return self._arguments([], [])

    def _arguments(self, rules: list[str], servers: list[str]) -> list[str]:
        policy = self.file("policy.toml", "\n".join([_DENY_ALL, *rules]))
        limits = ["--policy", policy, "--allowed-mcp-server-names", ",".join(servers) or "none"]
        return ["--output-format", "stream-json", "--skip-trust", *limits, *self.model_arguments()]

    def _give_home(self, servers: Event) -> None:
        """Links to all that the user has, but for a copy of their settings with ours added."""
        theirs, ours = (
            Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()).absolute(),
            self.scratch / "home",
        )
        settings = _read_settings(theirs / ".gemini/settings.json")
        settings.setdefault("mcpServers", {}).update(servers)
        if self.settings.agent_shell:
            self._has_shell = True
            guard = {"matcher": _SHELL, "hooks": [{"type": "command", "command": GUARD_HOOK}]}
            hooks = settings.setdefault("hooks", {})
            hooks.setdefault("SessionStart", []).append(self.proof_hook())
            hooks.setdefault("BeforeTool", []).append(guard)
        self.file("home/.gemini/settings.json", json.dumps(settings))
        for path in (*theirs.glob(".gemini/*"), theirs / ".env", theirs / ".agents"):
            if path.name != "settings.json" and path.exists():
                (ours / path.relative_to(theirs)).symlink_to(path)
        self.env["GEMINI_CLI_HOME"] = str(ours)

    def read(self, event: Event) -> None:
        transcript = self.transcript
        if event["type"] == "message" and event["role"] == "assistant":
            self._chunks += event["content"]
            self._is_cut_short = False
            return
        transcript.said(self._chunks)
        self._chunks = ""
        match event["type"]:
            case "init" if self._has_shell:
                self.require_proof()
            case "tool_use":
                transcript.used(event["tool_name"], event["parameters"])
            case "tool_result" if event["status"] == "error":
                transcript.note(f"failed: {event['error']['message']}")
            # A loop ends the turn, though it is only a warning and the result says "success".
            case "error" if event.get("severity") != "warning" or "loop detected" in event["message"].lower():
                transcript.troubled(Trouble.of(event["message"]))
                self._is_cut_short = True
            case "error":
                transcript.note(f"warning: {event['message']}")
            case "result":
                stats = event.get("stats", {})
                transcript.spent(None, [stats.get("input_tokens")], [stats.get("output_tokens")])
                if error := event.get("error"):
                    transcript.troubled(Trouble.of(error["message"]))
                elif event["status"] == "success" and not self._is_cut_short:
                    transcript.finish()

    def read_plain(self, line: str) -> None:
        """Retries show only on stderr."""
        if retry := _RETRY.match(line):
            trouble = Trouble.of(line)
            enough = trouble.passes and int(retry[1]) >= _RETRIES
            (self.transcript.give_up if enough else self.transcript.troubled)(trouble)
        else:
            super().read_plain(line)

    def status_of(self, exit_code: int) -> int | None:
        # It exits with the status, of which one byte is left; 41 is its own code for a missing login.
        return 401 if exit_code == 41 else exit_code + 256 if exit_code >= 144 else None


def _read_settings(path: Path) -> Event:
    try:
        return dict(jsonc.parse(read_typed_file(path)).value) if path.exists() else {}
    except (OSError, ValueError, TypeError) as error:
        raise UserError(
            f"Cannot read Gemini CLI's settings, {path}: {error}.", "Correct that file."
        ) from error
