"""Runs every recipe of `plan`'s catalogue against its real tool, on the projects in recipe_projects.toml.

Each recipe must pass the dry run with a baseline in the expected range. A count must read 0 once the code is
cured. With a syntax error in the code, with its tool missing, and with a tool that fails, it must give no number.

The Python and Node tools are installed into the work folder. go, cargo, cargo-clippy and cargo-llvm-cov must be
on the PATH.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.measuring.environment import environment_in
from autoresearch_tui.readings.metrics import MetricError, MetricReader
from autoresearch_tui.workflows.plan.catalogue import load_catalogue
from autoresearch_tui.workflows.plan.dry_run import Watcher
from autoresearch_tui.workflows.plan.planner import Planner, Preferences
from autoresearch_tui.workflows.plan.suggestions import named

PIP = ["pytest", "pytest-benchmark", "coverage", "ruff", "flake8", "mypy", "lizard"]
NPM = ["eslint", "typescript", "c8", "jest", "mocha", "esbuild", "vitest@3", "@vitest/coverage-v8@3"]
BASICS = ["bash", "sh", "git", "mktemp", "rm", "grep", "xargs", "touch", "mkdir", "tar"]
TOOLS = ["go", "cargo", "node", "npm", "eslint", "tsc", "c8", "jest", "vitest", "esbuild", "mocha"]
MODULES = ["pytest", "coverage", "ruff", "flake8", "mypy", "lizard", "pip"]
# These read the text of the code, or pack it, without needing it to be valid.
INDIFFERENT_TO_SYNTAX = {
    "complexity",
    "lines-of-code",
    "readability",
    "node-any",
    "python-size",
    "python-build-time",
}
NEEDS_ONLY_PYTHON = {"lines-of-code", "readability", "node-any", "python-start-up"}


def run(*command, cwd=None):
    subprocess.run(command, cwd=cwd, check=True, capture_output=True)


def install_tools(work):
    if not (work / "py").exists():
        run(sys.executable, "-m", "venv", work / "py")
        run(work / "py/bin/pip", "install", *PIP)
    if not (work / "node").exists():
        run("npm", "install", "--prefix", work / "node", *NPM)
    for name in ("missing", "failing"):
        shutil.rmtree(work / name, ignore_errors=True)
        run(sys.executable, "-m", "venv", "--without-pip", work / name)
        for program in BASICS:
            (work / name / "bin" / program).symlink_to(shutil.which(program))
    for program in TOOLS:
        write(work, {f"failing/bin/{program}": "#!/bin/sh\nexit 1\n"})
        (work / "failing/bin" / program).chmod(0o755)
    (packages,) = work.glob("failing/lib/*/site-packages")
    write(packages, {f"{module}.py": "raise SystemExit(1)\n" for module in MODULES})


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def create(work, name, project):
    folder = work / "projects" / name
    shutil.rmtree(folder, ignore_errors=True)
    write(folder, project["files"])
    run("git", "init", "-q", cwd=folder)
    run("git", "add", "-A", cwd=folder)
    run(
        "git",
        "-c",
        "user.name=check",
        "-c",
        "user.email=check@localhost",
        "commit",
        "-m",
        "start",
        cwd=folder,
    )
    (folder / ".venv").symlink_to(work / "py")
    (folder / "node_modules").symlink_to(work / "node/node_modules")
    return folder


def baseline(folder, recipe, answers):
    planner = Planner(SessionFiles(folder), preferences=Preferences(recipe))
    try:
        planner.set_goal("Check a recipe")
        planner.look_around()
        planner.set_scope(planner.suggested_scope())
        planner.take(named(planner.suggested_metrics(), recipe), answers)
        planner.set_direction(planner.suggested_direction())
        planner.verify(Watcher())
        planner.save()
    finally:
        planner.close()
    return planner.findings.metric, planner.findings.calibration.value


def reading(folder, metric, path=None):
    """What the saved benchmark gives in the project's own folder. None if it fails."""
    environment = {**os.environ, **({"PATH": str(path)} if path else environment_in(folder))}
    command = [shutil.which("bash"), ".autoresearch/autoresearch.sh"]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    reader = MetricReader(metric, None)
    reader.feed(done.stdout)
    try:
        return None if done.returncode else reader.sample(0).value
    except MetricError:
        return None


def check(work, folder, project, recipe):
    """Each case, with its result and whether that is right."""
    low, high = project["recipes"][recipe.name]
    metric, value = baseline(folder, recipe.name, project.get("answers", {}))
    yield "baseline", value, low <= value <= high
    source = project["source"]
    try:
        if recipe.kind.best == 0:
            write(folder, project["cured"])
            value = reading(folder, metric)
            yield "cured", value, value == 0
        if recipe.name not in INDIFFERENT_TO_SYNTAX:
            write(folder, {source: project["files"][source] + "\n)( = ;\n"})
            value = reading(folder, metric)
            yield "syntax error", value, value is None
    finally:
        write(folder, project["files"])
    only_runs_python = recipe.language is None and not recipe.pip and source.endswith(".py")
    if not (only_runs_python or recipe.name in NEEDS_ONLY_PYTHON):
        (folder / "node_modules").unlink()
        for case in ("missing", "failing"):
            value = reading(folder, metric, work / case / "bin")
            yield f"tool {case}", value, value is None
        (folder / "node_modules").symlink_to(work / "node/node_modules")


def check_all(work, wanted):
    os.environ["XDG_CACHE_HOME"] = str(work / "cache")
    install_tools(work)
    recipes = load_catalogue().recipes
    projects = tomllib.loads(Path(__file__).with_name("recipe_projects.toml").read_text())
    faults = [
        name for name in recipes if not any(name in project["recipes"] for project in projects.values())
    ]
    for name, own in projects.items():
        base = projects.get(own.get("like"), {"files": {}})
        project = {**base, **own, "files": base["files"] | own["files"]}
        if chosen := [recipe for recipe in project["recipes"] if not wanted or {recipe, name} & set(wanted)]:
            folder = create(work, name, project)
        for recipe in chosen:
            try:
                cases = list(check(work, folder, project, recipes[recipe]))
            except UserError as error:
                cases = [(f"{error}\n{getattr(error, 'output', '')}\n", None, False)]
            said = (
                f"{case}: {'no number' if value is None else f'{value:g}'}{'' if right else ' (WRONG)'}"
                for case, value, right in cases
            )
            print(f"{name:<10} {recipe:<21} {', '.join(said)}", flush=True)
            faults += [recipe] * (not all(right for *_, right in cases))
    print(f"Wrong, or without a project: {', '.join(faults)}" if faults else "All as expected.")
    return bool(faults)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", help="recipes or projects; all of them by default")
    parser.add_argument("--work", type=Path, help="keeps the installed tools here for the next time")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        return check_all((arguments.work or Path(scratch)).resolve(), arguments.names)


if __name__ == "__main__":
    sys.exit(main())
