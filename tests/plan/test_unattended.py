"""`plan GOAL --yes`, through the real command line."""

import json
import shlex

import pytest

from autoresearch_tui.contract.contract import read_contract
from autoresearch_tui.contract.settings import load_settings, save_setting

LIBRARY = {
    "src/shapes/__init__.py": "def area(width, height):\n    product = width * height\n    return product\n",
    "tests/test_shapes.py": "import shapes\ndef test_area():\n    assert shapes.area(3, 4) == 12\n",
}


def worktrees(project):
    return len(project.git("worktree", "list").splitlines()) - 1


def replying(reply):
    return f"cat > ../prompt.txt; printf %s {shlex.quote(reply)}"


@pytest.mark.slow
def test_the_suggestions_make_a_session_that_keeps_a_gain(project_of):
    project = project_of(LIBRARY)
    before = project.users_view()
    done = project.run("plan", "fewer lines of code", "--yes")
    assert "code_lines = 3 lines" in done.stdout
    assert all(label in done.stdout for label in ("Noise", "One run", "Session"))
    contract = read_contract(project.files)
    assert (contract.scope, contract.off_limits) == (("src/**/*.py",), ("tests/",))
    assert load_settings(project.files).check == "PYTHONPATH=src python3 -m pytest -q"
    assert not project.files.log.exists()
    project.start("echo 'def area(w, h): return w * h' > src/shapes/__init__.py; echo shorter", 1)
    assert (project.outcomes()[-1], project.status()["best"]) == ("gain", 1)
    assert project.users_view() == before


def test_an_agent_on_the_path_is_named_but_neither_run_nor_chosen(costly, programs):
    (programs / "codex").write_text(f"#!/bin/sh\ntouch {programs}/ran\n")
    (programs / "codex").chmod(0o755)
    done = costly.run("plan", "make it faster")
    assert "start --agent codex" in done.stderr
    assert load_settings(costly.files).agent is None
    assert not (programs / "ran").exists()


@pytest.mark.slow
def test_the_loop_inherits_the_worktrees_that_the_dry_run_set_up(costly, tmp_path):
    costly.run("plan", "faster", "--yes", "--setup", f"echo once >> {tmp_path}/set-ups")
    set_ups = (tmp_path / "set-ups").read_text()
    save_setting(costly.files, "audit", False)  # The audit sets a fresh checkout up.
    costly.start("echo cost=90 > cost.sh", 1)
    assert (costly.status()["best"], (tmp_path / "set-ups").read_text()) == (90, set_ups)


def test_a_failed_dry_run_shows_the_output_and_leaves_nothing(costly):
    done = costly.run("plan", "faster", "--yes", "--check", "echo the roof leaks; false", code=1)
    assert "fails the check" in done.stderr
    assert "\nthe roof leaks\n" in done.stderr
    assert not costly.files.folder.exists()
    assert (worktrees(costly), costly.git("branch", "--list", "autoresearch/*")) == (0, "")


def test_a_metric_that_the_scope_cannot_move_is_refused(costly):
    costly.commit({"other.sh": "true\n"})
    done = costly.run("plan", "faster", "--yes", "--scope", "other.sh", code=1)
    assert "stays the same when the files in scope are broken" in done.stderr


@pytest.mark.parametrize(("place", "retried"), [("data", False), ("inputs", True)])
def test_ignored_data_is_linked_by_its_name_or_after_it_is_missed(project_of, place, retried):
    bench = f'set -e\n. ./cost.sh\nsize=$(cat {place}/size)\necho "METRIC cost=$((cost * size))"\n'
    project = project_of(
        {"cost.sh": "cost=2\n", "bench.sh": bench, ".gitignore": f"{place}/\n.env\nnotes/\n"}
    )
    project.write({f"{place}/size": "21\n", ".env": "KEY=1\n", "notes/today": "mine\n"})
    done = project.run("plan", "faster", "--yes")
    assert ("cost = 42" in done.stdout, "Trying this" in done.stderr) == (True, retried)
    assert load_settings(project.files).link == [place]


def test_a_link_of_an_earlier_plan_never_leads_a_set_up_into_the_users_files(costly):
    costly.commit({".gitignore": "store\n"})
    costly.write({"store/mine": "mine\n"})
    costly.run("plan", "faster", "--yes", "--link", "store")
    costly.run("plan", "faster", "--yes", "--setup", "mkdir -p store && echo new > store/mine")
    assert (costly.folder / "store/mine").read_text() == "mine\n"


def test_a_count_that_is_zero_is_a_baseline_with_a_warning(project_of):
    project = project_of({"src/area.ts": "export const area = (side: number) => side * side;\n"}, "web")
    done = project.run("plan", "no any types", "--yes", "--check", "")
    assert "any_types = 0" in done.stdout
    assert "nothing to gain" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([" "], "The goal is empty"),
        (["a smaller binary"], "no recipe measures that here"),
        (["lower latency"], "needs an answer"),
        (["faster", "--recipe", "go-lint"], "does not apply to this project"),
        (["faster", "--recipe", "nonsense"], "These apply: "),
        (["faster", "--scope", "nothing/"], "matches no committed file"),
        (["faster", "--scope", "bench.sh"], "matches no committed file that is not off limits"),
        (["faster", "--scope", "../up"], "leads out of the project"),
        (["faster", "--check", "git reset --hard"], "The check is refused"),
        (["faster", "--link", "absent"], "Cannot link absent"),
        (["faster", "--link", ".venv", "--setup", "pip install x"], "would install into your own .venv"),
        (["faster", "--draft"], "needs an agent that can write text"),
    ],
)
def test_bad_input_is_refused_and_writes_nothing(costly, arguments, said):
    assert said in costly.run("plan", *arguments, "--yes", code=1).stderr
    assert not costly.files.folder.exists()


def test_a_session_with_runs_is_left_alone(project):
    project.new().start("true", 0)
    assert "finalize --archive" in project.run("plan", "faster", "--yes", code=1).stderr
    assert worktrees(project) > 0


def test_a_draft_is_taken_once_it_passes_the_gates(costly):
    draft = {"command": ". ./cost.sh; echo total: $cost points", "regex": r"total: (\d+)", "metric": "points"}
    reply = f"Here you are:\n```json\n{json.dumps(draft | {'direction': 'higher', 'off_limits': ['!bench.*']})}\n```"
    done = costly.run("plan", "more points", "--yes", "--draft", "--agent-cmd", replying(reply))
    assert "points = 100 (higher is better)" in done.stdout
    assert read_contract(costly.files).off_limits == ("bench.*",)
    assert "more points" in (costly.root.parent / "prompt.txt").read_text()


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ("I cannot say.", "holds no draft"),
        ('{"direction": "sideways"}', "`direction` is wrong"),
        ('{"scope": ["nothing/"]}', "matches no committed file"),
        ('{"check": "git reset --hard"}', "The check is refused"),
        ('{"command": "echo METRIC cost=1"}', "stays the same"),
        ('{"command": "echo 1", "regex": "("}', "not a regular expression"),
    ],
)
def test_a_bad_draft_fails_the_same_gates(costly, reply, said):
    assert (
        said in costly.run("plan", "faster", "-y", "--draft", "--agent-cmd", replying(reply), code=1).stderr
    )
    assert not costly.files.folder.exists()


def test_a_refused_scope_shows_the_values_and_the_next_plan_inherits_the_set_up(costly, tmp_path):
    costly.commit({"notes.txt": "none"})
    plan = ("plan", "faster", "--yes", "--setup", f"echo once >> {tmp_path}/set-ups")
    assert "100 as they are, and 100, 100 broken" in costly.run(*plan, "--scope", "notes.txt", code=1).stderr
    set_ups = (tmp_path / "set-ups").read_text()
    costly.run(*plan)
    assert (tmp_path / "set-ups").read_text() == set_ups


@pytest.mark.slow
def test_coverage_follows_the_projects_settings_with_its_one_test_file_in_scope(project_of):
    pytest.importorskip("coverage")
    settings = (
        "[run]\nbranch = true\nparallel = true\nsource = .\n[report]\nfail_under = 99\nomit = lib/old.py\n"
    )
    project = project_of(
        {
            ".coveragerc": settings,
            "lib/__init__.py": "def size(n):\n    if n < 0:\n        n = -n\n    return n\n",
            "lib/old.py": "unused = 1\n",
            "test.py": "import lib\ndef test_size():\n    assert lib.size(1) == 1\n",
        }
    )
    # Three lines of four, and one branch of two.
    assert "coverage_pct = 66.67 %" in project.run("plan", "raise the test coverage", "--yes").stdout
    assert json.loads(project.run("profile", "--json").stdout)["output"].endswith("66.67%   3")
