"""The threat model, which the agent drafts and the user may edit, and what testing has made of it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import read_typed_file
from autoresearch_tui.text import one_line
from autoresearch_tui.workflows.security.findings import Finding
from autoresearch_tui.workflows.security.vocabulary import COUNTED, OWASP, STRIDE, Severity
from autoresearch_tui.workspace.repository import digest

TABLE_HEAD = "| STRIDE | OWASP | Severity | Threat |\n|---|---|---|---|\n"
_BULLET = re.compile(r"(?:[-*+•]|\d+[.)])\s+(\S.*)")
_HEADING = re.compile(r"#+\s*(.*)|\*\*(.*)\*\*:?")
_RULE = re.compile(r"[|:\s-]*")


class Threat(BaseModel):
    stride: str
    owasp: str
    severity: Severity
    text: str

    @property
    def id(self) -> str:
        """Rests on the words, so that rows can be moved, added and removed."""
        return digest(re.findall(r"\w+", self.text.casefold()))[:8]

    @property
    def row(self) -> str:
        text = self.text.replace("|", "\\|")
        return f"| {self.stride} | {self.owasp} | {self.severity} | {text} |\n"


class ThreatRecord(BaseModel):
    threat: Threat
    verdict: Literal["untested", "confirmed", "held", "unconfirmed"] = "untested"
    reason: str = ""
    attempts: int = 0
    test: str = ""
    """The source of a confirmed test. Every file of it is only a copy."""
    finding: Finding | None = None
    passes_now: bool = False

    @property
    def is_tested(self) -> bool:
        return self.verdict in ("confirmed", "held")


@dataclass(slots=True)
class ThreatModel:
    assets: list[str] = field(default_factory=list)
    boundaries: list[str] = field(default_factory=list)
    threats: dict[str, Threat] = field(default_factory=dict)


def coverage(trials: Iterable[ThreatRecord]) -> tuple[set[str], set[str]]:
    """The STRIDE and the OWASP categories in which a test has reached a verdict."""
    tested = [trial.threat for trial in trials if trial.is_tested]
    return {threat.stride for threat in tested}, {threat.owasp for threat in tested}


def load_model(path: Path) -> ThreatModel:
    return parse_model(read_typed_file(path), str(path)) if path.exists() else ThreatModel()


def parse_model(text: str, name: str) -> ThreatModel:
    model, section = ThreatModel(), ""
    visible = re.sub(r"(?s)<!--.*?-->", lambda comment: "\n" * comment[0].count("\n"), text)
    for number, line in enumerate(map(str.strip, visible.split("\n")), 1):
        if heading := _HEADING.fullmatch(line):
            title = (heading[1] or heading[2] or "").lower()
            section = next((word for word in ("asset", "boundar", "threats") if word in title), section)
        elif (bullet := _BULLET.fullmatch(line)) and section in ("asset", "boundar"):
            (model.assets if section == "asset" else model.boundaries).append(one_line(bullet[1]))
        elif (bullet or "|" in line) and section == "threats" and not _RULE.fullmatch(line):
            cells = [cell.strip().strip("*`") for cell in re.split(r"(?<!\\)\|", line.strip("|"), maxsplit=3)]
            if cells[0].lower() != "stride":
                threat = _threat(cells, f"{name}, line {number}")
                model.threats.setdefault(threat.id, threat)
    parts = {"Assets": model.assets, "Trust boundaries": model.boundaries, "Threats": model.threats}
    for title, entries in parts.items():
        if not entries:
            how = "a row of the table" if title == "Threats" else "a bullet"
            raise UserError(f"{name} has nothing under `## {title}`.", f"Add at least one entry, as {how}.")
    return model


def _threat(cells: list[str], place: str) -> Threat:
    def refuse(what: str, choices: Iterable[str]) -> UserError:
        return UserError(f"{place}: {what}.", f"Write {', '.join(choices)}.")

    if len(cells) < 4 or not cells[3]:
        raise refuse("a threat needs four cells", ["| STRIDE | OWASP | Severity | Threat |"])
    stride, owasp, severity, text = (one_line(cell) for cell in cells)
    kind = next((name for name in STRIDE if stride.lower() in (name.lower(), name[0].lower())), None)
    if kind is None:
        raise refuse(f"`{one_line(stride, 40)}` is no STRIDE category", STRIDE)
    found = re.match(r"A(\d\d?)\b(?!:20(?!21))", owasp, re.IGNORECASE)
    if (category := f"A{int(found[1]):02}" if found else "") not in OWASP:
        raise refuse(f"`{one_line(owasp, 40)}` is not in the OWASP Top 10 of 2021", ["one of A01 to A10"])
    if severity.lower() not in COUNTED:
        raise refuse(f"`{one_line(severity, 40)}` is no severity", COUNTED)
    return Threat(
        stride=kind, owasp=category, severity=Severity(severity.lower()), text=text.replace("\\|", "|")
    )
