import gc
import os
from pathlib import Path

import hypothesis
import pytest

pytest.register_assert_rewrite("tests.project")

from tests.project import Project  # noqa: E402

SHARED = (Path(__file__).resolve().parents[2] / "shared").resolve()
INHERITED = ("GIT_", "AUTORESEARCH_", "XDG_", "PYTHONDONTWRITEBYTECODE")

# The same examples on every run, and no verdict that depends on how busy the machine is.
hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    suppress_health_check=[hypothesis.HealthCheck.too_slow, hypothesis.HealthCheck.function_scoped_fixture],
)
hypothesis.settings.load_profile("seeded")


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
    monkeypatch.setenv("XDG_STATE_HOME", str(home / "state"))
    monkeypatch.setattr("autoresearch_tui.redaction._known", None)  # As in a new process.
    return home


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the folder ../shared beside the checkout")
    return SHARED


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture
def github(tmp_path, private_home, monkeypatch):
    """A scripted GitHub, with the real `gh` first on PATH and pointed at it."""
    from tests.scripted_github import GH, ScriptedGitHub

    if not GH.exists():
        pytest.skip("needs gh in .gh-under-test/, which .ci/run installs")
    for name in [name for name in os.environ if name.startswith(("GH_", "GITHUB_"))]:
        monkeypatch.delenv(name)
    with ScriptedGitHub(tmp_path / "origin.git") as server:
        for name, value in server.environment(private_home).items():
            monkeypatch.setenv(name, value)
        yield server


def pytest_collection_finish():
    """Thousands of modules are loaded by now, and scanning them again and again takes a twelfth of the time."""
    gc.freeze()
    gc.set_threshold(20_000)
