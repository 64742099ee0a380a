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
    r"|verify|verifier|validate|holdout|measure|perf|score|scorer|grade|grader"
)


def measuring_files(
    project: Path, commands: Sequence[str], scope: Sequence[str], off_limits: Sequence[str]
) -> list[str]:
    """Globs to put off limits, with a negated one for each part of them that the scope names."""
    listed = compile_globs(off_limits)
    chosen = {Path(glob.lstrip("/")): glob for glob in scope}
    globs: list[str] = []
    for path in (path for command in commands for path in _named_paths(project, command)):
        name = path.as_posix() + ("/" if (project / path).is_dir() else "")
        if not _looks_like_measuring(path) or path in chosen or listed.match_file(name) or is_protected(name):
            continue
        if name.isprintable() and not re.search("[`<>]", name):
            globs.append(literal_glob(name))
            globs += [f"!{glob}" for choice, glob in chosen.items() if choice.is_relative_to(path)]
    return sorted(dict.fromkeys(globs), key=lambda glob: glob.startswith("!"))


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


def _looks_like_measuring(path: Path) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", path.as_posix()).lower()
    return any(_MEASURES.fullmatch(word) for word in re.findall(r"[a-z]+", spaced))
