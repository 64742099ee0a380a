"""The git commands that destroy work or get around the loop's records."""

import posixpath
from collections.abc import Sequence

from autoresearch_tui.contract.shell.words import Arguments

_DISCARDS = "discards uncommitted work"
_REFS = "deletes or moves a ref, which may be all that holds some work"
_HISTORY = "rewrites history"
_UNREACHABLE = "destroys the means to recover lost commits"

# For each subcommand: the options or first operands that are refused, and why. None refuses it always.
_RULES: dict[str, tuple[str | None, str]] = {
    "push": (None, "changes another repository"),
    "send-pack": (None, "changes another repository"),
    "clean": (None, "deletes untracked files"),
    "prune": (None, _UNREACHABLE),
    "update-ref": (None, _REFS),
    "filter-branch": (None, _HISTORY),
    "filter-repo": (None, _HISTORY),
    "reset": ("--hard --merge", _DISCARDS),
    "checkout": ("-f --force -B", "discards uncommitted work or moves a branch"),
    "switch": (
        "-f --force --discard-changes -C --force-create",
        "discards uncommitted work or moves a branch",
    ),
    "checkout-index": ("-f --force", _DISCARDS),
    "read-tree": ("--reset", _DISCARDS),
    "submodule": ("deinit", _DISCARDS),
    "branch": ("-d -D --delete -f --force -m -M --move -C", _REFS),
    "tag": ("-d --delete -f --force", _REFS),
    "symbolic-ref": ("-d --delete", _REFS),
    "remote": ("remove rm", _REFS),
    "stash": ("drop clear", "deletes stashed work"),
    "worktree": ("remove prune move", "removes a worktree"),
    "notes": ("remove prune", "deletes notes"),
    "reflog": ("expire delete drop", _UNREACHABLE),
    "gc": ("--prune", _UNREACHABLE),
    "update-index": ("--assume-unchanged --skip-worktree", "hides changes from git"),
}
_VALUED = {
    "clean": "-e --exclude",
    "push": "-o --push-option",
    "checkout": "-b -B --orphan",
    "switch": "-c -C --create --orphan",
    "restore": "-s --source",
    "branch": "-u --sort --format",
    "tag": "-m -F -u --message --sort --format",
    "stash": "-m --message",
    "notes": "-m --ref",
}
_HAS_DRY_RUN = ("push", "clean", "prune", "rm", "mv", "reflog", "worktree")
_GUARDING_CONFIG = ("core.hookspath", "core.worktree", "core.bare")


def git_refusal(subcommand: str, args: Sequence[str]) -> str | None:
    """What is wrong with the command, as the rest of a sentence that starts with it."""
    arguments = Arguments(args, _VALUED.get(subcommand, ""))
    if _only_shows(subcommand, arguments):
        return None
    if subcommand == "config":
        operands = arguments.operands[arguments.operands[:1] == ["set"] :]
        changes = (len(operands) > 1 and operands[0] != "get") or arguments.has("--unset --unset-all")
        if changes and not arguments.has("--get --get-all --get-regexp"):
            if arguments.has("--global --system"):
                return "changes git's settings outside the project"
            if operands and operands[0].lower() in _GUARDING_CONFIG:
                return "changes how git treats the repository"
    if subcommand == "fetch" and any(
        ":refs/heads/" in word and word[0] == "+" for word in arguments.operands
    ):
        return _REFS
    if subcommand not in _RULES:
        return None
    refused, why = _RULES[subcommand]
    if subcommand == "gc" and arguments.values("--prune") == ["never"]:
        return None
    if refused is None or arguments.has(refused) or set(arguments.operands[:1]) & set(refused.split()):
        return why
    return None


def overwritten_paths(subcommand: str, args: Sequence[str]) -> list[str]:
    """The paths whose files the command replaces or removes. `.` stands for a pathspec that takes all."""
    arguments = Arguments(args, _VALUED.get(subcommand, ""))
    if subcommand not in ("checkout", "restore", "rm", "mv") or _only_shows(subcommand, arguments):
        return []
    if arguments.has("--cached -S --staged") and not arguments.has("-W --worktree"):
        return []
    paths = arguments.operands
    if subcommand == "checkout" and "--" in args:
        paths = list(args[args.index("--") + 1 :])
    elif subcommand == "mv" and len(paths) > 1 and posixpath.normpath(paths[-1]) in (".", ".."):
        paths = paths[:-1]
    included = [path for path in paths if not path.startswith((":!", ":^", ":(exclude"))]
    if paths and not included:
        return ["."]
    return [path.removeprefix(":(top)").removeprefix(":/").removeprefix(":") or "." for path in included]


def _only_shows(subcommand: str, arguments: Arguments) -> bool:
    options = {name for name, _ in arguments.options}
    return bool(options & {"-h", "--help"}) or (subcommand in _HAS_DRY_RUN and arguments.has("-n --dry-run"))
