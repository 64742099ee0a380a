"""Reads a failed dry run's output for what would mend it."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from autoresearch_tui.text import counted
from autoresearch_tui.workflows.plan.plan import Plan
from autoresearch_tui.workflows.plan.prerequisites import (
    is_version_file,
    linkable,
    prerequisites_for,
    provided,
)
from autoresearch_tui.workflows.plan.survey import ProjectSurvey
from autoresearch_tui.workspace.shared_venv import VENV_NAMES

MISSING_PACKAGE = re.compile(
    r"No module named|Cannot find (?:module|package)|ERR_MODULE_NOT_FOUND|(?:Package|Distribution)NotFound"
    r"|command not found|: \d+: \S+: not found|fixture '\w+' not found"
)
_MANIFEST = re.compile(r"pyproject\.toml|setup\.(?:py|cfg)|tox\.ini|.*requirements.*\.txt")
_NOT_THERE = re.compile(
    r"No such file|ENOENT|[Nn]ot ?[Ff]ound|does not exist|cannot (?:open|find)", re.IGNORECASE
)
_PACKAGES = {
    "yaml": "PyYAML",
    "PIL": "pillow",
    "sklearn": "scikit-learn",
    "cv2": "opencv-python",
    "bs4": "beautifulsoup4",
}
_MOST_LEFT_OUT = 20


@dataclass(frozen=True)
class Remedy:
    label: str
    plan: Plan
    is_safe: bool
    """Whether it may be taken unasked. A guess at a package's name, or a weaker check, may not."""


def remedies(survey: ProjectSurvey, plan: Plan, output: str) -> list[Remedy]:
    complaints = "\n".join(line for line in output.splitlines() if _NOT_THERE.search(line))
    found = (
        *(_link(plan, path, is_safe=True) for path in _named(survey, plan, complaints)),
        *_installs(survey, plan, output),
        *_without_failing_tests(plan, output),
    )
    return [remedy for remedy in found if remedy.plan != plan] or _guessed_links(survey, plan, output)


def _guessed_links(survey: ProjectSurvey, plan: Plan, output: str) -> list[Remedy]:
    """A program may crash on a missing input without a word.

    What is executable or a folder is more likely built, and a build would write through the link.
    """
    named = _named(survey, plan, output)
    inputs = (path for path in named if not os.access(survey.layout.project / path, os.X_OK))
    return [_link(plan, path, is_safe=False) for path in inputs]


def _named(survey: ProjectSurvey, plan: Plan, text: str) -> Iterator[str]:
    for path in (path.rstrip("/") for path in linkable(survey)):
        name = re.escape(PurePosixPath(path).name)
        if path not in plan.link and re.search(rf"(?<![\w.-]){name}(?![\w-])", text):
            yield path


def _link(plan: Plan, path: str, *, is_safe: bool) -> Remedy:
    return Remedy(f"Link {path}, which git does not hold", replace(plan, link=(*plan.link, path)), is_safe)


def _installs(survey: ProjectSurvey, plan: Plan, output: str) -> Iterator[Remedy]:
    if not MISSING_PACKAGE.search(output):
        return
    layout = survey.layout
    modules = dict.fromkeys(re.findall(r"No module named '?([A-Za-z_]\w*)", output))
    own = {part for path in layout.files for part in path.removesuffix(".py").split("/")}
    declared = "\n".join(layout.text(path) for path in layout.files if _MANIFEST.fullmatch(path))
    declared = declared.lower().replace("-", "_")
    # Installing takes minutes, and cannot bring a module that the project never asks for.
    may_help = not modules or any(
        name in own or name == "pytest" or _PACKAGES.get(name, name).lower().replace("-", "_") in declared
        for name in modules
    )
    fresh = provided(
        plan, prerequisites_for(survey, plan.measure.recipe if plan.measure else None, fresh=True)
    )
    if fresh.setup and fresh.setup not in plan.setup:
        replaced = (*VENV_NAMES, "node_modules", *fresh.link)
        kept = (link for link in plan.link if link not in replaced and not is_version_file(link))
        yield Remedy(
            "Install what the project needs in each worktree",
            replace(fresh, link=(*fresh.link, *kept)),
            may_help,
        )
    elif "pip install" in plan.setup.rpartition("&&")[2]:
        for module in (name for name in modules if not name.startswith("_")):
            package = _PACKAGES.get(module, module)
            if module not in own and package not in plan.setup.split():
                yield Remedy(
                    f"Install the package {package} too",
                    replace(plan, setup=f"{plan.setup} {package}"),
                    False,
                )


def failing_tests(output: str) -> list[str]:
    """From pytest's summary."""
    summary = re.findall(
        r"^(?:\| )?(?:FAILED|ERROR) (\S+\.py(?:::[\w:]+(?:\[.*?\])?)?)(?: - |$)", output, re.MULTILINE
    )
    return list(dict.fromkeys(summary))


def leaving_out(tests: list[str], command: str) -> str:
    options = shlex.join(f"--deselect={name}" if "::" in name else f"--ignore={name}" for name in tests)
    return command.replace("-m pytest -q", f"-m pytest -q {options}".rstrip())


def _without_failing_tests(plan: Plan, output: str) -> Iterator[Remedy]:
    failing = failing_tests(output)
    if plan.measure and "-m pytest" in plan.check and 0 < len(failing) <= _MOST_LEFT_OUT:
        check, script = (leaving_out(failing, text) for text in (plan.check, plan.measure.script))
        yield Remedy(
            f"Leave out the {counted(len(failing), 'test')} that the unchanged code fails",
            replace(plan, check=check, measure=replace(plan.measure, script=script)),
            False,
        )
