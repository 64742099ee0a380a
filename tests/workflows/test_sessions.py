import json
import shutil

from autoresearch_tui.workflows.autoreason.records import RECORD, Ending, Terms, Tournament
from tests.journal.logs import KARPATHY, save
from tests.reports.logs import Log


def test_every_kind_of_session_is_listed_from_any_subfolder(project):
    files, log = project.files, Log(project.folder).add_usual_runs()
    log.audit(best_run=2)
    shutil.copytree(files.folder, files.archive / "2026-01-01")
    shutil.copytree(files.archive / "2026-01-01", files.security / "session")
    log.open_segment()
    log.add("baseline", 8).add("keep", 2)
    save(project.folder, KARPATHY, "ml/results.tsv")
    fixed = {"key": "", "seed": 1, "created_at": "", "terms": Terms(), "judges": 3}
    stop = Ending(reason="max_passes", message="")
    Tournament(name="plan.md", stop=stop, **fixed).save(files.tournaments / "one" / RECORD)

    listed = json.loads(project.run("sessions", "-C", "ml", "--json").stdout)
    by_kind = {entry["kind"]: entry for entry in listed}
    assert sorted(entry["kind"] for entry in listed) == sorted(by_kind)
    figures = {kind: (entry["runs"], entry["gain_pct"], entry["audited"]) for kind, entry in by_kind.items()}
    assert figures.pop("other")[0] == KARPATHY.strip().count("\n")
    assert figures == {
        "current": (2, 75, False),
        "segment": (4, 18, True),
        "archived": (4, 18, True),
        "security": (4, 18, True),
        "tournament": (0, None, False),
    }
    assert [entry["updated_at"] for entry in listed] == sorted(
        (e["updated_at"] for e in listed), reverse=True
    )
    table = project.run("sessions").stdout
    assert all(words in table for words in ("~+75.0%", " +18.0%", "ml/results.tsv", "(max passes)"))


def test_a_log_that_cannot_be_read_is_listed_with_the_reason(project):
    (project.files.archive / "old" / "autoresearch.jsonl").mkdir(parents=True)
    [entry] = json.loads(project.run("sessions", "--json").stdout)
    assert (entry["kind"], entry["name"], bool(entry["note"])) == ("archived", "old", True)


def test_no_sessions_is_an_empty_list(project):
    assert json.loads(project.run("sessions", "--json").stdout) == []
    assert "no sessions" in project.run("sessions").stderr
