"""The project's own size and speed, each as a METRIC line."""

import argparse
import re
import statistics
import subprocess
import sys
import time
import tomllib
from importlib.metadata import requires
from pathlib import Path
from tempfile import TemporaryDirectory

from packaging.requirements import Requirement

ROOT = Path(__file__).resolve().parents[1]
STARTS = 9


def report(name, value, direction="lower"):
    print(f"METRIC {name}={round(value, 3)} direction={direction}", flush=True)


def timed(*words):
    began = time.perf_counter()
    done = subprocess.run([sys.executable, *words], cwd=ROOT, capture_output=True, text=True)
    seconds = time.perf_counter() - began
    if done.returncode:
        sys.exit(
            f"`{' '.join(words)}` failed, so its time would mean nothing:\n{done.stdout[-3000:]}{done.stderr}"
        )
    return seconds, done.stdout


def everything_needed_by(name, found):
    for requirement in map(Requirement, requires(name.name) or ()):
        extras = name.extras or {""}
        applies = not requirement.marker or any(requirement.marker.evaluate({"extra": e}) for e in extras)
        key = (re.sub(r"[-_.]+", "-", requirement.name).lower(), frozenset(requirement.extras))
        if applies and key not in found:
            found.add(key)
            everything_needed_by(requirement, found)
    return {name for name, _ in found}


def report_size():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lengths = [len(path.read_text().splitlines()) for path in (ROOT / "autoresearch_tui").rglob("*.py")]
    report("source_files", len(lengths))
    report("source_lines", sum(lengths))
    report("longest_file_lines", max(lengths))
    report("test_files", len(list((ROOT / "tests").rglob("test_*.py"))), "higher")
    report("dependencies", len(project["dependencies"]))
    report("dev_dependencies", len(project["optional-dependencies"]["dev"]))
    report("installed_dependencies", len(everything_needed_by(Requirement(project["name"]), set())))


def report_start_up():
    pairs = [(timed("-c", "pass")[0], timed("-m", "autoresearch_tui", "--help")[0]) for _ in range(STARTS)]
    bare, ours = map(statistics.median, zip(*pairs, strict=True))
    report("startup_seconds", ours)
    report("startup_ratio_to_bare_python", ours / bare)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--skip-tests", action="store_true")
    args = parser.parse_args()
    report_size()
    report_start_up()
    with TemporaryDirectory() as cold_cache:
        report("typecheck_seconds", timed("-m", "mypy", "--cache-dir", cold_cache)[0])
    if not args.skip_tests:
        seconds, said = timed("-m", "pytest", "-q", "-n", "auto")
        report("test_seconds", seconds)
        report("tests_passed", int(re.findall(r"(\d+) passed", said)[-1]), "higher")


if __name__ == "__main__":
    main()
