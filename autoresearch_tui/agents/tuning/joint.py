"""Chooses all marked values at once, with Optuna. The study is made afresh from the runs, so nothing is stored."""

import math
import random
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import product

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.samplers import RandomSampler, TPESampler
from optuna.trial import TrialState, create_trial

from autoresearch_tui.agents.tuning.knobs import Knob
from autoresearch_tui.agents.tuning.moves import LONGEST_DESCRIPTION, Key, Move, MoveReader, describe, key_of
from autoresearch_tui.agents.tuning.spaces import Range
from autoresearch_tui.journal.events import KEPT, Run, Status
from autoresearch_tui.outcomes import Outcome, Trait, having

Point = tuple[Key, ...]
"""A value for each knob."""

_GUIDED_DRAWS = 5
_RANDOM_DRAWS = 50
_MEASURED = {Outcome.WORSE, Outcome.INCONCLUSIVE, Outcome.TOO_SMALL}

optuna.logging.set_verbosity(optuna.logging.ERROR)


class _ListAxis:
    """Optuna sees a choice's place in the list. Numbers are sorted, so that it can tell which are near."""

    def __init__(self, knob: Knob) -> None:
        options = {key_of(knob, option): option for option in (*knob.space.options, knob.value)}
        ordered = all(isinstance(key, Decimal) for key in options)
        self._keys = sorted(options) if ordered else list(options)
        self.values = [options[key] for key in self._keys]
        self.distribution: BaseDistribution = (
            IntDistribution(0, len(options) - 1) if ordered else CategoricalDistribution(range(len(options)))
        )

    def parameter(self, key: Key) -> float | None:
        return self._keys.index(key) if key in self._keys else None

    def value(self, parameter: float) -> str:
        return self.values[int(parameter)]


class _RangeAxis:
    def __init__(self, space: Range) -> None:
        self._space = space
        self.distribution: BaseDistribution = (
            IntDistribution(int(space.low), int(space.high), log=space.log)
            if space.whole
            else FloatDistribution(float(space.low), float(space.high), log=space.log)
        )

    @property
    def values(self) -> Sequence[str]:
        space = self._space
        return list(map(str, range(int(space.low), int(space.high) + 1))) if space.whole else space.options

    def parameter(self, key: Key) -> float | None:
        if not (isinstance(key, Decimal) and self._space.allows(key)):
            return None
        return int(key) if self._space.whole else float(key)

    def value(self, parameter: float) -> str:
        return self._space.nearest(Decimal(str(parameter)))


def next_moves(knobs: Sequence[Knob], history: Sequence[Run], seed: int) -> list[Move]:
    """Never a combination that was tried, or is being tried. Empty where none is left."""
    present = tuple(key_of(knob, knob.value) for knob in knobs)
    trials = list(_trials(knobs, present, history))
    seen = {present, *(point for point, _ in trials)}
    rng = random.Random(seed)
    for values in _candidates(knobs, trials, rng):
        moves = {
            place: Move(knob, value)
            for place, (knob, value) in enumerate(zip(knobs, values, strict=True))
            if key_of(knob, value) != present[place]
        }
        while moves and len(describe(list(moves.values()))) > LONGEST_DESCRIPTION:
            del moves[rng.choice(list(moves))]
        point = tuple(key_of(k, values[i]) if i in moves else present[i] for i, k in enumerate(knobs))
        if point not in seen:
            return list(moves.values())
    return []


def _trials(
    knobs: Sequence[Knob], present: Point, runs: Sequence[Run]
) -> Iterator[tuple[Point, float | None]]:
    """Each run's values and score. A run names only what it changed, so the keeps are undone from the last."""
    reader, best = MoveReader(knobs), list(present)
    for run, score in reversed(list(zip(runs, _scores(runs), strict=True))):
        moves = list(reader.read(run.description))
        point = best.copy()
        for place, old, new in moves:
            point[place] = new
            if run.status is Status.KEEP:
                best[place] = old
        if run.status in KEPT or (moves and run.outcome not in having(Trait.UNTRIED)):
            yield tuple(point), score


def _scores(runs: Sequence[Run]) -> Iterator[float | None]:
    """How much better than the baseline each run is, in the metric's unit. None for one not yet judged.

    The referee's gains are added up, because values measured hours apart differ by the machine's drift too.
    """
    level = best = 0.0
    for run in runs:
        if run.status in (Status.PENDING, Status.OTHER):
            yield None
        elif run.value is None or not (run.status in KEPT or run.outcome in _MEASURED):
            yield -math.inf
        elif run.status is Status.BASELINE:
            best = run.value
            yield level
        else:
            kept = run.status is Status.KEEP
            if run.gain_pct is None:  # There is no share of zero.
                score = level + abs(run.value - best) * (1 if kept else -1)
            else:
                score = level + abs(best) * run.gain_pct / 100
            if kept:
                level, best = score, run.value
            yield score


def _candidates(
    knobs: Sequence[Knob], trials: list[tuple[Point, float | None]], rng: random.Random
) -> Iterator[Sequence[str]]:
    axes = [_RangeAxis(knob.space) if isinstance(knob.space, Range) else _ListAxis(knob) for knob in knobs]
    space = {str(place): axis.distribution for place, axis in enumerate(axes)}
    sampler = TPESampler(seed=rng.getrandbits(32), multivariate=True, constant_liar=True)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    for point, score in reversed(trials):
        parameters = {str(place): axis.parameter(point[place]) for place, axis in enumerate(axes)}
        if None not in parameters.values():
            state = TrialState.RUNNING if score is None else TrialState.COMPLETE
            study.add_trial(create_trial(state=state, value=score, params=parameters, distributions=space))
    for draw in range(_GUIDED_DRAWS + _RANDOM_DRAWS):
        if draw == _GUIDED_DRAWS:
            study.sampler = RandomSampler(rng.getrandbits(32))
        # A draw that is turned down stays running, which steers the next one away from it.
        drawn = study.ask(space).params
        yield [axis.value(drawn[str(place)]) for place, axis in enumerate(axes)]
    # So many draws were all repeats that little is left.
    yield from product(*(axis.values for axis in axes))
