"""Asks an agent for a draft of the plan. The draft is only a wish: it passes the same checks as typed text would."""

import json
import re
from collections.abc import Callable
from dataclasses import replace

from pydantic import BaseModel, ValidationError

from autoresearch_tui.agents.base import AgentFailed, Question
from autoresearch_tui.agents.choice import choose_text_agent
from autoresearch_tui.callbacks import never
from autoresearch_tui.contract.protected import is_protected
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.metric import Direction
from autoresearch_tui.readings.names import suggested_direction
from autoresearch_tui.text import one_line
from autoresearch_tui.workflows.plan import numbers
from autoresearch_tui.workflows.plan.plan import Measure, whole_script
from autoresearch_tui.workflows.plan.planner import Planner, Preferences
from autoresearch_tui.workflows.plan.scope import suggest_scope
from autoresearch_tui.workflows.plan.suggestions import named, preambles, suggest_metrics

_MOST_FILES = 300
_PATIENCE_SECONDS = 300
_OTHERWISE = "Ask again, or go on without a draft."
_PROMPT = """\
Draft the plan for an optimisation loop. An agent will change the files in scope, one experiment at a time,
and a change is kept if it improves one number and passes the check.

# Goal
{goal}

# Project
{findings}

Committed files:
{files}

# Ready-made metrics
{recipes}

# Reply
One JSON object. Leave out a key to accept the default.
- "scope": gitignore-style globs of the files that may change. Default: {scope}
- "off_limits": more globs that may not. Tests and benchmarks are off limits already.
- "recipe": the name of a ready-made metric. Prefer one where it fits.
- Or "command": a shell command, run in the project's folder, with "metric", a name for its number, and "unit".
  It prints `METRIC name=value`, or else "regex" finds the number as its only group.
- "direction": "lower" or "higher", whichever is better.
- "check": a command that fails if the project is broken. Default: {check}
"""


class _Draft(BaseModel):
    scope: tuple[str, ...] | None = None
    off_limits: tuple[str, ...] | None = None
    recipe: str | None = None
    command: str | None = None
    regex: str | None = None
    metric: str | None = None
    unit: str | None = None
    direction: Direction | None = None
    check: str | None = None


def ask_for_draft(planner: Planner, settings: Settings, cancelled: Callable[[], bool] = never) -> Preferences:
    """The agent sees the goal, the findings and the files' names. What the user has asked for comes first."""
    survey, preferences = planner.survey, planner.asked_for
    scope = suggest_scope(survey.layout, "source")
    offered = [
        each
        for each in suggest_metrics(survey, planner.plan.goal, scope)
        if not (each.questions or each.lacks)
    ]
    prompt = _PROMPT.format(
        goal=planner.plan.goal,
        findings="\n".join(f"{label}: {text}" for label, text in survey.findings().items()),
        files="\n".join(
            [one_line(path) for path in survey.layout.files if not is_protected(path)][:_MOST_FILES]
        ),
        recipes="\n".join(
            f"- {each.recipe.name}: {each.recipe.kind.title}, {each.about}" for each in offered
        ),
        scope=json.dumps(scope.globs),
        check=json.dumps(planner.suggested_check(Measure("", ""))),
    )
    try:
        question = Question(prompt, "planner", timeout=_PATIENCE_SECONDS, cancelled=cancelled)
        reply = choose_text_agent(settings).reply(question)
    except AgentFailed as failure:
        raise UserError(f"There is no draft. {failure}", _OTHERWISE) from failure
    draft = _parse(reply.text)
    if not preferences.recipe:
        if draft.command:
            preferences = replace(preferences, measure=_measure(draft, draft.command, preambles(survey)))
        elif draft.recipe:
            preferences = replace(preferences, recipe=named(offered, draft.recipe).recipe.name)
        preferences = replace(preferences, direction=preferences.direction or draft.direction)
    return replace(
        preferences,
        scope=preferences.scope or draft.scope or (),
        off_limits=(
            *preferences.off_limits,
            *(glob for glob in draft.off_limits or () if not glob.strip().startswith("!")),
        ),
        check=preferences.check if preferences.check is not None else draft.check or None,
    )


def _parse(reply: str) -> _Draft:
    """The last object in the reply, whatever stands around it."""
    for opening in reversed(list(re.finditer(r'\{\s*"', reply))[-50:]):
        try:
            data, _ = json.JSONDecoder().raw_decode(reply, opening.start())
        except (ValueError, RecursionError):
            continue
        if data.keys() & _Draft.model_fields:
            try:
                return _Draft.model_validate(data)
            except ValidationError as error:
                fault = error.errors()[0]
                raise UserError(
                    f"The draft's `{fault['loc'][0]}` is wrong: {fault['msg']}.", _OTHERWISE
                ) from error
    raise UserError(f"The agent's reply holds no draft: {one_line(reply, 200)!r}.", _OTHERWISE)


def _measure(draft: _Draft, command: str, first: list[str]) -> Measure:
    name, body = draft.metric or "", command
    if name and not re.fullmatch(r"[^\W\d][\w.]*", name):
        name = "_".join(re.findall(r"[^\W\d]\w*", name))
    if draft.regex:
        try:
            groups = re.compile(draft.regex).groups
        except (re.error, OverflowError, RecursionError):
            groups = 0
        if groups != 1:
            raise UserError("The draft's `regex` is not a regular expression with one group.", _OTHERWISE)
        name = name or "value"
        body = numbers.read_by(command, draft.regex, name=name)
    return Measure(
        whole_script(body, first), name, draft.unit or "", suggested_direction(name, draft.unit or "")
    )
