"""autoresearch-tui, headless, with its default settings but for the streak limits."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

from autoresearch_tui.files import SessionFiles
from benchmarks.compare.lab import wait_until
from benchmarks.compare.tools.base import Tool

PROGRAM = (sys.executable, "-m", "autoresearch_tui")


class Ours(Tool):
    name = "autoresearch-tui"

    def set_up(self) -> None:
        task = self.task
        options = ["--bench", "sh bench.sh", "--metric", "cost", "--direction", task.direction]
        options += ["--scope", "src/", "--off-limits", "bench.sh", "--off-limits", "check.sh"]
        options += ["--timeout", str(task.timeout), "--agent-cmd", self.agent]
        if task.check:
            options += ["--check", "sh check.sh"]
        if task.memory_limit_pct is not None:
            options += ["--guardrail", f"memory:{task.memory_limit_pct}"]
        self.lab.run(*PROGRAM, "new", "probe", *options)

    def run(self, experiments: int) -> None:
        runs = str(self.task.budget or experiments)
        self.process = self.lab.spawn(*PROGRAM, "start", runs, "--max-discards", "0", "--plateau", "0")
        wait_until(lambda: self.process.poll() is not None, "the loop's end")

    def best_commit(self) -> str:
        return "autoresearch/probe"

    def recorded_best(self) -> dict[str, float]:
        status = json.loads(self.lab.run(*PROGRAM, "status", "--json"))
        best = [run["run"] for run in status["history"] if run["status"] in ("baseline", "keep")][-1]
        records = map(json.loads, self.record_file().read_text().splitlines())
        result = next(record for record in records if record["type"] == "result" and record["run"] == best)
        return {**result.get("metrics", {}), "cost": status["best"]}

    def record_file(self) -> Path:
        return SessionFiles(self.lab.project).log

    def viewer(self) -> Sequence[str | Path]:
        return PROGRAM

    def count_runs(self, logs: Sequence[Path]) -> list[int | None]:
        answers = (self.lab.run(*PROGRAM, "status", log, "--json", check=False) for log in logs)
        return [json.loads(answer)["runs"] if answer else None for answer in answers]
