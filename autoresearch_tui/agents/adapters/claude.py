"""Claude Code. Its result says "success" after an error too, and it moves to paid credits without one."""

import json
import os
import shlex
import time

from autoresearch_tui.agents.adapters.base import GUARD_HOOK, TEXT_ONLY_PROMPT, Adapter, Event
from autoresearch_tui.agents.base import Task
from autoresearch_tui.agents.trouble import OUT_OF_MONEY, Cause, Trouble

_EDIT_TOOLS = "Read,Edit,Write,Glob,Grep"
_RETRIES = "4"  # About 8 seconds. The ten that it would make take three minutes.
_PERMIT = json.dumps({"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}})
_OVERAGE = "the subscription is used up, and paid credits would take over (set allow_overage to pay)"


class Claude(Adapter):
    title = "Claude Code"
    package = "@anthropic-ai/claude-code"
    sign_in = "Set ANTHROPIC_API_KEY, or run `claude` and use /login."
    reports_cost = True

    _has_plain_key = True
    _seconds_to_reset: float | None = None

    def edit_arguments(self, task: Task) -> list[str]:
        arguments = [*self._common(), "--permission-mode", "acceptEdits"]
        if self.settings.agent_shell:
            # The hook is also what permits the shell, so a policy that drops the hook takes the permit along.
            script = self.file("guard.sh", f"{GUARD_HOOK}\necho {shlex.quote(_PERMIT)}\n")
            hook = {"type": "command", "command": f"/bin/sh {shlex.quote(script)}"}
            hooks = {
                "SessionStart": [self.proof_hook()],
                "PreToolUse": [{"matcher": "Bash", "hooks": [hook]}],
            }
            arguments += ["--settings", json.dumps({"disableAllHooks": False, "hooks": hooks})]
        if servers := self.mcp_servers(task):
            self.env["MCP_TOOL_TIMEOUT"] = str(self.tool_seconds * 1000)
            # Or it gives up on a silent try after half an hour, and may edit on during a long one.
            self.env |= {"CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT": "0", "CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS": "0"}
            arguments += ["--mcp-config", json.dumps({"mcpServers": servers})]
            arguments += ["--allowedTools", ",".join(f"mcp__{name}" for name in servers)]
        if task.cost_left_usd is not None:
            arguments += ["--max-budget-usd", f"{max(task.cost_left_usd, 0.0001):.4f}"]
        return [*arguments, "--tools", f"{_EDIT_TOOLS},Bash" if self.settings.agent_shell else _EDIT_TOOLS]

    def text_arguments(self) -> list[str]:
        return [*self._common(), "--system-prompt", TEXT_ONLY_PROMPT, "--tools", ""]

    def _common(self) -> list[str]:
        self.env["CLAUDE_CODE_MAX_RETRIES"] = os.environ.get("CLAUDE_CODE_MAX_RETRIES", _RETRIES)
        # Partial messages are the only sign of life during a long thought.
        events = ["--output-format", "stream-json", "--verbose", "--include-partial-messages"]
        fresh = ["--no-session-persistence", "--strict-mcp-config", "--disable-slash-commands"]
        return ["--print", *events, *fresh, *self.model_arguments()]

    def read(self, event: Event) -> None:
        match event["type"], event.get("subtype"):
            case "system", "init":
                if "Bash" in event["tools"]:
                    self.require_proof()
                self._has_plain_key = event.get("apiKeySource") == "ANTHROPIC_API_KEY"
                for server in event.get("mcp_servers", ()):
                    self.transcript.note(f"MCP server {server['name']}: {server['status']}")
            case "system", "api_retry":
                self._read_retry(event)
            case "stream_event", _:
                self.transcript.recovered()
            case "rate_limit_event", _:
                self._read_limit(event["rate_limit_info"])
            case "assistant" | "user", _ if not event.get("is_api_error_message"):
                for block in event["message"]["content"]:
                    self._read_block(event["type"], block)
            case "result", _:
                self._read_result(event)

    def _read_block(self, role: str, block: Event) -> None:
        if block["type"] == "text" and role == "assistant":
            self.transcript.said(block["text"])
        elif block["type"] == "tool_use":
            self.transcript.used(block["name"], block["input"])
        elif block.get("is_error"):
            self.transcript.note(f"failed: {block['content']}")

    def _read_retry(self, event: Event) -> None:
        status = event.get("error_status")
        if status == 401 and event["attempt"] == 1 and not self._has_plain_key:
            return  # A login that has expired is renewed by the first retry.
        message = f"{status or 'no answer'} {event['error'].replace('_', ' ')}"
        self.transcript.troubled(Trouble.of(message, status, event["retry_delay_ms"] / 1000))

    def _read_limit(self, limit: Event) -> None:
        paying = limit.get("isUsingOverage") or limit.get("overageInUse")
        if limit.get("resetsAt") and limit.get("status") == "rejected":
            self._seconds_to_reset = max(limit["resetsAt"] - time.time(), 0)
        if paying and self.settings.allow_overage:
            self._seconds_to_reset = None
            self.transcript.note("The subscription is used up: going on with paid credits.")
        elif paying:
            self.transcript.give_up(Trouble(Cause.RATE, _OVERAGE, self._seconds_to_reset))

    def _read_result(self, event: Event) -> None:
        transcript, usage = self.transcript, event.get("usage", {})
        inputs = [usage.get(f"{kind}input_tokens") for kind in ("", "cache_read_", "cache_creation_")]
        transcript.spent(event.get("total_cost_usd"), inputs, [usage.get("output_tokens")])
        if event["subtype"] == "error_max_budget_usd":
            transcript.troubled(OUT_OF_MONEY)
        elif event["is_error"] or event["subtype"] != "success":
            message = event.get("result") or " ".join(event.get("errors", ())) or event["subtype"]
            transcript.troubled(Trouble.of(message, event.get("api_error_status"), self._seconds_to_reset))
        else:
            transcript.reply = str(event["result"])
            transcript.finish()
