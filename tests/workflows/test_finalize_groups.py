import random

import pytest

from autoresearch_tui.errors import UserError
from autoresearch_tui.journal.events import Run, Status
from autoresearch_tui.metric import Direction
from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.referee.total_gain import Audit, audit
from autoresearch_tui.workflows.finalize.composer import Composer
from autoresearch_tui.workflows.finalize.evaluation import evaluate, join_dependent
from autoresearch_tui.workflows.finalize.groups import BranchMove, group_steps
from autoresearch_tui.workflows.finalize.plan import BranchPlan
from autoresearch_tui.workspace.repository import Repository
from tests.referee.samplers import Bench, ignore


def groups_of(*changes):
    keep = Run(0, 1, Status.KEEP)
    return group_steps(BranchMove(run, frozenset(paths), keep, "cost") for run, paths in enumerate(changes))


class Formula:
    """An evaluator whose check and cost are functions of the set of runs that are applied."""

    metric, direction = "cost", Direction.LOWER

    def __init__(self, works=lambda runs: True, cost=len):
        self._works, self._cost = works, cost

    def failure(self, groups):
        return None if self._works({run for group in groups for run in group.runs}) else "It fails."

    def gain(self, *sides):
        old, new = (self._cost({run for group in side for run in group.runs}) for side in sides)
        return Audit(old - new, old - new, old - new, 2, old, new)


def test_a_later_keep_joins_the_groups_that_it_touches():
    groups = groups_of(["a"], ["b"], ["lib/c"], ["a", "b"], ["lib/d"], ["e"], ["e/inside"])
    assert [group.runs for group in groups] == [[0, 1, 3], [2], [4], [5, 6]]


def test_whatever_depends_on_what_every_group_ends_up_working_alone():
    rng = random.Random(5)
    for _ in range(200):
        needs = [
            set(rng.sample(range(run), rng.randint(0, min(run, 2)) * (rng.random() < 0.4)))
            for run in range(7)
        ]
        evaluator = Formula(lambda runs, needs=needs: all(needs[run] <= runs for run in runs))
        groups = join_dependent(groups_of(*"abcdefg"), evaluator)
        assert not any(evaluator.failure([group]) for group in groups)
        assert sorted(run for group in groups for run in group.runs) == list(range(7))
        loners = [run for run in range(7) if not needs[run] and not any(run in other for other in needs)]
        assert all([run] in [group.runs for group in groups] for run in loners)


def test_of_two_groups_that_stand_in_for_each_other_only_one_is_flagged():
    evaluator = Formula(cost=lambda runs: 100 - 10 * (0 in runs) - 10 * (0 in runs and len(runs) > 1))
    assert [finding.drop for finding in evaluate(groups_of(*"abc"), evaluator)] == [False, True, False]


def test_under_noise_a_no_op_is_flagged_and_a_real_gain_is_not():
    bench, rng, evaluator = Bench(sd=5), random.Random(1), Formula()
    evaluator.gain = lambda *_: audit(bench, Direction.LOWER, rng, 180, ignore)
    flagged = {}
    for gain in (0, 5):
        bench.truth[Side.CANDIDATE] = 100 - gain
        flagged[gain] = sum(evaluate(groups_of("a"), evaluator)[0].drop for _ in range(40))
    assert flagged[0] >= 37
    assert flagged[5] <= 3


def test_the_proof_fails_when_a_group_is_missing_or_two_share_a_file(project):
    repository = Repository(project.folder)
    base = repository.head()
    project.commit({"a": "1", "b": "2"})
    groups = groups_of("a", "b")
    composer = Composer(repository, BranchPlan(base, repository.head(), groups, []))
    revisions = [composer.of([group]) for group in groups]
    assert composer.prove(revisions) == repository.head().tree
    with pytest.raises(UserError, match="b would differ"):
        composer.prove(revisions[:1])
    with pytest.raises(UserError, match="share a"):
        composer.prove([revisions[0], repository.head()])
