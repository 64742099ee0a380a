"""Sorts the kept changes into groups that share no files."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath

from autoresearch_tui.contract.scaffold import slug
from autoresearch_tui.loop.record.keeps import BranchMove
from autoresearch_tui.text import counted, listed, one_line, whole_phrases

SUBJECT_LENGTH = 72
_NAME_LENGTH = 32
_RUNS_IN_LABEL = 12


@dataclass(frozen=True, eq=False, slots=True)
class Group:
    steps: tuple[BranchMove, ...]
    paths: frozenset[str]
    """From the repository's root."""
    why_joined: tuple[str, ...] = ()

    @property
    def runs(self) -> list[int]:
        return [step.run for step in self.steps if step.keep]

    @property
    def label(self) -> str:
        numbers = listed(map(str, self.runs), _RUNS_IN_LABEL)
        return (
            f"run{'s' * (len(self.runs) > 1)} {numbers}" if numbers else "the commits from outside the loop"
        )

    @property
    def place(self) -> str:
        """The one file or folder that holds all its changes. Empty if that is the whole repository."""
        return posixpath.basename(posixpath.commonpath(list(self.paths)).removesuffix("/__init__.py"))

    @property
    def short_name(self) -> str:
        if len(self.steps) == 1:
            words = self.steps[0].description
        else:
            words = " ".join(
                PurePosixPath(path).stem for path in ([self.place] if self.place else sorted(self.paths))
            )
        return slug(words, _NAME_LENGTH)

    @property
    def subject(self) -> str:
        """Two changes are both named if they fit. Else the one that gained most speaks for the rest."""
        if len(self.steps) == 2:
            first, second = (headline(step.description, SUBJECT_LENGTH // 2 - 1) for step in self.steps)
            if not (first.endswith("…") or second.endswith("…")):
                return f"{first}; {re.sub('^[A-Z](?=[a-z]+ )', lambda letter: letter[0].lower(), second)}"
        largest = max(self.steps, key=lambda step: (step.keep is not None, step.gain_pct or 0))
        rest = f", and {counted(len(self.steps) - 1, 'more change')}" * (len(self.steps) > 1)
        return headline(largest.description, SUBJECT_LENGTH - len(rest)) + rest


def headline(description: str, limit: int = SUBJECT_LENGTH) -> str:
    line = inert(description).removesuffix(".")
    return whole_phrases(line, limit) or one_line(line, limit)


def inert(text: str) -> str:
    """For titles and commit messages, which have no escapes: it calls nobody, closes no issue and skips no CI."""
    text = re.sub(r"(?<![\w@])@+(?=\w)", "", text)
    text = re.sub(r"(?i) ?(?:#|\bGH-|/(?:issues|pull)/)(?=\d)", " no. ", text)
    return re.sub(r"(?i)\[((?:skip|no) (?:ci|actions)|(?:ci|actions) skip)\]", r"(\1)", text).strip()


def join(groups: Iterable[Group], why: str = "") -> Group:
    parts = list(groups)
    return Group(
        tuple(sorted((step for part in parts for step in part.steps), key=lambda step: step.run)),
        frozenset().union(*(part.paths for part in parts)),
        (*(reason for part in parts for reason in part.why_joined), *([why] if why else [])),
    )


def in_order(groups: Iterable[Group]) -> list[Group]:
    return sorted(groups, key=lambda group: group.steps[0].run)


def group_steps(steps: Iterable[BranchMove]) -> list[Group]:
    groups: list[Group] = []
    for step in steps:
        touching = [group for group in groups if _overlap(group.paths, step.paths)]
        groups = [group for group in groups if group not in touching]
        groups.append(join([*touching, Group((step,), step.paths)]))
    return in_order(groups)


def _overlap(one: frozenset[str], other: frozenset[str]) -> bool:
    """A file that takes the place of a folder, or the reverse, counts as the same file."""
    return bool(one & other or one & _folders(other) or other & _folders(one))


def _folders(paths: frozenset[str]) -> set[str]:
    return {str(folder) for path in paths for folder in PurePosixPath(path).parents}
