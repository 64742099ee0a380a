"""What is worth telling a user who is not looking: a new best, a stall, a question, a stop."""

import time
from bisect import bisect_right
from dataclasses import dataclass, field
from enum import Enum

from autoresearch_tui.analysis.attention import STALL_RUNS
from autoresearch_tui.analysis.gain import best_text
from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.jobs.job import Advised, JobEvent, Undone, Warned
from autoresearch_tui.journal.events import Run, Status
from autoresearch_tui.phases import Phase
from autoresearch_tui.reports.gains import counts_flaws
from autoresearch_tui.text import one_line
from autoresearch_tui.ui import phrases
from autoresearch_tui.ui.marks import gain_label
from autoresearch_tui.ui.theme import Tone


class NoticeKind(Enum):
    BEST = ("★ New best", Tone.HEADLINE)
    FLAW = ("! New flaw", Tone.WARNING)
    STALL = ("→ Stalled", Tone.WARNING)
    QUESTION = ("? Your call", Tone.WARNING)
    WARNING = ("! Warning", Tone.WARNING)
    TIP = ("· Tip", Tone.ACCENT)
    UNDONE = ("↺ Undone", Tone.STRONG)
    HALT = ("✕ Halted", Tone.BAD)
    STOP = ("■ Stopped", Tone.STRONG)


@dataclass(frozen=True)
class Notice:
    kind: NoticeKind
    text: str
    moment: float = field(default_factory=time.time)

    @classmethod
    def of_stop(cls, reason: str, cure: str, *, halted: bool) -> "Notice":
        return (
            cls(NoticeKind.HALT, f"{reason}\n\n{cure}".strip())
            if halted
            else cls(NoticeKind.STOP, f"{reason} {cure}")
        )


def has_keeps(session: Session) -> bool:
    return any(segment.verdicts.kept for segment in session.segments[-3:])


def notice_of(event: JobEvent) -> Notice | None:
    """Of all that a loop says, only what no pane shows."""
    kind = {Undone: NoticeKind.UNDONE, Warned: NoticeKind.WARNING, Advised: NoticeKind.TIP}.get(type(event))
    return kind and Notice(kind, event.text)


@dataclass(frozen=True)
class Standing:
    """Enough of a session to tell later what has happened since, even if its log was rewritten."""

    place: object
    best: int
    """The best run's place in the segment. Parallel workers do not log their runs in the order of their numbers."""
    last: int
    flaws: int
    asking: int | None
    stop: object

    @classmethod
    def of(cls, session: Session) -> "Standing":
        segment, live = session.segment, session.live
        runs, best = segment.runs, segment.best
        return cls(
            (session.source.log, len(session.segments)),
            bisect_right(runs, best.offset, key=lambda run: run.offset) if best else 0,
            len(runs) - sum(run.status is Status.PENDING for run in runs[-1:]),
            phrases.flaws_found(segment) if counts_flaws(segment) else 0,
            live.run if live and live.phase == Phase.ASKING else None,
            session.stop_reason and (session.stop_reason, session.record.last_start_or_stop),
        )


def milestones(before: Standing, now: Standing, session: Session) -> list[Notice]:
    notices, best = [], session.segment.best
    if best and now.place == before.place:
        if counts_flaws(session.segment):
            # A threat model is kept too, and finds nothing.
            if now.best > before.best and now.flaws > before.flaws:
                notices.append(Notice(NoticeKind.FLAW, f"run {best.number}: {one_line(best.reason)}"))
        elif now.best > before.best and best.status is Status.KEEP:
            figures = best_text(session.segment) + _gain_of(best, session.segment)
            notices.append(
                Notice(NoticeKind.BEST, f"run {best.number}: {figures} · {one_line(best.description)}")
            )
        elif now.best == before.best and _stall(now) > _stall(before):
            notices.append(Notice(NoticeKind.STALL, f"no gain in {now.last - now.best:,} runs"))
    if now.asking not in (None, before.asking):
        notices.append(Notice(NoticeKind.QUESTION, f"run {now.asking} waits to be kept or discarded"))
    if session.stop_reason and now.stop != before.stop:
        notices.append(Notice.of_stop(session.stop_reason, session.stop_cure, halted=session.halted))
    return notices


def _gain_of(best: Run, segment: Segment) -> str:
    if best.gain_pct:
        return f", {gain_label(best.gain_pct)[0]}"
    return (
        f", {gain_label(segment.gain_pct)[0]} than the baseline"
        if segment.gain_pct and not segment.has_slipped
        else ""
    )


def _stall(standing: Standing) -> int:
    """Rises at 5 runs without a gain, then at 10, 20, 40 and so on."""
    return (max(standing.last - standing.best, 0) // STALL_RUNS).bit_length()
