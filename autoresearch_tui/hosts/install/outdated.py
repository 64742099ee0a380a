"""Notices a guard that an earlier `install` wrote, and that Claude Code does not ask about every tool."""

import re
from pathlib import Path

from autoresearch_tui import jsonc
from autoresearch_tui.hosts.install.layouts import CLAUDE_TOOLS, layout


def claude_guard_notice(project: Path) -> str:
    """Nothing is mended here: a host's settings change only when the user asks."""
    for place, flag in ((project, ""), (None, " --global")):
        for path, entries in layout("claude", place, lambda _: False).settings.items():
            for entry in (entry for entry in entries if entry.keys == ("hooks", "PreToolUse")):
                try:
                    groups = jsonc.parse(path.read_text(encoding="utf-8")).value["hooks"]["PreToolUse"]
                    matchers = [group.get("matcher", "") for group in groups if entry.owns(group)]
                except (OSError, ValueError, LookupError, TypeError, AttributeError):
                    continue
                # Any other matcher is a pattern of the user's own.
                if len(matchers) == 1 and re.fullmatch(r"[\w|]+", str(matchers[0])):
                    named = str(matchers[0]).split("|")
                    if missing := [tool for tool in CLAUDE_TOOLS if tool not in named]:
                        return (
                            f"The guard of autoresearch-tui does not see {', '.join(missing)} calls. "
                            f"Run `autoresearch-tui install claude{flag}` again."
                        )
    return ""
