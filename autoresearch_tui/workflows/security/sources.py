"""The project's own files, and the text in them that tells a scanner to look away."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from autoresearch_tui.files import SESSION_FOLDER, decode_typed, folders_up_to_repository
from autoresearch_tui.system.git import Git

TEST_GLOBS = (
    *(f"**/{folder}/**" for folder in ("test", "tests", "__tests__", "spec", "testdata")),
    *("test_*", "*_test.*", "*.test.*", "*.spec.*", "tests.py", "conftest.py"),
)
_NOT_THEIRS = frozenset({SESSION_FOLDER, ".git", "node_modules", "site-packages"})
_PYTHON_SCRIPT = re.compile(rb"#!.*\b(?:python|uv run)")
_LARGEST_SOURCE = 8 << 20
_MARKERS = (
    r"#\s*(?:nosec|noqa)|\bno(?:sec|sem(?:grep)?|sonar|lint\w*|pmd)\b",
    r"\b(?:eslint|tslint|oxlint|pylint|rubocop|ruff|flake8|hadolint|shellcheck|devskim|biome|deno-lint|lint"
    r"|tfsec|trivy|checkov|bearer|zizmor|gosec|phpcs|psalm|cppcheck|flawfinder|njsscan|kics-scan|snyk|deepcode)"
    r"[\s:-]+(?:disable|ignore|skip|suppress|noqa|file-ignore)",
    r"/\*\s*eslint\s|\b(?:lgtm|codeql)\s*\[|\bgitleaks:allow|\bpragma:\s*(?:allow|white)list|\bskipcq\b",
    r"@Suppress\w*|SuppressMessage|#pragma\s+warning\s+disable|#!?\[(?:allow|expect)\(",
    # Nothing about the hash changes but what bandit says of it.
    r"\busedforsecurity\b",
)
SILENCER = re.compile("|".join(_MARKERS), re.IGNORECASE)


def repository_root(project: Path) -> Path | None:
    top = folders_up_to_repository(project)[-1]
    return top if os.path.lexists(top / ".git") else None


def project_files(project: Path, *, committed_only: bool = False) -> list[str]:
    """Regular files, without those that git ignores and without installed dependencies."""
    if repository_root(project):
        git = Git(project)
        tracked = git.paths("ls-files", "-z")
        others = [] if committed_only else git.paths("ls-files", "-z", "--others", "--exclude-standard")
    else:
        tracked, others = [], list(_walk(project))
    names = {*tracked, *(name for name in others if _is_theirs(project, Path(name)))}
    return sorted(name for name in names if is_regular(project / name) and not is_session_file(name))


def is_session_file(name: str) -> bool:
    return name.startswith(f"{SESSION_FOLDER}/")


def is_regular(path: Path) -> bool:
    return os.path.isfile(path) and not path.is_symlink()  # noqa: PTH113 - unlike Path.is_file, never raises


def is_python(path: Path) -> bool:
    if path.suffix:
        return path.suffix.lower() in (".py", ".pyw", ".wsgi")
    try:
        with path.open("rb") as file:
            return bool(_PYTHON_SCRIPT.match(file.readline(200)))
    except OSError:
        return False


def source_lines(project: Path, name: str) -> list[str]:
    """Empty for anything but a readable file inside the project."""
    path = project / name
    try:
        inside = path.resolve().is_relative_to(project.resolve())
        if inside and is_regular(path) and path.stat().st_size <= _LARGEST_SOURCE:
            return decode_typed(path.read_bytes()).split("\n")
    except (OSError, ValueError, RuntimeError):
        pass
    return []


def _is_theirs(project: Path, path: Path) -> bool:
    return _NOT_THEIRS.isdisjoint(path.parts) and not any(
        (project / folder / "pyvenv.cfg").exists() for folder in path.parents[:-1]
    )


def _walk(project: Path) -> Iterator[str]:
    for folder, folders, names in os.walk(project):
        folders[:] = [name for name in folders if name not in _NOT_THEIRS]
        yield from (Path(folder, name).relative_to(project).as_posix() for name in names)
