"""Finds the benchmarks, tests and checks that a session's commands name, to put them off limits."""

import os
import re
from collections.abc import Iterator, Sequence
from glob import iglob
from pathlib import Path

from autoresearch_tui.contract.globs import compile_globs, literal_glob
from autoresearch_tui.contract.protected import is_protected

# The target of a redirection matches no group: it is output.
_WORD = re.compile(r"""(?:>\s*[^\s;&|]+)|"([^"]*)"|'([^']*)'|([^\s"';&|()<>=`]+)""")
_MEASURES = re.compile(
    r"(?:micro)?bench\w*|(?:unit|conf|run)?tests?|testing|check(?:s|er)?|specs?|eval|evaluat(?:e|ion|or)"
    r"|verify|verifier|validate|holdout|answers|measure|perf|score|scorer|grade|grader"
)
_PLAINLY_MEASURES = re.compile(
    r"(?:bench(?:es|marks?)?|tests?|conftest)(?:[._-]|$)(?!.*\b(?:out|log)$)", re.IGNORECASE
)
_RUNNERS = (({"make"}, "Makefile"), ({"npm", "yarn", "pnpm"}, "package.json"), ({"just"}, "justfile"))


def measuring_files(
    project: Path, commands: Sequence[str], scope: Sequence[str], off_limits: Sequence[str]
) -> list[str]:
    """Globs to put off limits, with a negated one for each part of them that the scope names.

    Where the scope is everything, a command may reach its benchmark without naming it, so more is listed.
    """
    listed = compile_globs(off_limits)
    chosen = {Path(glob.lstrip("/")): glob for glob in scope}
    # `test.*` chooses the tests as plainly as `test.py` does. `*.py` does not.
    by_name = [
        glob for glob in scope if "*" in (last := Path(Path(glob).name)).name and looks_like_measuring(last)
    ]
    globs: list[str] = []
    named = [path for command in commands for path in _named_paths(project, command)]
    runners = _runner_files(project, commands) if "." in scope else []
    nearby = sorted(path.relative_to(project) for path in project.glob("[!.]*")) if "." in scope else []
    for path in (*named, *runners, *(path for path in nearby if _PLAINLY_MEASURES.match(path.name))):
        name = path.as_posix() + ("/" if (project / path).is_dir() else "")
        measures = looks_like_measuring(path) or path in runners
        if not measures or path in chosen or listed.match_file(name) or is_protected(name):
            continue
        if compile_globs(by_name).match_file(name) and not name.endswith("/"):
            continue
        if name.isprintable() and not re.search("[`<>]", name):
            globs.append(literal_glob(name))
            globs += [f"!{glob}" for choice, glob in chosen.items() if choice.is_relative_to(path)]
    return sorted(dict.fromkeys(globs), key=lambda glob: glob.startswith("!"))


def _runner_files(project: Path, commands: Sequence[str]) -> list[Path]:
    """Files that say what a command such as `make bench` runs."""
    words = {word for command in commands for word in re.findall(r"[\w.-]+", command)}
    names = [name for programs, name in _RUNNERS if words & programs]
    return [Path(name) for name in names if (project / name).is_file()]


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
            elif previous.endswith("c") and previous.startswith("-") and word != command:
                yield from _named_paths(project, word)  # As in `sh -c '…'`.
            elif "*" in spelling:
                # Unlike Path.glob, this takes any pattern that a shell does.
                yield from map(Path, sorted(iglob(str(path.relative_to(project)), root_dir=project)))  # noqa: PTH207
        previous = word


def looks_like_measuring(path: Path) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", path.as_posix()).lower()
    return any(_MEASURES.fullmatch(word) for word in re.findall(r"[a-z]+", spaced))
