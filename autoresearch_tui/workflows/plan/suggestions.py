"""The Metric phase: the recipes that suit this project, the best fit for the goal first."""

import re
import shlex
import shutil
from collections.abc import Mapping
from dataclasses import dataclass

from autoresearch_tui.errors import UserError
from autoresearch_tui.metric import Direction
from autoresearch_tui.readings.names import suggested_direction
from autoresearch_tui.text import listed, one_line
from autoresearch_tui.workflows.plan.catalogue import (
    Edits,
    GoalKind,
    Recipe,
    RecipeQuestion,
    fill,
    load_catalogue,
)
from autoresearch_tui.workflows.plan.layout import CODE, PROSE, SUFFIXES
from autoresearch_tui.workflows.plan.plan import Measure, whole_script
from autoresearch_tui.workflows.plan.scope import Scope, suggest_scope
from autoresearch_tui.workflows.plan.survey import ProjectSurvey

_PRINTED_METRIC = re.compile(r"METRIC ([^\W\d][\w.]*)=.*")
_CLEAR_FIT = 5


@dataclass(frozen=True)
class Suggestion:
    recipe: Recipe
    about: str
    fit: int
    scope: Scope
    """The user's, unless this metric is moved by other files than those."""
    facts: dict[str, str]
    questions: dict[str, RecipeQuestion]
    lacks: str
    """A tool that no set-up can supply, and how to install it."""

    def measure(self, survey: ProjectSurvey, answers: Mapping[str, str]) -> Measure:
        recipe = self.recipe
        if self.lacks:
            raise UserError(self.lacks)
        usual = {name: question.example for name, question in self.questions.items() if question.default}
        facts = {
            **self.facts,
            **usual,
            **{name: text.strip() for name, text in answers.items() if text.strip()},
        }
        for name, question in self.questions.items():
            if name not in facts:
                raise UserError(
                    f"{recipe.kind.title} needs an answer.", f"{question.ask}, such as {question.example}"
                )
        body = fill(recipe.script, facts).strip()
        if recipe.silencer and (sources := facts.get("sources")):
            body += (
                f"\nmeasure occurrences silenced --pattern {shlex.quote(recipe.silencer)} --files {sources}"
            )
        script = whole_script(body, preambles(survey))
        if recipe.prints_its_own:
            printed = _PRINTED_METRIC.search(survey.layout.text(shlex.split(body)[-1].removeprefix("./")))
            stated = printed and re.search(r"direction=(lower|higher)", printed[0])
            name = printed[1] if printed else ""
            return Measure(
                script, name, "", Direction(stated[1]) if stated else suggested_direction(name), recipe
            )
        guardrails = {"silenced": 0.0} if "occurrences silenced" in body else {}
        unit = recipe.unit or recipe.kind.unit
        untimed = recipe.untimed and whole_script(fill(recipe.untimed, facts), preambles(survey))
        return Measure(script, recipe.metric or "", unit, recipe.kind.direction, recipe, guardrails, untimed)


def preambles(survey: ProjectSurvey) -> list[str]:
    return [found.preamble for found in survey.toolchains if found.preamble]


def wanted_kind(goal: str) -> GoalKind | None:
    """What the goal plainly asks for, whether or not this project has a recipe for it."""
    kind = max(load_catalogue().kinds.values(), key=lambda kind: kind.fit(goal))
    return kind if kind.fit(goal) >= _CLEAR_FIT else None


def suggest_metrics(survey: ProjectSurvey, goal: str, scope: Scope) -> list[Suggestion]:
    layout, catalogue = survey.layout, load_catalogue()
    roles = {layout.roles[path] for path in scope.files(layout)}
    scopes: dict[Edits, Scope] = {}
    for edits in ("source", "tests", "prose"):
        fits = edits in roles or (edits == "source" and not roles & {"tests", "prose"})
        scopes[edits] = scope if fits else suggest_scope(layout, edits)
    languages = [None, *(found.language for found in survey.toolchains)]
    facts = {
        (edits, language): _facts(survey, scopes[edits], language)
        for edits in scopes
        for language in languages
    }
    suggestions = []
    for recipe in catalogue.recipes.values():
        known = facts.get((recipe.kind.edits, recipe.language))
        if known is None or not {*recipe.blanks} <= {*known, *catalogue.questions}:
            continue
        questions = {name: catalogue.questions[name] for name in recipe.blanks if name not in known}
        missing = (
            f"Needs {name}: `{how}`." for name, how in recipe.programs.items() if not shutil.which(name)
        )
        about, fit = fill(recipe.about, known), recipe.kind.fit(goal)
        suggestions.append(
            Suggestion(recipe, about, fit, scopes[recipe.kind.edits], known, questions, next(missing, ""))
        )

    def rank(each: Suggestion) -> tuple[int, bool, int]:
        is_minor = languages.index(each.recipe.language) > 1
        return -each.fit, bool(each.lacks or each.questions), is_minor

    return sorted(suggestions, key=rank)


def named(suggestions: list[Suggestion], name: str) -> Suggestion:
    for suggestion in suggestions:
        if suggestion.recipe.name == name:
            return suggestion
    known = name in load_catalogue().recipes
    raise UserError(
        f"The recipe {name} does not apply to this project."
        if known
        else f"There is no recipe `{one_line(name, 60)}`.",
        f"These apply: {listed((each.recipe.name for each in suggestions), 40)}.",
    )


def _facts(survey: ProjectSurvey, scope: Scope, language: str | None) -> dict[str, str]:
    suffixes = {
        "sources": SUFFIXES[language] if language else CODE,
        "prose": PROSE,
        "typescript": (".ts", ".tsx"),
    }
    specs = {name: scope.pathspecs(survey.layout, endings) for name, endings in suffixes.items()}
    return {**survey.facts, **{name: text for name, text in specs.items() if text}}
