"""What a scanner or a test has found."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel, ConfigDict

from autoresearch_tui.workflows.security.vocabulary import COUNTED, OPEN_METRIC, OWASP, Severity
from autoresearch_tui.workspace.repository import digest

TEST = "test"
"""The `tool` of a finding that a test has confirmed."""
_TRAILING_COMMENT = re.compile(r"\s(?:#|//|/\*).*")


class Finding(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: str = ""
    tool: str
    rule: str
    severity: Severity
    title: str
    file: str
    line: int
    """0 where the tool names none."""
    code: str = ""
    """The text of that line."""
    evidence: str
    remedy: str
    cwe: int | None = None
    owasp: str = ""
    stride: str = ""
    status: Literal["open", "suppressed", "fixed", "unchecked"] = "open"
    change: Literal["new", "recurring", "fixed"] | None = None
    fixed_on: str | None = None
    """The branch that holds the fix, while the checkout does not."""

    @property
    def counts(self) -> bool:
        return self.status == "open" and self.severity is not Severity.INFO

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file or "(no file)"

    @property
    def category(self) -> str:
        owasp = f"{self.owasp} {OWASP[self.owasp]}" if self.owasp in OWASP else ""
        parts = (owasp, self.stride, f"CWE-{self.cwe}" if self.cwe else "")
        return ", ".join(filter(None, parts)) or "Uncategorised"

    def but(self, **changes: object) -> "Finding":
        return self.model_copy(update=changes)


class ScanResult(BaseModel):
    findings: list[Finding] = []
    tools: list[str] = []
    """Those that ran to their end."""
    failures: list[str] = []
    unread: dict[str, str] = {}
    """Files that a scanner could not read, and why."""

    def __add__(self, other: "ScanResult") -> "ScanResult":
        return ScanResult(
            findings=self.findings + other.findings,
            tools=self.tools + other.tools,
            failures=self.failures + other.failures,
            unread=self.unread | other.unread,
        )


def bare(code: str) -> str:
    """A line without its spacing and trailing comment."""
    return "".join(_TRAILING_COMMENT.sub("", code.strip()).split())


def identified(findings: Iterable[Finding]) -> list[Finding]:
    """An id outlives edits elsewhere in the file, since it rests on the line's text and not its number."""
    seen: Counter[tuple[str, ...]] = Counter()
    named = []
    for finding in sorted(findings, key=lambda finding: (finding.file, finding.line, finding.title)):
        key = (finding.tool, finding.rule, finding.file, bare(finding.code) or finding.title)
        seen[key] += 1
        named.append(finding.but(id=digest(key, seen[key])))
    return named


def gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda f: (f.severity.rank, f.tool != TEST, f.file, f.line, f.rule))


def severity_figures(open_findings: list[Finding]) -> dict[str, int]:
    counts = Counter(finding.severity for finding in open_findings)
    return {OPEN_METRIC: len(open_findings), **{level.value: counts[level] for level in COUNTED}}
