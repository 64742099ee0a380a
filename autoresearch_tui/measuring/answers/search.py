"""Looks for an input to which the old code and the new give different answers, in one language."""

import json
import random
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice

from autoresearch_tui.measuring.answers import calls
from autoresearch_tui.measuring.answers.calls import Answer, Input, Mismatch, Step
from autoresearch_tui.measuring.answers.comparison import Difference
from autoresearch_tui.measuring.answers.replay import Job, Line, Probe, Replies, Reply
from autoresearch_tui.measuring.answers.variants import Variants, can_vary, joined, smaller
from autoresearch_tui.measuring.commands import error_line

_PATIENCE = 1.6
"""How much longer the search may take by the clock than in CPU time."""
_REPEATS = 6
"""In each of two processes a side, so that a random answer is hardly ever taken for a difference."""
_NEGATIVE = "the project's own calls never give it a negative number"


class Search:
    """The inputs go in rounds, and those that reach new lines are varied most."""

    def __init__(self, old: Probe, new: Probe, changed: set[Line], diff: str) -> None:
        self._old, self._new, self._runtime, self._cancelled = old, new, old.runtime, old.cancelled
        self._changed = changed if new.sees_lines else set()
        self._variants, self._random = Variants(old.runtime.inputs, diff, diff), random.Random(diff)
        self._signed = {step["name"] for steps in old.runtime.inputs for step in steps if _is_negative(step)}
        self._spent = 0.0
        self._tried: set[int] = set()
        self._varies: set[tuple[str, ...]] = set()
        """The places where the old code disagrees with itself."""
        self._usable: list[Input] = []
        self._touching: list[Input] = []
        self._reaching: list[Input] = []
        self.compared = self.not_comparable = 0
        self.reached: set[Line] = set()
        self.found: tuple[Input, Difference] | None = None
        self.is_outdated = False
        """Whether the old code lacks much of what was recorded."""
        self.trouble = ""

    def run(self, differed: list[Input], seconds: float) -> None:
        def left() -> float:
            return min(seconds - self._spent, (end - time.monotonic()) / 2)

        end = time.monotonic() + _PATIENCE * seconds
        by_cost = sorted(
            zip(self._runtime.seconds, self._runtime.inputs, strict=True), key=lambda each: each[0]
        )
        quick = [steps for cost, steps in by_cost if cost < 0.03]
        slow = [steps for cost, steps in by_cost if cost >= 0.03]
        self._random.shuffle(quick)
        # Large inputs are few and matter, so some come before the time can run out.
        recorded = [*differed, *quick[:300], *slow[:2], *quick[300:], *slow[2:]]
        self._round(Job(recorded, seconds / 4, limit=max(seconds / 3, 2), each=True))
        # One that is too slow to be replayed whole may still be varied, since variants are mostly pieces.
        seeds = self._touching or self._usable or recorded
        if not any(map(can_vary, seeds)) and not self.compared:
            return
        enough = 400 + 50 * len(self._changed) + 20 * len(seeds)
        count, tried, cut = 500, 0, _cut_short(seeds)
        while not (self.found and not self.found[1].doubt) and not self._cancelled():
            before, compared = len(self.reached), self.compared
            self._round(Job(self._varied(seeds, count) + cut, max(min(left(), seconds / 4), 0.5)))
            tried, count, cut = tried + count, min(2 * count, 2000), []
            wanted = enough * (1 if self._changed <= self.reached else 3)
            is_done = len(self.reached) == before and (tried >= wanted or self.compared - compared < 20)
            if is_done or left() < 0.5:
                break

    def _varied(self, seeds: list[Input], count: int) -> list[Input]:
        """Each function gets its share, however often the tests call it."""
        by_name: dict[str, list[Input]] = {}
        for steps in seeds:
            by_name.setdefault(steps[0]["name"], []).append(steps)
        groups, pick = list(by_name.values()), self._random.choice
        sizes = {id(steps): calls.size(steps) for steps in (*seeds, *self._reaching)}
        inputs: list[Input] = []
        room = 3_000_000
        while len(inputs) < count and room > 0:
            pool = pick([seeds, pick(groups), self._reaching or seeds])
            steps = self._variants.of(min(pick(pool), pick(pool), key=lambda each: sizes[id(each)] // 1000))
            inputs.append(steps)
            room -= calls.size(steps)
        return inputs

    def _both(self, job: Job) -> tuple[Replies, Replies]:
        with ThreadPoolExecutor(1) as pool:
            old = pool.submit(self._old.ask, replace(job, changed={}))
            new = self._new.ask(job)
            return old.result(), new

    def _round(self, job: Job) -> None:
        fresh = {hash(json.dumps(steps)): steps for steps in job.inputs}
        if not (inputs := [steps for key, steps in fresh.items() if key not in self._tried]):
            return
        self._tried.update(fresh)
        follows = self._changed if job.each or not self._changed <= self.reached else ()
        job = replace(job, inputs=inputs, changed=_by_file(follows), reached=_by_file(self.reached))
        old, new = self._both(job)
        self._spent += max(old.cpu_seconds, new.cpu_seconds)
        self.reached.update(new.on_import)
        replies = list(zip(inputs, old.each, new.each, strict=False))
        suspects = [
            at for at, (steps, a, b) in enumerate(replies) if self._worst(steps, a.answers, b.answers)
        ]
        if suspects:
            again = self._old.ask(replace(job, inputs=inputs[: suspects[-1] + 1], changed={}), hash_seed=2)
            for steps, first, second in zip(inputs, old.each, again.each, strict=False):
                self._learn(steps, first.answers, second.answers)
        for steps, was, now in replies:
            self._count(steps, was, now, is_recorded=job.each)
        if job.each:
            self.is_outdated = len(_missing(old)) > len(old.each) / 5
            said = "" if replies else error_line(old.output or new.output)
            self.trouble = next(iter(_missing(old) + _missing(new)), said)
        ranked = []
        for at in suspects:
            steps, was, now = replies[at]
            worst = self._worst(steps, was.answers, now.answers)
            if worst and not (worst.doubt and self.found):
                ranked.append((bool(worst.doubt), calls.size(steps[: worst.step + 1]), at, worst.step))
        if ranked and not any(
            self._establish(inputs[at][: n + 1], job.limit) for *_, at, n in sorted(ranked)[:2]
        ):
            at = min(ranked, key=lambda each: (each[0], each[2]))[
                2
            ]  # It may need what earlier calls left behind.
            self._establish(joined(inputs[max(at - 300, 0) : at + 1]), job.limit + job.seconds)

    def _count(self, steps: Input, was: Reply, now: Reply, *, is_recorded: bool) -> None:
        answered = list(calls.comparable(steps, was.answers, now.answers))
        if all(
            (steps[at]["name"], "result") in self._varies
            or any(calls.is_opaque(s.answers[at]) for s in (was, now))
            for at in answered
        ):
            self.not_comparable += bool(answered)
            return
        self.compared += 1
        if is_recorded:
            self._usable.append(steps)
            self._touching += [steps] * now.touched
        if not self.reached.issuperset(now.lines):
            self.reached.update(now.lines)
            self._reaching.append(steps)

    def _learn(self, steps: Input, first: list[Answer], second: list[Answer]) -> None:
        self._varies.update(each.place for each in calls.mismatches(steps, first, second))

    def _worst(self, steps: Input, old: list[Answer], new: list[Answer]) -> Mismatch | None:
        def weighed(each: Mismatch) -> Mismatch:
            """A negative size or count is no one's input, unless the old code refuses it. An object may keep one."""
            causes = steps[0 if calls.refs(steps[each.step]) else each.step : each.step + 1]
            is_odd = any(_is_negative(step) and step["name"] not in self._signed for step in causes)
            is_doubted = is_odd and not each.doubt and "error" not in old[each.step]
            return each._replace(doubt=_NEGATIVE) if is_doubted else each

        found = (
            weighed(each)
            for each in calls.mismatches(steps, old, new)
            if not any(each.place[:length] in self._varies for length in range(2, len(each.place) + 1))
        )
        return min(islice(found, 200), key=lambda each: bool(each.doubt), default=None)

    def _establish(self, steps: Input, limit: float) -> bool:
        if not (confirmed := self._confirm(steps, limit, 1)):
            return False
        for each in (self._shrink(steps, confirmed.doubt, limit), steps):
            if (confirmed := self._confirm(each, limit, _REPEATS)) and not (confirmed.doubt and self.found):
                self.found = each, confirmed
                return True
        return False

    def _confirm(self, steps: Input, limit: float, repeats: int) -> Difference | None:
        """Alone, in new processes. The old code runs before and after the new, in case the answer holds the time."""
        job = Job([steps] * repeats, seconds=2.0, limit=3 * limit, fresh=True)
        asked = [self._both(job), *([(self._old.ask(job, 2), self._new.ask(job))] if repeats > 1 else [])]
        olds, news = (
            [reply.answers for each in side for reply in each.each] for side in zip(*asked, strict=True)
        )
        if repeats > 1:
            olds += [
                reply.answers
                for seed in (3, 4)
                for reply in self._old.ask(replace(job, inputs=[steps]), seed).each
            ]
        for other in olds[1:]:
            self._learn(steps, olds[0], other)
        found = [self._worst(steps, olds[0], each) for each in news] if olds else []
        if len(found) < len(asked) or not found[0] or not all(found):
            return None
        at = found[0].step
        was, now = calls.show_answers(olds[0][at], news[0][at], self._old.language)
        call = calls.show_input(steps[: at + 1], self._old.language)
        return Difference(f"`{steps[at]['name'] or steps[0]['on']['v']}`", call, was, now, found[0].doubt)

    def _shrink(self, steps: Input, doubt: str, limit: float) -> Input:
        end = time.monotonic() + 6
        while time.monotonic() < end and not self._cancelled():
            most = min(60 if len(steps) > 1 else 300, 2 + 3_000_000 // calls.size(steps))
            if not (options := sorted(islice(smaller(steps), most), key=calls.size)):
                break
            old, new = self._both(Job(options, seconds=1.0, limit=limit, fresh=len(steps) > 1))
            for option, was, now in zip(options, old.each, new.each, strict=False):
                if (worst := self._worst(option, was.answers, now.answers)) and worst.doubt in ("", doubt):
                    steps = option[: worst.step + 1]
                    break
            else:
                break
        return steps


def _is_negative(step: Step) -> bool:
    """Whether an argument or an option is. The numbers in a list are data, and may have any sign."""
    mappings = (calls.contents(each) for each in step["args"] if calls.kind_of(each) in calls.MAPPINGS)
    options = (item for pairs in mappings for _, item in pairs)
    return any(type(each) is int and each < 0 for each in (*step["args"], *options))


def _cut_short(seeds: list[Input]) -> list[Input]:
    """The shortest inputs, less each part in turn: chance seldom leaves one value empty and the rest whole."""
    shortest = (steps for steps in sorted(seeds, key=calls.size)[:4] if calls.size(steps) < 5000)
    return [less for steps in shortest for less in islice(smaller(steps), 80)]


def _by_file(lines: Iterable[Line]) -> dict[str, list[int]]:
    files: dict[str, list[int]] = {}
    for path, number in lines:
        files.setdefault(path, []).append(number)
    return files


def _missing(replies: Replies) -> list[str]:
    return [a["why"] for each in replies.each for a in each.answers[:1] if a.get("skipped") == "missing"]
