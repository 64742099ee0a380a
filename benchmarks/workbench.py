"""What the loop's benchmarks share: a throw-away project with its own git settings and cache."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.project import Project


@contextmanager
def scratch_project(extra_files=0):
    with tempfile.TemporaryDirectory(prefix="autoresearch-bench-") as name:
        home = Path(name).resolve()
        (home / "gitconfig").write_text(
            "[user]\nname = Bench\nemail = bench@example.invalid\n[gc]\nauto = 0\n"
        )
        os.environ.update(
            GIT_CONFIG_GLOBAL=str(home / "gitconfig"),
            GIT_CONFIG_NOSYSTEM="1",
            XDG_CACHE_HOME=str(home / "cache"),
        )
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        project = Project(home / "project")
        if extra_files:
            project.commit({f"src/{n // 100}/{n}.txt": f"file {n}\n" for n in range(extra_files)})
        yield project
