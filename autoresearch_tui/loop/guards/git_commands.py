"""A `git` of our own, first on the agent's PATH, which refuses harmful commands before they run."""

import os
import shlex
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from autoresearch_tui.contract.commands import destructive
from autoresearch_tui.system import process

_HARMLESS = "status|diff|log|show|rev-parse|ls-files|grep|blame|cat-file|add|commit|init"
_SCRIPT = """#!/bin/sh
case "$1" in {harmless}) ;; *) {judge} "$@" || exit ;; esac
exec {git} "$@"
"""
_OPTIONS_WITH_A_VALUE = ("-C", "-c", "--git-dir", "--work-tree", "--namespace")
_LEAVES_BRANCHES_ALONE = {"--detach", "-d", "-p", "--patch"}
_READS_CONFIG = {"get", "list", "--get", "--get-all", "--get-regexp", "--list", "-l"}


class GitGuard:
    def __init__(self, folder: Path, git_program: str, common_folder: Path) -> None:
        self._refusals = folder / "refused"
        self._refusals.unlink(missing_ok=True)
        script = folder / "bin" / "git"
        script.parent.mkdir(parents=True, exist_ok=True)
        judge = [sys.executable, "-P", "-m", __name__, str(self._refusals), git_program, str(common_folder)]
        script.write_text(
            _SCRIPT.format(harmless=_HARMLESS, judge=shlex.join(judge), git=shlex.quote(git_program))
        )
        script.chmod(0o755)
        self.bin = script.parent
        self.env = {"AUTORESEARCH_REFUSALS": str(self._refusals)}

    def take_refusal(self) -> str | None:
        """Why a destructive command was refused since the last call, if one was."""
        if not self._refusals.exists():
            return None
        refusal = self._refusals.read_text(errors="replace")
        self._refusals.unlink()
        return refusal


def subcommand_position(arguments: Sequence[str]) -> int:
    position = 0
    while position < len(arguments) and arguments[position].startswith("-"):
        position += 2 if arguments[position] in _OPTIONS_WITH_A_VALUE else 1
    return position


def writes_stash(words: list[str]) -> bool:
    return words[:1] == ["stash"] and words[1:2] not in (["list"], ["show"])


def _judge(refusals: str, git: str, ours: str, *arguments: str) -> int:
    position = subcommand_position(arguments)
    program, words = [git, *arguments[:position]], list(arguments[position:])
    destroys = destructive(shlex.join(["git", *arguments]))
    why = destroys or _shared_with_the_user(words) or _joins_a_branch(program, words)
    if why is None or _is_scratch_repository(program, Path(ours)):
        return 0
    if destroys:
        Path(refusals).write_text(why, errors="replace")
    print(f"autoresearch-tui refused this command: {why}", file=sys.stderr)
    return 1


def _shared_with_the_user(words: list[str]) -> str | None:
    """Honest commands, which fail without halting the loop."""
    if writes_stash(words):
        return "Every worktree shares the user's stash. Use `git diff` and `git restore FILE` instead."
    operands = [word for word in words[1:] if not word.startswith("-")]
    writes = len(operands) > 1 or any(word.startswith(("--unset", "--remove", "--rename")) for word in words)
    if words[:1] == ["config"] and writes and _READS_CONFIG.isdisjoint(words):
        return "Every worktree shares the user's git settings. Use `git -c NAME=VALUE` instead."
    return None


def _joins_a_branch(git: list[str], words: list[str]) -> str | None:
    """The next commit would land on a branch of the user's."""
    if words[:1] not in (["checkout"], ["switch"]) or not _LEAVES_BRANCHES_ALONE.isdisjoint(words):
        return None
    operands = [word for word in words[1:] if not word.startswith("-")]
    # With more operands, or one after `--`, it only fetches files. The loop's own branch is put back.
    if len(operands) != 1 or "--" in words[: words.index(operands[0])]:
        return None
    ref = f"refs/heads/{operands[0]}"
    if ref.startswith("refs/heads/autoresearch/"):
        return None
    if not process.run([*git, "show-ref", "--verify", "-q", ref], cwd=Path.cwd()).ok:
        return None
    return f"{operands[0]} is shared with the user. Stay on this commit, and read it with `git show BRANCH:FILE`."


def _is_scratch_repository(git: list[str], ours: Path) -> bool:
    """A project's own tests may do as they like with a repository that they made in the temporary folder."""
    found = process.run([*git, "rev-parse", "--path-format=absolute", "--git-common-dir"], cwd=Path.cwd())
    folder = Path(found.stdout.rstrip("\n")).resolve()
    temporary = (Path(place).resolve() for place in (tempfile.gettempdir(), "/tmp"))
    return found.ok and not os.path.samefile(folder, ours) and any(map(folder.is_relative_to, temporary))  # noqa: PTH121


if __name__ == "__main__":
    sys.exit(_judge(*sys.argv[1:]))
