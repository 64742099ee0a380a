"""The Context phase: what the project is made with, which agents are at hand, and a first commit if it has none."""

import os
import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from autoresearch_tui.agents.choice import ADAPTERS
from autoresearch_tui.contract.paths import is_by_product
from autoresearch_tui.contract.protected import is_protected
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.system.git import Git
from autoresearch_tui.text import counted, listed
from autoresearch_tui.workflows.plan.languages import compiled, node, python
from autoresearch_tui.workflows.plan.languages.base import Toolchain
from autoresearch_tui.workflows.plan.layout import SUFFIXES, Layout
from autoresearch_tui.workspace.our_files import is_our_file
from autoresearch_tui.workspace.repository import SUBMODULE_MODE, Repository
from autoresearch_tui.workspace.tree import Tree

_LANGUAGES = {
    "python": (python.detect, None),
    "node": (node.detect, None),
    "rust": (compiled.detect_rust, "Cargo.toml"),
    "go": (compiled.detect_go, "go.mod"),
}
_INTERPRETERS = {".py": "python3", ".js": "node", ".mjs": "node", ".cjs": "node", ".sh": "bash"}
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_ONLY_DEFINES = re.compile(r"\bdef (?:test|time)_|^\s*(?:module\.exports|export )", re.MULTILINE)
_LEFT_OUT = (".git", "node_modules", ".venv", "venv", "target", "__pycache__")
_MOST_FILES = 20_000


@dataclass(frozen=True)
class ProjectSurvey:
    repository: Repository
    layout: Layout
    toolchains: list[Toolchain]
    """The language with the most source files comes first."""
    facts: dict[str, str]
    benchmarks: list[str]
    agents: list[str]
    uncommitted: list[str]
    left_behind: list[str]
    """Ignored or untracked, so not in a worktree. A folder ends in a slash."""
    has_submodules: bool
    make_test: str
    """The command, if the Makefile has a target for tests."""

    def toolchain(self, language: str | None) -> Toolchain | None:
        """Of this language, or with None of the main one."""
        return next((found for found in self.toolchains if language in (None, found.language)), None)

    def check(self, language: str | None) -> str:
        """The language's own tests; failing those, the Makefile's; failing that, a command that compiles."""
        found = self.toolchain(language)
        return found.check if found and (found.runner or not self.make_test) else self.make_test

    def findings(self) -> dict[str, str]:
        def size(language: str) -> str:
            return counted(len(self.layout.playing("source", SUFFIXES[language])), "source file")

        suffixes = sorted({PurePosixPath(path).suffix for path in self.layout.playing("source")})
        found = {
            "Languages": [f"{each.language.title()} ({size(each.language)})" for each in self.toolchains]
            or [f"*{suffix}" for suffix in suffixes],
            "Test runner": [each.runner for each in self.toolchains if each.runner] or [self.make_test],
            "Linter": [each.linter for each in self.toolchains],
            "Benchmarks": self.benchmarks,
            "Agents": self.agents,
        }
        return {
            label: listed(filter(None, names), 2 if label == "Benchmarks" else 5) or "none found"
            for label, names in found.items()
        }


def survey(files: SessionFiles) -> ProjectSurvey:
    """Only reads. An agent counts as installed if it is on the PATH, and is not run."""
    repository = Repository(files.project)
    modes = repository.modes(repository.head())
    if not modes:
        raise UserError(
            f"No file under {files.project} is committed.", "Commit the project, then plan again."
        )
    layout = Layout(files.project, (path for path in modes if not is_our_file(path)))
    sizes = {name: len(layout.playing("source", suffixes)) for name, suffixes in SUFFIXES.items()}
    toolchains = [
        detect(layout)
        for name, (detect, manifest) in sorted(_LANGUAGES.items(), key=lambda item: -sizes[item[0]])
        if sizes[name] and (manifest is None or manifest in layout)
    ]
    facts = {name: text for found in reversed(toolchains) for name, text in found.facts.items()}
    scripts = _benchmark_scripts(layout, has_pytest_recipe="python_benchmarks" in facts)
    for command, text in scripts.items():
        facts.setdefault("metric_bench" if "METRIC " in text else "bench", command)
    if any_bench := facts.get("metric_bench") or facts.get("bench"):
        facts["any_bench"] = any_bench
    status = Tree(repository, repository.root, repository.git_folder).status(whole_folders=True)

    def in_project(paths: list[str]) -> list[str]:
        seen = (repository.in_project(path) + "/" * path.endswith("/") for path in paths)
        inside = (path for path in seen if not path.startswith(("../", "./")))
        return [path for path in inside if not (is_our_file(path) or is_by_product(path))]

    return ProjectSurvey(
        repository,
        layout,
        toolchains,
        facts,
        [*scripts, *(name for found in toolchains for name in found.benchmarks)],
        [name for name in ADAPTERS if shutil.which(name)],
        in_project([*status.modified, *status.untracked]),
        in_project([*status.ignored, *status.untracked]),
        SUBMODULE_MODE in modes.values(),
        _make_command(layout, "test", "tests", "check"),
    )


def _make_command(layout: Layout, *targets: str) -> str:
    """For the first of these targets that has a rule."""
    text = layout.text(next((name for name in _MAKEFILES if name in layout), ""))
    ruled = " ".join(re.findall(r"^([^\s#:=][^\n#:=]*):(?!:*=)", text, re.MULTILINE)).split()
    return next((f"make {target}" for target in targets if target in ruled), "")


def _benchmark_scripts(layout: Layout, *, has_pytest_recipe: bool) -> dict[str, str]:
    """The text of each, by the command that runs it. The likeliest comes first."""
    scripts = {}
    for path in sorted(layout.playing("benchmarks", tuple(_INTERPRETERS)), key=_unlikelihood)[:20]:
        text, pure = layout.text(path), PurePosixPath(path)
        is_helper = pure.stem in ("__init__", "conftest") or _ONLY_DEFINES.search(text)
        # The recipe for pytest-benchmark runs the same benchmarks, with shorter rounds.
        is_wrapper = has_pytest_recipe and "pytest" in text and "--benchmark-" in text
        if text.strip() and ("METRIC " in text or not (is_helper or is_wrapper)):
            scripts[shlex.join([_INTERPRETERS[pure.suffix], path if path[0] != "-" else f"./{path}"])] = text
    if command := _make_command(layout, "bench", "benchmark", "benchmarks"):
        scripts[command] = ""
    return scripts


def _unlikelihood(path: str) -> tuple[bool, int]:
    return not re.match("bench|run|main|__main|index", PurePosixPath(path).name), len(path)


def files_to_commit(project: Path) -> int:
    """About how many. Zero if it has a history, or is too much to be one project."""
    try:
        repository = Repository(project)
        if repository.find("HEAD") or repository.root != project:
            return 0
    except UserError:
        pass
    count = 0
    for _, folders, names in os.walk(project):
        folders[:] = [name for name in folders if name not in _LEFT_OUT]
        if (count := count + len(names)) > _MOST_FILES:
            return 0
    return 0 if Path.home().is_relative_to(project) else count


def make_first_commit(project: Path) -> None:
    """Leaves out what is ignored, installed or built, and secrets."""
    git = Git(project)
    git.run("init", "-q")
    found = git.paths(
        "ls-files", "-z", "--others", "--exclude-standard", *(f"-x{name}/" for name in _LEFT_OUT)
    )
    paths = [path for path in found if not (is_protected(path) or is_by_product(path) or path.endswith("/"))]
    git.run("update-index", "--add", "-z", "--stdin", stdin="".join(f"{path}\0" for path in paths))
    message = "Start from the files as they are"
    Repository(project).committer.run("commit", "-q", "--no-gpg-sign", "-m", message)
