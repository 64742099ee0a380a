"""What a worktree lacks, since it holds only committed files, and how it can be given that."""

import re
from dataclasses import replace
from pathlib import PurePosixPath

from autoresearch_tui.contract.protected import is_protected
from autoresearch_tui.workflows.plan.catalogue import Recipe
from autoresearch_tui.workflows.plan.languages import node, python
from autoresearch_tui.workflows.plan.languages.base import Prerequisite
from autoresearch_tui.workflows.plan.layout import CODE
from autoresearch_tui.workflows.plan.plan import Plan
from autoresearch_tui.workflows.plan.survey import ProjectSurvey

_DATA = re.compile(r"(?i)(?:^|[/_.-])(?:data(?:sets?)?|fixtures|corpus|samples|weights)(?:$|[/_.-])")
# What a run writes must stay in its worktree: through a link it would reach the user's files and the other side.
_MADE_HERE = re.compile(
    r"(?:^|/)(?:\.?venv|env|dist|build|out|outputs?|target|coverage|logs?|tmp|results?|runs)/"
)
_MOST_LINKS = 6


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
        path for path in linkable(survey) if (not installs if is_version_file(path) else _DATA.search(path))
    ]
    for path in data[:_MOST_LINKS]:
        name = PurePosixPath(path).name.removesuffix(".py")
        if survey.repository.git.ask("grep", "-qIF", "-e", name, "HEAD", "--", *_code(survey)) is not None:
            found.append(
                Prerequisite(f"The code names {path}, which git does not hold.", link=path.rstrip("/"))
            )
    return found


def linkable(survey: ProjectSurvey) -> list[str]:
    """Secrets stay behind. So does code, which through a link would import the rest of the user's checkout."""
    return [
        path
        for path in survey.left_behind
        if not (is_protected(path) or _MADE_HERE.search(path))
        and (not path.endswith(CODE) or is_version_file(path))
    ]


def is_version_file(path: str) -> bool:
    """Written by the build, and imported by the package."""
    return path.endswith("/_version.py")


def provided(plan: Plan, prerequisites: list[Prerequisite]) -> Plan:
    setup = " && ".join(each.setup for each in prerequisites if each.setup)
    return replace(plan, setup=setup, link=tuple(each.link for each in prerequisites if each.link))


def _code(survey: ProjectSurvey) -> list[str]:
    paths = [path for path in survey.layout.files if path.endswith(CODE)]
    return [survey.repository.from_root(path) for path in paths[:2000]]
