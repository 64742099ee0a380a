"""Where the security workflow keeps its files."""

from pathlib import Path

from autoresearch_tui.files import SessionFiles


class SecurityFiles:
    def __init__(self, project: Path) -> None:
        self.project = project
        self.folder = folder = SessionFiles(project).security
        self.config = folder / "security.toml"
        self.threat_model = folder / "threat-model.md"
        self.lock = folder / "security.lock"
        self.ledger = folder / "ledger.json"
        self.markdown = folder / "findings.md"
        self.tsv = folder / "findings.tsv"
        self.sarif = folder / "findings.sarif"
        self.session = SessionFiles(project, SessionFiles(project).security_session)
        self.case = self.session.folder / "case.json"
        self.tests = self.session.folder / "tests"


def is_security_log(log: Path) -> bool:
    return log.parent.parent.parts[-2:] == SessionFiles(Path()).security.parts
