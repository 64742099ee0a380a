"""Python projects: their tests and tools, and an environment for the worktrees."""

import configparser
import re
import shlex
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from autoresearch_tui.system import process
from autoresearch_tui.workflows.plan.languages.base import Prerequisite, Toolchain
from autoresearch_tui.workflows.plan.layout import Layout, strings, table
from autoresearch_tui.workspace.repository import Repository
from autoresearch_tui.workspace.shared_venv import VENV_NAMES, SharedVenv

_CONFIGS = ("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", ".flake8", "ruff.toml", ".ruff.toml")
_TEST_GROUPS = ("test", "tests", "testing", "dev")
_TEST_REQUIREMENTS = re.compile(r"(?:requirements[-_/.](?:tests?|testing)|tests?[-_/]requirements)\.txt")
_DEV_REQUIREMENTS = re.compile(r"(?:requirements[-_/.]dev|dev[-_]requirements)\.txt")
_PLUGIN_OPTIONS = {
    "--cov": "pytest-cov",
    "--benchmark-": "pytest-benchmark",
    "--numprocesses": "pytest-xdist",
}
_TEST_HELPER = re.compile(r"(?i)pytest|hypothesis|mock|freezegun|time.machine|responses|faker|syrupy")
_LIST_INSTALLED = "import importlib.metadata as m; print(*(d.metadata['Name'] for d in m.distributions()))"


def detect(layout: Layout) -> Toolchain:
    config = "\n".join(map(layout.text, _CONFIGS))
    sources, tests = layout.playing("source", (".py",)), layout.playing("tests", (".py",))
    in_src = any(path.startswith("src/") for path in sources) and "src/__init__.py" not in layout
    # An editable install leads to the user's checkout. The path comes before it.
    found = Toolchain("python", preamble=f'export PYTHONPATH="$PWD{"/src" * in_src}"')
    facts = found.facts
    packages = _importable(sources, "src/" * in_src)
    if packages:
        facts["python_package"] = packages[0]
    timed = _timed_tests(layout)
    if tests:
        found.runner = "pytest"  # It runs unittest's tests too.
        named = [path for path in tests if PurePosixPath(path).name in ("test.py", "tests.py")]
        # Benchmarks among the tests would repeat themselves for seconds each.
        once = ["--benchmark-disable"] * bool(timed)
        arguments = shlex.join(["-m", "pytest", "-q", *once, *(named if named == tests else [])])
        facts["python_test"] = f"python3 {arguments}"
        facts["python_test_arguments"] = arguments + " --no-cov" * ("--cov" in config)
        facts["python_covered"] = ",".join(packages) or "."
        found.check = "PYTHONPATH=src " * in_src + facts["python_test"]
    else:
        found.check = "git ls-files -z '*.py' | xargs -0 python3 -m py_compile"
    if timed:
        facts["python_benchmarks"] = shlex.join(timed)
        found.benchmarks.append("pytest-benchmark")
    if "[tool.ruff" in config or "ruff.toml" in layout or ".ruff.toml" in layout:
        found.linter = "ruff"
    elif "[flake8]" in config:
        found.linter = facts["flake8"] = "flake8"
    if _is_package(layout):
        facts["python_wheel"] = "python3 -m pip wheel -q --no-deps"
    if "train.py" in layout:
        facts["train"] = "python3 train.py"
    return found


def provide(
    layout: Layout, tools: Sequence[str], *, with_project: bool, fresh: bool = False
) -> list[Prerequisite]:
    """The cheapest environment that has the tools, and the project's needs: the user's own, or a new one."""
    requirements, arguments = _needs(layout, with_dev=fresh) if with_project else ([], [])
    if with_project and layout.playing("tests", (".py",)):
        config = "\n".join(map(layout.text, _CONFIGS))
        tools = [*tools, "pytest", *(plugin for flag, plugin in _PLUGIN_OPTIONS.items() if flag in config)]
        tools += ["pytest-benchmark"] * bool(_timed_tests(layout))
    compiled = with_project and bool(layout.playing("source", (".c", ".pyx", ".cpp")))
    own = next((name for name in VENV_NAMES if (layout.project / name / "pyvenv.cfg").exists()), "")
    editable = SharedVenv.find(Repository(layout.project))
    if editable and not fresh and (shared := _with_tools(editable.folder, tools)):
        return [shared]
    if own and not (fresh or editable or _lacking(str(layout.project / own / "bin/python3"), tools)):
        return [Prerequisite(f"Your virtual environment {own} is shared with the worktrees.", link=own)]
    if not (fresh or compiled or editable or _lacking("python3", [*tools, *requirements])):
        return []
    wanted = shlex.join([*arguments, *dict.fromkeys(tools)])
    if shutil.which("uv"):
        setup = f"uv venv -q --seed --allow-existing .venv && uv pip install -p .venv {wanted}"
    else:
        setup = (
            f"python3 -m venv .venv && .venv/bin/python3 -m pip install --disable-pip-version-check {wanted}"
        )
    return [Prerequisite("Each worktree gets a virtual environment of its own.", setup)] if wanted else []


def _with_tools(venv: Path, tools: Sequence[str]) -> Prerequisite | None:
    """The loop shares this environment by itself. What it lacks is installed in the worktrees, if it can be."""
    why = f"Your virtual environment {venv.name} is shared with the worktrees."
    lacking = _lacking(str(venv / "bin/python"), [*tools, "pip"])
    if not (wanted := shlex.join(name for name in lacking if name != "pip")):
        return Prerequisite(why)
    why += f" Each adds {wanted}, outside your environment."
    if "pip" not in lacking:
        return Prerequisite(why, f"python3 -m pip install --disable-pip-version-check {wanted}")
    return Prerequisite(why, f"uv pip install {wanted}") if shutil.which("uv") else None


def _timed_tests(layout: Layout) -> list[str]:
    candidates = (*layout.playing("tests", (".py",)), *layout.playing("benchmarks", (".py",)))
    return [path for path in candidates if re.search(r"def test\w*\([^)]*\bbenchmark\b", layout.text(path))]


def _is_package(layout: Layout) -> bool:
    return "setup.py" in layout or "build-system" in layout.data("pyproject.toml")


def _importable(sources: list[str], root: str) -> list[str]:
    """The top-level packages, the largest first; failing those, the modules."""
    inside = [path.removeprefix(root) for path in sources if path.startswith(root)]
    packages = [path.removesuffix("/__init__.py") for path in inside if path.endswith("/__init__.py")]
    packages = [name for name in packages if name.isidentifier()]
    packages.sort(key=lambda name: -sum(path.startswith(f"{name}/") for path in inside))
    return packages or [name for path in inside if (name := path.removesuffix(".py")).isidentifier()]


def _needs(layout: Layout, *, with_dev: bool) -> tuple[list[str], list[str]]:
    """What the project and its tests require, and pip's arguments for that.

    A list for development is mostly linters and builders of documents, which are slow to install.
    """
    manifest = layout.data("pyproject.toml")
    requirements = strings(table(manifest, "project").get("dependencies"))
    extras = {
        **{
            name: _lines(text)
            for name, text in _section(layout, "setup.cfg", "options.extras_require").items()
        },
        **table(manifest, "project", "optional-dependencies"),
    }
    groups = table(manifest, "dependency-groups")
    files = [path for path in layout.files if _TEST_REQUIREMENTS.fullmatch(path)]
    name = next((name for name in _TEST_GROUPS if name in extras or name in groups), "")
    dev_files = [path for path in layout.files if _DEV_REQUIREMENTS.fullmatch(path) and not (name or files)]
    helpers = []
    if name in ("dev", "") and not with_dev:
        for_dev = [*strings(extras.get(name)), *_group(groups, name)]
        for_dev += [line for path in dev_files for line in _lines(layout.text(path))]
        name, helpers = "", [line for line in for_dev if _TEST_HELPER.match(line) and not files]
    else:
        files += dev_files
    if "requirements.txt" in layout and not _is_package(layout):
        files.insert(0, "requirements.txt")
    as_extra = name in extras and _is_package(layout)
    loose = [] if as_extra else strings(extras.get(name)) or _group(groups, name) or helpers
    if not (name or files or loose):
        listed = _lines(_section(layout, "tox.ini", "testenv").get("deps", ""))
        loose = [line for line in listed if re.fullmatch(r"\w[\w.\[\]<>=~!, -]*", line)]
    arguments = ["-e", f".[{name}]" if as_extra else "."] if _is_package(layout) else list(requirements)
    arguments += [*loose, *(word for path in files for word in ("-r", path))]
    in_files = [line for path in files for line in _lines(layout.text(path))]
    return [*requirements, *(strings(extras[name]) if as_extra else loose), *in_files], arguments


def _group(groups: dict[str, object], name: str) -> list[str]:
    entries = groups.get(name)
    others = {key: value for key, value in groups.items() if key != name}
    included = [table(entry).get("include-group") for entry in entries] if isinstance(entries, list) else []
    return [*strings(entries), *(line for other in strings(included) for line in _group(others, other))]


def _section(layout: Layout, path: str, name: str) -> dict[str, str]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(layout.text(path))
        return dict(parser[name])
    except (configparser.Error, KeyError):
        return {}


def _lines(text: str) -> list[str]:
    return [line for raw in text.splitlines() if (line := raw.partition("#")[0].strip())]


def _lacking(python: str, requirements: Iterable[str]) -> list[str]:
    """By name alone. One that holds only on some platforms is passed over."""
    names = (re.match(r"\w[\w.-]*", line) for line in requirements if ";" not in line)
    wanted = {_normal(name[0]): name.string for name in names if name}
    if not wanted:
        return []
    listing = process.run([python, "-IB", "-c", _LIST_INSTALLED], cwd=Path("/"), timeout=30)
    installed = set(map(_normal, listing.stdout.split() if listing.ok else ()))
    return [line for name, line in wanted.items() if name not in installed]


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
