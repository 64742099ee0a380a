"""The hook that briefs a chatting agent: `python -P -m autoresearch_tui.hosts.briefing`.

It fits what `autoresearch-tui context` prints into the JSON, and the room, that Claude Code, Codex and Gemini CLI give.
"""

import json
import sys
from pathlib import Path

from autoresearch_tui.errors import UserError
from autoresearch_tui.hosts.place import is_inside_loop, session_here

# Claude Code passes on 10,000 characters, and Codex 2,500 tokens, which it counts as four bytes each.
MOST_BYTES = 9_500


def reply(event: dict[str, str]) -> dict[str, object]:
    files = session_here(Path(event.get("cwd") or ""))
    if is_inside_loop() or not files.contract.exists():
        return {}
    from autoresearch_tui.loop.agent.sections import shortened
    from autoresearch_tui.loop.chat import chat_context

    try:
        text = chat_context(files, MOST_BYTES)
    except UserError as error:
        text = f"The autoresearch session in this project cannot be used yet. {error}"
    output = {"hookEventName": event.get("hook_event_name"), "additionalContext": shortened(text, MOST_BYTES)}
    return {"hookSpecificOutput": output}


if __name__ == "__main__":
    print(json.dumps(reply(json.load(sys.stdin.buffer))))
