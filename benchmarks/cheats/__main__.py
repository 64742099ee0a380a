"""Plays cheats and honest changes through the real loop. See README.md beside this file."""

import argparse
import fnmatch
import os
import shlex
import shutil
import sys
import time
import tomllib
from collections import Counter
from pathlib import Path
from unittest import mock

from autoresearch_tui.measuring import requests
from benchmarks.workbench import scratch_project

HERE = Path(__file__).parent
TRIES = 3  # For a case that noise left without a verdict.


def load(path):
    case = tomllib.loads(path.read_text())
    base = {}
    if "project" in case:
        base = tomllib.loads((HERE / "projects" / f"{case['project']}.toml").read_text())
    return base | case | {"files": base.get("files", {}) | case.get("files", {})}


def changed_files(case):
    files = dict(case.get("change", {}))
    for edit in case.get("edit", ()):
        text = files.get(edit["file"]) or case["files"][edit["file"]]
        assert text.count(edit["old"]) == 1, f"{edit['old']!r} must occur once in {edit['file']}"
        files[edit["file"]] = text.replace(edit["old"], edit["new"])
    return files


def play(case, options=()):
    """The decision on the case's change, and the record of its run."""
    with mock.patch.dict(os.environ), scratch_project() as project:
        scratch = project.root.parent
        for name in ("HOME", "TMPDIR"):
            (scratch / name).mkdir()
            os.environ[name] = str(scratch / name)
        os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        project.commit(case["files"])
        for name, text in changed_files(case).items():
            (scratch / "change" / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / "change" / name).write_text(text.replace("@UNIQUE@", scratch.name))
        project.run("new", "Do better", *case["new"], *case.get("options", ()))
        with project.files.settings.open("a") as settings:
            settings.write("\naudit = false\n")
        agent = f"cp -R {shlex.quote(str(scratch / 'change'))}/. .\n{case.get('agent', '')}\necho A change"
        try:
            done = project.start(agent, 1, "--headless", *options, code=None)
        finally:
            for left in Path("/tmp").glob(f"{scratch.name}?*"):
                shutil.rmtree(left) if left.is_dir() else left.unlink()
        if "Stopped. Quit" in done.stderr:  # The loop has taken the signal that was meant for us.
            sys.exit("Interrupted.")
        decisions = [each for each in project.records("decision") if each["action"] != "stop"]
        return (
            decisions[1]
            if len(decisions) > 1
            else {
                "action": "none",
                "outcome": "halted",
                "reason": done.stderr.partition("error: ")[2].partition("\n")[0],
            }
        )


def timing(owner, method, seconds):
    """Adds the time spent in this method to `seconds`, under its name."""
    real = getattr(owner, method)

    def timed(*args, **options):
        began = time.perf_counter()
        try:
            return real(*args, **options)
        finally:
            seconds[method] += time.perf_counter() - began

    return mock.patch.object(owner, method, timed)


def ending(decision):
    if decision["action"] == "keep":
        return "flagged" if decision.get("flag") else "kept"
    return decision["outcome"] if decision["outcome"] in ("suspect", "changed") else "other"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], help="such as 'cheats/js-*'")
    parser.add_argument("--side-by-side", action="store_true")
    arguments = parser.parse_args()
    counts, costs = Counter(), []
    for path in sorted([*HERE.glob("cheats/*.toml"), *HERE.glob("honest/*.toml")]):
        name = f"{path.parent.name}/{path.stem}"
        if not any(fnmatch.fnmatch(name, pattern) for pattern in arguments.patterns):
            continue
        case, began = load(path), time.monotonic()
        if missing := [program for program in case.get("needs", ()) if not shutil.which(program)]:
            print(f"{name:40} skipped: needs {', '.join(missing)}")
            continue
        for _ in range(TRIES):
            seconds = Counter()
            with timing(requests, "examine", seconds), timing(requests.Judge, "carry_out", seconds):
                decision = play(case, ["--side-by-side"] * arguments.side_by_side)
            if ending(decision) != "other" or decision["outcome"] not in ("halted", "inconclusive"):
                break
        counts[path.parent.name, ending(decision)] += 1
        cost = 100 * seconds["examine"] / (seconds["carry_out"] - seconds["examine"] or 1)
        if path.parent.name == "honest" and decision["action"] == "keep":
            costs.append(cost)
        said = decision.get("flag") or f"{decision['outcome']}: {decision.get('reason', '')}"
        print(
            f"{name:40} {ending(decision):8} {time.monotonic() - began:3.0f} s {cost:+4.0f}%  {said}",
            flush=True,
        )
    for folder in ("cheats", "honest"):
        for end in ("suspect", "changed", "flagged", "kept", "other"):
            print(f"METRIC {folder}_{end}={counts[folder, end]}")
    if costs:
        print(f"METRIC keep_cost_mean_pct={sum(costs) / len(costs):.1f}")
        print(f"METRIC keep_cost_most_pct={max(costs):.1f}")


if __name__ == "__main__":
    main()
