"""The contract's globs: gitignore rules, plus `.`, `./x` and `{a,b}` as people write them."""

import re
from collections.abc import Iterable

from pathspec import GitIgnoreSpec

_BRACES = re.compile(r"(?<!\\)\{([^{}]*,[^{}]*)\}")
_LONGEST_GLOB = 500
_MOST_BRACES = 3


def compile_globs(globs: Iterable[str]) -> GitIgnoreSpec:
    # The other backends are optional installs; one behaviour everywhere matters more than their speed.
    return GitIgnoreSpec.from_lines([rule for glob in globs for rule in _rules(glob)], backend="simple")


def glob_fault(glob: str) -> str | None:
    """Why the glob cannot be used, as the rest of a sentence that starts with it."""
    if len(glob) > _LONGEST_GLOB:
        return f"is longer than {_LONGEST_GLOB} characters. Write one path or glob on each line."
    if ".." in glob.removeprefix("!").split("/") or glob.startswith("~/"):
        return "leads out of the project. Write it relative to the folder that holds .autoresearch."
    if re.search(r"<[^<>]*>", glob):
        return "holds a placeholder. Fill it in."
    if len(_BRACES.findall(glob)) > _MOST_BRACES or re.search(r"\{[^}]*\{", glob):
        return "has too many braces. Write it as several lines."
    try:
        usable = any(pattern.include is not None for pattern in compile_globs([glob]).patterns)
    except (ValueError, re.error):
        usable = False
    return None if usable else "is not a valid glob. Put a backslash before a [ or \\ that is part of a name."


def literal_glob(path: str) -> str:
    """The glob for just this path of the project."""
    escaped = re.sub(r"([\\*?\[\]{!#])", r"\\\1", path)
    return escaped if "/" in path.rstrip("/") else f"/{escaped}"


def _rules(glob: str) -> list[str]:
    if braces := _BRACES.search(glob):
        before, after = glob[: braces.start()], glob[braces.end() :]
        return [rule for choice in braces[1].split(",") for rule in _rules(before + choice.strip() + after)]
    negation = "!" if glob.startswith("!") else ""
    rule = re.sub(r"(?<!\\)\\(?=[\w.])", "/", glob.removeprefix("!"))  # As typed on Windows.
    rule = re.sub(r"/+", "/", re.sub(r"(?:^|(?<=/))\.(?:/|$)", "/", rule))
    if rule == "/":
        rule = "*"
    return [negation + ("\\" + rule if rule.startswith("#") else rule)]
