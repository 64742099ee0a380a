import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.project import Project

BASICS = ("git", "sh", "bash", "cat", "grep", "mktemp", "rm", "xargs", "touch", "mkdir", "ln", "sleep", "wc")


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    """A PATH without any agent of the developer's, whose python3 is the one that runs the tests."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in BASICS:
        (folder / name).symlink_to(shutil.which(name))
    (folder / "python3").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    (folder / "python3").chmod(0o755)
    monkeypatch.setenv("PATH", os.fspath(folder))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    return folder


@pytest.fixture
def project_of(tmp_path):
    def make(files, subfolder="."):
        project = Project(tmp_path / "project", subfolder)
        for name in ("value.txt", "bench.sh", "other.txt"):
            Path(project.folder, name).unlink()
        project.commit(files)
        return project

    return make


@pytest.fixture
def costly(project_of):
    """Its benchmark prints the number in cost.sh, and its code needs nothing installed."""
    return project_of(
        {"cost.sh": "cost=100\n", "bench.sh": 'set -e\n. ./cost.sh\necho "METRIC cost=$cost"\n'}
    )
