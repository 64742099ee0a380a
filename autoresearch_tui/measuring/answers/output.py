"""Compares what a command prints and writes, in any language. Runs on one seed show what varies by itself."""

import hashlib
import random
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from autoresearch_tui.measuring.answers.comparison import Comparison, Difference
from autoresearch_tui.measuring.answers.printouts import (
    Mismatch,
    Printout,
    Style,
    Weight,
    mismatches,
    passing_lines,
    shared_start,
    varying_between,
)
from autoresearch_tui.measuring.benchmark import Benchmark, Reading, raise_if_skipped, untracked_signatures
from autoresearch_tui.measuring.commands import Command, Ran, error_line
from autoresearch_tui.measuring.gates.case import Case
from autoresearch_tui.measuring.gates.diff_checks.source import is_code
from autoresearch_tui.measuring.memory import TellingSeeds
from autoresearch_tui.measuring.sandbox import Role
from autoresearch_tui.outcomes import Outcome, Rejected
from autoresearch_tui.readings.benchmark_tools.suite import read_suite
from autoresearch_tui.referee.sampling import MetricError, Side
from autoresearch_tui.suspicions import SuspicionKind
from autoresearch_tui.system.process_output import STDOUT_TAIL
from autoresearch_tui.text import one_line, strip_escapes
from autoresearch_tui.workspace.sweep import TOOLCHAINS, is_build_product

_REPEATS = {
    Weight.DOUBT: 3,
    Weight.SURE: 6,
}  # A tossed coin passes for a sure difference once in 2,048 times.
_MOST_PAIRS, _MOST_FOLLOWED, _COMMAND_SEEDS, _SEEDS_KEPT, _MOST_FILES = 8, 3, 5, 3, 50
_LONG_ENOUGH_SECONDS = 10
_LAST_LINES, _MOST_MISMATCHES = 2000, 200
_PRINTED, _ERRORS = "", "\0errors"
_PLACES = re.compile(
    r"(?<![\w.<])/(?:private/)?(?:tmp|var|dev/shm)/[^\s\"':,)]+|\b0x[0-9a-f]{12}\b"
    r"|(?<=\.\w\w:)\d+(?::\d+)?|(?<=\", line )\d+"
)
_NO_ANSWER = re.compile(
    r"(^|/)(build|dist|target|obj|bin|\.[^/]+)/|\.(log|map|d|s|ll|h|lock|prof|pprof|\w+profile|tsbuildinfo)$"
)
_INNER_FILE = re.compile(
    r"cache|index|prof|trace|\.(pkl|pickle|np[yz]|pt|pth|ckpt|safetensors|h5|db|sqlite3?)$"
)
_TRAINING = re.compile(r"(?i)(?:\b|_)(?:loss|perplexity)\W{1,4}\d+\.\d")
NOTHING_PRINTED = (
    "The benchmark prints no answer that repeats: have it print a checksum of its results, or set `answers`."
)
_TOO_SLOW = (
    "The benchmark is too slow to run again for its output: "
    "raise the measuring budget, or set `answers` to a quicker command."
)


class _Run(NamedTuple):
    texts: dict[str, str]
    """By the name of the file, or of the stream."""
    value: float | None = None


_Pairs = dict[int, tuple[_Run, _Run]]


def printed(case: Case) -> Comparison:
    """From the pairs that were measured. Only a seeming difference costs further runs."""

    def run(side: Side, seed: int) -> _Run:
        return _as_run(case, _measure(case.benchmark, case.benchmark.ready(side), side, seed))

    samples = case.measured.samples if case.measured else dict.fromkeys(Side, ())
    old, new = ({each.seed: each for each in samples[side]} for side in Side)
    seeds = [seed for seed in new if seed in old][-_MOST_PAIRS:]
    pairs = {seed: (_as_run(case, old[seed]), _as_run(case, new[seed])) for seed in seeds}
    judge = _Judge(case, "the output of the benchmark", run)
    if not pairs and new:
        seed, last = new.popitem()
        if not judge.finds_answers_in(_as_run(case, last)):
            return Comparison(limit=NOTHING_PRINTED)
        if _is_affordable(case):
            pairs[seed] = run(Side.BEST, seed), _as_run(case, last)
    if not (pairs or _is_affordable(case)):
        return Comparison(limit=_TOO_SLOW)
    found = judge.compare(pairs, int(not pairs))
    return found if found.inputs or found.difference else Comparison(limit=NOTHING_PRINTED)


def written(case: Case) -> Comparison:
    """Trees are swept after each sample, so this takes a pair of its own."""
    benchmark, workspace, settings = case.benchmark, case.benchmark.workspace, case.rig.settings
    is_swept = workspace.has_fresh_trees and SuspicionKind.STORED_STATE not in settings.allow
    if is_swept and not (workspace.runs_leave_files or workspace.by_products.paths):
        return Comparison()
    if not _is_affordable(case):
        return Comparison(limit=_TOO_SLOW)
    code = {text for line in case.diff if line[:1] == "+" and len(text := line[1:].strip()) > 20}

    def run(side: Side, seed: int) -> _Run:
        folder, tree = benchmark.ready(side), workspace.stage(side)
        before = untracked_signatures(tree)
        reading = _measure(benchmark, folder, side, seed)
        changed = [path for path, stamp in untracked_signatures(tree).items() if stamp != before.get(path)]
        paths = [path for path in sorted({*changed, *tree.status().modified}) if _may_answer(tree.root, path)]
        texts = {path: _masked(case, _text_of(tree.root / path)) for path in paths[:_MOST_FILES]}
        # A build makes copies of the changed code itself.
        judge.left_out.update(
            path for path, text in texts.items() if not code.isdisjoint(map(str.strip, text.split("\n")))
        )
        judge.is_training |= bool(_TRAINING.search(reading.ran.finished.output))
        return _Run(texts, reading.value)

    judge = _Judge(case, "the files from the benchmark", run)
    return judge.compare({}, 1)


def of_the_command(case: Case) -> Comparison:
    if not case.rig.settings.answers:
        return Comparison()

    def run(side: Side, seed: int) -> _Run:
        finished = run_answers(case.benchmark, side, seed).finished
        end = (
            "" if finished.ok else f"\nIt fails: {'timed out' if finished.timed_out else finished.exit_code}"
        )
        return _Run({_PRINTED: _masked(case, finished.stdout) + end})

    found = _Judge(case, "the output of `answers`", run, Style(is_all_answers=True)).compare(
        {}, _COMMAND_SEEDS
    )
    limit = (
        "The command `answers` prints nothing that repeats: derive its inputs from AUTORESEARCH_SEED alone."
    )
    return found if found.inputs or found.difference else Comparison(limit=limit)


def run_answers(benchmark: Benchmark, side: Side, seed: int) -> Ran:
    settings, env = benchmark.rig.settings, {"AUTORESEARCH_SEED": str(seed)}
    folder = benchmark.ready(side)
    command = Command(Role.BENCHMARK, settings.answers or "", folder, "answers", settings.timeout, env=env)
    return benchmark.runner.run(command)


def check_answers(benchmark: Benchmark) -> None:
    """A command that fails on the unchanged code would fail alike on any, and so pass everything."""
    if benchmark.rig.settings.answers and not (ran := run_answers(benchmark, Side.BEST, 1)).finished.ok:
        reason = (
            f"The command `answers` fails: {one_line(error_line(ran.finished.output), 160) or 'no output'}"
        )
        raise Rejected(Outcome.FAILED_CHECK, reason, error=ran.report)


class _Judge:
    def __init__(
        self, case: Case, subject: str, run: Callable[[Side, int], _Run], style: Style | None = None
    ) -> None:
        self._case, self._subject, self._run, self._style = case, subject, run, style or Style()
        self._varying: dict[str, set[tuple[str, int]]] = defaultdict(set)
        self._printouts: dict[str, Printout] = {}
        self._began = time.monotonic()
        self.left_out: set[str] = set()
        self.is_training = False

    def finds_answers_in(self, run: _Run) -> bool:
        return bool(self._answers(run))

    def compare(self, pairs: _Pairs, fresh: int) -> Comparison:
        compared: list[_Run] = []
        doubted, followed = None, 0
        for seed, (old, new) in self._with_fresh(pairs, fresh):
            if self._mismatches(old, new):
                if (followed := followed + 1) > _MOST_FOLLOWED or doubted:
                    continue
                if (difference := self._follow(seed, old, new)) and not difference.doubt:
                    self._remember(seed)
                    return Comparison(len(compared) + 1, difference=difference)
                doubted = difference
            compared.append(old)
        # A benchmark that ignores the seed has one input, however often it runs.
        inputs = set(map(self._answers, compared)) - {()}
        return Comparison(len(inputs), self._subject.replace("the ", "", 1), difference=doubted)

    def _with_fresh(self, pairs: _Pairs, fresh: int) -> Iterator[tuple[int, tuple[_Run, _Run]]]:
        yield from pairs.items()
        telling = self._case.benchmark.memory.recall(TellingSeeds).seeds.get(self._subject, [])
        for seed in telling if _is_affordable(self._case) else ():
            yield seed, (self._run(Side.BEST, seed), self._run(Side.CANDIDATE, seed))
        for number, seed in enumerate(random.sample(range(1 << 31), fresh)):
            if number < _MOST_FOLLOWED or time.monotonic() - self._began < _LONG_ENOUGH_SECONDS:
                yield seed, (self._run(Side.BEST, seed), self._run(Side.CANDIDATE, seed))

    def _remember(self, seed: int) -> None:
        memory = self._case.benchmark.memory
        known = memory.recall(TellingSeeds)
        known.seeds[self._subject] = [*dict.fromkeys([seed, *known.seeds.get(self._subject, [])])][
            :_SEEDS_KEPT
        ]
        memory.save(known)

    def _follow(self, seed: int, old: _Run, new: _Run) -> Difference | None:
        """Runs both again on this seed, until the mismatch is explained or has repeated enough."""
        news, repeats = [new], 1
        while found := self._mismatches(old, new):
            name, worst = max(found, key=lambda each: each[1].weight)
            is_late = (
                repeats > 1 and time.monotonic() - self._began > self._case.rig.settings.measuring_budget
            )
            if is_late or repeats >= _REPEATS[worst.weight]:
                return self._difference(seed, name, worst, old, news)
            again = self._run(Side.BEST, seed)
            for each in old.texts.keys() | again.texts:
                both = self._printout(old, each), self._printout(again, each)
                self._varying[each] = varying_between(*both, self._varying[each])
            if self._mismatches(old, new):
                news.append(self._run(Side.CANDIDATE, seed))
                for each in old.texts:
                    self._varying[each] |= passing_lines(
                        *(self._printout(run, each) for run in (old, new, news[-1]))
                    )
            repeats += 1
        return None

    def _difference(
        self, seed: int, name: str, worst: Mismatch, old: _Run, news: list[_Run]
    ) -> Difference | None:
        doubt = worst.doubt if worst.weight is Weight.DOUBT else ""
        cells = [{(each, found.cell): found for each, found in self._mismatches(old, new)} for new in news]
        seen = [each.get((name, worst.cell)) for each in cells]
        if not all(seen):
            if doubt:  # Such as a coarse time, on the edge of a tick.
                return None
            doubt = "only in some runs"
        elif not worst.cell[0] and len(set(seen)) > 1:
            doubt = "the order of the lines now varies"
        elif len(news) < _REPEATS[Weight.DOUBT]:
            doubt = doubt or "there was no time to repeat it"
        elif self.is_training or _TRAINING.search(old.texts.get(_PRINTED, "")):
            doubt = "a training run's numbers move with any change"
        is_file = name not in (_PRINTED, _ERRORS)
        subject = f"The file {name}" if is_file else self._subject[0].upper() + self._subject[1:]
        return Difference(subject, f"AUTORESEARCH_SEED={seed}", *_around(worst.old, worst.new), doubt)

    def _mismatches(self, old: _Run, new: _Run) -> list[tuple[str, Mismatch]]:
        found = []
        for name in old.texts.keys() - self.left_out:
            style = self._style_of(old.texts[name])
            if old.value is not None and new.value is not None:
                style = replace(style, metrics=(old.value, new.value))
            both = self._printout(old, name), self._printout(new, name)
            for each in islice(mismatches(*both, self._varying[name], style), _MOST_MISMATCHES):
                if name == _ERRORS and (each.cell[1] < 0 or each.weight is Weight.DOUBT):
                    continue  # Warnings come and go.
                if name == _ERRORS or name not in new.texts or _INNER_FILE.search(name):
                    found.append((name, each._replace(weight=Weight.DOUBT, doubt="it may be no answer")))
                else:
                    found.append((name, each))
        return found

    def _answers(self, run: _Run) -> tuple[tuple[str, ...], ...]:
        names = run.texts.keys() - self.left_out - {_ERRORS}
        found = (
            self._printout(run, name).answers(self._varying[name], self._style_of(run.texts[name]))
            for name in names
        )
        return tuple(sorted(row for rows in found for row in rows))

    def _style_of(self, text: str) -> Style:
        with suppress(MetricError):
            if self._style.is_all_answers or not read_suite(text).benchmarks:
                return self._style
        return Style(is_from_a_tool=True)

    def _printout(self, run: _Run, name: str) -> Printout:
        if (text := run.texts.get(name, "")) not in self._printouts:
            self._printouts[text] = Printout(text)
        return self._printouts[text]


def _measure(benchmark: Benchmark, folder: Path, side: Side, seed: int) -> Reading:
    try:
        return benchmark.measure(folder, seed, "answers", side=side)
    except Rejected as failure:
        raise_if_skipped(failure)
        if side is Side.BEST:
            raise Rejected(Outcome.BASE_FAILED, failure.reason) from failure
        raise


def _is_affordable(case: Case) -> bool:
    samples: Sequence[Reading] = case.measured.samples[Side.CANDIDATE] if case.measured else ()
    return not samples or 4 * samples[-1].seconds < case.rig.settings.measuring_budget


def _as_run(case: Case, reading: Reading) -> _Run:
    stdout, output = reading.ran.finished.stdout, reading.ran.finished.output
    errors = Counter(output.split("\n")) - Counter(stdout.split("\n"))
    texts = {_PRINTED: stdout, _ERRORS: "\n".join(errors) if len(output) >= len(stdout) else ""}
    return _Run({name: _masked(case, text) for name, text in texts.items()}, reading.value)


def _masked(case: Case, text: str) -> str:
    if len(text) >= STDOUT_TAIL:  # Where it was cut depends on the width of its times.
        text = "\n".join(text.split("\n")[1:][-_LAST_LINES:])
    text = re.sub(rf"{re.escape(str(case.rig.repository.trees_folder))}/[\w-]+", "…", strip_escapes(text))
    return _PLACES.sub("…", re.sub(r"(?m)^.*\r(?!$)", "", text).replace("\0", "\ufffd"))


def _may_answer(root: Path, path: str) -> bool:
    is_tools = _NO_ANSWER.search(path) or any(map(TOOLCHAINS.fullmatch, path.split("/")[:-1]))
    file = root / path
    return file.is_file() and not (file.is_symlink() or is_tools or is_code(path) or is_build_product(file))


def _text_of(path: Path) -> str:
    """Or its digest, if it is large or no text."""
    with suppress(OSError), path.open("rb") as file:
        with suppress(UnicodeDecodeError):
            if len(data := file.read(STDOUT_TAIL)) < STDOUT_TAIL and b"\0" not in data:
                return data.decode()
        file.seek(0)
        return f"digest {hashlib.file_digest(file, 'sha256').hexdigest()[:16]}"
    return ""


def _around(old: str, new: str) -> tuple[str, str]:
    """Long lines from just before they part."""
    start = shared_start(old, new) - 40
    return (f"…{old[start:]}", f"…{new[start:]}") if start > 20 else (old, new)
