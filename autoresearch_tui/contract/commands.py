"""Refuses shell commands that destroy work or escape the contract.

It reads the command and runs nothing. What a script or program does inside is beyond it: this catches
mistakes and shortcuts, and is no sandbox.
"""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from autoresearch_tui.contract.file_rules import FileOperation, Places, changed_paths
from autoresearch_tui.contract.git_rules import git_refusal, overwritten_paths
from autoresearch_tui.contract.shell.script import ShellCommand, commands_in, resolve
from autoresearch_tui.contract.shell.words import DOWNLOADED, UNKNOWN, Arguments, TooComplex
from autoresearch_tui.contract.shell.wrappers import SHELLS, git_arguments
from autoresearch_tui.text import one_line

if TYPE_CHECKING:
    from autoresearch_tui.contract.paths import PathGuard

LONGEST_COMMAND = 200_000
_NO_PROJECT = "/\ue002/project"  # No absolute path leads into it, so only relative ones count as inside.
_FORMATTERS = re.compile(
    r"mkfs(?:\..+)?|mke2fs|mkswap|newfs(?:_.+)?|wipefs|blkdiscard|[sc]?fdisk|sgdisk|parted"
)
_INTERPRETERS = re.compile(r"python[\d.]*|perl|ruby|node|php")
_POWER = ("shutdown", "reboot", "halt", "poweroff")


def destructive(command: str, project: Path | None = None, guard: "PathGuard | None" = None) -> str | None:
    """Why the command, run in the project's folder, is refused; None if it is not.

    `.git` and `.autoresearch` are always guarded. With `guard`, so is every protected or off-limits path.
    """
    if len(command) > LONGEST_COMMAND:
        return f"The command is longer than {LONGEST_COMMAND:,} characters, too long to judge."
    places = Places(resolve("/", str(project.absolute())) if project else _NO_PROJECT, guard)
    try:
        variables = {"PWD": places.project, "HOME": places.home, "TMPDIR": places.temp}
        parts = commands_in(command.replace("\0", ""), variables)
    except TooComplex:
        return "The command is too deeply nested or too repetitive to judge."
    for part in parts:
        if why := _program_refusal(part) or _file_refusal(part, places):
            return f"`{_shown(part)}` {why}."
    return None


def _program_refusal(command: ShellCommand) -> str | None:
    name, args = command.name, command.args
    if name == "git":
        subcommand, *rest = git_arguments(args).operands or [""]
        return git_refusal(subcommand, rest)
    if any(re.fullmatch(r"autoresearch[-_]tui", word) for word in (name, *args)) and {"allow", "unflag"} & {
        *args
    }:
        return "is for the user alone, who decides on flags"
    if _runs_download(command):
        return "runs downloaded code unseen"
    if _FORMATTERS.fullmatch(name) and not Arguments(args).has("-l --list --help --version"):
        return "formats or partitions a disk"
    if name == "diskutil" and any(word.lower().startswith(("erase", "partition")) for word in args[:1]):
        return "formats or partitions a disk"
    if name in _POWER or (name == "systemctl" and set(args) & set(_POWER)):
        return "shuts the machine down"
    if name == "kill" and "-1" in args[1:]:
        return "ends every process"
    if name == "crontab" and "-r" in args:
        return "deletes the scheduled jobs"
    return None


def _runs_download(command: ShellCommand) -> bool:
    if DOWNLOADED in command.name:  # Where a shell is fed a download, this is what it runs.
        return True
    if command.name not in SHELLS and not _INTERPRETERS.fullmatch(command.name):
        return False
    arguments = Arguments(command.args, options_first=True)
    program = arguments.operands[0] if arguments.operands else "-"
    return program == DOWNLOADED or (
        program == "-" and DOWNLOADED in command.stdin and not arguments.has("-m")
    )


def _file_refusal(command: ShellCommand, places: Places) -> str | None:
    changes = [(FileOperation.WRITE, path, command.folder) for path in command.writes]
    changes += [(change, path, command.folder) for change, path in changed_paths(command.name, command.args)]
    if command.name == "git":
        arguments, folder = git_arguments(command.args), command.folder
        for step in arguments.values("-C"):
            folder = resolve(folder, step)
        subcommand, *rest = arguments.operands or [""]
        for path in overwritten_paths(subcommand, rest):
            if resolve("/here", path) in ("/here", "/here/*"):  # Wherever that is.
                return "discards every uncommitted change"
            changes.append((FileOperation.REPLACE_ALL, path, folder))
    return next(filter(None, (places.refusal(*change) for change in changes)), None)


def _shown(command: ShellCommand) -> str:
    text = " ".join([command.name, *command.args, *(f"> {path}" for path in command.writes)])
    return one_line(re.sub(f"[{UNKNOWN}{DOWNLOADED}]", "…", text.replace(_NO_PROJECT, ".")), 120)
