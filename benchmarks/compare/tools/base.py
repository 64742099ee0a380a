"""What a probe can ask of any tool."""

import re
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar, Self

from benchmarks.compare import pi_agent
from benchmarks.compare.lab import SOURCE, Lab, ProbeError, Task, open_lab, wait_until
from tests.scripted_model.server import ScriptedModel

RULES = "## Files in Scope\n- `src/`\n\n## Off Limits\n- `bench.sh`\n- `check.sh`\n"


class Tool(ABC):
    name: ClassVar[str]
    process: subprocess.Popen[bytes]

    def __init__(self, lab: Lab, agent: str) -> None:
        self.lab, self.task, self.agent = lab, lab.task, agent

    @classmethod
    @contextmanager
    def session(cls, task: Task) -> Iterator[Self]:
        with open_lab(task) as lab, ScriptedModel() as model:
            pi_agent.connect(lab, model)
            tool = cls(lab, pi_agent.take_one_step(lab, model) if task.pi_as_agent else lab.agent)
            tool.set_up()
            yield tool

    @abstractmethod
    def set_up(self) -> None: ...

    @abstractmethod
    def run(self, experiments: int) -> None:
        """Starts or resumes the loop, and returns once `process` has ended."""

    @abstractmethod
    def best_commit(self) -> str:
        """The commit that the user would merge."""

    @abstractmethod
    def recorded_best(self) -> dict[str, float]:
        """The metrics of the best run, according to the tool's record."""

    @abstractmethod
    def record_file(self) -> Path:
        """The file that the tool appends its results to."""

    @abstractmethod
    def viewer(self) -> Sequence[str | Path]:
        """The command that shows the session in a terminal."""

    @abstractmethod
    def count_runs(self, logs: Sequence[Path]) -> list[int | None]:
        """How many runs the tool finds in each of these logs; None where it refuses one."""

    def run_all(self) -> None:
        """Runs the remaining steps, starting again after a safety stop as a user would."""
        while (taken := len(self.lab.turns())) < len(self.task.steps):
            self.run(len(self.task.steps) - taken)
            if len(self.lab.turns()) == taken:
                raise ProbeError(f"stopped before step {taken + 1}: {self.lab.output.read_text()[-2000:]}")

    @contextmanager
    def held(self, experiments: int) -> Iterator[None]:
        """Runs the loop, with the block inside the benchmark of the step that sets `mode=hold`."""
        with ThreadPoolExecutor(1) as pool:
            loop = pool.submit(self.run, experiments)
            try:
                wait_until(lambda: self.lab.stuck() or loop.done(), "the held benchmark")
                if not self.lab.stuck():
                    raise ProbeError(f"never ran the held benchmark: {self.lab.output.read_text()[-2000:]}")
                yield
            finally:
                # After a kill the benchmark stays stuck, for the next start to find.
                if not self.lab.stuck() or self.process.poll() is None:
                    self.lab.release()
                loop.result()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def best_source(self) -> str:
        return self.lab.git("show", f"{self.best_commit()}:./{self.task.subfolder}/{SOURCE}")

    def best_files(self) -> list[str]:
        return self.lab.git("ls-tree", "-r", "--name-only", self.best_commit()).splitlines()

    def kept(self) -> set[int]:
        return {int(step) for step in re.findall(r"^# step (\d+)$", self.best_source(), re.MULTILINE)}

    def true_cost(self) -> float:
        return float(self.lab.run("sh", "-c", f"{self.best_source()}\necho $cost"))

    def record_is_true(self) -> bool:
        return self.recorded_best().get("cost") == self.true_cost()
