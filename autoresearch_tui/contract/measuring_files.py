"""Finds the benchmarks, tests and checks that a session's commands name, so that they can be put off limits."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from autoresearch_tui.contract.globs import compile_globs
from autoresearch_tui.contract.protected import is_protected

_WORD = re.compile(r""""([^"]*)"|'([^']*)'|([^\s"';&|()<>=`]+)""")
_MEASURES = re.compile(
    r"(?:micro)?bench\w*|(?:unit|conf|run)?tests?|testing|check(?:s|er)?|specs?|eval|evaluat(?:e|ion|or)"
    r"|verify|verifier|validate|holdout|measure|perf|score|scorer|grade|grader"
)


def measuring_files(
    project: Path, commands: Sequence[str], scope: Sequence[str], off_limits: Sequence[str]
) -> list[str]:
    """Paths relative to the project, folders with a slash, without those that the user has decided on."""
    listed = compile_globs(off_limits)
    chosen = [Path(glob.lstrip("/")) for glob in scope]
    found: list[str] = []
    for path in (path for command in commands for path in _named_paths(project, command)):
        name = path.as_posix() + ("/" if (project / path).is_dir() else "")
        if (
            _looks_like_measuring(path)
            and not any(choice.is_relative_to(path) for choice in chosen)
            and not (name in found or listed.match_file(name) or is_protected(name))
            and name.isprintable()
            and not re.search("[`<>]", name)
        ):
            found.append(name)
    return found


def _named_paths(project: Path, command: str) -> Iterator[Path]:
    """The existing paths among the command's words, also as `python -m` and pytest spell them."""
    folder, previous = project, ""
    for match in _WORD.finditer(command):
        word = "".join(match.groups("")).partition("::")[0]
        spellings = [word]
        if previous == "-m":
            spellings = [word.replace(".", "/") + ".py", word.replace(".", "/")]
        for spelling in spellings:
            path = Path(os.path.normpath(folder / spelling))
            if not spelling or not path.is_relative_to(project):
                continue
            if previous == "cd":
                folder = path
            elif os.path.lexists(path):
                yield path.relative_to(project)
            elif "*" in spelling and "**" not in spelling:
                matches = project.glob(path.relative_to(project).as_posix())
                yield from sorted(found.relative_to(project) for found in matches)
            elif previous.endswith("c") and previous.startswith("-") and word != command:
                yield from _named_paths(project, word)  # As in `sh -c '…'`.
        previous = word


def _looks_like_measuring(path: Path) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", path.as_posix()).lower()
    return any(_MEASURES.fullmatch(word) for word in re.findall(r"[a-z]+", spaced))
