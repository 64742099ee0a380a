"""The fixing session's check and benchmark: `python -m …judge check|count CASE`, run in a worktree.

The loop asks about the same commit several times, so heavy imports wait until there is work to do.
"""

import json
import sys
from pathlib import Path
from typing import Any

from autoresearch_tui.errors import UserError
from autoresearch_tui.system import process


def verdict_path(folder: Path, tree: str) -> Path:
    return folder / f"{tree}.json"


def _git(*arguments: str) -> str:
    finished = process.run(["git", "--no-optional-locks", *arguments], cwd=Path.cwd())
    if not finished.ok:
        raise UserError(f"git {arguments[0]} failed: {finished.output}")
    return finished.stdout


def _verdict(case: dict[str, Any], tree: str) -> dict[str, Any]:
    saved = verdict_path(Path(case["verdicts"]), tree)
    if not saved.exists() or _git("status", "--porcelain", "--untracked-files=no"):
        from autoresearch_tui.workflows.security.fixing.verdicts import judge_worktree

        return judge_worktree(case, Path.cwd(), None if saved.exists() else saved)
    return dict(json.loads(saved.read_bytes()))


def main(mode: str, case_file: str) -> int:
    try:
        case = json.loads(Path(case_file).read_bytes())
        commit, tree = _git("rev-parse", "HEAD", "HEAD^{tree}").split()
        if mode == "check" and commit == case["commit"]:
            return 0  # No fix yet. Here the loop finds out whether the project's own check notices anything.
        verdict = _verdict(case, tree)
    except (UserError, OSError) as error:
        print(f"Cannot count the findings: {error}")
        return 1
    if refusals := verdict["refusals"]:
        print(
            "\n".join(f"Not a fix: {refusal}" for refusal in reversed(refusals))
        )  # The loop quotes the last.
        return 1
    if mode == "count":
        print("\n".join(f"METRIC {name}={value}" for name, value in verdict["figures"].items()))
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
