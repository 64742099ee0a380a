"""Judges one tool call of an agent against the session's contract. It runs before every call: keep it light."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from autoresearch_tui.files import SessionFiles, find_session
from autoresearch_tui.hosts.hold import STILL_PAUSED, hold, paused_project
from autoresearch_tui.hosts.place import is_inside_loop

if TYPE_CHECKING:
    from autoresearch_tui.contract.paths import PathGuard

_PATCH_TOOLS = ("apply_patch", "patch")
_EDIT_TOOLS = ("write", "edit", "multiedit", "notebookedit", "write_file", "replace")
_PATH_KEYS = ("file_path", "filePath", "path", "notebook_path")
_FOLDER_KEYS = ("workdir", "dir_path")
_PATCHED_PATH = re.compile(r"^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to):\s*(.*\S)", re.MULTILINE)
# Only what is plainly an edit: any other command may be the benchmark, or the logging of its result.
_SHELL_EDIT = re.compile(
    r"\bapply_patch\b|\bgit apply\b|\b(?:sed|perl) +(?:-\w+ +)*(?:-[a-zE]{0,2}i|--in-place)"
)
_RECORD = re.compile(r"\.(?:log|out|jsonl|tsv)$|(?:^|/)(?:\.auto/|\.?autoresearch[-./]|worklog)")
_SHORTEST_HOOK_LIMIT = 45  # Gemini CLI gives a hook a minute, unless its settings say more.


@dataclass(frozen=True)
class _Guarded:
    """A tree of files, and the session whose contract governs it."""

    tree: Path
    session: SessionFiles

    def paths(self) -> "PathGuard":
        from autoresearch_tui.contract.contract import Contract, read_contract
        from autoresearch_tui.contract.paths import PathGuard

        return PathGuard(read_contract(self.session) if self.session.contract.exists() else Contract(""))


def judge(request: bytes, hold_seconds: float = _SHORTEST_HOOK_LIMIT) -> str | None:
    """Why the call is refused; None if it may go ahead."""
    try:
        call = json.loads(request)
        tool, arguments = str(call.get("tool_name", "")).lower(), call["tool_input"]
        cwd = Path(call.get("cwd") or "").resolve()
    except (ValueError, AttributeError, KeyError, TypeError):
        if _guarded_at(Path.cwd()) is None:
            return None
        return "The host sent the guard something other than JSON with `tool_input`, so tell the user."
    if not isinstance(arguments, dict):
        arguments = {"command": arguments}
    if (why := _refusal(tool, arguments, cwd)) or not (paused := _paused_for(tool, arguments, cwd)):
        return why
    # The contract may have changed during the wait.
    return _refusal(tool, arguments, cwd) if hold(paused, hold_seconds) else STILL_PAUSED


def _paused_for(tool: str, arguments: dict[str, Any], cwd: Path) -> SessionFiles | None:
    """The project whose pause holds this call. Our own loop finishes its experiment, and waits by itself."""
    if is_inside_loop() or os.environ.get("AUTORESEARCH_SESSION"):
        return None
    edited = (Path(os.path.realpath(cwd / path)).parent for path in _edited_paths(tool, arguments))
    paused = paused_project([cwd, Path(os.environ.get("CLAUDE_PROJECT_DIR") or cwd), *edited])
    if not paused or tool in _PATCH_TOOLS + _EDIT_TOOLS:
        return paused
    command = arguments.get("command") or ""
    script = command if isinstance(command, str) else shlex.join(command)
    return paused if _SHELL_EDIT.search(script) or _writes_text(script, cwd, paused.project) else None


def _writes_text(script: str, cwd: Path, project: Path) -> bool:
    """Whether it puts text of its own into a file of the project, other than a record of the runs."""
    from autoresearch_tui.contract.shell.script import commands_in, resolve
    from autoresearch_tui.contract.shell.words import UNKNOWN

    written = (
        Path(resolve(each.folder, path))
        for each in commands_in(script, {"PWD": str(cwd), "HOME": UNKNOWN, "TMPDIR": UNKNOWN})
        if each.name in ("echo", "printf", "cat") or (each.name == "tee" and each.stdin != UNKNOWN)
        for path in (*each.writes, *(arg for arg in each.args if each.name == "tee" and arg[:1] != "-"))
    )
    return any(
        path.is_relative_to(project) and not _RECORD.search(str(path.relative_to(project)))
        for path in written
    )


def _refusal(tool: str, arguments: dict[str, Any], cwd: Path) -> str | None:
    # An agent that has left the project by `cd` is still bound by it.
    guarded = _guarded_at(cwd) or _guarded_at(Path(os.environ.get("CLAUDE_PROJECT_DIR", "")).resolve())
    if tool in _PATCH_TOOLS or tool in _EDIT_TOOLS:
        refusals = (_edit_refusal(cwd / path, guarded) for path in _edited_paths(tool, arguments))
        return next(filter(None, refusals), None)
    if guarded is None or not (command := arguments.get("command")):
        return None
    folder = cwd.joinpath(*(arguments[key] for key in _FOLDER_KEYS if arguments.get(key)))
    return _command_refusal(command if isinstance(command, str) else shlex.join(command), folder, guarded)


def _guarded_at(folder: Path) -> _Guarded | None:
    files = find_session(folder)
    if files.contract.exists():
        return _Guarded(files.project, files)
    # A loop's private worktree may hold no contract.
    if project := os.environ.get("AUTORESEARCH_SESSION"):
        return _Guarded(files.project, SessionFiles(Path(project)))
    return _Guarded(files.project, files) if os.environ.get("AUTORESEARCH_REFUSALS") else None


def _edited_paths(tool: str, arguments: dict[str, Any]) -> Iterator[str]:
    if tool in _PATCH_TOOLS:
        for text in arguments.values():
            yield from _PATCHED_PATH.findall(text) if isinstance(text, str) else ()
    for path in filter(None, map(arguments.get, _PATH_KEYS)):
        yield os.path.expanduser(path)  # noqa: PTH111 - unlike Path.expanduser, never raises
        if path.startswith("@"):  # pi drops this mark.
            yield path[1:]


def _edit_refusal(path: Path, here: _Guarded | None) -> str | None:
    """A link counts both under its own name and as the file that it leads to."""
    for spelling in dict.fromkeys((Path(os.path.normpath(path)), Path(os.path.realpath(path)))):
        guarded = here
        if not (guarded and spelling.is_relative_to(guarded.tree)):
            files = find_session(spelling.parent)
            guarded = _Guarded(files.project, files) if files.contract.exists() else here
        if guarded is None or _is_notebook(spelling, guarded.session):
            continue
        name = os.path.relpath(spelling, guarded.tree)
        if why := guarded.paths().forbids(name, with_contents=False):
            return f"{name} {why} in this autoresearch session. If it must change, ask the user."
        if _is_being_measured(name, guarded):
            return (
                f"An experiment is still measuring your last change, so {name} must stay as it is. "
                "Wait for its result, or end your turn. Then read the file again: a discard puts it back."
            )
    return None


def _is_being_measured(name: str, guarded: _Guarded) -> bool:
    """A host may move a long call to the background, and let the agent go on."""
    if is_inside_loop() or not guarded.session.live.exists():
        return False
    from autoresearch_tui.contract.paths import Access
    from autoresearch_tui.journal.live import Mode, read_live

    live = read_live(guarded.session.live)
    return live is not None and live.mode == Mode.CHAT and guarded.paths().judge(name) is Access.ALLOWED


def _is_notebook(path: Path, session: SessionFiles) -> bool:
    """A chatting agent keeps its ideas and lessons there. The loop's agent puts them in its reply."""
    return path in (session.ideas, session.worklog) and not is_inside_loop()


def _command_refusal(command: str, folder: Path, guarded: _Guarded) -> str | None:
    from autoresearch_tui.contract.commands import destructive

    paths = guarded.paths()
    why = destructive(f"cd {shlex.quote(str(folder))}\n{command}", guarded.tree, paths)
    if why and (refusals := os.environ.get("AUTORESEARCH_REFUSALS")):
        with Path(refusals).open("a", encoding="utf-8", errors="replace") as file:
            file.write(f"{why}\n")
    # Codex also takes a patch as a shell command.
    patched = _PATCHED_PATH.findall(command) if "apply_patch" in command else []
    return why or next(filter(None, (_edit_refusal(folder / path, guarded) for path in patched)), None)
