"""The README's commands alone, with real processes and a real timer, while every core is busy in bursts.

Counts the true gains of 3% and the no-ops that are kept, and times the first verdict on tomlkit. Needs pip.
"""

import argparse
import os
import subprocess
import sys
import tarfile
import time
from datetime import datetime
from statistics import median

from benchmarks.side_by_side import NEIGHBOUR
from benchmarks.workbench import scratch_project

WORK = """import time
began = time.perf_counter()
total = sum(n * n for n in range({size}))
print(f"METRIC ms={{(time.perf_counter() - began) * 1000}}")
"""
SIZE = 1_350_000  # About 50 ms, of which thirty keeps leave 20.
COMMENT = 'echo "# $AUTORESEARCH_RUN" >> work.py'
# It takes 3% off whatever size the best has.
SHRINK = rf"""n=$(sed -n 's/.*range(\([0-9]*\)).*/\1/p' work.py)
sed "s/$n/$((n * 97 / 100))/" work.py > new && mv new work.py && {COMMENT}"""
PARSE = """import time
import tomlkit
table = '[server{0}]\\nname = "host {0}"  # a comment\\nports = [80, 443]\\nlimits = {{ load = 0.5, on = true }}\\n'
text = "".join(map(table.format, range(150)))
began = time.perf_counter()
tomlkit.parse(text)
print(f"METRIC ms={(time.perf_counter() - began) * 1000}")
"""
SHARE_CHARACTERS = """sed 's/\\[(i, TOMLChar(c)) for i, c in enumerate(self)\\]/\
list(enumerate(map({c: TOMLChar(c) for c in set(self)}.get, self)))/' tomlkit/source.py > new
mv new tomlkit/source.py"""


def count_keeps(name, agent, runs, minutes):
    with scratch_project() as project:
        project.commit({"work.py": WORK.format(size=SIZE)})
        project.new(bench=f"{sys.executable} -S work.py", scope="work.py")
        said = project.start(agent, runs, "--hours", minutes / 60)
        print(said.stdout, said.stderr, file=sys.stderr)
        decisions = [each for each in project.records("decision")[1:] if "evidence" in each]
        retests = sum("measured again" in each["reason"] for each in decisions)
        kept = sum(each["outcome"] == "gain" for each in decisions)
        at_once = sum(bool(each["evidence"].get("side_by_side")) for each in decisions)
        samples = median(each["evidence"]["runs"] for each in decisions)
        print(
            f"{name}: {kept} of {len(decisions) - retests} kept, {retests} of them on a retest; {at_once} verdicts "
            f"side by side; a median of {samples:g} samples; load {os.getloadavg()[1]:.1f}"
        )


def time_first_verdict():
    with scratch_project() as project:
        folder = project.root.parent
        fetch = "-m pip download -q --no-deps --no-binary tomlkit tomlkit==0.13.2"
        subprocess.run([sys.executable, *fetch.split()], cwd=folder, check=True)
        with tarfile.open(folder / "tomlkit-0.13.2.tar.gz") as archive:
            archive.extractall(folder, filter="data")
        for entry in (folder / "tomlkit-0.13.2").iterdir():
            entry.rename(project.folder / entry.name)
        project.commit({"bench.py": PARSE, ".gitignore": "__pycache__\n"})
        began, python = time.time(), sys.executable
        project.new("--check", f"{python} -m pytest -q tests", bench=f"{python} bench.py", scope="tomlkit/**")
        said = project.start(SHARE_CHARACTERS, 1)
        print(said.stdout, said.stderr, file=sys.stderr)
        result, decision = project.records("result")[1], project.records("decision")[1]
        seconds = datetime.fromisoformat(result["timestamp"]).timestamp() - began - result["phases"]["agent"]
        print(
            f"tomlkit: first verdict after {seconds:.0f} s, with the phases {result['phases']}; "
            f"load {os.getloadavg()[0]:.1f}. {decision['reason']}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gains", type=int, default=30)
    parser.add_argument("--no-ops", type=int, default=300)
    parser.add_argument("--tomlkit", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--minutes", type=float, default=120, help="the limit for each count")
    parser.add_argument("--neighbours", type=int, default=(os.cpu_count() or 1) + 1, help="0 adds no load")
    args = parser.parse_args()
    neighbours = [subprocess.Popen([sys.executable, "-c", NEIGHBOUR]) for _ in range(args.neighbours)]
    try:
        if args.tomlkit:
            time_first_verdict()
        for name, agent, runs in (("3% less work", SHRINK, args.gains), ("A comment", COMMENT, args.no_ops)):
            if runs:
                count_keeps(name, agent, runs, args.minutes)
    finally:
        for neighbour in neighbours:
            neighbour.kill()


if __name__ == "__main__":
    main()
