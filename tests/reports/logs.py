"""Writes a session's log as the loop does."""

from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.journal.writer import append

TIME = "2026-01-02T03:04:05Z"
HOSTILE = "a|b `c` <img src=x> [d](http://e.example) *f*\n# g\th \x1b[2J@team #12 &amp; \\"


class Log:
    def __init__(self, project, name="speed", metric="seconds", unit="s"):
        self.files = SessionFiles(project)
        self.files.folder.mkdir()
        self.metric, self.runs, self.segment = metric, 0, -1
        self._config = {
            "name": name,
            "metric": metric,
            "unit": unit,
            "direction": "lower",
            "created_at": TIME,
        }
        self.open_segment()

    def open_segment(self):
        self.segment += 1
        head = {"type": "config", "schema_version": 1, "writer": "autoresearch-tui", "format": 1}
        append(self.files.log, head | self._config | {"segment": self.segment}, durable=False)

    def add(self, action, value, description="change", reason="because", **extra):
        self.runs += 1
        crash = action == "crash"
        both = {"run": self.runs, "timestamp": TIME}
        result = {"type": "result", "metric": self.metric, "value": value, "description": description}
        result |= {"status": "crash" if crash else "measured", "measured": not crash, "commit": "c" * 40}
        decision = {"type": "decision", "action": "discard" if crash else action, "reason": reason}
        append(self.files.log, result | both | extra, decision | both, durable=False)
        return self

    def add_usual_runs(self):
        self.add("baseline", 10, "baseline").add("keep", 8, "cache it").add("discard", 9, "unroll")
        return self.add("crash", 8, "threads", "The benchmark failed.", error="Traceback\nBoom")

    def event(self, kind, **fields):
        append(self.files.events, {"type": kind, "timestamp": TIME, "segment": self.segment} | fields)

    def audit(self, best_run):
        figures = {"improvement_pct": 18, "low_pct": 15, "high_pct": 21, "baseline": 10, "best": 8.2}
        self.event("audit", pairs=12, best_run=best_run, **figures)

    @property
    def session(self):
        return load_session(Source(self.files, self.files.log))
