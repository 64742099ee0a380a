"""A project that is installed editable in the user's virtual environment is measured in the worktrees."""

import shutil
import subprocess
import venv

import pytest

from autoresearch_tui.workspace.repository import Repository
from tests.project import Project

CODE = (
    "import dependency\nfrom ._version import number\nCOST = {}\ndef main(): print(f'METRIC cost={{COST}}')\n"
)
FINDER = """\
import importlib.util, sys
MAPPING = {{'shapes': {path!r}}}
class Finder:
    def find_spec(name, path=None, target=None):
        if name in MAPPING:
            return importlib.util.spec_from_file_location(name, MAPPING[name] + '/__init__.py')
sys.meta_path.append(Finder)
"""


def installed(tmp_path, how="path", package="src/shapes", place=".venv"):
    """Leaves the files that installers do. The benchmark's own folder does not lead to the package."""
    project = Project(tmp_path / "my project")
    project.commit(
        {
            f"{package}/__init__.py": CODE.format(100),
            "bench/run.py": "import shapes\nshapes.main()\n",
            ".gitignore": "_version.py\n__pycache__\n.venv/\nvenv/\n",
        }
    )
    project.write({f"{package}/_version.py": "number = 1\n"})
    home, source = project.folder / place, project.folder / package
    venv.create(home, symlinks=True)
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "dependency.py").touch()
    if how == "path":
        (packages / "shapes.pth").write_text(str(source.parent))
    elif how == "finder":
        (packages / "__editable___shapes_finder.py").write_text(FINDER.format(path=str(source)))
        (packages / "__editable__.shapes.pth").write_text("import __editable___shapes_finder\n")
    else:
        (packages / "shapes").symlink_to(source)
    script = f"#!/bin/sh\n'''exec' \"{home}/bin/python\" \"$0\" \"$@\"\n' '''\nimport shapes\nshapes.main()\n"
    (home / "bin/shapes").write_text(script)
    (home / "bin/shapes").chmod(0o755)
    return project


def cheaper(package="src/shapes"):
    """Fails unless the agent's own Python sees the edit."""
    edit = f"sed -i.bak 's/= 100/= 9/' {package}/__init__.py && rm {package}/*.bak"
    return f"{edit} && shapes | grep -q cost=9"


@pytest.mark.parametrize(
    ("how", "package", "place", "bench"),
    [
        ("path", "src/shapes", ".venv", "python bench/run.py"),
        ("finder", "shapes", "venv", "venv/bin/python bench/run.py"),
        pytest.param("link", "shapes", ".venv", ". .venv/bin/activate; shapes", marks=pytest.mark.slow),
        pytest.param("path", "shapes", "../outside", "python .venv/bin/shapes", marks=pytest.mark.slow),
    ],
)
def test_the_worktrees_code_is_measured_and_the_environment_is_left_alone(
    tmp_path, monkeypatch, how, package, place, bench
):
    project = installed(tmp_path, how, package, place)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.setenv("VIRTUAL_ENV", str(project.folder / place))
    before = project.users_view()
    done = project.new("--check", "shapes", bench=bench, scope=f"{package}/").start(cheaper(package), 1)
    assert (project.outcomes()[-1], project.status()["best"]) == ("gain", 9)
    assert "Warning" not in done.stderr
    assert project.users_view() == before


@pytest.mark.slow
def test_finalize_measures_fresh_checkouts_with_the_packages_of_today(tmp_path):
    project = installed(tmp_path)
    project.new(bench="shapes", scope="src/").start(cheaper(), 1)
    (packages,) = project.folder.glob(".venv/lib/*/site-packages")
    (packages / "later.py").touch()
    assert "91" in project.run("finalize", "--yes").stdout
    home = Repository(project.folder).trees_folder
    (mirror,) = home.glob("packages-*")
    shutil.move(home / "one", home / "moved")
    code = "import later, shapes; print(shapes.__file__, later.__file__)"
    found = subprocess.check_output([home / "moved/.venv/bin/python", "-c", code], cwd="/", text=True)
    assert f"{home}/moved/src/shapes/__init__.py {mirror}" in found


@pytest.mark.slow
def test_plan_shares_the_environment_and_installs_nothing(tmp_path):
    project = installed(tmp_path)
    done = project.run("plan", "faster", "--yes", "--check", "shapes", "--recipe", "benchmark-time")
    assert "Set-up" not in done.stderr
    assert "Setting up" not in done.stderr
    assert "check passes even" not in done.stderr
