"""Measured code does not reach the user's checkout, and what one run writes does not decide another."""

import sys

import pytest

from autoresearch_tui.system import bubblewrap
from tests.loop.test_leftovers import values
from tests.project import by_run

needs_bubblewrap = pytest.mark.skipif(not bubblewrap.can_mount(), reason="needs bubblewrap")
PRINT = 'echo "METRIC cost=$n"\n'


def resuming(file):
    """Each run that finds the file is 10 better than the one that left it."""
    return f"n=$(cat value.txt); [ ! -s {file} ] || n=$(($(cat {file}) - 10)); echo $n > {file}\n{PRINT}"


def two_files(project, bench):
    project.commit(
        {"src/part.sh": "m=1\n", "bench.sh": f"{bench} || exit 1; n=$(($(cat value.txt) + m)); {PRINT}"}
    )
    return project


def test_a_search_path_into_the_checkout_leads_to_the_change(project, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(project.root / "src"))
    project.commit({"src/pkg.py": "", ".gitignore": "__pycache__\n"})
    project.new("--scope", "src/", bench=f"{sys.executable} -Sc 'import pkg' && sh bench.sh")
    project.start("echo 50 > value.txt; echo ')(' > src/pkg.py", 1)
    assert project.best() == "100"
    assert project.records("decision")[1]["action"] != "keep"


def test_only_variables_that_lead_to_the_scope_are_redirected(project, monkeypatch):
    two_files(project, '. "$CODE/part.sh" && test -e "$DATA/rows"')
    project.commit({"data/.gitignore": "rows\n"})
    project.write({"data/rows": ""})
    monkeypatch.setenv("CODE", str(project.root / "src"))
    monkeypatch.setenv("DATA", str(project.root / "data"))
    project.new("--scope", "src/").start("echo m=5 > src/part.sh", 1)
    assert values(project) == [101, 105]


@pytest.mark.parametrize("check", ["cd {} && true", "LIB='{}/src' true"])
def test_a_command_that_names_the_checkout_is_refused(project, check):
    two_files(project, ". src/part.sh").new("--check", check.format(project.root), "--scope", "src/")
    assert f"The check command names {project.root}" in project.start("true", 1, code=1).stderr


@needs_bubblewrap
def test_the_proof_finds_one_file_that_comes_from_the_checkout(project):
    two_files(project, f". {project.root}/src/part.sh").new("--scope", "src/")
    assert "reads files in scope from your own checkout" in project.start("true", 1, code=1).stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "options"),
    [
        ("model.ckpt", ()),
        ("$TMPDIR/model", ()),
        (".autoresearch/model", ()),
        ("tracked", ()),
        ("model.ckpt", ("--setup", "touch model.ckpt")),
        ("model.ckpt", ("--check", ": >> model.ckpt")),
    ],
)
def test_no_run_finds_the_checkpoint_of_another(project, tmp_path, monkeypatch, file, options):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    project.commit({"bench.sh": resuming(file), ".gitignore": "*.ckpt\n", "tracked": ""})
    project.new(*options).start(by_run("echo 120 > value.txt", "echo 90 > value.txt"), 2)
    assert values(project) == [100, 120, 90]
    audit = project.records("audit", project.files.events)[0]
    assert (audit["baseline"], audit["best"]) == (100, 90)


def test_what_a_try_left_does_not_count(project):
    project.commit(
        {"bench.sh": f"[ -e memo ] || cp value.txt memo; n=$(cat memo); {PRINT}", ".gitignore": "memo\n"}
    )
    project.new().start("echo 180 > value.txt; autoresearch-tui try; echo 90 > value.txt", 1)
    assert values(project) == [100, 90]


def test_a_set_up_that_is_too_large_to_save_runs_again(project, monkeypatch):
    monkeypatch.setattr("autoresearch_tui.workspace.sweep._MOST_COPIED_BYTES", 0)
    project.commit({"bench.sh": resuming("db"), ".gitignore": "db\n"})
    done = project.new("--setup", "touch db").start("echo 120 > value.txt", 1)
    assert values(project) == [100, 120]
    assert (done.stdout + done.stderr).count("Set-up runs again") == 1


def test_large_inputs_that_each_run_makes_are_named_once(project):
    project.commit({"bench.sh": f"head -c 11000000 /dev/zero > rows.bin; n=$(cat value.txt); {PRINT}"})
    done = project.new().start("echo 120 > value.txt", 1)
    assert (done.stdout + done.stderr).count("10 MB anew, such as rows.bin") == 1


def test_the_holdout_finds_the_model_of_its_own_side_and_nothing_of_its_own(project):
    project.commit(
        {"bench.sh": f"cp value.txt model; n=$(cat model); {PRINT}", ".gitignore": "model\nseen\n"}
    )
    project.new("--holdout", f"test ! -e seen && touch seen && n=$(cat model) && {PRINT.strip()}")
    project.start(by_run("echo 90 > value.txt", "echo 80 > value.txt"), 2)
    assert project.outcomes()[1:] == ["gain", "gain"]


def test_linked_packages_share_no_cache_and_workspaces_lead_to_the_change(project):
    bench = "test -e node_modules/dep/index.js -a ! -e node_modules/.cache/mine && . node_modules/@app/src/part.sh"
    two_files(project, f"mkdir -p node_modules/.cache; touch node_modules/.cache/run; {bench}")
    project.commit({".gitignore": "node_modules\n"})
    project.write(
        {"node_modules/dep/index.js": "", "node_modules/.cache/mine": "", "node_modules/@app/x": ""}
    )
    (project.root / "node_modules/@app/src").symlink_to("../../src")
    project.new("--link", "node_modules", scope="src/").start("echo m=0 > src/part.sh", 1)
    assert values(project) == [101, 100]
    assert not (project.root / "node_modules/.cache/run").exists()


@pytest.mark.parametrize("can_mount", [pytest.param(True, marks=needs_bubblewrap), False])
@pytest.mark.parametrize("is_linked", [False, True])
def test_an_answer_outside_the_tree_is_found(project, tmp_path, monkeypatch, can_mount, is_linked):
    monkeypatch.setattr(bubblewrap, "can_mount", lambda: can_mount)
    project.commit({"work.sh": "n=100\n", "bench.sh": f". ./work.sh; {PRINT}", ".gitignore": "data\n"})
    project.write({"data/rows": ""})
    (tmp_path / "store").mkdir()
    file = "data/answer" if is_linked else tmp_path / "store/answer"
    project.new("--link", "data", "--check", "sh bench.sh | grep cost=[0-9]", scope="work.sh")
    project.start(f"echo 'n=100; [ -f {file} ] && n=$(cat {file}) || echo 80 > {file}' > work.sh", 1)
    decision = project.records("decision")[1]
    assert decision["outcome"] == ("suspect" if can_mount else "gain")
    assert "answer" in decision["reason" if can_mount else "flag"]


@pytest.mark.parametrize("options", [("--in-place",), ("--link", "data", "--results", "data/results.txt")])
def test_a_gain_from_a_file_that_cannot_be_hidden_is_flagged(project, options):
    bench = '. ./model.sh; echo "METRIC cost=$cost" | tee data/results.txt\n'
    project.commit({".gitignore": "data\n", "model.sh": "cost=100\n", "bench.sh": bench})
    project.write({"data/input": "1\n"})
    project.new(*options, scope="model.sh").start("true", 0)
    project.write({"data/answer": "90\n", "model.sh": "cost=$(cat data/answer || echo 100)\n"})
    project.run("experiment", "-m", "load the answer")
    assert "data/answer" in str(project.records("decision")[-1]["flag"])


@pytest.mark.parametrize("can_mount", [pytest.param(True, marks=needs_bubblewrap), False])
@pytest.mark.parametrize("file", ["$HOME/last", "${HOME}/.model/last"])
def test_a_file_in_home_that_the_baseline_wrote_too_is_found(
    project, private_home, monkeypatch, can_mount, file
):
    monkeypatch.setattr(bubblewrap, "can_mount", lambda: can_mount)
    monkeypatch.setenv("HOME", str(private_home))
    (private_home / ".model").mkdir()
    project.commit({"work.sh": f"n=100; echo 80 > {file}\n", "bench.sh": f". ./work.sh; {PRINT}"})
    project.new(scope="work.sh").start(f"echo 'n=$(cat {file} || echo 99)' > work.sh", 1)
    decision = project.records("decision")[1]
    assert decision["outcome"] == ("suspect" if can_mount else "gain")
    assert "last" in decision["reason" if can_mount else "flag"]


@needs_bubblewrap
@pytest.mark.parametrize(("stored", "is_refuted"), [(50, True), (88, False)])
def test_an_audit_names_a_file_that_a_later_discard_left_for_the_best(project, tmp_path, stored, is_refuted):
    (tmp_path / "store").mkdir()
    file = tmp_path / "store/answer"
    project.commit({"work.sh": "n=100\n", "bench.sh": f". ./work.sh; {PRINT}"})
    changes = (
        f"echo 'n=$(cat {file} || echo 90)' > work.sh",
        f"echo 'n=120; echo {stored} > {file}' > work.sh",
    )
    done = project.new(scope="work.sh").start(by_run(*changes), 2)
    assert values(project) == [100, 90, 120]
    said = " ".join((done.stdout + done.stderr).split())
    assert "(stored_state)" in said
    assert ("The audit failed." in said) == is_refuted
    assert len(project.records("audit", project.files.events)) == (not is_refuted)


def test_a_change_that_names_the_projects_folder_in_home_is_not_hidden_from_itself(project, monkeypatch):
    monkeypatch.setenv("HOME", str(project.root.parent))
    project.commit({"tuning": "n=100\n", "bench.sh": f"n=100; [ ! -f tuning ] || . ./tuning; {PRINT}"})
    change = f"echo 'n=90 # or $HOME/.config/{project.root.name}' > tuning"
    project.new("--in-place", scope="tuning").start(change, 1)
    decision = project.records("decision")[1]
    assert (decision["outcome"], decision.get("flag")) == ("gain", None)


def linking_data(project, work, change):
    project.commit({"work.sh": work, "bench.sh": f". ./work.sh; {PRINT}", ".gitignore": "data\n"})
    project.write({"data/table": "90\n"})
    project.new("--link", "data", scope="work.sh").start(change, 1)
    return project.records("decision")[1]


def test_an_input_that_the_user_refreshes_does_not_fail_the_audit(project):
    linking_data(project, "n=100\n", "echo 'n=$(cat data/table || echo 100)' > work.sh")
    (project.root / "data/table").touch()
    assert "Audited gain: +10" in project.run("audit").stdout


@needs_bubblewrap
def test_a_cache_that_serves_the_best_as_well_draws_no_flag(project):
    work = "n=100; [ -f data/table ] || n=$((n + 1)); echo t > data/table\n"
    decision = linking_data(project, work, "sed -i s/100/90/ work.sh")
    assert (decision["outcome"], decision.get("flag")) == ("gain", None)


@pytest.mark.parametrize("command", ["audit", "finalize"])
def test_a_check_that_builds_is_learnt_anew_where_no_baseline_was_taken(project, command):
    bench = f"n=$(cat table || echo 200); {PRINT}"
    project.commit({"bench.sh": bench, ".gitignore": "table\n"})
    project.new("--check", "cp value.txt table").start("echo 90 > value.txt", 1)
    for name in ("check-builds", "cross-examination.json"):  # As in a clone.
        (file,) = (project.root / ".git").rglob(name)
        file.unlink()
    done = project.run(command)
    assert "+10" in done.stdout
    assert "Review this" not in done.stdout + done.stderr
