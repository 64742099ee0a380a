"""What each language reports."""

from dataclasses import dataclass, field


@dataclass
class Toolchain:
    language: str
    runner: str = ""
    linter: str = ""
    check: str = ""
    """The tests, or failing those a command that at least compiles the code."""
    benchmarks: list[str] = field(default_factory=list)
    facts: dict[str, str] = field(default_factory=dict)
    """Shell text for the blanks in the catalogue."""
    preamble: str = ""
    """What a benchmark script needs first, so that its commands find the worktree's code and tools."""


@dataclass(frozen=True)
class Prerequisite:
    """Something that a worktree lacks, and how it gets it."""

    why: str
    setup: str = ""
    link: str = ""
