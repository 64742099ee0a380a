"""Writes what happened, in an order from which a kill at any point can be recovered: ref, log, branch."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from autoresearch_tui.agents.base import Usage
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.analysis.watch import Watch
from autoresearch_tui.callbacks import Say, ignore
from autoresearch_tui.contract.scaffold import slug
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles, write_atomically
from autoresearch_tui.jobs.spare import SpareCopy
from autoresearch_tui.jobs.stop_rules import StopRule, halt
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.journal.events import FORMAT_VERSION, WRITER, Run, Status
from autoresearch_tui.journal.live import Mode
from autoresearch_tui.journal.writer import append, timestamp
from autoresearch_tui.loop.record.result import Repair, Result
from autoresearch_tui.loop.spec import SessionSpec
from autoresearch_tui.metric import Direction
from autoresearch_tui.outcomes import Outcome, Trait, having
from autoresearch_tui.redaction import redact
from autoresearch_tui.referee.calibration import Calibration
from autoresearch_tui.reports.derived import DerivedFiles
from autoresearch_tui.workspace.refs import BranchMoved
from autoresearch_tui.workspace.repository import Revision
from autoresearch_tui.workspace.scan import Signature, signature

_MAX_OUTPUT_CHARS = 256_000
_VERDICT_TRAILER = "%(trailers:key=Autoresearch-Verdict,valueonly)"
Record = dict[str, Any]


class Recorder:
    def __init__(self, spec: SessionSpec, say: Say = ignore) -> None:
        self._spec = spec
        self._say = say
        self._files = files = spec.files
        self._watch = Watch(Source(files, files.log))
        self._derived = DerivedFiles(files)
        self.spare = SpareCopy(files, spec.repository.private_folder)
        self._log_as_left: Signature = None
        self._tampered: Path | None = None
        self.best: Revision
        """What the next change is made on. Known once `go_on_from` has been called."""
        self.ruled_out: dict[str, int] = {}
        """The trees that are not measured again, each with the run that settled it."""

    @property
    def history(self) -> Session:
        return self._watch.session

    def open(self) -> None:
        self._watch.poll()
        self.spare.save_logs()
        self._log_as_left = signature(self._files.log)

    def go_on_from(self, best: Revision) -> None:
        runs = self.history.segment.runs
        self.best = best
        self.ruled_out = {
            run.tree: run.number for run in runs if run.tree and run.outcome in having(Trait.RULES_OUT)
        }

    def take_tampering(self, run: int) -> Path | None:
        """If anyone else has written to the log since the last call: the folder that holds their version."""
        self._guard_log(run)
        folder, self._tampered = self._tampered, None
        return folder

    def event(self, kind: str, /, **data: object) -> None:
        segment = max(len(self.history.segments) - 1, 0)
        record = {"type": kind, "timestamp": timestamp(), "segment": segment, **data}
        append(self._files.events, record)
        append(self.spare.events, record, durable=False)
        self._guard_log(self.history.next_run)
        self._watch.poll()

    def baseline(
        self,
        result: Result,
        metric: str,
        direction: Direction,
        unit: str,
        samples: Sequence[float] | None = None,
        name: str = "",
    ) -> None:
        """Starts a segment. One without samples measures nothing, so it has no seal and no ref."""
        assert result.count
        contract, segment, now = self._spec.contract, len(self.history.segments), timestamp()
        revision, value, secondary = result.count
        if samples:
            self._spec.refs.hold(result.run, revision)
        self._save_outputs(result)
        self.log(
            {
                "type": "config",
                "schema_version": 1,
                "name": name or slug(contract.goal),
                "metric": metric,
                "direction": direction,
                "unit": unit,
                "created_at": now,
                "segment": segment,
                "files_in_scope": contract.scope,
                "off_limits": contract.off_limits,
                "writer": WRITER,
                "format": FORMAT_VERSION,
                "seal": self._spec.seal if samples else None,
            },
            {
                **_result(result.run, metric, value, segment, revision, now),
                "samples": samples and list(samples),
                "metrics": dict(secondary) or None,
                "description": result.description,
            },
            _decision(result.run, "baseline", result.reason, now, outcome=Outcome.BASELINE),
        )
        self.refresh_derived()

    def hold_attempt(self, result: Result, tree: str, best: Revision) -> Revision:
        """Commits a change before any of it is run."""
        message = f"experiment: {result.description}\n\nAutoresearch-Verdict: unverified"
        attempt = self._spec.repository.commit(tree, best.commit, message)
        self._spec.refs.hold(result.run, attempt, expected=result.attempt)
        result.attempt, result.parent = attempt, best
        return attempt

    def undo(self, run: Run) -> None:
        # The latest decision is the one that is read, so it repeats the gain that was measured.
        facts = {"outcome": Outcome.UNDONE, "improvement_pct": run.gain_pct}
        self.log(_decision(run.number, "discard", "Undone by the user.", timestamp(), **facts))
        self._files.results.unlink(missing_ok=True)  # Its rows are only ever appended.
        self.refresh_derived()

    def clear_flag(self, run: Run) -> None:
        facts = {"outcome": run.outcome, "improvement_pct": run.gain_pct}
        self.log(_decision(run.number, "keep", f"{run.reason} Its flag is cleared.", timestamp(), **facts))
        self.refresh_derived()

    def calibration(self, calibration: Calibration, kind: str = "calibration") -> None:
        fields = ("kind", "noise_pct", "detectable_pct", "run_seconds", "summary")
        self.event(kind, **{name: getattr(calibration, name) for name in fields})

    def result(self, result: Result) -> None:
        if result.retest:
            self.event("retest", run=result.retest_of, outcome=result.outcome, reason=result.reason)
            result.reason = f"Run {result.retest_of}, measured again: {result.reason}"
        if result.is_logged:
            self._log_result(result)
        elif result.attempt:
            self._spec.refs.withdraw(result.run, result.attempt)

    def _log_result(self, result: Result) -> None:
        self._save_outputs(result)
        segment, verdict, now = self.history.segment, result.verdict, timestamp()
        metric = segment.metric or ""
        attempt = result.attempt
        if attempt and result.parent:
            message = _message(result, metric, now)
            attempt = self._spec.repository.commit(attempt.tree, result.parent.commit, message)
            self._spec.refs.hold(result.run, attempt, expected=result.attempt)
        # The log's format wants a number even where nothing was measured.
        reading = verdict or result.count
        value = reading.value if reading else segment.best.value if segment.best else 0
        revision = result.count.revision if result.count else attempt
        records = [
            {
                **_result(result.run, metric, value or 0, len(self.history.segments) - 1, revision, now),
                "status": "crash" if result.status is Status.CRASH else "measured",
                "measured": None if verdict or (reading and result.status is not Status.CRASH) else False,
                "samples": list(verdict.samples) if verdict else None,
                "metrics": (dict(reading.secondary) or None) if reading else None,
                "description": result.description,
                "lesson": " ".join(result.lessons) or None,
                "error": result.error or None,
                **_spent(result.seconds, result.usage),
                "phases": {name: round(seconds, 3) for name, seconds in result.phases.items()} or None,
                "repairs": [_repair(repair) for repair in result.repairs] or None,
            },
            _decision(
                result.run,
                "keep" if result.status is Status.KEEP else "discard",
                " ".join([result.reason, *result.notices]),
                now,
                outcome=result.outcome,
                improvement_pct=verdict.gain_pct if verdict else None,
                evidence=verdict.evidence if verdict else None,
                flag=result.flag or None,
            ),
        ]
        if result.halt:
            records.append(_decision(result.run, "stop", result.halt.reason, now))
        self.log(*records)
        if attempt and Trait.RULES_OUT in result.outcome.traits:
            self.ruled_out[attempt.tree] = result.run
        if attempt and result.status is Status.KEEP:
            self.best = attempt
            self._land(result, attempt)
        for note in result.notes:
            self.event("note", text=note.text, run=result.run)
            note.remove()
        self.refresh_derived()

    def _land(self, result: Result, keep: Revision) -> None:
        refs = self._spec.refs
        try:
            refs.advance(keep, expected=result.parent, say=self._say)
        except UserError as error:
            ref = refs.attempt_ref(result.run)
            reason = f"Run {result.run} is a keep, saved in {ref}, but did not land. {error.problem}"
            cure = error.cure
            if isinstance(error, BranchMoved):
                cure = (
                    f"To have both, run `git merge {ref}` on that branch. "
                    "Then start again: any new commits on it become the new baseline."
                )
            if self._spec.mode == Mode.CHAT:
                raise UserError(reason, cure) from error
            result.halt = halt(
                StopRule.GIT_DAMAGED if isinstance(error, BranchMoved) else StopRule.ERROR, reason, cure
            )

    def _save_outputs(self, result: Result) -> None:
        folder = self._files.runs / str(result.run)
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in result.outputs.items():
            (folder / name).write_text(redact(text)[-_MAX_OUTPUT_CHARS:], encoding="utf-8", errors="replace")

    def restore_verdict(self, run: Run) -> None:
        """Completes a run whose decision was torn off, from the verdict in its commit."""
        git = self._spec.repository.git
        found = self._spec.repository.find(run.commit) if run.commit else None
        verdict = git.run("log", "-1", f"--format={_VERDICT_TRAILER}", found.commit) if found else ""
        if run is self.history.segment.runs[0]:
            action, outcome = "baseline", Outcome.BASELINE
        else:
            action, outcome = (
                ("keep", Outcome.GAIN) if verdict.startswith("keep") else ("discard", Outcome.INTERRUPTED)
            )
        reason = "The log lost this decision; it is restored from git."
        self.log(_decision(run.number, action, reason, timestamp(), outcome=outcome))

    def refresh_derived(self) -> None:
        self._watch.poll()
        self._derived.update(self.history)

    def log(self, *records: Record) -> None:
        """The only way to append to the log that does not count as tampering."""
        self._guard_log(self.history.next_run)
        try:
            append(self._files.log, *records)
        finally:
            self._log_as_left = signature(self._files.log)
        append(self.spare.log, *records, durable=False)
        self._watch.poll()

    def _guard_log(self, run: int) -> None:
        log = self._files.log
        if signature(log) == self._log_as_left or not (self.spare.log.exists() and log.parent.exists()):
            return
        ours = self.spare.log.read_bytes()
        if not log.is_file() or log.read_bytes() != ours:
            self._tampered = set_aside(self._files, log, run)
            write_atomically(log, ours)
        self._log_as_left = signature(log)


def set_aside(files: SessionFiles, path: Path, run: int) -> Path:
    """Saves a file that is about to be put back, and says in which folder."""
    folder = files.runs / str(run) / "altered"
    folder.mkdir(parents=True, exist_ok=True)
    if path.is_file():
        shutil.copyfile(path, folder / path.name)
    return folder


def _result(run: int, metric: str, value: float, segment: int, revision: Revision | None, now: str) -> Record:
    return {
        "type": "result",
        "run": run,
        "metric": metric,
        "value": value,
        "median": value,
        "status": "measured",
        "commit": revision.commit if revision else None,
        "tree": revision.tree if revision else None,
        "segment": segment,
        "timestamp": now,
    }


def _spent(seconds: float, usage: Usage) -> Record:
    tokens = {"input": usage.input_tokens, "output": usage.output_tokens}
    return {
        "seconds": round(seconds, 3),
        "cost_usd": usage.cost_usd,
        "tokens": None if usage.input_tokens is None else tokens,
    }


def _repair(repair: Repair) -> Record:
    return {
        "reason": repair.reason,
        "description": repair.description,
        **_spent(repair.seconds, repair.usage),
    }


def _decision(run: int, action: str, reason: str, now: str, **extra: object) -> Record:
    return {"type": "decision", "run": run, "action": action, "reason": reason, "timestamp": now, **extra}


def _message(result: Result, metric: str, now: str) -> str:
    measured = f"{metric}={result.verdict.value:.10g}" if result.verdict else f"{metric} not measured"
    return (
        f"experiment: {result.description}\n\n{result.reason}\n\n"
        f"Autoresearch-Run: {result.run}\n"
        f"Autoresearch-Metric: {measured}\n"
        f"Autoresearch-Verdict: {result.status} ({result.outcome})\n"
        f"Autoresearch-Time: {now}"
    )
