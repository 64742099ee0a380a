"""On a stall, a night sends the agent another way, and another every few experiments until one gains."""

import re
from collections.abc import Iterator

from autoresearch_tui.agents.choice import has_writer
from autoresearch_tui.agents.excerpts import function_at
from autoresearch_tui.analysis.attention import STALL_RUNS
from autoresearch_tui.jobs.budget import Course
from autoresearch_tui.loop.agent.misses import diff_of, nearest_misses
from autoresearch_tui.loop.agent.notebook import backlog
from autoresearch_tui.loop.record.result import Result
from autoresearch_tui.loop.session import OpenSession
from autoresearch_tui.readings.hot_spots import HotSpot
from autoresearch_tui.text import listed, one_line

_RUNS_ON_A_COURSE = 3
_LEAST_SHARE = 0.03
_LOOK_BACK = 400
_DIFF_CHARS = 20_000
_WORDS_IN_COMMON = 0.7


def set_course(session: OpenSession, result: Result) -> None:
    """After each run."""
    budget, counts = session.budget, session.budget.counts
    stalled_for = counts.without_gain - STALL_RUNS
    if not budget.limits.is_night or not has_writer(session.spec.settings):
        counts.nothing_left = counts.nothing_left or result.nothing_left
        return
    if result.nothing_left:
        counts.declined = list({*counts.declined, result.course})
        counts.unmeasured = counts.broken = 0  # The agent works, so a rest would mend nothing.
    if stalled_for < 0 and not counts.declined:
        budget.course = None
        return
    if budget.course and budget.course.title not in counts.declined and stalled_for % _RUNS_ON_A_COURSE:
        return
    for _ in _KINDS:
        kind = _KINDS[counts.course_turns % len(_KINDS)]
        counts.course_turns += 1
        if options := [course for course in kind(session) if course.title not in counts.declined]:
            break
    else:
        counts.nothing_left = counts.nothing_left or result.nothing_left
        return
    budget.course = course = min(options, key=lambda option: counts.courses.get(option.title, 0))
    counts.courses[course.title] = counts.courses.get(course.title, 0) + 1
    why = (
        "The agent has nothing left there"
        if result.nothing_left
        else f"No gain in {counts.without_gain} runs"
    )
    session.job.say(f"{why}. New course: {course.title}.")
    session.recorder.event("course", title=course.title, run=session.history.next_run)


def _another_hot_spot(session: OpenSession) -> list[Course]:
    runs = session.history.segment.runs[-STALL_RUNS:]
    diffs = [diff_of(session.spec.repository, run.commit, _DIFF_CHARS) for run in runs]
    tried = [
        set(re.findall(r"\w+", f"{run.description} {diff}")) for run, diff in zip(runs, diffs, strict=True)
    ]
    if len(spots := _hot_spots(session)) > 1:
        tries = [_times_tried(session, spot, diffs, tried) for spot in spots]
        del spots[tries.index(max(tries))]
        return [
            Course(
                f"another hot spot, {one_line(spot.function, 60)}",
                f"Leave alone what they changed, and make {_named(spot)} cheaper, or call it less often.",
            )
            for spot in spots
        ]
    changed = sorted({name for diff in diffs for name in re.findall(r"(?m)^\+\+\+ b/(.+)$", diff)})
    where = f" in {listed(changed)}" if changed else ""
    return [
        Course(
            "another part of the code",
            f"Leave alone the lines that they changed{where}. Follow the benchmark through the code in scope, "
            "and improve a part that no run has touched.",
        )
    ]


def _times_tried(session: OpenSession, spot: HotSpot, diffs: list[str], words: list[set[str]]) -> int:
    """A change in the middle of a long function does not name it."""
    repository, name = session.spec.repository, re.split(r"[.:]", spot.function)[-1]
    source = ""
    if spot.file in repository.modes(session.recorder.best):
        blob = f"{session.recorder.best.tree}:{repository.from_root(spot.file)}"
        source = repository.git.run("cat-file", "blob", blob)
    body = function_at(source.split("\n"), spot.function, spot.line)
    return sum(
        name in said or any(line in body for line in _changed_lines(diff, spot.file))
        for diff, said in zip(diffs, words, strict=True)
    )


def _changed_lines(diff: str, file: str) -> Iterator[int]:
    """Counted from 0, in the file as it was."""
    line, is_ours = 0, False
    for text in diff.split("\n"):
        if text.startswith(("--- a/", "--- /dev/null")):
            is_ours = text.rstrip("\t") == f"--- a/{file}"
        elif hunk := re.match(r"@@ -(\d+)", text):
            line = int(hunk[1]) - 1
        elif is_ours and not text.startswith("+++ "):
            if text.startswith(("+", "-")):
                yield line - text.startswith("+")
            line += text.startswith((" ", "-"))


def _bolder_rewrite(session: OpenSession) -> list[Course]:
    how = "with another algorithm, data structure or design, and the same results. A large diff is welcome."
    return [
        Course(
            f"a bolder rewrite of {one_line(spot.function, 60)}",
            f"Small edits have stopped paying. Rewrite {_named(spot)}, and its callers if need be, {how}",
        )
        for spot in _hot_spots(session)[:2]
    ] or [
        Course(
            "a bolder rewrite", f"Small edits have stopped paying. Rewrite the part that matters most, {how}"
        )
    ]


def _misses_combined(session: OpenSession) -> list[Course]:
    runs = sorted(run.number for run in nearest_misses(session.history.segment) if (run.gain_pct or 0) > 0)
    names = f"runs {', '.join(map(str, runs[:-1]))} and {runs[-1]}" if runs[1:] else ""
    course = Course(
        f"near misses combined, {names}",
        f"Each of {names} gained too little to be kept alone. Make their changes together, as one, and take "
        "them further.",
    )
    return [course] if names and course.title not in session.budget.counts.courses else []


def _untried_ideas(session: OpenSession) -> list[Course]:
    tried = [_words(run.description) for run in session.history.segment.runs[-_LOOK_BACK:]]
    ideas = re.findall(r"(?m)^\s*(?:[-*+]\s+)?([^#\s].*)$", backlog(session.spec.files))
    courses = [
        Course(
            f"an untried idea, {one_line(idea, 80)}",
            f"Try this idea from the backlog or, if a recent run has, another: {one_line(idea, 300)}",
        )
        for idea in reversed(ideas)
        if (words := _words(idea))
        and not any(len(words & done) >= _WORDS_IN_COMMON * len(words) for done in tried)
    ]
    return [course for course in courses if course.title not in session.budget.counts.courses] or [
        Course(
            "ideas not yet tried",
            "Think of five changes, each of a kind that no run below has tried. Make the most promising, "
            "and leave the others on `IDEA:` lines.",
        )
    ]


_KINDS = (_another_hot_spot, _misses_combined, _bolder_rewrite, _untried_ideas)


def _hot_spots(session: OpenSession) -> list[HotSpot]:
    return [
        spot
        for spot in session.history.segment.profile.hot_spots
        if spot.is_function and spot.share >= _LEAST_SHARE
    ]


def _named(spot: HotSpot) -> str:
    place = f"{one_line(spot.file, 200)}:{spot.line}"
    return f"`{one_line(spot.function, 80)}` ({place}, {spot.share:.0%} of the time)"


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]{3,}", text.lower()))
