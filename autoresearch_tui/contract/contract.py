"""Reads autoresearch.md, the truth for the goal, the metric and which files may change."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from autoresearch_tui.contract.globs import glob_fault
from autoresearch_tui.contract.markdown import MarkdownLine, Outline, outline, unescape
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SESSION_FOLDER, SessionFiles, read_typed_file
from autoresearch_tui.metric import Direction
from autoresearch_tui.text import one_line

OBJECTIVE, METRICS, SCOPE, OFF_LIMITS = "Objective", "Metrics", "Files in Scope", "Off Limits"
_HEADINGS = {
    **dict.fromkeys(("objective", "goal"), OBJECTIVE),
    **dict.fromkeys(("metrics", "metric"), METRICS),
    **dict.fromkeys(("filesinscope", "inscope", "scope"), SCOPE),
    **dict.fromkeys(("offlimits", "filesofflimits", "offlimitsfiles", "outofscope"), OFF_LIMITS),
    **dict.fromkeys(("howtorun", "constraints", "whatsbeentried", "budget"), "other"),
}
_BULLET = re.compile(r"\s*(?:[-*+•–—]\s+|\d+[.)]\s+|•|-(?=`))?(?:\[[ xX]\]\s+)?")
_PLACEHOLDER = re.compile(r"<[^<>]*>|(?:TODO|TBD)(?::.*)?|\W*not configured yet\W*|\.\.\.|…", re.IGNORECASE)
_NOTHING = re.compile(r"\W*(?:none|nothing|n/a|no restrictions)\W*", re.IGNORECASE)
_PRIMARY = re.compile(r"[*_]*primary(?: metric)?[*_]*\s*[:=](?:\*\*|__)?\s*(.*)", re.IGNORECASE)
_CODE_SPANS = re.compile(r"(?:\*\*)?`[^`]+`(?:\*\*)?(?:[\s,;]*(?:and |or )?`[^`]+`)*")
_REMARK = re.compile(r"\s(?:[-–—#]|--)\s|:\s|\s\(.*\)$")
_DIRECTION_WORDS = {
    Direction.HIGHER: r"higher|increase|larger|bigger|more|max|maximi[sz]e|hoger",
    Direction.LOWER: r"lower|decrease|smaller|less|fewer|min|minimi[sz]e|lager",
}
_LONGEST_ENTRY = 500


@dataclass(frozen=True, slots=True)
class Contract:
    goal: str
    metric: str | None = None
    """None, like `direction`, when it is left to the benchmark's first METRIC line."""
    unit: str = ""
    direction: Direction | None = None
    scope: tuple[str, ...] = ()
    off_limits: tuple[str, ...] = ()
    text: str = ""
    gaps: tuple[str, ...] = ()
    """What must be filled in or mended before a loop can start."""
    notices: tuple[str, ...] = ()
    """What the agent reads but no guard can enforce."""


def read_contract(files: SessionFiles) -> Contract:
    if not os.path.lexists(files.contract):
        raise UserError(
            f"There is no contract at {files.contract}.", 'Write one with `autoresearch-tui new "your goal"`.'
        )
    return parse_contract(read_typed_file(files.contract), files.project)


def parse_contract(text: str, project: Path) -> Contract:
    reader = _ContractReader(outline(text, _section_name), project)
    goal = reader.goal()
    metric, unit, direction = reader.metric()
    scope, off_limits = reader.paths(SCOPE), reader.paths(OFF_LIMITS)
    return Contract(
        goal, metric, unit, direction, scope, off_limits, text, tuple(reader.gaps), tuple(reader.notices)
    )


def _section_name(heading: str) -> str | None:
    return _HEADINGS.get(re.sub(r"\([^()]*\)|[^a-z]", "", heading[:100].lower()))


def _place(number: int | None) -> str:
    return f"{SESSION_FOLDER}/autoresearch.md" + (f", line {number}" if number else "")


def _without_bullet(text: str) -> str:
    return _BULLET.sub("", text, count=1).strip()


class _ContractReader:
    def __init__(self, document: Outline, project: Path) -> None:
        self._document, self._project = document, project
        self.gaps = [f"{_place(fault.number)}: {fault.text}" for fault in document.faults]
        self.notices: list[str] = []

    def _gap(self, number: int | None, sentence: str) -> None:
        self.gaps.append(f"{_place(number)}: {sentence}")

    def _lines(self, name: str) -> list[MarkdownLine]:
        section = self._document.sections.get(name)
        return section.lines if section else []

    def goal(self) -> str:
        objective = "\n".join(line.text.rstrip() for line in self._lines(OBJECTIVE)).strip()
        title = re.sub(r"(?i)^autoresearch\s*(?:[:–—-]|$)", "", self._document.title).strip()
        for goal in (objective, title):
            if goal and not _PLACEHOLDER.fullmatch(goal):
                return unescape(goal)
        section = self._document.sections.get(OBJECTIVE)
        self._gap(section.number if section else None, f"Say what to improve under `## {OBJECTIVE}`.")
        return ""

    def metric(self) -> tuple[str | None, str, Direction | None]:
        entries = [
            (line.number, _without_bullet(line.text)[:_LONGEST_ENTRY])
            for line in self._lines(METRICS)
            if line.text.strip() and not line.in_code
        ]
        primary = [(number, match[1]) for number, entry in entries if (match := _PRIMARY.fullmatch(entry))]
        shape = "as in `- **Primary**: run_seconds (s, lower is better)`."
        if len({text for _, text in primary}) > 1:
            self._gap(primary[1][0], "This is a second primary metric. Keep one.")
        if not primary:
            # Taking another metric than the one meant would waste the whole session.
            for number, entry in entries:
                if "secondary" not in entry.lower() and not _NOTHING.fullmatch(entry):
                    self._gap(number, f"Mark the metric to improve, {shape}")
                    break
            return None, "", None
        number, text = primary[0]
        if re.search(r"<[^<>]*>|not configured yet", text, re.IGNORECASE) or text in ("TODO", "TBD"):
            self._gap(number, f"Fill in the metric, {shape}")
            return None, "", None
        name, unit, wording = _split_metric(text)
        directions = _directions(wording)
        if len(directions) > 1 or (not directions and "better" in wording.lower()):
            self._gap(number, f"Say whether lower or higher is better, {shape}")
        return name or None, unit, directions[0] if len(directions) == 1 else None

    def paths(self, name: str) -> tuple[str, ...]:
        section = self._document.sections.get(name)
        if section is None:
            other = "`.` for everything" if name == SCOPE else "`none`"
            self._gap(None, f"Add a section `## {name}` with one path or glob on each line, or {other}.")
            return ()
        globs: list[str] = []
        gaps_before = len(self.gaps)
        for line in section.lines:
            for glob in self._globs_on(line, name):
                if _PLACEHOLDER.fullmatch(glob) and not os.path.lexists(self._project / glob):
                    self._gap(line.number, f"Replace `{one_line(glob, 80)}` with a path or glob.")
                elif fault := glob_fault(glob):
                    self._gap(line.number, f"`{one_line(glob, 80)}` {fault}")
                elif "[" in glob and os.path.lexists(self._project / glob.lstrip("/")):
                    globs.append(glob.replace("[", "\\["))  # A real name, such as `app/[id]`.
                else:
                    globs.append(glob)
        if name == SCOPE and len(self.gaps) == gaps_before and all(glob.startswith("!") for glob in globs):
            self._gap(
                section.number,
                f"List the files that the agent may change under `## {SCOPE}`, or `.` for everything.",
            )
        return tuple(globs)

    def _globs_on(self, line: MarkdownLine, section: str) -> list[str]:
        entry = _without_bullet(line.text)
        if spans := _CODE_SPANS.match(entry):
            return [span.strip() for span in re.findall(r"`([^`]+)`", spans[0])]
        if entry.startswith("#") or not entry.strip("-") or _NOTHING.fullmatch(entry):
            return []
        if _PLACEHOLDER.fullmatch(entry) or os.path.lexists(self._project / entry):
            return [entry]
        path = _REMARK.split(entry[: _LONGEST_ENTRY + 1], maxsplit=1)[0].strip()
        if _NOTHING.fullmatch(path):
            return []
        parts = [part.strip().strip("\"'“”‘’") for part in re.split(r"[,;](?![^{]*\})", path)]
        parts = [re.sub(r"^\*\*([^*/].*[^*/])\*\*$", r"\1", part) for part in parts if part]
        if all(self._looks_like_path(part) for part in parts):
            return parts
        # "Anything under `tests/`" forbids; in the scope, the same words around a path could also forbid.
        named = re.findall(r"`([^`]+)`", entry) if section == OFF_LIMITS else []
        named = [glob for glob in named if not glob_fault(glob)]
        if not named and not entry.rstrip("*").endswith(":"):
            self.notices.append(
                f"{_place(line.number)}: “{one_line(entry, 80)}” is not read as a path, so only the agent "
                "sees it. To have it enforced, start the line with a path in backticks."
            )
        return named

    def _looks_like_path(self, text: str) -> bool:
        if "`" in text or text.endswith(":"):
            return False
        return " " not in text or os.path.lexists(self._project / text)


def _split_metric(text: str) -> tuple[str, str, str]:
    """The name, the unit, and the words that may hold the direction."""
    name, *rest = re.split(r"[(,;]|\s[-–—]\s|\s(?=(?i:lower|higher) is better)", text, maxsplit=1)
    wording = rest[0] if rest else ""
    unit = ""
    if text[len(name) :].startswith("("):
        first = re.match(r"(?:[^(),;]|\([^()]*\))*", wording)
        assert first is not None
        # "min" alone is minutes.
        if first[0].strip() == "min" or not _directions(first[0]):
            unit, wording = ("", wording) if "better" in first[0] else (first[0], wording[first.end() :])
    return name.strip().strip("`*").strip(), unit.strip().strip("`"), wording


def _directions(wording: str) -> list[Direction]:
    """Those that the words name. "Lower is better" outranks a stray "higher" in the same line."""
    if re.search(r"(?:lower|higher)\s*(?:[|/]|or)\s*(?:lower|higher)", wording, re.IGNORECASE):
        return list(Direction)
    for ending in (r"\W+(?:is\W+)?(?:better|beter)", r"\b"):
        named = [
            direction
            for direction, words in _DIRECTION_WORDS.items()
            if re.search(rf"\b(?:{words}){ending}", wording.replace("_", " "), re.IGNORECASE)
        ]
        if named:
            return named
    return []
