"""Writes logs as the loop does, for the dashboard's tests and benchmarks."""

import json
import random

from autoresearch_tui.files import SessionFiles

TIME = "2026-03-01T12:00:00Z"


class Log:
    def __init__(self, project, **config):
        self.files = SessionFiles(project)
        self.files.folder.mkdir(parents=True, exist_ok=True)
        self.runs, self.segment, self.best = 0, -1, None
        self.open_segment(**config)

    def open_segment(self, name="Faster import", metric="time", direction="lower", unit="ms"):
        self.segment += 1
        self.metric, self.best = metric, None
        config = {"type": "config", "schema_version": 1, "name": name, "metric": metric, "unit": unit}
        config |= {"direction": direction, "created_at": TIME, "segment": self.segment}
        self.write(json.dumps({**config, "writer": "autoresearch-tui", "format": 1}) + "\n")

    def write(self, text):
        with self.files.log.open("a") as file:
            file.write(text)

    def lines(
        self, value, action="discard", description="", reason="no confirmed gain", flag="", gain=None, **more
    ):
        """A run and its decision. A value of None is a crash."""
        self.runs += 1
        shared = {"run": self.runs, "timestamp": TIME, "segment": self.segment}
        result = {"type": "result", "metric": self.metric, "value": value or 0, "commit": f"{self.runs:040x}"}
        result |= {"status": "crash" if value is None else "measured", "measured": value is not None}
        result |= {"description": description or f"change #{self.runs}.", **shared, **more}
        decision = {"type": "decision", "action": action, "reason": reason, "flag": flag, **shared}
        decision |= {} if gain is None else {"improvement_pct": gain}
        return f"{json.dumps(result)}\n{json.dumps(decision)}\n"

    def add(self, *arguments, **more):
        self.write(self.lines(*arguments, **more))

    def add_many(self, count):
        """A plausible session: a few keeps, a few crashes, and many discards."""
        self.write("".join(self._plausible() for _ in range(count)))

    def _plausible(self):
        rng = random.Random(self.runs)
        if self.best is None:
            self.best = 1000.0
            return self.lines(self.best, "baseline", reason="the starting point")
        luck, gain = rng.random(), rng.uniform(0.02, 0.2) / (1 + self.runs / 20)
        if luck < 0.05:
            return self.lines(None, reason="the benchmark failed")
        if luck < 0.25:
            self.best *= 1 - gain
            value, action, reason = self.best, "keep", "a confirmed gain"
        else:
            value, action, reason = self.best * rng.uniform(1, 1.15), "discard", "no confirmed gain"
        samples = [round(value * rng.gauss(1, 0.02), 3) for _ in range(6)]
        return self.lines(
            value, action, reason=reason, samples=samples, metrics={"rss_mb": rng.uniform(40, 50)}
        )

    def event(self, kind, /, **fields):
        with self.files.events.open("a") as file:
            file.write(
                json.dumps({"type": kind, "timestamp": TIME, "segment": self.segment, **fields}) + "\n"
            )
