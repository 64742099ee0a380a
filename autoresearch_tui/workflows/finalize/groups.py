"""Sorts the kept changes into groups that share no files."""

import posixpath
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath

from autoresearch_tui.contract.scaffold import slug
from autoresearch_tui.journal.events import Run
from autoresearch_tui.text import counted, listed, one_line

SUBJECT_LENGTH = 72
_WORDS_IN_NAME = 4
_RUNS_IN_LABEL = 12


@dataclass(frozen=True, slots=True)
class BranchMove:
    """One move of the session's branch: a keep, or commits that someone else put there."""

    run: int
    """The keep, or the baseline that took those commits in."""
    paths: frozenset[str]
    keep: Run | None = None
    metric: str | None = None
    tree: str = ""
    """The whole project after it."""
    gain_pct: float | None = None
    tree_before: str = ""

    @property
    def description(self) -> str:
        if self.keep is None:
            return f"Commits made outside the loop, before run {self.run}"
        return one_line(self.keep.description, 200) or f"Run {self.run}"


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
        return posixpath.basename(posixpath.commonpath(list(self.paths)))

    @property
    def short_name(self) -> str:
        if len(self.steps) == 1:
            words = self.steps[0].description
        else:
            words = " ".join(
                PurePosixPath(path).stem for path in ([self.place] if self.place else sorted(self.paths))
            )
        return "-".join(slug(words).split("-")[:_WORDS_IN_NAME])

    def subject(self, goal: str) -> str:
        """One change goes by its own description, and several by the session's goal and where they are."""
        if len(self.steps) == 1:
            return one_line(self.steps[0].description, SUBJECT_LENGTH)
        where = one_line(self.place, 30) or counted(len(self.paths), "file")
        what = f": {len(self.steps):,} changes in {where}"
        return one_line(goal, SUBJECT_LENGTH - len(what)).rstrip(".") + what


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
