"""Checks what this machine offers the dashboard, the loop and each agent. It starts an agent only if asked."""

import os
import platform
import re
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Literal

from autoresearch_tui.agents.base import AgentFailed, Question
from autoresearch_tui.agents.choice import ADAPTERS, choose_text_agent, has_writer
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.jobs.notifier import push, urls
from autoresearch_tui.loop.preflight import check_commit_hooks
from autoresearch_tui.redaction import NOTIFY_VARIABLE
from autoresearch_tui.system.bubblewrap import require_sandbox
from autoresearch_tui.system.extras import extras, how_to_install
from autoresearch_tui.system.git import require_git
from autoresearch_tui.text import counted, one_line
from autoresearch_tui.workspace.repository import cache_folder

_SMALLEST_SCREEN = (80, 24)
_LOW_DISK_BYTES = 1 << 30
_ANSWER_SECONDS = 120


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    state: Literal["ok", "absent", "warning", "problem"]
    """`absent` is for what is optional."""
    found: str
    cure: str = ""


def examine(settings: Settings, *, notify: bool = False) -> Iterator[Check]:
    yield _system()
    yield _git(settings)
    yield _program("bash", "problem", "Install it: it runs the benchmark script.")
    yield _worktree_space()
    yield _sandbox(settings)
    yield _terminal()
    for name, adapter in ADAPTERS.items():
        yield _program(name, "absent", f"npm install -g {adapter.package}")
    for extra, requirement in extras().items():
        if find_spec(re.split(r"\W", requirement)[0]):
            yield Check(extra, "ok", "installed")
        else:
            yield Check(extra, "absent", "not installed", how_to_install(extra))
    if notify or urls():
        yield _notices(send=notify)
    if has_writer(settings):
        yield _answer(settings)


def _system() -> Check:
    found = f"{platform.system()}, Python {platform.python_version()}"
    if os.name != "posix":
        return Check("system", "warning", found, "Watching works here. The loop needs Linux, macOS or WSL.")
    return Check("system", "ok", found)


def _git(settings: Settings) -> Check:
    try:
        version = require_git()
        check_commit_hooks(settings)
    except UserError as error:
        return Check("git", "problem", error.problem, error.cure)
    return Check("git", "ok", version)


def _program(name: str, if_missing: Literal["absent", "problem"], cure: str) -> Check:
    path = shutil.which(name)
    return Check(name, "ok", path) if path else Check(name, if_missing, "not on the PATH", cure)


def _worktree_space() -> Check:
    folder, cure = cache_folder(), "Set XDG_CACHE_HOME to another folder."
    existing = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        return Check("worktrees", "problem", f"{folder} cannot be written", cure)
    free = shutil.disk_usage(existing).free
    found = f"{folder}, {free / (1 << 30):,.1f} GB free"
    return (
        Check("worktrees", "warning", found, cure)
        if free < _LOW_DISK_BYTES
        else Check("worktrees", "ok", found)
    )


def _sandbox(settings: Settings) -> Check:
    try:
        require_sandbox()
    except UserError as error:
        return Check("sandbox", "problem" if settings.sandbox else "absent", error.problem, error.cure)
    return Check("sandbox", "ok", f"{shutil.which('bwrap')} works, so `start --sandbox` does")


def _terminal() -> Check:
    if not sys.stdout.isatty() or os.environ.get("TERM") == "dumb":
        return Check("terminal", "absent", "none", "The dashboard needs one; the loop runs without.")
    columns, rows = shutil.get_terminal_size()
    colour = (
        "true colour" if os.environ.get("COLORTERM") in ("truecolor", "24bit") else "256 colours or fewer"
    )
    found = f"{columns}x{rows}, {sys.stdout.encoding}, {'NO_COLOR' if os.environ.get('NO_COLOR') else colour}"
    if not sys.stdout.encoding.lower().startswith("utf"):
        return Check("terminal", "warning", found, "The charts need UTF-8: set LANG to C.UTF-8, for example.")
    if columns < _SMALLEST_SCREEN[0] or rows < _SMALLEST_SCREEN[1]:
        return Check("terminal", "warning", found, "Enlarge it to 80x24, or to 160x48 for all ten panes.")
    return Check("terminal", "ok", found)


def _notices(*, send: bool) -> Check:
    if not urls():
        cure = f"Set {NOTIFY_VARIABLE} to Apprise URLs, separated by spaces."
        return Check("notices", "problem", "there is nowhere to send a test", cure)
    found = f"{counted(len(urls()), 'URL')} in {NOTIFY_VARIABLE}"
    if not find_spec("apprise"):
        return Check("notices", "problem", f"{found}, but Apprise is missing", how_to_install("notify"))
    if not send:
        return Check("notices", "ok", f"{found}, not tried", "`doctor --notify` sends a test.")
    if faults := push("autoresearch: a test", "You will be told here when a loop needs you."):
        return Check("notices", "problem", "the test failed", " ".join(faults))
    return Check("notices", "ok", f"sent a test to {found}")


def _answer(settings: Settings) -> Check:
    try:
        agent = choose_text_agent(settings)
        reply = agent.reply(Question("Reply with the word: ready", timeout=_ANSWER_SECONDS))
    except UserError as error:
        return Check("answer", "problem", one_line(error.problem), error.cure)
    except AgentFailed as error:
        return Check("answer", "problem", one_line(str(error)), "Run the agent by hand to see more.")
    return Check("answer", "ok", f"{agent.name} replied: {one_line(reply.text, 60)}")
