"""The metrics that `plan` suggests, read from catalogue.toml."""

import re
import shlex
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

from autoresearch_tui.metric import Direction

Edits = Literal["source", "tests", "prose"]

_BLANK = re.compile(r"\{\{(\w+)(:quoted)?\}\}")
_LANGUAGES = ("python", "node", "rust", "go")


@dataclass(frozen=True)
class RecipeQuestion:
    ask: str
    example: str
    default: bool = False
    """Whether the example will usually do."""


@dataclass(frozen=True)
class GoalKind:
    title: str
    words: dict[str, int]
    unit: str = ""
    direction: Direction = Direction.LOWER
    best: float | None = None
    """The value that cannot be improved on."""
    edits: Edits = "source"

    def fit(self, goal: str) -> int:
        matching = (words for words in self.words if re.search(rf"\b(?:{words})", goal, re.IGNORECASE))
        return sum(self.words[words] for words in matching)


@dataclass(frozen=True)
class Recipe:
    name: str
    kind: GoalKind
    about: str
    script: str
    metric: str | None = None
    unit: str | None = None
    prints_its_own: bool = False
    """The script is the project's own, and names the metric."""
    untimed: str = ""
    """Replaces a script that times a command, if that turns out to print a benchmark tool's results."""
    timeout: float | None = None
    silencer: str | None = None
    """What tells the tool to look away. More of it is never a gain."""
    pip: tuple[str, ...] = ()
    npm: tuple[str, ...] = ()
    programs: dict[str, str] = field(default_factory=dict)
    """What must be on the PATH, with the command that installs it."""

    @property
    def language(self) -> str | None:
        prefix = self.name.partition("-")[0]
        return prefix if prefix in _LANGUAGES else None

    @property
    def blanks(self) -> list[str]:
        return list(dict.fromkeys(name for name, _ in _BLANK.findall(self.script)))


@dataclass(frozen=True)
class Catalogue:
    questions: dict[str, RecipeQuestion]
    kinds: dict[str, GoalKind]
    recipes: dict[str, Recipe]


@cache
def load_catalogue() -> Catalogue:
    data = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    for name, recipe in data["recipes"].items():
        recipe.update(name=name, kind=data["kinds"][recipe["kind"]])
    return TypeAdapter(Catalogue).validate_python(data)


def fill(template: str, facts: Mapping[str, str]) -> str:
    """A fact is shell text already. `:quoted` makes it one word."""
    return _BLANK.sub(lambda blank: shlex.quote(facts[blank[1]]) if blank[2] else facts[blank[1]], template)
