import gc
import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("tests.project")

from tests.project import Project  # noqa: E402

SHARED = (Path(__file__).resolve().parents[2] / "shared").resolve()
INHERITED = ("GIT_", "AUTORESEARCH_", "XDG_", "PYTHONDONTWRITEBYTECODE")


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """No test reads the developer's git settings or leaves worktrees in their cache."""
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
    )
    for name in [name for name in os.environ if name.startswith(INHERITED)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(home / ".gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "cache"))
    return home


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the folder ../shared beside the checkout")
    return SHARED


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


def pytest_collection_finish():
    """Thousands of modules are loaded by now, and scanning them again and again takes a twelfth of the time."""
    gc.freeze()
    gc.set_threshold(20_000)
