"""Puts versions before a panel of judges, blind."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from random import Random

from autoresearch_tui.text import counted
from autoresearch_tui.workflows.autoreason.ballots import read_ranking
from autoresearch_tui.workflows.autoreason.calls import Caller, NoAnswer
from autoresearch_tui.workflows.autoreason.live_record import RESUME, Interrupted, LiveRecord
from autoresearch_tui.workflows.autoreason.prompts import Prompts
from autoresearch_tui.workflows.autoreason.records import Ballot, Ending, Vote
from autoresearch_tui.workflows.autoreason.scoring import has_quorum


def blind_labels(seed: int, step: str, versions: Sequence[str]) -> dict[str, str]:
    """The version behind each label. Drawn anew for each step, and alike when that step is resumed."""
    return dict(zip("XYZ", Random(f"{seed} {step}").sample(versions, len(versions)), strict=False))


@dataclass(frozen=True, slots=True)
class JudgePanel:
    live_record: LiveRecord
    caller: Caller
    prompts: Prompts

    def poll(
        self, vote: Vote, step: str, judges: int, texts: Mapping[str, str], findings: Mapping[str, list[str]]
    ) -> None:
        """Fills `vote` with ballots as they come in. Halts unless most of them can be read."""
        with ThreadPoolExecutor(judges) as pool:
            asked = [
                pool.submit(self._ask, vote, step, judge + 1, texts, findings) for judge in range(judges)
            ]
        for answer in asked:
            answer.result()
        if not has_quorum(len(vote.rankings), judges):
            causes = " ".join(dict.fromkeys(ballot.problem for ballot in vote.ballots if ballot.problem))
            valid = f"{len(vote.rankings)} of {counted(judges, 'ballot')} could be read"
            message = f"No verdict: {valid}, after asking twice, and a majority is needed. {causes}"
            cure = f"See to that, or try another --judge-agent or --judge-model. {RESUME}"
            raise Interrupted(Ending(reason="no_quorum", message=message, cure=cure))

    def _ask(
        self, vote: Vote, step: str, judge: int, texts: Mapping[str, str], findings: Mapping[str, list[str]]
    ) -> None:
        step = f"{step}-judge-{judge}"
        labels = blind_labels(self.live_record.record.seed, step, list(texts))
        prompt = self.prompts.judge(
            {label: texts[version] for label, version in labels.items()},
            {label: findings.get(version, []) for label, version in labels.items()},
        )
        try:
            order, reply = self.caller.ask(step, prompt, partial(read_ranking, labels=list(labels)))
            ballot = Ballot(
                judge=judge, labels=labels, ranking=[labels[label] for label in order], reply=reply
            )
        except NoAnswer as failure:
            ballot = Ballot(judge=judge, labels=labels, reply=failure.call.reply, problem=str(failure))
        with self.live_record.changing():
            vote.ballots = sorted([*vote.ballots, ballot], key=lambda cast: cast.judge)
