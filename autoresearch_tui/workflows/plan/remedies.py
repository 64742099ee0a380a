"""What would mend a dry run: a lack in the worktree, a failure in its output, or a flaky check."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from autoresearch_tui.contract.protected import is_protected
from autoresearch_tui.text import counted
from autoresearch_tui.workflows.plan.catalogue import Recipe
from autoresearch_tui.workflows.plan.languages import node, python
from autoresearch_tui.workflows.plan.languages.base import Prerequisite
from autoresearch_tui.workflows.plan.layout import CODE
from autoresearch_tui.workflows.plan.numbers import in_shell
from autoresearch_tui.workflows.plan.plan import Plan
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
_DATA = re.compile(r"(?i)(?:^|[/_.-])(?:data(?:sets?)?|fixtures|corpus|samples|weights)(?:$|[/_.-])")
# What a run writes must stay in its worktree: through a link it would reach the user's files and the other side.
_MADE_HERE = re.compile(
    r"(?:^|/)(?:\.?venv|env|dist|build|out|outputs?|target|coverage|logs?|tmp|results?|runs)/"
)
_MOST_LINKS = 6
TRIES = 3
_RETRYING = f"for try in {' '.join(map(str, range(1, TRIES + 1)))}; do "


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
    for path in (path.rstrip("/") for path in _linkable(survey)):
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
        kept = (link for link in plan.link if link not in replaced and not _is_version_file(link))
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


def _failing_tests(output: str) -> list[str]:
    """From pytest's summary."""
    summary = re.findall(
        r"^(?:\| )?(?:FAILED|ERROR) (\S+\.py(?:::[\w:]+(?:\[.*?\])?)?)(?: - |$)", output, re.MULTILINE
    )
    return list(dict.fromkeys(summary))


def _leaving_out(tests: list[str], command: str) -> str:
    options = shlex.join(f"--deselect={name}" if "::" in name else f"--ignore={name}" for name in tests)
    return command.replace("-m pytest -q", f"-m pytest -q {options}".rstrip())


def _without_failing_tests(plan: Plan, output: str) -> Iterator[Remedy]:
    failing = _failing_tests(output)
    if plan.measure and "-m pytest" in plan.check and 0 < len(failing) <= _MOST_LEFT_OUT:
        check, script = (_leaving_out(failing, text) for text in (plan.check, plan.measure.script))
        yield Remedy(
            f"Leave out the {counted(len(failing), 'test')} that the unchanged code fails",
            replace(plan, check=check, measure=replace(plan.measure, script=script)),
            False,
        )


def prerequisites_for(
    survey: ProjectSurvey, recipe: Recipe | None, *, fresh: bool = False
) -> list[Prerequisite]:
    """`fresh` passes over the environments that the user has."""
    if recipe and recipe.kind.edits == "prose":
        return []
    main = survey.toolchain(recipe.language if recipe else None)
    language = main and main.language
    pip, npm = (recipe.pip, recipe.npm) if recipe else ((), ())
    found = []
    if survey.has_submodules:
        found.append(Prerequisite("The submodules are fetched.", "git submodule update --init --recursive"))
    if language == "python" or pip:
        found += python.provide(survey.layout, pip, with_project=language == "python", fresh=fresh)
    if language == "node":
        found += node.provide(survey.layout, npm, fresh=fresh)
    # Installing a package writes its version file, which through a link would be the user's.
    installs = any(" -e " in each.setup for each in found)
    data = [
        path for path in _linkable(survey) if (not installs if _is_version_file(path) else _DATA.search(path))
    ]
    for path in data[:_MOST_LINKS]:
        name = PurePosixPath(path).name.removesuffix(".py")
        if survey.repository.git.ask("grep", "-qIF", "-e", name, "HEAD", "--", *_code(survey)) is not None:
            found.append(
                Prerequisite(f"The code names {path}, which git does not hold.", link=path.rstrip("/"))
            )
    return found


def _linkable(survey: ProjectSurvey) -> list[str]:
    """Secrets stay behind. So does code, which through a link would import the rest of the user's checkout."""
    return [
        path
        for path in survey.left_behind
        if not (is_protected(path) or _MADE_HERE.search(path))
        and (not path.endswith(CODE) or _is_version_file(path))
    ]


def _is_version_file(path: str) -> bool:
    """Written by the build, and imported by the package."""
    return path.endswith("/_version.py")


def provided(plan: Plan, prerequisites: list[Prerequisite]) -> Plan:
    setup = " && ".join(each.setup for each in prerequisites if each.setup)
    return replace(plan, setup=setup, link=tuple(each.link for each in prerequisites if each.link))


def _code(survey: ProjectSurvey) -> list[str]:
    paths = [path for path in survey.layout.files if path.endswith(CODE)]
    return [survey.repository.from_root(path) for path in paths[:2000]]


class FlakyTest(Exception):
    """The check or benchmark failed with this output, and then passed."""

    def __init__(self, output: str) -> None:
        super().__init__()
        self.output = output


def is_retried(check: str) -> bool:
    return check.startswith(_RETRYING)


def can_mend_check(plan: Plan, output: str) -> bool:
    return not (is_retried(plan.check) or MISSING_PACKAGE.search(output))


def can_mend_benchmark(plan: Plan, output: str) -> bool:
    """Whether it failed in tests that it can leave out."""
    new = set(_failing_tests(output)).difference(plan.flaky_tests)
    return bool(new and plan.measure and "-m pytest -q" in plan.measure.script)


def with_retries(plan: Plan, output: str) -> Plan:
    """The check keeps every test. A benchmark cannot retry, so one that runs the tests leaves the flaky ones out."""
    assert plan.measure is not None
    tests = _failing_tests(output)
    check = plan.check
    if check and not is_retried(check):
        command = in_shell(check) if set(check) & set(";&|#\n") else check
        check = f"{_RETRYING}{command} && exit; done; exit 1"
    return replace(
        plan,
        check=check,
        measure=replace(plan.measure, script=_leaving_out(tests, plan.measure.script)),
        flaky_tests=tuple(dict.fromkeys((*plan.flaky_tests, *tests))),
    )
