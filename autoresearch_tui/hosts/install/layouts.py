"""Where each host looks for tools, skills and hooks, and what it gets from us."""

import os
import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import tomlkit

from autoresearch_tui.hosts.install.entries import SettingsEntry

BUNDLE = Path(__file__).parents[1] / "bundle"
CLAUDE_TOOLS = ("Bash", "Monitor", "Edit", "Write", "MultiEdit", "NotebookEdit")
_SERVER = "autoresearch"
_PACKAGE = "autoresearch-tui"
_DAY = 86_400  # Seconds. An experiment has time limits of its own.
_LONGEST_HOLD = 7 * _DAY
_GUARD_LIMIT = (
    _LONGEST_HOLD + 600
)  # The guard must give up first: a host lets a call pass once its hook is late.
_BLOCK_IF_GUARDED = (
    "until [ -e .autoresearch/autoresearch.md ] || [ -e .autoresearch/.autoresearch-off ]; "
    "do [ . -ef .. ] && exit 0; cd -P .. || exit 0; done; "
    "echo 'The guard of autoresearch-tui is gone. Tell the user to run autoresearch-tui install again.' >&2; exit 2"
)


@dataclass(frozen=True)
class HostLayout:
    title: str
    folder: Path
    """The host's own, in the project or the user's home."""
    files: dict[str, str]
    """Our files, by their paths in the folder."""
    settings: dict[Path, list[SettingsEntry]] = field(default_factory=dict)
    next_step: str = ""


def layout(host: str, project: Path | None, must_avoid: Callable[[Path], bool]) -> HostLayout:
    """With no project, for all of the user's."""
    if host == "claude":
        return _claude(project, must_avoid)
    return {"pi": _pi, "codex": _codex, "opencode": _opencode, "gemini": _gemini}[host](project)


def guard_alone(whole: HostLayout) -> HostLayout:
    """For the agent of another tool, whose skill and commands have the same names as ours."""
    files = {name: text for name, text in whole.files.items() if _PACKAGE in name and "skills/" not in name}
    if (manifest := f"{_PACKAGE}/package.json") in files:
        files[manifest] = '{"type": "module", "pi": {"extensions": ["./guard.js"]}}\n'
        files[f"{_PACKAGE}/guard.js"] = 'export { guard as default } from "./pi.js";\n'
    if (plugin := f"plugins/{_PACKAGE}.js") in files:
        files[plugin] = files[plugin].replace("{ Autoresearch }", "{ Guard }")
    settings = {
        path: kept
        for path, entries in whole.settings.items()
        if (kept := [each for each in entries if each.keys[-1] in ("packages", "PreToolUse", "BeforeTool")])
    }
    next_step = f"Restart {whole.title}, and trust the project and its new hook if it asks."
    return replace(whole, files=files, settings=settings, next_step=next_step)


def _pi(project: Path | None) -> HostLayout:
    folder = project / ".pi" if project else _home("PI_CODING_AGENT_DIR", ".pi/agent")
    files = _bundled(_PACKAGE, "package.json", "pi.js", "pi-commands.js", "program.js", "skills")
    return HostLayout(
        "pi",
        folder,
        {**files, f"{_PACKAGE}/python.txt": f"{sys.executable}\n"},
        {folder / "settings.json": [SettingsEntry(("packages",), f"./{_PACKAGE}", in_list=True)]},
        f"Start pi{', trust the project when it asks,' if project else ''} and type /autoresearch.",
    )


def _claude(project: Path | None, must_avoid: Callable[[Path], bool]) -> HostLayout:
    folder = project / ".claude" if project else _home("CLAUDE_CONFIG_DIR", ".claude")
    tools = "|".join(CLAUDE_TOOLS)
    own = [
        # Everywhere, `onFailure` would stop all work once this Python is gone.
        _guard("PreToolUse", tools, onFailure="block")
        if project
        else _guard("PreToolUse", tools, host_fails_open=True),
        _hook("UserPromptSubmit", _command("briefing")),
        _hook("SessionStart", _command("briefing"), "compact"),
    ]
    servers, keys = _home("CLAUDE_CONFIG_DIR", "") / ".claude.json", ["mcpServers", _SERVER]
    if project and must_avoid(project / ".mcp.json"):
        keys = ["projects", str(project), *keys]  # Claude Code's private place for one project's servers.
    elif project:
        servers = project / ".mcp.json"
        own.append(SettingsEntry(("enabledMcpjsonServers",), _SERVER, in_list=True))
    return HostLayout(
        "Claude Code",
        folder,
        _bundled("", "skills/autoresearch", "skills/autoreason/SKILL.md"),
        {
            folder / ("settings.local.json" if project else "settings.json"): own,
            servers: [SettingsEntry(tuple(keys), _server())],
        },
        "Start Claude Code and ask for an experiment.",
    )


def _codex(project: Path | None) -> HostLayout:
    folder = project / ".codex" if project else _home("CODEX_HOME", ".codex")
    # Codex gives a server almost no environment, and unless it is required, may start a turn without it.
    passed_on = ["XDG_CACHE_HOME", "VIRTUAL_ENV", "AUTORESEARCH_RUN", "AUTORESEARCH_SESSION"]
    server = _server(required=True, startup_timeout_sec=60, tool_timeout_sec=_DAY, env_vars=passed_on)
    if project:  # Elsewhere this would run the benchmark of any cloned repository unasked.
        server["default_tools_approval_mode"] = "approve"
    return HostLayout(
        "Codex",
        folder,
        _bundled("", "skills"),
        {
            folder / "config.toml": [SettingsEntry(("mcp_servers", _SERVER), server)],
            folder / "hooks.json": [
                _guard("PreToolUse", "Bash|apply_patch"),
                _hook("UserPromptSubmit", _command("briefing")),
                _hook("SessionStart", _command("briefing"), "compact"),
            ],
        },
        f"Start Codex{', trust the project,' if project else ''} and trust the new hooks under /hooks. "
        "Until then it skips the guard without a word.",
    )


def _opencode(project: Path | None) -> HostLayout:
    folder = project / ".opencode" if project else _home("XDG_CONFIG_HOME", ".config") / "opencode"
    description, steps = _autoreason()
    files = {
        **_bundled("", "skills/autoresearch"),
        **_bundled(_PACKAGE, "opencode.js", "program.js"),
        f"{_PACKAGE}/python.txt": f"{sys.executable}\n",
        f"plugins/{_PACKAGE}.js": f'export {{ Autoresearch }} from "../{_PACKAGE}/opencode.js";\n',
        "commands/autoreason.md": f"---\ndescription: {description}\n---\n{steps}\nThe user gave: $ARGUMENTS\n",
    }
    return HostLayout("opencode", folder, files, next_step="Start opencode and ask for an experiment.")


def _gemini(project: Path | None) -> HostLayout:
    folder = (project or _home("GEMINI_CLI_HOME", "")) / ".gemini"
    description, steps = _autoreason()
    prompt = tomlkit.string(f"{steps}\nThe user gave: {{{{args}}}}\n", multiline=True)
    command = tomlkit.dumps({"description": description, "prompt": prompt})
    entries = [
        SettingsEntry(("mcpServers", _SERVER), _server(timeout=_DAY * 1000)),
        _guard(
            "BeforeTool",
            "run_shell_command|write_file|replace",
            host_fails_open=True,
            timeout=_GUARD_LIMIT * 1000,
        ),
        _hook("BeforeAgent", _command("briefing")),
    ]
    return HostLayout(
        "Gemini CLI",
        folder,
        {**_bundled("", "skills/autoresearch"), "commands/autoreason.toml": command},
        {folder / "settings.json": entries},
        "Start Gemini CLI, trust the folder when it asks, and ask for an experiment.",
    )


def _home(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default).expanduser().absolute()


def _server(**options: object) -> dict[str, object]:
    return {"command": sys.executable, "args": ["-P", "-m", "autoresearch_tui", "mcp"], **options}


def _guard(event: str, matcher: str, *, host_fails_open: bool = False, **options: object) -> SettingsEntry:
    command = _command(f"guard {_LONGEST_HOLD}")
    if host_fails_open:  # By `exec`, since the guard stops holding when its parent is gone.
        python, guard = map(shlex.quote, (sys.executable, str(BUNDLE.with_name("guard.py"))))
        command = f"[ -x {python} ] && [ -e {guard} ] && exec {command}; {_BLOCK_IF_GUARDED}"
    return _hook(event, command, matcher, **{"timeout": _GUARD_LIMIT, **options})


def _command(module: str) -> str:
    return f"{shlex.quote(sys.executable)} -P -m autoresearch_tui.hosts.{module}"


def _hook(event: str, command: str, matcher: str = "", **options: object) -> SettingsEntry:
    group = {"hooks": [{"type": "command", "command": command, **options}]}
    return SettingsEntry(("hooks", event), {"matcher": matcher, **group} if matcher else group, in_list=True)


def _bundled(into: str, *names: str) -> dict[str, str]:
    paths = (path for name in names for path in (BUNDLE / name, *sorted((BUNDLE / name).rglob("*"))))
    return {
        (into / path.relative_to(BUNDLE)).as_posix(): path.read_text(encoding="utf-8")
        for path in paths
        if path.is_file()
    }


def _autoreason() -> tuple[str, str]:
    """The skill's description and steps, for hosts where only a command is out of the model's reach."""
    _, header, steps = (BUNDLE / "skills/autoreason/SKILL.md").read_text(encoding="utf-8").split("---\n", 2)
    return header.partition("description: ")[2].partition("\n")[0], steps
