"""Which files an agent may change."""

import posixpath
import unicodedata
from enum import StrEnum
from fnmatch import fnmatchcase
from functools import cache

from pathspec import GitIgnoreSpec

from autoresearch_tui.contract.contract import Contract
from autoresearch_tui.contract.globs import compile_globs
from autoresearch_tui.contract.protected import is_protected

_BY_PRODUCTS = (
    # Python
    "__pycache__ *.py[co] .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .benchmarks",
    ".coverage .coverage.* htmlcov *.egg-info .eggs .ipynb_checkpoints .dmypy.json",
    # Other tools
    ".cache .eslintcache *.tsbuildinfo .nyc_output .turbo .parcel-cache .gradle .zig-cache .ccls-cache",
    "**/node_modules/.cache **/node_modules/.vite *.gcda *.gcno *.profraw gmon.out perf.data nohup.out",
    "*.o *.class",
    # Systems and editors
    r".DS_Store ._* Thumbs.db .*.sw[a-p] *~ .#* \#*# .idea",
    # Agents
    ".aider* .claude .codex .cursor .gemini .opencode .pi .serena",
)


class Access(StrEnum):
    ALLOWED = "allowed"
    OUT_OF_SCOPE = "out_of_scope"
    OFF_LIMITS = "off_limits"
    PROTECTED = "protected"


class PathGuard:
    def __init__(self, contract: Contract) -> None:
        self._scope = compile_globs(map(_composed, contract.scope))
        self._off_limits = compile_globs(map(_composed, contract.off_limits))
        self._off_limits_globs = [glob.removeprefix("./").lstrip("/") for glob in contract.off_limits]

    def judge(self, path: str) -> Access:
        """The path is POSIX and relative to the project. One that ends in a slash is a folder."""
        path = _composed(posixpath.normpath(path)) + ("/" if path.endswith("/") else "")
        if is_protected(path):
            return Access.PROTECTED
        if path.partition("/")[0] in ("..", ""):
            return Access.OUT_OF_SCOPE
        if self._off_limits.match_file(path):
            return Access.OFF_LIMITS
        return Access.ALLOWED if self._scope.match_file(path) else Access.OUT_OF_SCOPE

    def forbids(self, path: str, *, with_contents: bool) -> str | None:
        """Why a command may not touch the path, as the rest of a sentence that starts with it.

        Being out of scope is no reason: commands write scratch files, and the diff is judged afterwards.
        """
        verdicts = {self.judge(path), self.judge(path + "/" if with_contents else path)}
        if Access.PROTECTED in verdicts:
            return "is protected"
        if is_by_product(path):
            return None
        if Access.OFF_LIMITS in verdicts:
            return "is off limits"
        depth = path.count("/") + 1
        if with_contents and any(
            fnmatchcase("/".join(glob.split("/")[:depth]), path) for glob in self._off_limits_globs
        ):
            return "holds files that are off limits"
        return None


def is_by_product(path: str) -> bool:
    """Whether a new, untracked file is one that tools leave behind, and so no part of an agent's change."""
    return _by_products().match_file(path)


@cache
def _by_products() -> GitIgnoreSpec:
    return compile_globs(" ".join(_BY_PRODUCTS).split())


def _composed(text: str) -> str:
    """macOS spells é as two characters in file names, and people type it as one."""
    return unicodedata.normalize("NFC", text)
