"""`start --onto`: moves the session's branch to another base, with the keeps that the base lacks."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from autoresearch_tui.errors import UserError
from autoresearch_tui.journal.events import Run, Status
from autoresearch_tui.loop.agent.notebook import add_ideas
from autoresearch_tui.loop.record import keeps
from autoresearch_tui.loop.record.recovery import StartingPoint
from autoresearch_tui.loop.session import OpenSession
from autoresearch_tui.measuring.benchmark import Benchmark
from autoresearch_tui.measuring.measurer import LocalMeasurer
from autoresearch_tui.measuring.requests import TryOut
from autoresearch_tui.measuring.rig import MetricSpec
from autoresearch_tui.measuring.trees import private_trees
from autoresearch_tui.outcomes import Rejected
from autoresearch_tui.phases import Phase
from autoresearch_tui.text import counted
from autoresearch_tui.workspace.our_files import is_our_file


@contextmanager
def carried_over(session: OpenSession, start: StartingPoint, name: str | None) -> Iterator[StartingPoint]:
    """Gives the new starting point. If no baseline is taken of it inside, the branch goes back."""
    repository, refs, say = session.spec.repository, session.spec.refs, session.job.warn
    old, onto = start.revision, keeps.named_base(repository, name)[1] if name else start.revision
    if name is None or repository.is_ancestor(onto, old):
        yield start
        return
    number = session.history.next_run
    kept = [
        *keeps.kept_runs(session.history),
        (Run(number, None, Status.BASELINE, commit=old.commit), None, None),
    ]
    chain = keeps.carried(repository, keeps.read_chain(session.history, repository, kept, onto), onto)
    if (
        chain.conflicts
        and chain.steps
        and session.workspace.has_fresh_trees
        and not session.spec.settings.ray
    ):
        _drop_failing(session, chain)
    tip, commits = onto, {}
    for step in chain.steps:
        message = (
            repository.git.run("log", "-1", "--format=%B", step.keep.commit)
            if step.keep
            else step.description
        )
        tip = repository.commit(step.tree, tip.commit, message)
        commits[step.run] = tip.commit
    changed = (repository.in_project(change.path) for change in repository.changes(old.tree, tip.tree))
    if refs.checked_out_in() and any(map(is_our_file, changed)):
        raise UserError(
            f"The session's own files are committed, and moving {refs.branch} would change them in your checkout.",
            "Untrack them there with `git rm -r --cached .autoresearch`, commit, and try again.",
        )
    former = refs.hold_former(old)
    for step in (*chain.conflicts, *chain.failing):
        ref = refs.attempt_ref(step.run) if step.keep else former
        add_ideas(session.spec.files, [f"Try again on the new baseline: {step.description} (kept as {ref})"])
    branch = repository.git.ask("rev-parse", "--abbrev-ref", name)
    session.recorder.event(
        "carry",
        base=onto.commit,
        tip=tip.commit,
        commits=commits,
        base_branch=None if branch == "HEAD" else branch,
    )
    refs.retreat(old, tip, say)
    news = f"Carried {counted(len(commits), 'change')} over to {name}. The old branch is saved as {former}."
    for notice in (
        news,
        *chain.left_out(name),
        *["What conflicts is back among the ideas."] * bool(chain.conflicts),
    ):
        say(notice)
    try:
        yield StartingPoint(tip, needs_baseline=True)
    finally:
        if session.history.next_run == number:
            refs.retreat(tip, old, say)
            say(f"No baseline was taken on {name}, so {refs.branch} is back where it was.")


def _drop_failing(session: OpenSession, chain: keeps.Chain) -> None:
    """A keep can apply cleanly, and still need one that conflicts."""
    spec, segment = session.spec, session.history.segment
    metric = MetricSpec(segment.metric, segment.direction, segment.unit)
    with closing(private_trees(spec, spec.refs, session.job.warn, agents=0)) as trees:
        benchmark = Benchmark(spec, trees, session.benchmark.listener)
        trees.open(chain.base, benchmark.set_up)
        measurer = LocalMeasurer(benchmark)

        def fails(tree: str, name: str) -> bool:
            session.status.enter(Phase.PREPARING, f"checking {name}")
            revision = spec.repository.commit(tree, chain.base.commit, "start: on trial")
            try:
                measurer.serve(TryOut(metric, chain.base, revision))
            except Rejected:
                return True
            return False

        while run := keeps.first_failing(chain, fails):
            chain.drop(spec.repository, [run])
