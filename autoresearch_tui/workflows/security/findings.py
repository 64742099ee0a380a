"""What a scanner or a test has found."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict

from autoresearch_tui.redaction import MARK, learn_secrets, passwords_in_code
from autoresearch_tui.text import one_line
from autoresearch_tui.workflows.security.vocabulary import (
    COUNTED,
    EXPLOIT_FAILS,
    OPEN_METRIC,
    OWASP,
    STOPPED_METRIC,
    UNMATCHED,
    UNMATCHED_METRIC,
    Severity,
)
from autoresearch_tui.workspace.repository import digest

TEST = "test"
"""The `tool` of a finding that a test has confirmed."""
_CREDENTIAL_CWES = (259, 321, 798)
_ABOUT_A_CREDENTIAL = re.compile(
    r"(?i)^S10[5-7]$|hard.?coded|secret|password|credential|(?:api|private|access).?(?:key|token)"
)
_LITERAL = re.compile(r"""(["'`])(.+?)\1""")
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
    def shown(self) -> str | None:
        """What is known of a finding that has gone. A scanner also loses sight of a flaw that is only reworded."""
        return None if self.status != "fixed" else EXPLOIT_FAILS if self.tool == TEST else UNMATCHED

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file or "(no file)"

    @property
    def category(self) -> str:
        owasp = f"{self.owasp} {OWASP[self.owasp]}" if self.owasp in OWASP else ""
        parts = (owasp, self.stride, f"CWE-{self.cwe}" if self.cwe else "")
        return ", ".join(filter(None, parts)) or "Uncategorised"

    def quotes(self, line: str) -> bool:
        """Whether this is the flagged line, whatever was redacted in it."""
        return bool(re.fullmatch(".+".join(map(re.escape, bare(self.code).split(MARK))), bare(line)))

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
        key = (finding.tool, finding.rule, finding.file, bare(_cut(finding.code)) or _cut(finding.title))
        seen[key] += 1
        named.append(finding.but(id=digest(key, seen[key])))
    return named


def _cut(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= 300 else f"{line[:299]}…"


def _passwords_of(finding: Finding) -> list[str]:
    """What a scanner takes for one, and what the line gives a secret's name."""
    found = passwords_in_code(finding.code, sure=False)
    if finding.cwe in _CREDENTIAL_CWES or _ABOUT_A_CREDENTIAL.search(finding.rule):
        named = re.search(r"""(?s): (["'])(.+)\1$""", finding.title)
        literals = [text for _, text in _LITERAL.findall(finding.code)]
        found += [named[2]] if named else found or literals or re.findall(r"[=:] *(\S+)", finding.code)
    return found


def for_reports(findings: Sequence[Finding]) -> list[Finding]:
    """Each text on one line, and without the passwords of that place, however short or common they are."""
    passwords: dict[str, set[str]] = {}
    for finding in findings:
        passwords.setdefault(finding.place, set()).update(_passwords_of(finding))
    learn_secrets(passwords=set().union(*passwords.values()))

    def shown(finding: Finding, text: str, limit: int) -> str:
        for password in sorted(passwords[finding.place], key=len, reverse=True):
            word = re.escape(password)
            text = re.sub(rf"""(?<=["'`]){word}(?=["'`])|(?<=[=: ]){word}(?= #|$)""", MARK, text)
        return one_line(text, limit)

    return [
        f.but(title=shown(f, f.title, 300), code=shown(f, f.code, 300), evidence=shown(f, f.evidence, 500))
        for f in findings
    ]


def gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda f: (f.severity.rank, f.tool != TEST, f.file, f.line, f.rule))


def closed_figures(closed: Iterable[Finding]) -> dict[str, int]:
    tools = Counter(finding.tool == TEST for finding in closed if finding.severity is not Severity.INFO)
    return {STOPPED_METRIC: tools[True], UNMATCHED_METRIC: tools[False]}


def severity_figures(open_findings: list[Finding]) -> dict[str, int]:
    counts = Counter(finding.severity for finding in open_findings)
    return {OPEN_METRIC: len(open_findings), **{level.value: counts[level] for level in COUNTED}}
