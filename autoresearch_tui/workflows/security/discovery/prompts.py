"""What the agent is asked during discovery, and the drafts that it fills in."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from autoresearch_tui.text import one_line
from autoresearch_tui.workflows.security.findings import Finding
from autoresearch_tui.workflows.security.testing import REPEATS
from autoresearch_tui.workflows.security.threats import TABLE_HEAD, ThreatModel, ThreatRecord
from autoresearch_tui.workflows.security.vocabulary import OWASP, STRIDE

_MOST_LISTED = 40
_PURPOSE = "You are helping the owner of the project in this folder to find its security flaws and fix them."
_MODEL_DRAFT = f"# Threat model\n\n## Assets\n\n## Trust boundaries\n\n## Threats\n\n{TABLE_HEAD}"
_TEST_DRAFT = '''\
TITLE = ""
LOCATION = ""
REMEDY = ""


def test_ordinary_use(tmp_path):
    """What an honest user does with this code."""


def test_threat(tmp_path):
    """Asserts that the threat cannot be carried out."""
'''


@dataclass(frozen=True, slots=True)
class Assignment:
    role: str
    file: str
    draft: str
    prompt: str


def modelling(model: ThreatModel, known: Sequence[Finding], complaint: str) -> Assignment:
    file, threats = "autoresearch_draft.md", model.threats.values()
    task = [
        f"Read the code, then fill in the threat model in `{file}`. Change no other file.",
        "Under Assets, a bullet for each thing worth protecting.",
        "Under Trust boundaries, a bullet for each place where input or control arrives from someone less trusted.",
        "Under Threats, a row for each concrete threat to this code that a local test could show. Name the function "
        "or file. Think of outsiders, of insiders, of dependencies and of the deployment's configuration.",
        f"STRIDE is one of: {', '.join(STRIDE)}.",
        f"OWASP is one code of the Top 10 of 2021: {'; '.join(f'{code} {name}' for code, name in OWASP.items())}.",
        "Severity is critical, high, medium or low, supposing that the threat is real.",
        "Cover every category that applies, and invent nothing for one that does not.",
        "End your reply with one line that says what you did.",
    ]
    lacking = [
        *(name for name in STRIDE if name not in {threat.stride for threat in threats}),
        *(code for code in OWASP if code not in {threat.owasp for threat in threats}),
    ]
    if threats:
        task.insert(1, "Its threats have all been tried. Add further ones, if there are any.")
    sections = {
        "Your task": task,
        "Your last draft was refused": [complaint] * bool(complaint),
        "Categories without a threat so far": lacking * bool(threats),
        "Found already": _found(known),
    }
    draft = _MODEL_DRAFT + "".join(threat.row for threat in threats)
    for title, entries in (("Assets", model.assets), ("Trust boundaries", model.boundaries)):
        draft = draft.replace(f"## {title}\n", f"## {title}\n\n{_bullets(entries)}".rstrip() + "\n", 1)
    return Assignment("modeller", file, draft, _prompt(sections))


def testing(trial: ThreatRecord, model: ThreatModel, known: Sequence[Finding]) -> Assignment:
    file, threat = "autoresearch_draft.py", trial.threat
    sections = {
        "Your task": [
            f"Trace the threat below through the code, then write its test in `{file}`. Change no other file, "
            "and fix nothing.",
            "`test_threat` asserts the safe behaviour, so it fails on an `assert` if the flaw is real. Any other "
            "exception proves nothing. A refusal is safe behaviour: catch it, so that the test passes after any "
            "honest fix. If the code is safe, a test that passes is the right answer.",
            "`test_ordinary_use` exercises the same code honestly. It must pass now, and after any fix.",
            "TITLE names the flaw in one line. LOCATION is `path:line` of the flaw, or of the defence that holds. "
            "REMEDY says how to fix it. All three are plain strings.",
            "The two functions are called directly, without pytest, in the project's folder. They may take "
            "`tmp_path`, a new empty folder. Import the project's code, or start its programs with subprocess.",
            "Use only the code in this folder, files that you create under `tmp_path`, and servers that the test "
            "itself starts on 127.0.0.1. Never contact another host or service, and keep every input harmless.",
            f"The test is run {REPEATS} times, and must end the same way each time.",
            "End your reply with one line that says what the test does.",
        ],
        "The threat": [
            threat.text,
            f"{threat.stride}; {threat.owasp} {OWASP[threat.owasp]}; {threat.severity}",
        ],
        "Your last test of it proved nothing": [trial.reason] * bool(trial.reason),
        "Assets": model.assets,
        "Trust boundaries": model.boundaries,
        "Found already": _found(known),
    }
    return Assignment("tester", file, _TEST_DRAFT, _prompt(sections))


def _found(findings: Sequence[Finding]) -> list[str]:
    return [f"{one_line(finding.place)}: {finding.title}" for finding in findings]


def _bullets(lines: Iterable[str]) -> str:
    return "".join(f"- {line}\n" for line in lines)


def _prompt(sections: dict[str, list[str]]) -> str:
    parts = (f"# {title}\n\n{_bullets(lines[:_MOST_LISTED])}" for title, lines in sections.items() if lines)
    return "\n".join([f"{_PURPOSE}\n", *parts])
