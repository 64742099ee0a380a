"""Kills the loop at random moments. After each, the next start must leave log, branch and refs in agreement."""

import argparse
import collections
import contextlib
import json
import random
import time

import psutil

from benchmarks.workbench import scratch_project
from tests.project import wait_until

# Half of all edits gain, and the rest are worse, fail the check, crash or leave the scope.
AGENT = """n=$(cat value.txt)
case $((AUTORESEARCH_RUN % 8)) in
    1) echo $((n + AUTORESEARCH_RUN)) > value.txt;;
    3) echo 0 > value.txt;;
    5) echo oops > value.txt;;
    7) echo $((n - 1)) > value.txt; echo x > other.txt;;
    *) echo $((n - 1)) > value.txt;;
esac
"""


def disagreements(project):
    status = project.status()
    found = [problem["message"] for problem in status["problems"]]
    history, branch = status["history"], status["branch"]
    if [run["run"] for run in history] != list(range(1, status["runs"] + 1)):
        found.append("run numbers skip or repeat")
    listing = project.git("for-each-ref", "--format=%(refname:lstrip=3) %(objectname)", f"refs/{branch}")
    refs = dict(line.split() for line in listing.splitlines() if not line.startswith("unverified"))
    if refs != {str(run["run"]): run["commit"] for run in history if run["commit"]}:
        found.append("the refs are not the log's commits")
    kept = [run["commit"] for run in history if run["status"] in ("baseline", "keep")]
    if project.git("rev-list", "--reverse", branch).split()[-len(kept) :] != kept:
        found.append("the branch is not the log's keeps")
    if float(project.best()) != status["best"]:
        found.append("the branch does not hold the code that was measured")
    if any(run["status"] == "pending" for run in history):
        found.append("a run has no verdict")
    if len(project.files.results.read_text().splitlines()) != len(history) + 1:
        found.append("the TSV is out of step")
    return found


def kill_once(project, rng):
    """Returns the phase that was last published. Half of the kills take git and other children too."""
    with project.spawn("start", "--unbounded") as loop:
        wait_until(lambda: project.files.live.exists() or loop.poll() is not None)
        time.sleep(rng.uniform(0, 1.2))
        assert loop.poll() is None, loop.communicate()[1]
        family = psutil.Process(loop.pid).children(recursive=True) if rng.random() < 0.5 else []
        loop.kill()
        for child in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                child.kill()
    return json.loads(project.files.live.read_text())["phase"]


def kill_repeatedly(project, kills, seed):
    """Returns the phases that were hit, and the faults that were found."""
    rng, phases, faults = random.Random(seed), collections.Counter(), []
    project.commit({"value.txt": "1000000\n"})
    project.new("--check", "! grep -qx 0 value.txt", "--agent-cmd", project.script(AGENT))
    project.write({"other.txt": "unsaved work\n", "notes.txt": "untracked\n"})
    project.run("start", "0", "--allow-dirty")
    before = project.users_view()
    for kill in range(kills):
        phases[kill_once(project, rng)] += 1
        project.run("start", "0")
        found = disagreements(project) + ["the user's files changed"] * (project.users_view() != before)
        faults += [f"kill {kill + 1}: {fault}" for fault in found]
    return phases, faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    with scratch_project() as project:
        phases, faults = kill_repeatedly(project, args.kills, args.seed)
        project.git("fsck", "--no-dangling")
        print(f"{args.kills} kills over {project.status()['runs']} runs, by phase: {dict(phases)}")
    print("\n".join([*faults, f"{len(faults)} faults"]))
    raise SystemExit(bool(faults))


if __name__ == "__main__":
    main()
