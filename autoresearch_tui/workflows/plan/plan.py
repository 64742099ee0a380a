"""Everything that the seven phases decide, and the session's files that say so."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from autoresearch_tui.contract.scaffold import write_session
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.files import SESSION_FOLDER, SessionFiles, write_atomically
from autoresearch_tui.metric import Direction
from autoresearch_tui.workflows.new import new_session
from autoresearch_tui.workflows.plan.catalogue import Recipe
from autoresearch_tui.workflows.plan.scope import Scope

_PROBES = Path(__file__).with_name("probes")
_PROBE = f"{SESSION_FOLDER}/measure/measure.py"


@dataclass(frozen=True)
class Measure:
    script: str
    metric: str
    unit: str = ""
    direction: Direction | None = Direction.LOWER
    """The suggestion, if anything tells. The plan has the choice."""
    recipe: Recipe | None = None
    guardrails: dict[str, float] = field(default_factory=dict)
    untimed: str = ""
    """The script to use if the command that this one times prints a benchmark tool's results."""

    @property
    def body(self) -> str:
        """The script without the lines that every script starts with."""
        return self.script.partition("\n\n")[2]


@dataclass(frozen=True)
class Plan:
    goal: str = ""
    scope: Scope = field(default_factory=Scope)
    measure: Measure | None = None
    check: str = ""
    direction: Direction | None = None
    setup: str = ""
    link: tuple[str, ...] = ()
    flaky_tests: tuple[str, ...] = ()

    def settings(self, given: Settings) -> Settings:
        measure = self.measure
        return given.overridden(
            check=self.check or None,
            setup=self.setup or None,
            link=list(self.link) or None,
            guardrails=(measure and measure.guardrails) or None,
            timeout=measure and measure.recipe and measure.recipe.timeout,
        )

    def write(self, files: SessionFiles, given: Settings, *, for_real: bool) -> tuple[str, list[str]]:
        """Returns the branch and notices. A dry run has the same files, elsewhere, and no branch."""
        assert self.measure is not None
        measure, settings = self.measure, self.settings(given)
        terms: dict[str, Any] = {
            "bench": measure.script,
            "metric": measure.metric,
            "direction": self.direction,
            "unit": measure.unit,
            "scope": self.scope.globs,
            "off_limits": self.scope.off_limits,
        }
        if for_real:
            branch, notices = new_session(files, self.goal, settings, **terms)
        else:
            branch, notices = "", write_session(files, self.goal, settings=settings, **terms)
        if _PROBE in measure.script:
            (files.folder / "measure").mkdir(exist_ok=True)
            for probe in _PROBES.glob("*.py"):
                write_atomically(files.folder / "measure" / probe.name, probe.read_bytes())
        return branch, notices


def whole_script(body: str, preambles: list[str]) -> str:
    """Any failing step fails the run, so that a number is never left over from an earlier one."""
    lines = ["set -eo pipefail", *preambles]
    if "measure " in body:
        lines += [f'measure="$PWD/{_PROBE}"', 'measure() { python3 -B "$measure" "$@"; }']
    if "$scratch" in body:
        lines += ['scratch="$(mktemp -d)"', """trap 'rm -r "$scratch"' EXIT"""]
    return "\n".join([*lines, "", body.strip()])
