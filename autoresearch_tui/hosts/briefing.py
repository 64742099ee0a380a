"""The hook that briefs a chatting agent: `python -P -m autoresearch_tui.hosts.briefing`.

It wraps what `autoresearch-tui context` prints in the JSON that Claude Code, Codex and Gemini CLI expect.
"""

import json
import sys
from pathlib import Path

from autoresearch_tui.errors import UserError
from autoresearch_tui.hosts.place import is_inside_loop, session_here


def reply(event: dict[str, str]) -> dict[str, object]:
    files = session_here(Path(event.get("cwd") or ""))
    if is_inside_loop() or not files.contract.exists():
        return {}
    from autoresearch_tui.loop.chat import chat_context

    try:
        text = chat_context(files)
    except UserError as error:
        text = f"The autoresearch session in this project cannot be used yet. {error}"
    return {"hookSpecificOutput": {"hookEventName": event.get("hook_event_name"), "additionalContext": text}}


if __name__ == "__main__":
    print(json.dumps(reply(json.load(sys.stdin.buffer))))
