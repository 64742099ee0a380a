"""What the recipes make of their tools' output, and what is detected. check_recipes.py runs the tools."""

import json
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from autoresearch_tui.errors import UserError
from autoresearch_tui.workflows import plan
from autoresearch_tui.workflows.plan.catalogue import load_catalogue
from autoresearch_tui.workflows.plan.dry_run import Watcher
from autoresearch_tui.workflows.plan.planner import Planner
from autoresearch_tui.workflows.plan.remedies import prerequisites_for
from autoresearch_tui.workflows.plan.suggestions import wanted_kind
from autoresearch_tui.workflows.plan.survey import survey

PROBE = Path(plan.__file__).with_name("probes") / "measure.py"
RECIPES = load_catalogue().recipes


def reading(recipe, output, code):
    """The recipe's own `measure` line, around a command that prints this and ends so."""
    line = re.search(r"^measure (.*?) (?:--files|-- )", RECIPES[recipe].script, re.MULTILINE | re.DOTALL)
    options = shlex.split(line[1].replace("\\\n", ""))
    tool = ["sh", "-c", f'printf "%s\n" "$0"; exit {code}', output]
    done = subprocess.run(
        [sys.executable, "-B", PROBE, *options, "--", *tool], capture_output=True, text=True
    )
    assert "Traceback" not in done.stderr
    found = re.search(r"^METRIC \w+=(.*)", done.stdout, re.MULTILINE)
    return found and float(found[1])


@pytest.mark.parametrize(
    ("recipe", "output", "code", "expected"),
    [
        ("python-lint", "a.py:1:8: F401 unused\nFound 12 errors.", 1, 12),
        ("python-lint", "All checks passed!", 0, 0),
        ("python-lint", "a.py:1:1: invalid-syntax: no\nFound 1 error.", 1, None),
        ("python-lint", "No module named ruff", 1, None),
        ("python-types", "a.py:1: error: bad\na.py:1: note: see\nFound 1 error in 1 file", 1, 1),
        ("node-lint", '[{"messages":[{"ruleId":"semi"},{"ruleId":"eqeqeq"}]}]', 1, 2),
        ("node-types", "a.ts(1,1): error TS1005: ';' expected.", 2, None),
        ("node-coverage", "Lines        : 100% ( 0/0 )", 0, None),
        ("validation-loss", "val loss 0.9\ntrain loss 0.1, val_loss: 0.5", 0, 0.5),
        ("validation-loss", "val loss 0.9\nval loss nan", 0, None),
    ],
)
def test_a_recipe_gives_the_number_or_none_at_all(recipe, output, code, expected):
    assert reading(recipe, output, code) == pytest.approx(expected)


def test_every_recipe_has_a_project_to_be_checked_on():
    projects = tomllib.loads((Path(__file__).parents[2] / "scripts/recipe_projects.toml").read_text())
    assert {name for project in projects.values() for name in project["recipes"]} == set(RECIPES)


@pytest.mark.parametrize(
    ("goal", "title"),
    [
        ("use less memory", "Peak memory"),
        ("fix the lint errors", "Lint errors"),
        ("raise the test coverage", "Test coverage"),
        ("shrink the bundle", "Bundle or binary size"),
        ("make the docs easier to read", "Readability"),
    ],
)
def test_the_wizards_example_goals_are_understood(goal, title):
    assert wanted_kind(goal).title == title


@pytest.mark.parametrize(
    ("pretest", "check"), [("npm run lint", "npm test --ignore-scripts"), ("tsc && eslint .", "npm test")]
)
def test_hooks_that_only_lint_or_audit_are_no_part_of_the_check(project_of, pretest, check):
    scripts = {"lint": "eslint .", "pretest": pretest, "test": "tape test", "posttest": "npm audit"}
    project = project_of({"index.js": "", "package.json": json.dumps({"scripts": scripts})})
    assert survey(project.files).toolchain("node").check == check


def test_benchmarks_among_the_tests_run_once_in_the_check(project_of):
    project = project_of({"area.py": "", "tests/test_area.py": "def test_speed(benchmark): ...\n"})
    assert "--benchmark-disable" in survey(project.files).toolchain("python").check


@pytest.mark.parametrize("installed", [True, False])
def test_a_version_file_is_linked_only_if_no_install_would_write_through_the_link(project_of, installed):
    files = {"box/__init__.py": "from . import _version\n", "setup.py": "", ".gitignore": "_version.py\n"}
    project = project_of(files)
    project.write({"box/_version.py": ""})
    links = [each.link for each in prerequisites_for(survey(project.files), None, fresh=installed)]
    assert ("box/_version.py" in links) is not installed


def test_going_back_reopens_the_gates_that_follow(costly):
    planner = Planner(costly.files)
    planner.set_goal("faster")
    planner.look_around()
    planner.set_scope(planner.suggested_scope())
    planner.take(planner.suggested_metrics()[0], {})
    planner.set_direction(planner.suggested_direction())
    with pytest.raises(UserError, match="Verify phase comes before Launch"):
        planner.save()
    planner.set_scope(planner.suggested_scope())
    with pytest.raises(UserError, match="Metric phase comes before Verify"):
        planner.verify(Watcher())
