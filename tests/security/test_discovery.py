import sys

import pytest

from autoresearch_tui.errors import UserError
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.ui.security import security_lines
from autoresearch_tui.workflows.security import testing
from autoresearch_tui.workflows.security.config import SecuritySettings
from autoresearch_tui.workflows.security.discovery.confirming import Unconfirmed, confirm
from autoresearch_tui.workflows.security.discovery.rounds import next_trial
from autoresearch_tui.workflows.security.files import SecurityFiles
from autoresearch_tui.workflows.security.harness import remote_host
from autoresearch_tui.workflows.security.threats import Threat, ThreatRecord, parse_model
from autoresearch_tui.workspace.repository import Repository
from autoresearch_tui.workspace.tree import Tree
from tests.scripted_model.agents import agent_under_test
from tests.scripted_model.steps import INPUT_TOKENS, OUTPUT_TOKENS, Say
from tests.security.agent import HELD_TEST, MODEL, OWNER_TEST, put, scripted, with_threat
from tests.security.flawed import audit, fixed

THREAT = Threat(stride="Tampering", owasp="A01", severity="high", text="anything")


def test_discovery_records_the_tokens_of_each_run(project, tmp_path, monkeypatch):
    with agent_under_test("openai", tmp_path, monkeypatch) as agent:
        agent.model.script(then=Say("no files"))
        audit(project, 1, "--agent", "openai", code=1)
    run = project.records("result", SecurityFiles(project.folder).session.log)[1]
    # An answer without edits is asked for once more.
    assert run["tokens"] == {"input": 2 * INPUT_TOKENS, "output": 2 * OUTPUT_TOKENS}


@pytest.mark.slow
def test_threats_are_modelled_tested_and_their_tests_sealed(app):
    before = app.users_view()
    meddling = f"{put(fixed('owner'), 'notes/store.py')}; {put(OWNER_TEST)}"
    more = MODEL + "| Repudiation | A09 | low | Reading a note leaves no trace |\n"
    steps = (put("no model"), put(MODEL), meddling, put(HELD_TEST), put(more), put(with_threat("1 / 0")))
    report = audit(app, 3, "--fail-on", "critical", *scripted(app, *steps), code=1)

    assert [t["verdict"] for t in report["threats"]] == ["held", "confirmed", "unconfirmed"]
    assert report["coverage"] == {"stride_tested": 2, "owasp_tested": 2}
    finding = report["findings"][0]
    assert (finding["severity"], finding["file"], finding["line"]) == ("critical", "notes/store.py", 25)
    assert "another user read the note" in finding["evidence"]
    assert "ZeroDivisionError" in app.security.markdown.read_text().partition("## Unconfirmed")[2]
    session = app.security.session
    assert "nothing under `## Assets`" in (session.runs / "3/prompt.md").read_text()
    assert security_lines(Source(session, session.log)) == [
        ("Open findings", "1 critical, 2 high, 1 medium"),
        ("STRIDE tested", "2 of 6"),
        ("OWASP tested", "2 of 10"),
    ]
    assert app.users_view() == before
    assert app.git("branch") == "* main"
    assert not app.files.log.exists()
    app.run("validate", str(session.log))

    (sealed,) = app.security.tests.iterdir()
    sealed.write_text(with_threat("pass"))
    assert audit(app, 0)["open"] == 4
    assert sealed.read_text() == OWNER_TEST
    app.commit({"notes/store.py": fixed("owner")})
    assert audit(app, 0, "--diff", "--fail-on", "critical")["findings"][0]["change"] == "fixed"


def test_discovery_needs_an_agent(app):
    assert "needs an agent" in app.run("security", "2", code=1).stderr
    assert "needs an agent" in app.run("security", "0", "--fix", "--agent", "tuner", code=1).stderr


FLAKY = "import os; n = os.environ['COUNTER']; open(n, 'a').write('x'); assert os.path.getsize(n) > 1"
# Only the event that announces a connection: there is no socket.
ANNOUNCED = "import sys; sys.audit('socket.connect', None, ('elsewhere.invalid', 1))"
DOUBTFUL = {
    "a crash": (with_threat("store.missing()"), "AttributeError"),
    "an assertion in the project": (with_threat("import notes.strict"), "assertion of its own"),
    "an early exit": (with_threat("import os; os._exit(0)"), "exited early"),
    "chance": (with_threat(FLAKY), "not reproducible"),
    "other code": (OWNER_TEST.replace("notes/store.py:25", "value.txt:1"), "does not exercise"),
    "a flaw of its own": (with_threat("open('other.txt', 'w'); assert False"), "changes the project"),
    "no ordinary use": (OWNER_TEST.replace('== "milk"', '== "tea"'), "test_ordinary_use ends in"),
    "a remote host": (with_threat(ANNOUNCED), "remote host elsewhere.invalid"),
    "no such line": (OWNER_TEST.replace(":25", ":999"), "no line of a committed file"),
    "a place outside": (OWNER_TEST.replace("notes/store.py:25", "../x:1"), "no line of a committed file"),
    "no remedy": (OWNER_TEST.replace("REMEDY", "FIX"), "lacks REMEDY"),
    "no Python": ("def (", "not valid Python"),
}


@pytest.mark.parametrize(("source", "why"), DOUBTFUL.values(), ids=DOUBTFUL)
def test_only_a_reproducible_assertion_confirms(app, tmp_path, monkeypatch, source, why):
    monkeypatch.setenv("COUNTER", str(tmp_path / "counter"))
    monkeypatch.setenv("PYTHONOPTIMIZE", "1" if why == "not reproducible" else "")
    app.write({"notes/strict.py": "assert False\n"})
    repository, tester = Repository(app.folder), testing.Tester(SecuritySettings(python=sys.executable))
    tree = Tree(repository, repository.root, repository.git_folder)
    with pytest.raises(Unconfirmed, match=why):
        confirm(THREAT, source, lambda: tree, lambda source, tree: tester.run(source, tree.project))


@pytest.mark.parametrize(
    ("address", "remote"),
    [(("127.0.0.1", 1), None), (("::1", 1, 0, 0), None), (("localhost", 1), None), ("a.sock", None)]
    + [((name, 1), name) for name in ("elsewhere.invalid", "localhost.invalid")],
)
def test_which_addresses_count_as_remote(address, remote):
    assert remote_host("socket.connect", (None, address)) == remote


def test_critical_threats_come_first_and_then_untested_categories():
    def trial(stride, owasp, severity, **state):
        return ThreatRecord(
            threat=Threat(stride=stride, owasp=owasp, severity=severity, text=severity), **state
        )

    trials = [
        trial("Tampering", "A03", "high", verdict="held", attempts=1),
        trial("Spoofing", "A07", "critical", verdict="unconfirmed", attempts=1),
        trial("Tampering", "A03", "high"),
        trial("Repudiation", "A09", "low"),
        trial("Tampering", "A03", "critical"),
    ]
    order = []
    while chosen := next_trial(trials):
        order.append(next(index for index, each in enumerate(trials) if each is chosen))
        chosen.attempts = 2
    assert order == [4, 3, 2, 1]


def test_a_threat_model_as_people_type_it():
    typed = MODEL.replace("| Tampering | A03 | medium |", "**t** | A3:2021 Injection | Medium |").replace(
        "- ", "* "
    )
    assert parse_model(typed, "x") == parse_model(MODEL, "x")
    for old, new in (("A03", "A11"), ("A03", "A03:2017"), ("Tampering", "Phishing"), ("medium", "bad")):
        with pytest.raises(UserError, match="x, line 13"):
            parse_model(MODEL.replace(old, new), "x")
