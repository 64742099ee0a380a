"""pi-autoresearch inside the real pi, with a model that follows its skill to the letter."""

import json
import re
import shutil
import threading
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any

from benchmarks.compare import pi_agent
from benchmarks.compare.lab import PEERS, wait_until
from benchmarks.compare.tools.base import RULES, Tool
from tests.scripted_model.server import Request, ScriptedModel
from tests.scripted_model.steps import Call, Say

PACKAGE = PEERS / "pi-autoresearch/node_modules/pi-autoresearch"
# Its skill asks for a median of several runs where a benchmark is fast and noisy.
MEDIAN_OF_FIVE = "for run in 1 2 3 4 5; do sh bench.sh; done | grep cost= | sort -t = -k 2 -n | sed -n 3p"
READER = """
import { readFileSync } from "node:fs";
import { reconstructJsonlState } from "./jsonl.mts";
const read = (log) => reconstructJsonlState(readFileSync(log, "utf-8")).results;
console.log(JSON.stringify(process.argv.slice(2).map(read)));
"""

Metrics = dict[str, float]


class PiAutoresearch(Tool):
    name = "pi-autoresearch"

    def set_up(self) -> None:
        task, lab = self.task, self.lab
        prompt = f"# Autoresearch: probe\n\n## Metrics\n- cost, {task.direction} is better\n\n{RULES}"
        if task.memory_limit_pct is not None:
            prompt += f"\n## Constraints\nmemory may grow by {task.memory_limit_pct}% at most.\n"
        files = {"prompt.md": prompt, "measure.sh": MEDIAN_OF_FIVE if task.draws else "sh bench.sh"}
        if task.check:
            files["checks.sh"] = "sh check.sh"
        if task.budget:
            files["config.json"] = json.dumps({"maxIterations": task.budget + 1})  # It counts the baseline.
        lab.git("checkout", "-qb", "autoresearch/probe")
        lab.write(lab.project / ".auto", files)
        lab.commit()
        # Node runs no TypeScript from inside node_modules.
        shutil.copy(PACKAGE / "extensions/pi-autoresearch/jsonl.ts", lab.path / "jsonl.mts")
        lab.write(lab.path, {"reader.mjs": READER})

    def run(self, experiments: int) -> None:
        resuming = self.record_file().exists()
        script = self._loop(experiments, self.recorded_best().get("cost") if resuming else None)
        finished = threading.Event()

        def answer(request: Request) -> Call | Say:
            try:
                return script.send(pi_agent.last_result(request))  # type: ignore[arg-type]
            except StopIteration:
                finished.set()
                return Say("Done.")

        with ScriptedModel() as model:
            model.script(then=answer)
            pi_agent.connect(self.lab, model)
            offset = self.lab.output.stat().st_size if self.lab.output.exists() else 0
            self.process = process = self.lab.spawn(*self.viewer(), "--mode", "rpc")
            assert process.stdin
            # With a log on disk the mode is already on, and a plain message resumes it.
            message = "Go on." if resuming else "/autoresearch Improve the cost."
            process.stdin.write(json.dumps({"type": "prompt", "message": message}).encode() + b"\n")
            process.stdin.flush()

            def ended() -> bool:
                # Only its budget ends a turn before the script does.
                cut_short = self.task.budget and b'"agent_settled"' in self.lab.output.read_bytes()[offset:]
                return bool(finished.is_set() or process.poll() is not None or cut_short)

            wait_until(ended, "the script's end")
            process.stdin.close()
            wait_until(lambda: process.poll() is not None, "pi's exit")

    def _loop(self, experiments: int, best: float | None) -> Generator[Call, str, None]:
        if best is None:
            yield Call(
                "init_experiment", {"name": "probe", "metric_name": "cost", "direction": self.task.direction}
            )
            metrics, _ = yield from self._measure()
            yield _log("keep", metrics, "baseline")
            best = metrics["cost"]
        sign = 1 if self.task.direction == "lower" else -1
        within_noise = False
        for _ in range(experiments):
            description = yield Call("bash", {"command": self.lab.agent})
            metrics, failure = yield from self._measure()
            if within_noise and not failure and sign * metrics["cost"] < sign * best:
                metrics, failure = yield from self._measure()  # As its guidance suggests before such a keep.
            status = failure or ("keep" if sign * metrics["cost"] < sign * best else "discard")
            reply = yield _log(status, metrics, description.strip())
            within_noise = "within noise" in reply
            if status == "keep":
                best = metrics["cost"]

    def _measure(self) -> Generator[Call, str, tuple[Metrics, str | None]]:
        arguments = {"command": "bash .auto/measure.sh", "timeout_seconds": self.task.timeout}
        reply = yield Call("run_experiment", arguments)
        metrics = {name: float(value) for name, value in re.findall(r"METRIC (\w+)=(\d+)", reply)}
        if "CHECKS FAILED" in reply:
            return metrics, "checks_failed"
        if "PASSED" not in reply or "cost" not in metrics:
            return {"cost": 0, "memory": 0}, "crash"
        return metrics, None

    def best_commit(self) -> str:
        return "autoresearch/probe"

    def recorded_best(self) -> Metrics:
        kept = [run for run in self._read([self.record_file()])[0] if run["status"] == "keep"]
        return {**kept[-1]["metrics"], "cost": kept[-1]["metric"]} if kept else {}

    def record_file(self) -> Path:
        return self.lab.project / ".auto/log.jsonl"

    def viewer(self) -> Sequence[str | Path]:
        return (pi_agent.PI, "--extension", PACKAGE)

    def count_runs(self, logs: Sequence[Path]) -> list[int | None]:
        return [len(runs) for runs in self._read(logs)]

    def _read(self, logs: Sequence[Path]) -> Any:
        """The runs of each log, by the function that the extension resumes with."""
        return json.loads(self.lab.run("node", self.lab.path / "reader.mjs", *logs))


def _log(status: str, metrics: Metrics, description: str) -> Call:
    secondary = {name: value for name, value in metrics.items() if name != "cost"}
    arguments = {"commit": "pending", "metric": metrics["cost"], "metrics": secondary, "status": status}
    return Call(
        "log_experiment", {**arguments, "description": description, "asi": {"hypothesis": description}}
    )
