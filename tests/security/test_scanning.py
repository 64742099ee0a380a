import csv
import json
import shutil

import pytest

from autoresearch_tui.workflows.security.config import SecuritySettings
from autoresearch_tui.workflows.security.scanners.sarif_scanner import read_sarif
from autoresearch_tui.workflows.security.scanning import scan_project
from tests.security.flawed import audit, fixed, result, sarif


def states(report):
    return {f["rule"]: (f["status"], f["change"]) for f in report["findings"] if f["severity"] != "info"}


def test_a_scan_needs_no_set_up_and_writes_three_reports(app):
    app.write({"draft.py": "eval(input())\n"})
    before = app.users_view()
    done = app.run("security", "0")
    assert "4 open findings: 2 high, 2 medium." in done.stdout
    assert app.users_view() == before
    assert app.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"
    rows = list(csv.DictReader(app.security.tsv.read_text().splitlines(), delimiter="\t"))
    query = next(row for row in rows if row["rule"] == "B608")
    assert (query["severity"], query["file"], query["line"]) == ("medium", "notes/store.py", "20")
    assert query["category"] == "A03 Injection, CWE-89"
    assert "select body" in query["evidence"]
    assert "parameters" in query["remedy"]
    assert "- **Place:** notes/store.py:20" in app.security.markdown.read_text()
    again = read_sarif(app.security.sarif.read_bytes(), app.folder).findings
    assert [(f.file, str(f.line), f.severity) for f in again] == [
        (r["file"], r["line"], r["severity"]) for r in rows if r["severity"] != "info"
    ]
    assert len(again) < len(rows)
    assert "0 new, 0 fixed, 4 recurring." in app.run("security", "0", "--diff").stdout


def test_diff_tells_fixed_from_silenced_and_the_gate_follows_the_level(app):
    audit(app, "--fail-on", "critical")
    silenced = fixed("shell").replace("hexdigest()", "hexdigest()  # nosec")
    app.write({"notes/store.py": f"\n\n{silenced}eval(input())\n"})
    assert states(audit(app, 0, "--diff", "--fail-on", "medium", code=1)) == {
        "B602": ("fixed", "fixed"),
        "B324": ("suppressed", "recurring"),
        "B608": ("open", "recurring"),
        "B307": ("open", "new"),
    }
    results = json.loads(app.security.sarif.read_text())["runs"][0]["results"]
    assert {r["ruleId"]: r["baselineState"] for r in results} == {
        "bandit/B608": "unchanged",
        "bandit/B307": "new",
    }


def test_a_reworded_flaw_is_not_called_fixed_and_test_code_fails_nothing(app):
    app.write(
        {"find.py": """q = "select a from b where c = '%s'" % term\n""", "tests/a.py": "eval(input())\n"}
    )
    audit(app, 0, "--exclude", "notes", "--fail-on", "medium", code=1)
    app.write({"find.py": """base = "select a from b where c = '%s'"\nq = base % term\n"""})
    said = app.run("security", "0", "--diff", "--exclude", "notes", "--fail-on", "medium").stdout
    assert "0 new, 0 fixed, 1 unmatched, 1 recurring." in said
    assert "unmatched  find.py:1" in said
    assert "In test code" in said
    assert "Dependencies were not scanned. To add that: `--scanner" in said
    written = app.security.markdown.read_text()
    assert "## Unmatched: the scanner no longer matches" in written
    assert "## Fixed" not in written
    assert "\tthe scanner no longer matches\n" in app.security.tsv.read_text()


def test_an_unparsable_file_is_a_gap_and_not_a_fix(app):
    audit(app, 0)
    app.write({"notes/store.py": "def (\n"})
    report = audit(app, 0, "--diff", "--fail-on", "critical", code=1)
    assert set(states(report).values()) == {("unchecked", None)}
    assert "notes/store.py (syntax error" in report["gaps"][0]
    assert "No open findings" not in app.security.markdown.read_text()


def test_nothing_in_the_project_hides_a_file_from_bandit(app):
    flaw = "eval(input())\n"
    hidden = {
        ".github/a.py": flaw,
        "-x.py": flaw,
        "my é, file.py": flaw,
        "tool": f"#!/usr/bin/env python3\n{flaw}",
    }
    others = {"env/pyvenv.cfg": "", "env/bin/a.py": flaw, "old/a.py": flaw}
    app.write({**hidden, **others, ".bandit": "[bandit]\nskips = B307\n", "bandit.py": "raise SystemExit\n"})
    scan = scan_project(app.folder, SecuritySettings(exclude=["old", "notes/"]))
    assert {finding.file for finding in scan.findings} == set(hidden)


def test_a_folder_outside_git_is_scanned(app):
    shutil.rmtree(app.folder / ".git")
    assert audit(app, 0)["open"] == 3


def test_scanning_nothing_does_not_pass_the_gate(project):
    assert "Nothing was scanned" in project.run("security", "0", "--fail-on", "low", code=1).stderr


@pytest.mark.parametrize("command", ["cat out.json; exit 1", "echo working; cp out.json {output}"])
def test_any_tool_that_writes_sarif_adds_findings(project, command):
    hostile = {"text": "=1+1 \x1b[31m<b>|\tx"}
    project.write({"web.js": "eval(x)\n", "out.json": sarif(result(level="error", message=hostile))})
    (finding,) = audit(project, 0, "--scanner", command, "--fail-on", "high", code=1)["findings"]
    assert (finding["tool"], finding["file"], finding["code"]) == ("Checker", "web.js", "eval(x)")
    folder = project.files.security
    assert "\t'=1+1 <b>| x\t" in (folder / "findings.tsv").read_text()
    assert r"\<b\>\|" in (folder / "findings.md").read_text()
    project.write({"web.js": "eval(x) // eslint-disable-line\n", "out.json": sarif()})
    assert states(audit(project, 0, "--scanner", "cat out.json", "--diff")) == {
        "no-eval": ("suppressed", "recurring")
    }


@pytest.mark.parametrize(
    ("output", "ending"),
    [
        ("", ""),
        ("all is well", ""),
        ("[]", ""),
        ('{"runs": []}', ""),
        (sarif(), "exit 2"),
        (sarif(result()), "no-such-scanner"),
        (sarif(result())[:-9], ""),
        (sarif(results=None), ""),
        (sarif(invocations=[{"executionSuccessful": False}]), ""),
        (sarif(invocations=[{"toolExecutionNotifications": [{"level": "error"}]}]), ""),
    ],
    ids=range(10),
)
def test_a_scanner_that_fails_is_never_no_findings(project, output, ending):
    project.write({"out.json": output})
    done = project.run("security", "0", "--scanner", f"cat out.json; {ending}", code=1)
    assert "The scanner `cat out.json" in done.stderr
    assert "incomplete" in done.stdout
    run = json.loads((project.files.security / "findings.sarif").read_text())["runs"][0]
    assert run["invocations"][0]["executionSuccessful"] is False


def test_ruff_gets_a_remedy_in_place_of_its_message_template(tmp_path):
    rules = [{"id": name, "help": {"text": "`{library}` seems safe"}} for name in ("S602", "E602")]
    tool = {"driver": {"name": "ruff", "rules": rules}}
    text = sarif(result(ruleId="S602"), result(ruleId="E602"), tool=tool)
    assert [finding.remedy for finding in read_sarif(text.encode(), tmp_path).findings] == [
        "Pass a list of arguments, without a shell.",
        "See what ruff says of its rule E602.",
    ]


def test_attempts_at_a_fix_are_not_ignored_without_fix(project):
    done = project.run("security", "0", "--fix-runs", "2", code=2, timeout=60)
    assert "--fix-runs needs --fix" in done.stderr


def test_sarif_as_tools_spell_it(tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/a b.js").touch()
    rule = {
        "id": "sqli",
        "messageStrings": {"m": {"text": "{0} reaches a query"}},
        "properties": {"security-severity": "9.1", "tags": ["external/cwe/cwe-089"]},
    }
    based = result(ruleId=None, ruleIndex=0, message={"id": "m", "arguments": ["name"]})
    based["locations"][0]["physicalLocation"]["artifactLocation"] = {"uri": "a%20b.js", "uriBaseId": "SRC"}
    text = sarif(
        based,
        result((tmp_path / "src/a b.js").as_uri(), level="note", suppressions=[{"kind": "inSource"}]),
        result(locations=[], suppressions=[{"kind": "external", "status": "rejected"}]),
        result(kind="pass"),
        tool={"driver": {"name": "x", "rules": [rule]}},
        originalUriBaseIds={"SRC": {"uri": f"{tmp_path.as_uri()}/src/"}},
    )
    findings = read_sarif(text.encode("utf-8-sig"), tmp_path).findings
    assert [(f.title, f.file, f.severity, f.owasp, f.status) for f in findings] == [
        ("name reaches a query", "src/a b.js", "critical", "A03", "open"),
        ("Avoid eval", "src/a b.js", "low", "", "suppressed"),
        ("Avoid eval", "", "medium", "", "open"),
    ]


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("security.toml", "scaners = []", "no setting `scaners`"),
        ("security.toml", "exclude = 3", "`exclude` cannot be used"),
        ("security.toml", "exclude = ['../x']", "leads out of the project"),
        ("security.toml", "format = 2", "Upgrade"),
        ("security.toml", "check = pytest", "line 1"),
        ("ledger.json", "{", "damaged"),
    ],
)
def test_a_bad_file_is_named_and_left_alone(project, name, text, said):
    project.write({f".autoresearch/security/{name}": text})
    assert said in project.run("security", "0", code=1).stderr
    assert (project.files.security / name).read_text() == text
