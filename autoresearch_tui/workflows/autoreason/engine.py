"""The tournament: passes until the incumbent has won twice running."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from random import Random

from autoresearch_tui.errors import UserError
from autoresearch_tui.jobs.job import Job
from autoresearch_tui.text import counted
from autoresearch_tui.workflows.autoreason.calls import Caller, NoAnswer
from autoresearch_tui.workflows.autoreason.checks import too_long, unsupported, word_count
from autoresearch_tui.workflows.autoreason.entry import Entry
from autoresearch_tui.workflows.autoreason.live_record import RESUME, Interrupted, LiveRecord
from autoresearch_tui.workflows.autoreason.notes import document_in
from autoresearch_tui.workflows.autoreason.prompts import Prompt, Prompts
from autoresearch_tui.workflows.autoreason.records import (
    FINAL,
    ORIGINAL,
    Ballot,
    Ending,
    Pass,
    Vote,
    pass_folder,
    read_text,
    write_text,
)
from autoresearch_tui.workflows.autoreason.scoring import (
    Unusable,
    borda,
    has_converged,
    has_quorum,
    read_ranking,
    verdict,
)


class Engine(Job[None]):
    def __init__(self, entry: Entry, live: LiveRecord) -> None:
        self.folder = live.folder
        self._entry, self._live_record, self._record = entry, live, live.record
        self._prompts = Prompts(live.record.terms, [source.text for source in entry.sources])
        self._caller = Caller(entry, live, self.say)
        self._panel = JudgePanel(live, self._caller, self._prompts)
        self._incumbent = ""

    def interrupt(self, how: str = "") -> None:
        self._live_record.interrupt()

    def work(self) -> None:
        """However it stops, the best text so far is saved, and the record says why."""
        try:
            stop = self._play()
        except Interrupted as stopped:
            stop = stopped.stop
        except NoAnswer as failure:
            message = f"The {failure.call.role} failed twice. {failure}"
            stop = Ending(reason="failed", message=message, cure=f"Check the agent. {RESUME}")
        except UserError as error:
            stop = Ending(reason="failed", message=error.problem, cure=f"{error.cure} {RESUME}".strip())
        if self._incumbent:
            write_text(self.folder / FINAL, self._incumbent)
        with self._live_record.changing() as record:
            record.warnings = self._findings(self._incumbent, self._entry.text)
            if record.comparison and record.comparison.winner == "original":
                record.warnings.append("The final judges prefer the original.")
            record.stop, record.live = stop, None

    def _play(self) -> Ending:
        record = self._record
        original = self._entry.text or self._write("draft", self._prompts.author(), [])
        write_text(self.folder / ORIGINAL, original)
        for number, source in enumerate(self._entry.sources, 1):
            write_text(self.folder / f"source-{number}.txt", source.text)
        self._incumbent = self._last_winner() if record.passes else original
        while not has_converged(record.winners) and len(record.passes) < record.max_passes:
            self._play_pass(Pass(number=len(record.passes) + 1))
        changed = self._incumbent != original
        if record.final_judges and changed:
            self._compare(original)
        passes = counted(len(record.passes), "pass", "passes")
        if has_converged(record.winners):
            kept = "the incumbent won twice running" if changed else "no challenger beat the original"
            return Ending(reason="converged", message=f"Converged after {passes}: {kept}.")
        message = f"Stopped by the limit of {passes} (--max-passes), not by convergence."
        return Ending(reason="max_passes", message=message, cure="A higher --max-passes goes on from here.")

    def _play_pass(self, played: Pass) -> None:
        record, prompts, incumbent = self._record, self._prompts, self._incumbent
        folder = pass_folder(self.folder, played.number)
        step, texts = folder.name, {"A": incumbent}
        write_text(folder / "A.md", incumbent)
        with self._live_record.changing():
            record.passes.append(played)
            played.merge_labels = blind_labels(record.seed, f"{step}-synthesizer", ["A", "B"])

        excess = too_long(incumbent, record.terms)
        self._live_record.enter("critic")
        critique, _ = self._caller.ask(f"{step}-critic", prompts.critic(incumbent, excess), _not_empty)
        write_text(folder / "critique.md", critique)
        texts["B"] = self._write(step, prompts.reviser(incumbent, critique, excess), [incumbent])
        write_text(folder / "B.md", texts["B"])
        pair = {label: texts[version] for label, version in played.merge_labels.items()}
        texts["AB"] = self._write(step, prompts.synthesizer(pair), list(pair.values()))
        write_text(folder / "AB.md", texts["AB"])

        played.words = {version: word_count(text) for version, text in texts.items()}
        played.findings = {version: self._findings(text, incumbent) for version, text in texts.items()}
        self._live_record.enter("judges")
        self._panel.poll(played, step, record.judges, texts, played.findings)
        scores = borda(played.rankings)
        barred = [version for version, text in texts.items() if too_long(text, record.terms)]
        winner, ruling = verdict(scores, texts, barred)
        self._incumbent = texts[winner]
        write_text(folder / "winner.md", self._incumbent)
        with self._live_record.changing():
            played.scores, played.winner, played.ruling = scores, winner, ruling
            played.cost_usd = self._caller.cost_of(f"{step}-")
        self.say(_summary(played))

    def _compare(self, original: str) -> None:
        record, vote = self._record, Vote()
        texts = {"original": original, "result": self._incumbent}
        findings = {version: self._findings(text, self._entry.text) for version, text in texts.items()}
        record.comparison = vote
        self._live_record.enter("final judges")
        self._panel.poll(vote, f"final-{len(record.passes):02}", record.final_judges, texts, findings)
        scores = vote.scores = borda(vote.rankings, list(texts))
        vote.winner = "tie" if scores["original"] == scores["result"] else max(scores, key=scores.__getitem__)

    def _write(self, step: str, prompt: Prompt, given: Sequence[str]) -> str:
        self._live_record.enter(prompt.role)
        read = partial(document_in, tag=prompt.tag, given=[*given, *self._prompts.sources])
        return self._caller.ask(f"{step}-{prompt.role}", prompt, read)[0]

    def _findings(self, text: str, earlier: str) -> list[str]:
        facts = [source.facts for source in self._entry.sources]
        return too_long(text, self._record.terms) + (unsupported(text, [*facts, earlier]) if facts else [])

    def _last_winner(self) -> str:
        path = pass_folder(self.folder, len(self._record.passes)) / "winner.md"
        if not (text := read_text(path)):
            raise UserError(f"{path} is missing.", "Put it back, or start anew with --fresh.")
        return text


def _not_empty(reply: str) -> str:
    if not reply.strip():
        raise Unusable("is empty")
    return reply


def _summary(played: Pass) -> str:
    scores = ", ".join(f"{version} {points}" for version, points in played.scores.items())
    outcome = "A stays." if played.winner == "A" else f"{played.winner} wins."
    lost = len(played.ballots) - len(played.rankings)
    unread = f" {counted(lost, 'ballot')} could not be read." if lost else ""
    return f"Pass {played.number}: {scores}. {played.ruling or outcome}{unread}"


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
