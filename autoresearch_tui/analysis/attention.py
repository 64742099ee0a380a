"""What needs the user now. Each need lasts for as long as its cause does."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum, auto
from itertools import dropwhile, takewhile

from autoresearch_tui.analysis.activity import DAY, Activity, level_after, rough_duration
from autoresearch_tui.analysis.gain import flagged_text
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.journal.events import Status
from autoresearch_tui.phases import Phase
from autoresearch_tui.text import one_line

CRASHES_IN_A_ROW = 3
STALL_RUNS = 5
_SAME_DIFFERENCES, _LOOK_BACK = 3, 100
_STOPS_FOR_A_STALL = ("plateau", "discards", "idle_agent")


class NeedKind(StrEnum):
    """The values are public, in `status --json`."""

    QUESTION = auto()
    CRASHES = auto()
    HALT = auto()
    RATE_LIMIT = auto()
    SILENT = auto()
    FLAGGED = auto()
    STALL = auto()
    UNSURE = auto()
    CHANGED = auto()
    PAUSE_IGNORED = auto()


@dataclass(frozen=True, slots=True)
class Need:
    kind: NeedKind
    headline: str
    """A few words, for where there is no room for more."""
    detail: str = ""
    since: object = None
    """Tells this occasion from the others of its kind, so that each is sent once."""

    @property
    def message(self) -> str:
        return f"{self.headline}: {self.detail}" if self.detail else self.headline


def attention(session: Session, activity: Activity, now: float) -> list[Need]:
    """The most urgent first."""
    crashes = list(_crashes(session))
    return [
        *_question(session),
        *_ignored_pause(session),
        *crashes,
        *_halt(session, crashing=bool(crashes)),
        *_rate_limit(session, now),
        *_unsure(session),
        *_silence(session, activity, now),
        *_changed(session),
        *_flagged(session),
        *([] if crashes else _stall(session)),
    ]


def _question(session: Session) -> Iterator[Need]:
    if (live := session.live) and live.phase == Phase.ASKING:
        headline = f"Run {live.run} waits for your answer"
        yield Need(NeedKind.QUESTION, headline, one_line(live.detail, 200), (live.pid, live.run))


def _ignored_pause(session: Session) -> Iterator[Need]:
    if (pause := session.pause) and session.pause_state == "ignored":
        detail = f"{pause.runs_since:,} runs have arrived since"
        yield Need(NeedKind.PAUSE_IGNORED, "Pause ignored", detail, pause.began)


def _crashes(session: Session) -> Iterator[Need]:
    judged = dropwhile(lambda run: run.status is Status.PENDING, reversed(session.segment.runs))
    crashes = list(takewhile(lambda run: run.status is Status.CRASH, judged))
    if len(crashes) >= CRASHES_IN_A_ROW:
        why = crashes[0].reason or crashes[0].error
        yield Need(
            NeedKind.CRASHES, f"{len(crashes):,} crashes in a row", one_line(why, 200), crashes[-1].number
        )


def _halt(session: Session, *, crashing: bool) -> Iterator[Need]:
    if session.halted:
        reason = "" if crashing and _stop_rule(session) == "crashes" else session.stop_reason
        event = session.record.last_start_or_stop
        detail = one_line(f"{reason} {session.stop_cure}", 600)
        yield Need(NeedKind.HALT, "Halted", detail, event and event.timestamp)


def _rate_limit(session: Session, now: float) -> Iterator[Need]:
    if (live := session.live) and live.waiting_until is not None and live.phase != Phase.RESTING:
        wait = rough_duration(live.waiting_until - now)
        yield Need(
            NeedKind.RATE_LIMIT, "Rate limited", f"trying again in {wait}", (live.pid, session.total_runs)
        )


def _unsure(session: Session) -> Iterator[Need]:
    segment = session.segment
    if segment.config.rival:
        names = " or ".join(one_line(name, 40) for name in (segment.config.column, segment.config.rival))
        yield Need(NeedKind.UNSURE, "Metric unsure", f"pass --metric {names}")
    elif segment.direction_unsure:
        yield Need(NeedKind.UNSURE, "Direction unsure", "pass --direction lower or higher")


def _silence(session: Session, activity: Activity, now: float) -> Iterator[Need]:
    if activity.level == "active" or session.state in ("paused", "stopped"):
        return
    if live := session.live:
        still = now - live.updated_at
        waits = live.phase == Phase.ASKING or live.waiting_until is not None
        if live.updated_at and not waits and level_after(still, activity.pace) != "active":
            doing = f"the loop is still {one_line(live.phase, 20)}"
            yield Need(NeedKind.SILENT, f"Silent for {rough_duration(still)}", doing, session.total_runs)
    # After days of silence a log is a record, and no longer a loop that someone waits for.
    elif activity.age is not None and activity.age < 3 * DAY:
        headline = f"Silent for {rough_duration(activity.age)}"
        yield Need(NeedKind.SILENT, headline, "see whether the agent still runs", session.total_runs)


def _changed(session: Session) -> Iterator[Need]:
    segment = session.segment
    if segment.difference:
        yield Need(
            NeedKind.CHANGED, "The best answers unlike the baseline", one_line(segment.difference, 300)
        )
    since_keep = takewhile(lambda run: run.status is not Status.KEEP, reversed(segment.runs[-_LOOK_BACK:]))
    for subject, count in Counter(run.difference for run in since_keep if run.difference).most_common(1):
        if count >= _SAME_DIFFERENCES:
            question = "Is that acceptable? Then run `autoresearch-tui allow behaviour`."
            detail = f"{one_line(subject, 60)} answers differently. {question}"
            yield Need(NeedKind.CHANGED, f"{count:,} gains discarded", detail, subject)


def _flagged(session: Session) -> Iterator[Need]:
    keeps = session.segment.flagged_keeps
    if keeps[1:]:
        headline = f"{len(keeps):,} keeps are flagged"
        yield Need(NeedKind.FLAGGED, headline, flagged_text(session.segment), keeps[-1].number)
    elif keeps:
        headline = f"Kept run {keeps[0].number} is flagged"
        yield Need(NeedKind.FLAGGED, headline, one_line(keeps[0].flag, 300), keeps[0].number)


def _stall(session: Session) -> Iterator[Need]:
    since_best = session.segment.tally.since_best
    is_over = session.state == "stopped" and _stop_rule(session) not in _STOPS_FOR_A_STALL
    # A security loop that finds no more flaws is doing well.
    is_security = session.source.log.parent == SessionFiles(session.source.files.project).security_session
    if since_best >= STALL_RUNS and not is_over and not is_security:
        course = one_line(session.live.course, 120) if session.live else ""
        now = f"; now {course}" if course else ""
        best = session.segment.best
        yield Need(NeedKind.STALL, "Stalled", f"no gain in {since_best:,} runs{now}", best and best.number)


def _stop_rule(session: Session) -> object:
    event = session.record.last_start_or_stop
    return event and event.data.get("rule")
