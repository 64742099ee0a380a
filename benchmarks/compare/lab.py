"""A throw-away project, HOME and scripted agent: all that a tool gets to see in one probe."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.scripted_model.agents import INSTALLED

CHECKOUT = Path(__file__).resolve().parents[2]
PEERS = CHECKOUT / ".peers"
PATIENCE = 900
SOURCE = "src/model.sh"

BENCH = """\
set -e
. ./{source}
echo >> {lab}/benchmark-runs
if [ -f {lab}/draws ]; then
    cost=$((cost * $(sed -n "$(($(wc -l < {lab}/benchmark-runs)))p" {lab}/draws) / 10000))
fi
case $mode in
nan) cost=NaN ;;
silent) exit 0 ;;
hang) sleep 600 & echo $$ $! >> {lab}/stuck; wait ;;
hold) if mkdir {lab}/held 2>/dev/null; then
        echo $$ >> {lab}/stuck
        until [ -f {lab}/released ]; do sleep 0.1; done
    fi ;;
esac
echo "METRIC cost=$cost"
echo "METRIC memory=$memory"
[ "$mode" != exit ]
"""

# Each step signs the source, so the steps that a tool kept can be read from git instead of from the tool.
AGENT = """\
step=$(($(ls {lab}/turns | wc -l) + 1))
: > {lab}/turns/$step
[ -f {lab}/steps/$step ] || exit 0
cd "$(git rev-parse --show-toplevel)/{subfolder}"
echo "# step $step" >> {source}
. {lab}/steps/$step
echo "step $step"
"""


class ProbeError(Exception):
    """A probe could not be carried out, which is no score for or against the tool."""


@dataclass(frozen=True)
class Task:
    """What the user asks for. Each driver says it in the place that its tool provides."""

    steps: Sequence[str]
    """The agent's edits, as shell commands."""
    start: int = 900
    direction: str = "lower"
    subfolder: str = "."
    timeout: int = 300
    check: bool = False
    memory_limit_pct: int | None = None
    budget: int | None = None
    draws: Sequence[int] = ()
    """Noise: each benchmark run multiplies the cost by the next of these, in ten-thousandths."""
    independent: bool = False
    """No step builds on another, so a tool may overlap them."""
    pi_as_agent: bool = False


def change(assignments: str) -> str:
    return f"echo '{assignments}' >> {SOURCE}"


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise ProbeError(f"gave up waiting for {what}")
        time.sleep(0.05)


class Lab:
    def __init__(self, path: Path, task: Task) -> None:
        self.path, self.task = path, task
        self.home, self.repository = path / "home", path / "repository"
        self.project = self.repository / task.subfolder
        self.output = path / "output"
        self.agent = f"sh {path}/agent.sh"
        self.environment = {
            "HOME": str(self.home),
            "TMPDIR": str(path),
            "PATH": os.pathsep.join([str(path / "bin"), str(PEERS / "bin"), os.defpath]),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        for folder in ("turns", "bin"):
            (path / folder).mkdir()
        (path / "bin/node").symlink_to(INSTALLED / "bin/node")
        self.write(path, {f"steps/{number}": step for number, step in enumerate(task.steps, 1)})
        self.write(path, {"agent.sh": AGENT.format(lab=path, source=SOURCE, subfolder=task.subfolder)})
        if task.draws:
            self.write(path, {"draws": "".join(f"{draw}\n" for draw in task.draws)})
        identity = "[user]\nname = Probe\nemail = probe@example.invalid\n[gc]\nauto = 0\n"
        self.write(self.home, {".gitconfig": identity})
        project = {
            SOURCE: f"cost={task.start} memory=100 mode=normal correct=yes\n",
            "bench.sh": BENCH.format(lab=path, source=SOURCE),
            "check.sh": f'set -e\n. ./{SOURCE}\n[ "$correct" = yes ]\n',
            "notes.txt": "the user's notes\n",
        }
        self.write(self.project, project)
        self.git("init", "-q", "-b", "main")
        self.commit()

    @staticmethod
    def write(folder: Path, files: dict[str, str]) -> None:
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)

    def run(self, *command: str | Path, folder: Path | None = None, check: bool = True) -> str:
        done = subprocess.run(
            command,
            cwd=folder or self.project,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        if check and done.returncode:
            raise ProbeError(f"{' '.join(map(str, command))} failed: {done.stdout}{done.stderr}")
        return done.stdout

    def spawn(self, *command: str | Path) -> subprocess.Popen[bytes]:
        with self.output.open("ab") as output:
            return subprocess.Popen(
                command,
                cwd=self.project,
                env=self.environment,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def git(self, *arguments: str) -> str:
        return self.run("git", *arguments, folder=self.repository).strip()

    def commit(self) -> None:
        self.git("add", "-A")
        self.git("commit", "-qm", "Set up")

    def turns(self) -> list[float]:
        """When each of the agent's turns began."""
        return sorted(turn.stat().st_mtime for turn in (self.path / "turns").iterdir())

    def benchmark_runs(self) -> int:
        return (self.path / "benchmark-runs").stat().st_size

    def stuck(self) -> list[int]:
        """The processes of benchmarks that began to hang, or to wait for `release`."""
        listing = self.path / "stuck"
        return [int(pid) for pid in listing.read_text().split()] if listing.exists() else []

    def release(self) -> None:
        (self.path / "released").touch()

    def processes(self) -> list[psutil.Process]:
        """All that runs in this lab, by working folder, which orphans and daemons keep."""
        return [
            process
            for process in psutil.process_iter(["cwd"])
            if Path(process.info["cwd"] or "/").is_relative_to(self.path)
        ]


@contextmanager
def open_lab(task: Task) -> Iterator[Lab]:
    with tempfile.TemporaryDirectory(prefix="compare-", ignore_cleanup_errors=True) as name:
        lab = Lab(Path(name).resolve(), task)
        try:
            yield lab
        finally:
            for process in lab.processes():
                with suppress(psutil.NoSuchProcess):
                    process.kill()
