"""What a fix may change: the code, but nothing that decides how the code is judged."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from autoresearch_tui.contract.globs import literal_glob
from autoresearch_tui.contract.measuring_files import measuring_files
from autoresearch_tui.workflows.security.config import SecuritySettings
from autoresearch_tui.workflows.security.findings import Finding
from autoresearch_tui.workflows.security.sources import TEST_GLOBS, is_regular

_TOOL_SETTINGS = (
    "**/.* **/.*/** setup.cfg tox.ini noxfile.py pytest.* ruff.toml *bandit* *semgrep* *gitleaks* *codeql* trivy*"
    " osv-scanner.toml sonar-project.properties biome.json* clippy.toml deny.toml {eslint,jest,vitest}.config.*"
    " sitecustomize.py usercustomize.py *.pth"
)
_RULES_OPTION = re.compile(r"-[cf]|--(?:config|rules?|ruleset)\S*")
_WORD = re.compile(r"""[^\s"';&|()<>=`]+""")


def fix_scope(
    project: Path, config: SecuritySettings, check: str | None, findings: Sequence[Finding]
) -> list[str]:
    flagged = {finding.file for finding in findings}
    named = [glob for command in config.scanners for glob in _scanner_files(project, command, flagged)]
    checking = measuring_files(project, [check] if check else [], ["."], [])
    # A negated folder alone would not outrank the `.` before it.
    folders = [glob for glob in (*checking, *config.exclude, *named) if not glob.startswith("!")]
    contents = [f"{'' if '/' in glob.rstrip('/') else '**/'}{glob.rstrip('/')}/**" for glob in folders]
    barred = (*TEST_GLOBS, *_TOOL_SETTINGS.split(), *folders, *contents)
    return [".", *(f"!{glob}" for glob in dict.fromkeys(barred))]


def _scanner_files(project: Path, command: str, flagged: set[str]) -> Iterator[str]:
    """Its script and rules, as opposed to what it is told to scan."""
    words = _WORD.findall(command)
    for previous, word in zip(["", *words], words, strict=False):
        name = word.removeprefix("./").rstrip("/")
        if name in flagged or name in ("", ".") or name.startswith("/") or ".." in name or len(name) > 200:
            continue
        if is_regular(project / name) or (_RULES_OPTION.fullmatch(previous) and (project / name).is_dir()):
            yield literal_glob(name)
