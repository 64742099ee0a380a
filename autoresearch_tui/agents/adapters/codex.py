"""Codex. It reads files only through its shell, so it gets our read-only tools in its place."""

import json
import os
import re
import sys
import tomllib
from pathlib import Path

from autoresearch_tui.agents.adapters.base import Adapter, Event
from autoresearch_tui.agents.base import Task
from autoresearch_tui.agents.trouble import Trouble

_READER = "project_files"
_READER_ARGUMENTS = ["-P", "-m", "autoresearch_tui.agents.file_reader"]
_HOW_TO_READ = (
    f"There is no shell. Read the project with the tools list_files, read_file and search_files of the MCP "
    f"server {_READER}, and edit it with apply_patch."
)


class Codex(Adapter):
    title = "Codex"
    package = "@openai/codex"
    sign_in = "Run `codex login`, or set the key that its provider needs."
    reports_cost = False
    why_no_shell = (
        "it silently skips a hook that you have not trusted by hand, so our command guard would not run"
    )

    def edit_arguments(self, task: Task) -> list[str]:
        servers = {**self.mcp_servers(task), _READER: {"command": sys.executable, "args": _READER_ARGUMENTS}}
        config: dict[str, object] = {
            "developer_instructions": f"{_users_config().get('developer_instructions', '')}\n{_HOW_TO_READ}",
            "sandbox_workspace_write.exclude_slash_tmp": True,
            "sandbox_workspace_write.exclude_tmpdir_env_var": True,
        }
        for name, server in servers.items():
            # Unless it is required, the first request goes out without its tools.
            usable = {"enabled": True, "required": True, "default_tools_approval_mode": "approve"}
            variables = {"env_vars": sorted({*os.environ, *task.env})}
            limits = {"startup_timeout_sec": 60, "tool_timeout_sec": self.tool_seconds}
            config |= {
                f"mcp_servers.{name}.{key}": value
                for key, value in (server | usable | variables | limits).items()
            }
        # Its own sandbox is bubblewrap too, which cannot always start inside ours.
        return self._arguments("danger-full-access" if task.is_confined else "workspace-write", config)

    def text_arguments(self) -> list[str]:
        return self._arguments("read-only", {"features.view_image": False})

    def _arguments(self, sandbox: str, config: dict[str, object]) -> list[str]:
        users_servers = [
            name for name in _users_config().get("mcp_servers", ()) if re.fullmatch(r"[\w-]+", name)
        ]
        config = {
            "approval_policy": "never",
            "web_search": "disabled",
            "features.shell_tool": False,
            "features.apps": False,
            "features.unbounded_connection_retries": False,
            **{f"mcp_servers.{name}.enabled": False for name in users_servers},
            **config,
        }
        options = [f"--config={key}={json.dumps(value, ensure_ascii=False)}" for key, value in config.items()]
        headless = ["exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", sandbox]
        return [*headless, *options, *self.model_arguments(), "-"]

    def read(self, event: Event) -> None:
        transcript = self.transcript
        match event["type"]:
            case "item.completed":
                self._read_item(event["item"])
            case "error":
                transcript.troubled(Trouble.of(event["message"]))
            case "turn.failed":
                transcript.troubled(Trouble.of(event["error"]["message"]))
            case "turn.completed":
                usage = event.get("usage", {})
                transcript.spent(None, [usage.get("input_tokens")], [usage.get("output_tokens")])
                transcript.finish()

    def _read_item(self, item: Event) -> None:
        match item["type"]:
            case "agent_message":
                self.transcript.said(item["text"])
            case "reasoning":
                self.transcript.note(item["text"])
            case "file_change":
                for change in item["changes"]:
                    self.transcript.used(change["kind"], change)
            case "mcp_tool_call":
                self.transcript.used(item["tool"], item["arguments"] or {})


def _users_config() -> Event:
    path = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex") / "config.toml"
    try:
        return tomllib.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}  # Codex names what is wrong with it.
