"""findings.md"""

from autoresearch_tui.reports.escape import markdown_table, markdown_text
from autoresearch_tui.workflows.security.findings import Finding
from autoresearch_tui.workflows.security.report import Report
from autoresearch_tui.workflows.security.vocabulary import OWASP, STRIDE


def report_markdown(report: Report) -> str:
    def having(status: str) -> list[Finding]:
        return [finding for finding in report.findings if finding.status == status and not finding.counts]

    sections = {
        "Gaps in the scan": [f"- {markdown_text(gap, 1000)}" for gap in report.gaps],
        "Open": [line for finding in report.open for line in _in_full(finding)],
        "Fixed": [line for finding in having("fixed") for line in _in_full(finding)],
        "Unconfirmed threats": _threats(report, "unconfirmed", "held"),
        "Untested threats": _threats(report, "untested"),
        "Coverage": _coverage(report),
        "Suppressed": _table(having("suppressed")),
        "Found earlier, and not checked now": _table(having("unchecked")),
        "For information": _table(having("open")),
    }
    tools = markdown_text(", ".join(report.scan.tools) or "none")
    opening = " ".join(markdown_text(line) for line in (report.headline, *report.notes))
    blocks = ["# Security findings", f"{opening} Sources: {tools}."]
    blocks += [f"## {title}\n\n" + "\n".join(lines).strip() for title, lines in sections.items() if lines]
    return "\n\n".join(blocks) + "\n"


def _in_full(finding: Finding) -> list[str]:
    facts = {
        "Place": finding.place,
        "Category": finding.category,
        "Evidence": finding.evidence,
        "Remedy": finding.remedy,
        "Since the last audit": finding.change,
        "Fixed on": finding.fixed_on,
        "Id": finding.id,
    }
    return [
        f"### {finding.severity.title()}: {markdown_text(finding.title)}",
        "",
        *(f"- **{label}:** {markdown_text(text, 800)}" for label, text in facts.items() if text),
        "",
    ]


def _threats(report: Report, *verdicts: str) -> list[str]:
    trials = [trial for trial in report.trials if trial.verdict in verdicts]
    rows = [
        (t.threat.severity, f"{t.threat.stride}, {t.threat.owasp}", t.threat.text, t.reason) for t in trials
    ]
    return markdown_table(("Severity", "Category", "Threat", "Its test"), rows)


def _coverage(report: Report) -> list[str]:
    names = {**{name: name for name in STRIDE}, **{code: f"{code} {name}" for code, name in OWASP.items()}}
    rows = []
    for key, name in names.items():
        trials = [trial for trial in report.trials if key in (trial.threat.stride, trial.threat.owasp)]
        counts = (
            len(trials),
            sum(t.is_tested for t in trials),
            sum(t.verdict == "confirmed" for t in trials),
        )
        rows.append((name, *map(str, counts)))
    return markdown_table(("Category", "Threats", "Tested", "Confirmed"), rows) if report.trials else []


def _table(findings: list[Finding]) -> list[str]:
    rows = [(f.severity.value, f.place, f.rule, f.title) for f in findings]
    return markdown_table(("Severity", "Place", "Rule", "Finding"), rows)
