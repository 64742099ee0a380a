"""The built wheel, used outside the checkout in a real terminal."""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.terminal import Terminal

CHECKOUT = Path(__file__).resolve().parents[1]


@pytest.fixture
def program(tmp_path):
    """Installs the wheel in an environment that borrows only its dependencies from this one."""
    build = [
        sys.executable,
        "-m",
        "hatchling",
        "build",
        "--target",
        "wheel",
        "--directory",
        tmp_path / "dist",
    ]
    subprocess.run(build, cwd=CHECKOUT, check=True, capture_output=True)
    home = tmp_path / "venv"
    venv.create(home, symlinks=True)
    install = [
        "--python",
        home / "bin/python",
        "install",
        "--no-deps",
        "--no-index",
        *tmp_path.glob("dist/*.whl"),
    ]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return home / "bin/autoresearch-tui"


@pytest.mark.slow
def test_the_installed_app_starts_pauses_resumes_and_quits(program, project):
    agent = project.script(
        "sleep 0.3; echo $(($(cat value.txt) - 1)) > value.txt; echo step $AUTORESEARCH_RUN"
    )
    with project.new("--agent-cmd", agent).files.settings.open("a") as settings:
        settings.write("unbounded = true\n")
    with Terminal([program], cwd=project.folder) as terminal:
        terminal.wait_for("start")
        assert not project.files.log.exists()
        terminal.press("s")
        terminal.wait_for("step 2")
        terminal.wait_for("System Health Status")
        terminal.press("p")
        terminal.wait_until(lambda: '"paused"' in project.files.live.read_text())
        runs = project.status()["runs"]
        assert project.status()["state"] == "paused"
        terminal.press("p")
        terminal.wait_for(f"step {runs + 2}")
        terminal.press("q")
        terminal.wait_for("Stop the loop and quit?")
        terminal.press("y")
        assert terminal.wait_for_exit() == 0
    assert (project.stop()["rule"], project.status()["best"]) == ("quit", int(project.best()))
