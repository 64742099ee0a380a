"""Runs any tool that writes SARIF 2.1, and reads its results."""

import json
import os
import re
import shlex
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from autoresearch_tui.files import decode_typed
from autoresearch_tui.text import one_line
from autoresearch_tui.workflows.security.findings import Finding, ScanResult
from autoresearch_tui.workflows.security.scanners.base import RunScanner, ScannerFailed, failure, remedy_for
from autoresearch_tui.workflows.security.vocabulary import Severity, nearest_owasp

Json = dict[str, Any]
_OUTPUT = "{output}"
_LEVELS = {"error": Severity.HIGH, "warning": Severity.MEDIUM, "note": Severity.LOW, "none": Severity.INFO}
_SCORES = ((9, Severity.CRITICAL), (7, Severity.HIGH), (4, Severity.MEDIUM), (0.1, Severity.LOW))
_CWE = re.compile(r"\bcwe\W0*(\d{1,5})\b", re.IGNORECASE)
_NOT_STARTED = 126


def run_sarif_tool(project: Path, command: str, run: RunScanner) -> ScanResult:
    with TemporaryDirectory() as scratch:
        output = Path(scratch, "scan.sarif")
        place = shlex.quote(str(output))
        finished = run(command.replace(_OUTPUT, place) if _OUTPUT in command else f"exec >{place}\n{command}")
        data = output.read_bytes() if output.is_file() else b""
    if finished.timed_out or finished.cancelled or not 0 <= finished.exit_code < _NOT_STARTED:
        raise ScannerFailed(failure(finished))
    try:
        scan = read_sarif(data, project)
    except ScannerFailed as problem:
        raise ScannerFailed(
            str(problem) if finished.ok else f"{problem}, and {failure(finished)}"
        ) from problem
    # Many tools exit 1 to say that they found something. With nothing found, it means what it seems to.
    if not finished.ok and not scan.findings:
        raise ScannerFailed(failure(finished))
    return scan


def read_sarif(data: bytes, project: Path) -> ScanResult:
    try:
        runs = json.loads(decode_typed(data))["runs"]
        if not runs:
            raise ScannerFailed("wrote SARIF without a run")
        return sum((_read_run(run, project) for run in runs), ScanResult())
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ScannerFailed(f"wrote no valid SARIF 2.1 to {_OUTPUT} or to its standard output") from error


def _read_run(run: Json, project: Path) -> ScanResult:
    tool = one_line(run["tool"]["driver"]["name"], 60)
    scan = ScanResult(tools=[tool])
    for invocation in run.get("invocations") or ():
        if invocation.get("executionSuccessful") is False:
            raise ScannerFailed("reports that its run was not successful")
        for kind in ("toolConfigurationNotifications", "toolExecutionNotifications"):
            for note in invocation.get(kind) or ():
                said, (file, _) = one_line(_text(note, "message"), 200), _place(note, run, project)
                if file and note.get("level") in ("error", "warning"):
                    scan.unread[file] = f"{tool}: {said}"
                elif note.get("level") == "error":
                    raise ScannerFailed(f"reports an error: {said}")
    if not isinstance(run.get("results"), list):
        raise ScannerFailed("wrote no list of results, which in SARIF means that it did not scan")
    components = [run["tool"]["driver"], *(run["tool"].get("extensions") or ())]
    rules = {rule["id"]: rule for component in components for rule in component.get("rules") or ()}
    for result in run["results"]:
        passes = result.get("kind") in ("pass", "notApplicable", "informational")
        if not passes and result.get("baselineState") != "absent":
            name = _rule_name(result, run)
            scan.findings.append(
                _finding(tool, name, rules.get(name, {}), result, _place(result, run, project))
            )
    return scan


def _rule_name(result: Json, run: Json) -> str:
    if name := result.get("ruleId") or (result.get("rule") or {}).get("id"):
        return str(name)
    index = result.get("ruleIndex", -1)
    return str(run["tool"]["driver"]["rules"][index]["id"]) if index >= 0 else "unnamed"


def _finding(tool: str, name: str, rule: Json, result: Json, place: tuple[str, int]) -> Finding:
    properties = (rule.get("properties") or {}) | (result.get("properties") or {})
    cwe = int(found[1]) if (found := _CWE.search(json.dumps(properties))) else None
    states = [entry.get("status", "accepted") for entry in result.get("suppressions") or ()]
    link = f"See {rule['helpUri']}" if rule.get("helpUri") else ""
    return Finding(
        tool=tool,
        rule=one_line(name, 200),
        severity=_severity(result, rule, properties),
        title=_message(result, rule) or _text(rule, "shortDescription") or name,
        file=place[0],
        line=place[1],
        evidence=one_line(f"{tool} {name}", 200),
        remedy=_text((result.get("fixes") or [{}])[0], "description")
        or " ".join(filter(None, (_advice(tool, name, rule), link)))
        or f"See what {tool} says of its rule {name}.",
        cwe=cwe,
        owasp=nearest_owasp(cwe),
        status="suppressed" if set(states) == {"accepted"} else "open",
    )


def _advice(tool: str, name: str, rule: Json) -> str:
    """Ruff's help is only its message's template, but its S rules are numbered as bandit's."""
    if tool == "ruff":
        return (name.startswith("S") and remedy_for(f"B{name[1:]}")) or ""
    return one_line(_text(rule, "help"), 300)


def _message(result: Json, rule: Json) -> str:
    message = result.get("message") or {}
    text = message.get("text") or _text(rule.get("messageStrings") or {}, message.get("id", ""))
    for index, argument in enumerate(message.get("arguments") or ()):
        text = text.replace(f"{{{index}}}", str(argument))
    return str(text)


def _severity(result: Json, rule: Json, properties: Json) -> Severity:
    score = str(properties.get("security-severity", ""))
    if re.fullmatch(r"\d+(?:\.\d+)?", score) and float(score):
        return next((severity for least, severity in _SCORES if float(score) >= least), Severity.LOW)
    level = result.get("level") or (rule.get("defaultConfiguration") or {}).get("level") or "warning"
    return _LEVELS[level]


def _place(item: Json, run: Json, project: Path) -> tuple[str, int]:
    physical = (item.get("locations") or [{}])[0].get("physicalLocation") or {}
    artifact = physical.get("artifactLocation") or {}
    if "uri" not in artifact and artifact.get("index", -1) >= 0:
        artifact = run["artifacts"][artifact["index"]]["location"]
    if not (uri := artifact.get("uri")):
        return "", 0
    base = (run.get("originalUriBaseIds") or {}).get(artifact.get("uriBaseId")) or {}
    plain = unquote(urlsplit(uri).path if uri.startswith("file:") else uri)
    based = unquote(urlsplit(urljoin(base.get("uri", ""), uri)).path)
    # A tool in a container names a base that means nothing here.
    paths = [Path(os.path.normpath(project / name)) for name in (based, plain)]
    path = next((path for path in paths if os.path.lexists(path)), paths[1])
    for root in (project, project.resolve()):
        if path.is_absolute() and path.is_relative_to(root):
            path = path.relative_to(root)
    return path.as_posix(), max(int((physical.get("region") or {}).get("startLine", 0)), 0)


def _text(holder: Json, key: str) -> str:
    return str((holder.get(key) or {}).get("text") or "")
