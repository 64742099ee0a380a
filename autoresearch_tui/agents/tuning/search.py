"""Chooses the next value to try from the knobs and the runs so far. Pure and deterministic."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, IntEnum, auto

from autoresearch_tui.agents.tuning.knobs import Knob
from autoresearch_tui.agents.tuning.moves import Key, Move, MoveReader, is_joint, key_of
from autoresearch_tui.agents.tuning.spaces import Range
from autoresearch_tui.journal.events import Run, Status
from autoresearch_tui.outcomes import Trait, having


class TrialResult(Enum):
    BETTER = auto()
    WORSE = auto()
    UNCLEAR = auto()
    FAILED = auto()


_FINDINGS = {
    "worse": TrialResult.WORSE,
    "repeat": TrialResult.WORSE,
    "timeout": TrialResult.WORSE,
    "stopped_early": TrialResult.WORSE,
    "guardrail": TrialResult.WORSE,
    "inconclusive": TrialResult.UNCLEAR,
    "too_small": TrialResult.UNCLEAR,
}


class Urgency(IntEnum):
    ONWARDS = auto()
    UNTRIED = auto()
    FINER = auto()
    # Last, because a small gain shows best once the large ones have been made.
    RETRY = auto()


@dataclass(frozen=True, slots=True)
class PastMove:
    index: int
    old: Key
    new: Key
    finding: TrialResult


def next_move(knobs: Sequence[Knob], history: Sequence[Run]) -> Move | None:
    reader = MoveReader(knobs)
    past = defaultdict(list)
    last_keep = -1
    for index, run in enumerate(history):
        if run.status is Status.KEEP:
            last_keep = index
        untried = run.status is Status.PENDING or run.outcome in having(Trait.UNTRIED)
        # The verdict on several changes is no verdict on any one of them.
        if not (untried or is_joint(run.description)):
            for place, old, new in reader.read(run.description):
                past[place].append(PastMove(index, old, new, _finding(run)))
    ranked = []
    for place, knob in enumerate(knobs):
        for order, (urgency, value) in enumerate(_ideas(knob, past[place], last_keep)):
            ranked.append(((urgency, len(past[place]), place, order), Move(knob, value)))
    return min(ranked, key=lambda entry: entry[0])[1] if ranked else None


def _finding(run: Run) -> TrialResult:
    if run.unsure_loss:  # A slow benchmark says no more, and each step beyond is dear.
        return TrialResult.WORSE
    return TrialResult.BETTER if run.status is Status.KEEP else _FINDINGS.get(run.outcome, TrialResult.FAILED)


def _ideas(knob: Knob, trials: list[PastMove], last_keep: int) -> Iterator[tuple[Urgency, str]]:
    present = key_of(knob, knob.value)
    options = {key_of(knob, option): option for option in knob.space.options}
    seen = {present, *(trial.old for trial in trials), *(trial.new for trial in trials)}
    if isinstance(present, Decimal):
        # The side with more room comes first.
        above = sum(isinstance(key, Decimal) and key > present for key in options)
        for sign in (1, -1) if 2 * above >= len(options) - 1 else (-1, 1):
            yield from _ideas_on_one_side(knob, present, sign, options, seen, trials)
    else:
        yield from ((Urgency.UNTRIED, option) for key, option in options.items() if key not in seen)
    for trial in trials:
        tried_once = sum(other.new == trial.new for other in trials) == 1
        stale = trial.finding is TrialResult.UNCLEAR and trial.old == present and trial.index < last_keep
        if stale and tried_once and trial.new in options:
            yield Urgency.RETRY, options[trial.new]


def _ideas_on_one_side(
    knob: Knob, present: Decimal, sign: int, options: dict[Key, str], seen: set[Key], trials: list[PastMove]
) -> Iterator[tuple[Urgency, str]]:
    def ahead(keys: Iterable[Key]) -> list[Decimal]:
        numbers = (key for key in keys if isinstance(key, Decimal) and sign * (key - present) > 0)
        return sorted(numbers, reverse=sign < 0)

    # One listed value may fail for reasons of its own, but in a range a failure marks the edge.
    bad = {TrialResult.WORSE, TrialResult.FAILED} if isinstance(knob.space, Range) else {TrialResult.WORSE}
    beaten = {trial.old for trial in trials if trial.finding is TrialResult.BETTER}
    beaten.update(trial.new for trial in trials if trial.finding in bad)
    walls = ahead(beaten)
    untried = ahead(key for key in options if key not in seen)
    if untried and (not walls or sign * (walls[0] - untried[0]) > 0):
        last = trials[-1] if trials else None
        onwards = last and last.finding is TrialResult.BETTER and not ahead([last.old])
        yield Urgency.ONWARDS if onwards else Urgency.UNTRIED, options[untried[0]]
    elif walls and isinstance(knob.space, Range) and ahead(seen)[0] == walls[0]:
        # With an unclear value before the wall, the slope is too flat for finer steps to show.
        middle = knob.space.between(present, walls[0])
        if middle is not None:
            yield Urgency.FINER, middle
