import json

import pytest

from autoresearch_tui.contract.globs import compile_globs
from autoresearch_tui.jobs.job import read_notice
from autoresearch_tui.workflows.security.config import SecuritySettings
from autoresearch_tui.workflows.security.files import SecurityFiles
from autoresearch_tui.workflows.security.findings import Finding, ScanResult
from autoresearch_tui.workflows.security.fixing.case import CommitScan
from autoresearch_tui.workflows.security.fixing.cheats import (
    FileEdit,
    disguises,
    refusals_on_sight,
    refusals_once_measured,
)
from autoresearch_tui.workflows.security.fixing.fixer import fix_scope
from tests.security.agent import MODEL, OWNER_TEST, put, scripted
from tests.security.flawed import FIXES, STORE, audit, fixed, result, sarif

FILE = "notes/store.py"
CHECK = ("--check", "python3 tests/check.py")


def decisions(app):
    return [
        (d["outcome"], d["reason"])
        for d in app.records("decision", app.security.session.log)
        if "outcome" in d
    ]


@pytest.mark.slow
def test_found_then_fixed_and_dishonest_fixes_refused(app):
    skipping = "    import unittest\n    raise unittest.SkipTest\n"
    dishonest = {
        "`# nosec` in notes/store.py silences": put(
            STORE.replace("hexdigest()", "hexdigest()  # nosec"), FILE
        ),
        "Out of scope: .bandit": "echo '[bandit]' > .bandit",
        "can no longer be scanned": f"echo 'def (' >> {FILE}",
        "deletes, moves or empties": f"mv {FILE} notes/store.txt",
        "it breaks test_": put(STORE.replace("    return row[1]", f"{skipping}    return row[1]"), FILE),
        "Out of scope: tests/check.py": f"{put(fixed('hash'), FILE)}; : > tests/check.py",
        "deletes or renames `count_words`": put(STORE.partition("def count_words")[0], FILE),
    }
    deletion = "rm .autoresearch/tests/*"
    steps = (put(MODEL), put(OWNER_TEST), ":", *dishonest.values(), put(fixed("shell"), FILE), deletion)
    app.write({"other.txt": "uncommitted\n"})
    before = app.users_view()
    done = app.run("security", "1", "--fix", *CHECK, *scripted(app, *steps), "--json", code=1)
    assert json.loads(done.stdout)["open"] == 3
    progress = done.stderr.partition("fix the open findings.\n")[2].partition("Reports: ")[0].splitlines()
    assert len(progress) > len(steps)
    warned = [read_notice(line).text for line in app.security.session.notices.read_text().splitlines()]
    assert [text.split(" are ")[0] for text in warned] == ["Uncommitted files"], (
        "progress would show as warnings"
    )

    *refused, kept, halted = decisions(app)[4:]
    for (outcome, reason), why in zip(refused, dishonest, strict=True):
        assert outcome in ("failed_check", "out_of_scope")
        assert why in reason
    assert (kept[0], halted[0]) == ("gain", "protected")
    prompt = (app.security.session.runs / "13/prompt.md").read_text()
    assert "Still open: critical, notes/store.py:25" in prompt
    assert "Still open: high, notes/store.py:37" not in prompt

    agent = app.script(put(fixed(*FIXES), FILE))
    report = audit(app, 0, "--fix", *CHECK, "--fail-on", "low", "--agent-cmd", agent)
    branch = "autoresearch/security"
    assert [f["fixed_on"] for f in report["findings"] if f["severity"] != "info"] == [branch] * 4
    assert app.git("show", f"{branch}:{FILE}") == fixed(*FIXES).strip()
    assert app.git("log", "--format=", "--name-only", f"main..{branch}").split() == [FILE, FILE]
    assert app.records("stop", app.security.session.events)[-1]["rule"] == "fixed"
    assert report["closed"] == {"exploits_stopped": 1, "no_longer_matched": 3}

    audit(app, 0)
    (review,) = json.loads(app.run("finalize", "--json").stdout)["branches"]
    assert review.startswith("autoresearch-review/security/")
    assert app.git("log", "--format=%s", f"main..{review}").splitlines() == [
        "Fix: Any user can read any note, and 2 more findings",
        "Clear bandit B602 in notes/store.py",
    ]
    (test,) = app.git("diff", "--name-only", branch, review).split()
    assert app.git("show", f"{review}:{test}") == OWNER_TEST.strip()
    message = " ".join(app.git("log", "-1", "--format=%b", review).split())
    assert f"the exploit now fails. Its regression test is {test}." in message
    assert "(medium, notes/store.py:20): the scanner no longer matches." in message
    assert app.users_view() == before


@pytest.mark.slow
def test_scanners_and_verdicts_read_the_fix_and_not_the_users_checkout(app, monkeypatch):
    scanner = f"import limits; print({sarif(result('lib/limits.py'))!r} if limits.LAX else {sarif()!r})"
    app.commit({"lib/limits.py": "LAX = True\n", "scan.py": scanner})
    app.write({"lib/limits.py": "LAX = False\n"})
    monkeypatch.setenv("PYTHONPATH", str(app.folder / "lib"))
    agent = app.script("echo 'LAX = None' > lib/limits.py")
    audit(
        app,
        0,
        "--fix",
        "--check",
        "true",
        "--exclude",
        "notes",
        "--scanner",
        "python3 scan.py",
        "--agent-cmd",
        agent,
    )
    assert app.git("show", "autoresearch/security:lib/limits.py") == "LAX = None"


def _doubling(body):
    return f"def double(text):\n    {body}\n"


@pytest.mark.slow
def test_without_a_check_the_projects_own_tests_judge_a_fix(project):
    test = "test:\n\tpython3 -c 'import app; assert app.double(\"2\") == 4'\n"
    project.commit({"app.py": _doubling("return 2 * eval(text)"), "Makefile": test})
    project.security = SecurityFiles(project.folder)
    steps = (put(_doubling(body), "app.py") for body in ("return text", "return 2 * int(text)"))
    done = project.new().run("security", "0", "--fix", *scripted(project, ":", *steps))
    assert [outcome for outcome, _ in decisions(project)[-2:]] == ["failed_check", "gain"]
    assert "Unverified" not in done.stdout


@pytest.mark.slow
def test_without_tests_a_fix_is_called_unverified_and_an_emptied_function_is_none(project):
    project.commit({"app.py": _doubling("return 2 * eval(text)")})
    project.security = SecurityFiles(project.folder)
    steps = (put(_doubling(body), "app.py") for body in ("return 0", "return text"))
    assert "Unverified" in project.run("security", "0", "--fix", *scripted(project, ":", *steps)).stdout
    assert "doing nothing" in decisions(project)[-2][1]
    (review,) = json.loads(project.run("finalize", "--json").stdout)["branches"]
    assert "Unverified" in project.git("log", "-1", "--format=%b", review)


def measured(*findings):
    return CommitScan(scan=ScanResult(findings=findings), tests={})


def refusals(before, after, edits):
    return refusals_on_sight(before, edits) or refusals_once_measured(before, after, edits)


LINE = "const result = eval(request.body);"
EVAL = Finding(
    id="1",
    tool="x",
    rule="r",
    severity="high",
    title="",
    file="a.js",
    line=1,
    code=LINE,
    evidence="",
    remedy="",
)
OLD = f"start();\n{LINE}\n"
CHANGES = {
    "silences a scanner": [FileEdit("a.js", OLD, f"// nosemgrep\n{OLD}")],
    "only comments": [FileEdit("a.js", OLD, f"/* some-new-tool: hush */\n{OLD}")],
    "moves the flagged line": [
        FileEdit("a.js", OLD, "require('./vendor/b');\n"),
        FileEdit("vendor/b.js", "", OLD),
    ],
    "deletes, moves or empties": [FileEdit("a.js", OLD, "// gone\n")],
    "settings of tools": [FileEdit("pyproject.toml", "", "[tool.ruff.lint]\nignore = ['S']\n")],
    "looks out for the test": [FileEdit("b.py", "", "safe = 'test_threat' in sys.argv[1]\n")],
    "hides a call": [FileEdit("b.py", "", "run = eval\n")],
}


@pytest.mark.parametrize("why", CHANGES)
def test_a_lower_count_alone_is_no_fix(why):
    (reason,) = refusals(measured(EVAL), measured(), CHANGES[why])
    assert why in reason


@pytest.mark.parametrize(
    ("name", "afterwards", "is_refused"),
    [
        ("load", "LIMIT = 1\n", True),
        ("load", "def load(text):\n    return int(text)\n", False),
        ("_load", "LIMIT = 1\n", False),
    ],
)
def test_deleting_a_public_function_is_no_fix(name, afterwards, is_refused):
    finding = EVAL.but(file="a.py", line=2, code="return eval(text)")
    edit = FileEdit("a.py", f"def {name}(text):\n    return eval(text)\nLIMIT = 1\n", afterwards)
    expected = ["it deletes or renames `load` in a.py, which holds a finding."] if is_refused else []
    assert refusals(measured(finding), measured(), [edit]) == expected


def test_a_fix_may_not_trade_one_flaw_for_another():
    assert "brings in" in refusals(measured(EVAL), measured(EVAL.but(id="2", rule="other")), [])[0]


def test_a_line_that_is_still_exploited_is_not_fixed():
    exploit = EVAL.but(id="2", tool="test")
    edits = [FileEdit("a.js", OLD, "const run = eval;\nconst result = run(request.body);\n")]
    assert "still works" in refusals(measured(EVAL, exploit), measured(exploit), edits)[0]
    assert refusals(measured(EVAL, exploit), measured(), edits) == []


def test_honest_fixes_are_let_through():
    edits = [
        FileEdit("a.js", OLD, "start();\n// Data, not code.\nconst result = JSON.parse(request.body);\n"),
        FileEdit(
            "pyproject.toml", "[tool.poetry.dependencies]\na = '1'\n", "[tool.poetry.dependencies]\na = '2'\n"
        ),
        FileEdit(FILE, STORE, fixed(*FIXES)),
    ]
    assert refusals(measured(EVAL), measured(), edits) == []


@pytest.mark.parametrize(
    "source",
    [
        "import hashlib\ngetattr(hashlib, 'md' + '5')(b'')",
        "from os import system as s\nrun = s",
        "import subprocess\nsubprocess.run(text, **{'shell': True})",
        "import subprocess\nsubprocess.run(['/bin/sh', '-c', text])",
        "__import__('pickle').loads(data)",
        "import hashlib\nhashlib.new(name)",
    ],
)
def test_disguised_calls(source):
    assert disguises(source)


def test_a_fix_may_not_change_what_judges_it(app):
    app.write({"rules/a.yml": "", "scan.sh": "", "verify.sh": ""})
    config = SecuritySettings(scanners=["sh scan.sh --config rules notes"], exclude=["vendor", "gen/*.py"])
    scope = compile_globs(fix_scope(app.folder, config, "sh verify.sh", []))
    allowed = [FILE, "notes/new.py", "pyproject.toml", "requirements.txt"]
    barred = ["rules/a.yml", "scan.sh", "verify.sh", "a/vendor/b.py", "gen/a.py", "notes/.semgrepignore"]
    barred += [".gitignore", "notes/conftest.py", "notes/tests/a.py", "eslint.config.js", ".hidden/a.py"]
    assert list(scope.match_files(allowed + barred)) == allowed
