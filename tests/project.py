"""A small real project in a git repository, driven through the real command line."""

import json
import os
import shlex
import subprocess
import sys
import time
from contextlib import chdir, redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path

from autoresearch_tui.cli.main import main
from autoresearch_tui.files import SessionFiles

PROGRAM = (sys.executable, "-m", "autoresearch_tui")
BENCH = 'n=$(cat value.txt) && test "$n" -eq "$n" && echo "METRIC cost=$n"\n'
PATIENCE = 90


def by_run(*steps):
    """An agent that runs the first of these shell commands in run 2, the next in run 3, and so on."""
    cases = "".join(f"{run}) {step};; " for run, step in enumerate(steps, 2))
    return f"case $AUTORESEARCH_RUN in {cases}esac"


def setting(*values):
    return by_run(*(f"echo {value} > value.txt; echo set {value}" for value in values))


def wait_until(condition, what="the condition"):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return found


class Project:
    """Its metric is the number in value.txt, and lower is better."""

    def __init__(self, root: Path, subfolder: str = "."):
        self.root, self.folder = root, root / subfolder
        self.folder.mkdir(parents=True, exist_ok=True)
        self.files = SessionFiles(self.folder)
        self.git("init", "-q", "-b", "main", str(root))
        self.commit({"value.txt": "100\n", "bench.sh": BENCH, "other.txt": "mine\n"})

    def git(self, *args):
        done = subprocess.run(["git", *args], cwd=self.folder, capture_output=True, text=True, check=True)
        return done.stdout.strip()

    def write(self, contents):
        for name, text in contents.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)

    def commit(self, contents):
        self.write(contents)
        self.git("add", "-A")
        self.git("commit", "-qm", "work")

    def script(self, text):
        """A command that runs this shell text from a file outside the project."""
        path = self.root.parent / f"script-{time.time_ns()}.sh"
        path.write_text(text)
        return f"sh {shlex.quote(str(path))}"

    def run(self, *args, code=0, **process_options):
        """In this process, which spares a start-up, unless it needs one of its own."""
        if process_options:
            done = subprocess.run(
                [*PROGRAM, *args], cwd=self.folder, capture_output=True, text=True, **process_options
            )
        else:
            with chdir(self.folder), redirect_stdout(StringIO()) as out, redirect_stderr(StringIO()) as said:
                done = subprocess.CompletedProcess(args, main(args), out.getvalue(), said.getvalue())
        assert "Traceback" not in done.stderr, done.stderr
        assert code is None or done.returncode == code, done.stdout + done.stderr
        return done

    def spawn(self, *args):
        return subprocess.Popen(
            [*PROGRAM, *args],
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )

    def new(self, *options, bench="sh bench.sh", scope="value.txt"):
        self.run("new", "Less cost", "--bench", bench, "--scope", scope, *options)
        return self

    def start(self, agent, *options, code=0, command="start"):
        return self.run(command, *map(str, options), "--agent-cmd", self.script(agent), code=code)

    def records(self, kind, path=None):
        path = path or self.files.log
        lines = path.read_text().splitlines(keepends=True) if path.exists() else []
        records = (json.loads(line) for line in lines if line.endswith("\n"))
        return [record for record in records if record["type"] == kind]

    def outcomes(self):
        return [decision["outcome"] for decision in self.records("decision") if decision["action"] != "stop"]

    def stop(self):
        return self.records("stop", self.files.events)[-1]

    def status(self):
        return json.loads(self.run("status", "--json").stdout)

    def best(self, name="value.txt"):
        return self.git("show", f"autoresearch/less-cost:./{name}")

    def prompt(self, run):
        return (self.files.runs / str(run) / "prompt.md").read_text()

    def unverified(self):
        return self.git(
            "for-each-ref", "--format=%(refname)", "refs/autoresearch/less-cost/unverified"
        ).split()

    def users_view(self):
        """Everything of the user's that a loop must leave as it is."""
        contents = {}
        for folder, folders, names in os.walk(self.root):
            folders[:] = [name for name in folders if name not in (".git", ".autoresearch", "experiments")]
            contents |= {f"{folder}/{name}": Path(folder, name).read_bytes() for name in names}
        state = self.git("status", "--porcelain=v2", "--branch"), self.git("ls-files", "--stage")
        return contents, state
