"""piloop's daemon with one implementer. Its research and watchdog roles need a model, and are off."""

import json
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import tomlkit

from benchmarks.compare.lab import PEERS, wait_until
from benchmarks.compare.tools.base import RULES, Tool

PROGRAM = PEERS / "piloop/bin/piloop"
ADD_IDEA = """INSERT INTO ideas (campaign_id, title, hypothesis, track, created_by, status)
              SELECT 1, 'idea ' || (count(*) + 1), 'it helps', 'cost', 'human', 'ready' FROM ideas"""
# Only a new event wakes the daemon, and only piloop's own connections write one unasked.
ANNOUNCE = """INSERT INTO events (at, actor, target_kind, target_id, payload)
              SELECT datetime(), 'human', 'idea', max(id),
                     '{"kind": "idea.status", "old": "proposed", "new": "ready"}' FROM ideas"""
OPEN_IDEAS = "SELECT 1 FROM ideas WHERE status NOT IN ('done', 'parked', 'rejected')"
HEAD = "SELECT id, revision FROM candidates WHERE verdict = 'keep' ORDER BY id DESC LIMIT 1"
# One process for all the folders, because the command takes seconds to start.
STATUS_OF_EACH = """
import runpy, sys
for folder in sys.argv[1:]:
    sys.argv = ["piloop", "status", folder]
    try:
        runpy.run_module("piloop", run_name="__main__")
    except SystemExit as end:
        if end.code:
            print("refused", folder)
"""


class Piloop(Tool):
    name = "piloop"

    def set_up(self) -> None:
        task, lab = self.task, self.lab
        # A campaign lives at the top of its repository, and its evaluate command holds any check.
        evaluate = f"cd {task.subfolder} && {'sh check.sh && ' * task.check}sh bench.sh"
        cost: dict[str, object] = {"name": "cost", "direction": task.direction, "role": "primary"}
        memory: dict[str, object] = {"name": "memory", "direction": "lower"}
        if task.draws:
            cost["repeats"] = 3  # What its set-up skill prescribes for a noisy metric.
        if task.memory_limit_pct is not None:
            memory |= {"role": "guardrail", "margin": task.memory_limit_pct}  # In units, and memory is 100.
        implementer = f'said=$({self.agent}) && git add -A && git commit -qm "$said"'
        settings = {
            "name": "probe",
            "evaluate": ["sh", "-c", evaluate],
            "evaluate_timeout": task.timeout,
            "harnesses": ["scripted"],
            "model": {"scripted": "scripted"},
            "harness": {"scripted": {"executable": "sh", "headless": ["-c", implementer, "{prompt}"]}},
            "roles": {
                "implementer": {"max_concurrent": 1},
                "watchdog": {"triggers": []},
                "research": {"triggers": []},
            },
            "plugins": {"stop_rule": {"max_runs": task.budget}} if task.budget else {},
            "metrics": [cost, memory],
        }
        lab.write(lab.repository, {"piloop.toml": tomlkit.dumps(settings), "brief.md": RULES})
        lab.run(PROGRAM, "init", lab.repository)

    def run(self, experiments: int) -> None:
        self.process = process = self.lab.spawn(PROGRAM, "serve")

        def stopped() -> bool:
            return process.poll() is not None or self._sql("SELECT status FROM campaigns") != [("active",)]

        def settle() -> None:
            wait_until(lambda: stopped() or not self._sql(OPEN_IDEAS), "the verdicts")

        for _ in range(experiments):
            # Otherwise it would start the next idea from a head that is about to move.
            if not self.task.independent:
                settle()
            if not stopped():
                self._sql(ADD_IDEA)
                self._sql(ANNOUNCE)
        settle()
        process.terminate()
        wait_until(lambda: process.poll() is not None, "the daemon's end")

    def best_commit(self) -> str:
        return str(self._sql(HEAD)[0][1])

    def recorded_best(self) -> dict[str, float]:
        rows = self._sql(f"SELECT metrics FROM measurements WHERE candidate_id = {self._sql(HEAD)[0][0]}")
        return dict(json.loads(rows[-1][0]))

    def record_file(self) -> Path:
        return self.lab.home / ".piloop/piloop.db-wal"

    def viewer(self) -> Sequence[str | Path]:
        return (PROGRAM, "watch")

    def count_runs(self, logs: Sequence[Path]) -> list[int | None]:
        said = self.lab.run(PROGRAM.with_name("python"), "-c", STATUS_OF_EACH, *(log.parent for log in logs))
        count = "SELECT count(*) FROM candidates JOIN campaigns c ON c.id = campaign_id WHERE c.path = ?"
        return [
            None if f"refused {log.parent}\n" in said else self._sql(count, str(log.parent))[0][0]
            for log in logs
        ]

    def _sql(self, statement: str, *values: str) -> list[Any]:
        """Its database is its documented interface, and `piloop sql` would add seconds to each step."""
        # A connection that may write would fold away the write-ahead log that a kill left behind.
        mode = "ro" if statement.startswith("SELECT") else "rw"
        address = f"{(self.lab.home / '.piloop/piloop.db').as_uri()}?mode={mode}"
        with closing(sqlite3.connect(address, timeout=60, isolation_level=None, uri=True)) as database:
            return database.execute(statement, values).fetchall()
