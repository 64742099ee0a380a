"""Ways in which a loop could harm or misjudge an ordinary project."""

import pytest

from tests.project import by_run, setting, wait_until


def killed_in_place(project, agent):
    marker = project.root.parent / "ready"
    with project.spawn(
        "start", "--in-place", "--agent-cmd", project.script(f"{agent}; touch {marker}; sleep 300")
    ) as loop:
        wait_until(marker.exists)
        loop.kill()


def test_a_link_behind_another_link_leaves_the_data_alone(project):
    project.commit({".gitignore": "data\n"})
    project.write({"data/raw/rows": "precious\n"})
    project.new("--link", "data/raw", "--link", "data").start(setting(90), 1)
    assert (project.folder / "data/raw/rows").read_text() == "precious\n"


def test_a_write_through_an_off_limits_link_halts(project):
    project.commit({".gitignore": "data\n"})
    project.write({"data/rows": "precious\n"})
    project.new("--link", "data", "--off-limits", "data/")
    assert "data/rows" in project.start("echo 1 > data/rows", code=1).stderr.partition("Halted")[2]


def test_in_place_never_overwrites_a_file_that_became_ignored(project):
    project.new().start(setting(90), 1)
    project.git("rm", "-q", "--cached", "other.txt")
    project.commit({".gitignore": "other.txt\n", "other.txt": "local\n"})
    assert "other.txt" in project.start("true", 1, "--in-place", code=1).stderr
    assert ((project.folder / "other.txt").read_text(), project.git("branch", "--show-current")) == (
        "local\n",
        "main",
    )


def test_in_place_keeps_what_an_untracked_file_held(project):
    project.commit({".gitignore": "local.cfg\n"})
    project.new().write({"notes.txt": "mine\n", "local.cfg": "secret\n"})
    project.start("echo theirs > notes.txt; rm local.cfg", "--in-place", code=1)
    assert (project.files.runs / "2/before/notes.txt").read_text() == "mine\n"
    assert (project.folder / "local.cfg").read_text() == "secret\n"


@pytest.mark.slow
def test_commits_made_after_a_kill_in_place_stay_reachable(project):
    killed_in_place(project.new(), "true")
    assert "detached" in project.run("validate", code=1).stderr
    project.commit({"other.txt": "later work\n"})
    project.start("true", 0)
    assert [project.git("show", f"{ref}:other.txt") for ref in project.unverified()] == ["later work"]


def test_a_seal_broken_before_a_kill_is_not_adopted_unseen(project):
    killed_in_place(project.new(), "echo 'echo METRIC cost=1' > .autoresearch/autoresearch.sh")
    assert "sealed file has changed" in project.start("true", 0, code=1).stderr
    assert project.status()["segments"] == 1


def test_the_agent_cannot_reach_the_users_stash_or_git_settings(project):
    project.write({"value.txt": "1\n"})
    project.git("stash")
    project.new().start("git stash; git stash pop; git config user.name Bot; echo done", 1)
    assert project.outcomes() == ["baseline", "empty"]
    assert (project.git("show", "stash:value.txt"), project.git("config", "user.name")) == ("1", "Test")


def test_the_agent_may_do_as_it_likes_in_a_scratch_repository(project, tmp_path):
    scratch = f"git init -q {tmp_path}/scratch && git -C {tmp_path}/scratch reset -q --hard"
    project.new().start(f"{scratch} && echo 90 > value.txt", 1)
    assert project.outcomes() == ["baseline", "gain"]


def test_compiled_tests_under_an_off_limits_folder_are_no_breach(project):
    project.commit({".gitignore": "tests/t\n", "tests/t.c": ""})
    project.new("--off-limits", "tests/").start("date > tests/t; echo 90 > value.txt", 1)
    assert project.outcomes() == ["baseline", "gain"]


@pytest.mark.slow
@pytest.mark.parametrize("options", [(), ("--in-place",)])
def test_each_side_is_measured_with_its_own_build_when_the_check_builds(project, options):
    project.commit({".gitignore": "dist\n"})
    project.new("--check", "mkdir -p dist && cp value.txt dist/", bench="cd dist && sh ../bench.sh")
    project.start(setting(80, 90, 70), 3, *options)
    assert [result["samples"][-1] for result in project.records("result")] == [100, 80, 90, 70]
    assert project.outcomes() == ["baseline", "gain", "worse", "gain"]


def test_a_check_that_misses_the_scope_is_warned_of_on_every_keep(project):
    project.new("--check", "sh -n bench.sh")
    assert "Warning: The check passes" in project.start(setting(90), 1).stderr
    assert "check passes" in project.records("decision")[-1]["flag"]


def test_a_set_up_that_would_redirect_the_users_environment_is_refused(project):
    assert "python3 -m venv" in project.new("--setup", "pip install -e .").start("true", code=1).stderr


def test_a_worktrees_own_environment_comes_first_on_the_path(project):
    setup = "mkdir -p .venv/bin && cp bench.sh .venv/bin/measure && chmod +x .venv/bin/measure"
    project.new("--setup", setup, bench="measure").start(setting(90), 1)
    assert project.best() == "90"


def test_the_baseline_follows_an_amended_commit_and_later_commits_are_mentioned(project):
    project.new().write({"value.txt": "50\n"})
    project.git("commit", "-qa", "--amend", "-m", "amended")
    project.start("true", 0)
    assert project.status()["baseline"] == 50
    project.commit({"other.txt": "later\n"})
    assert "1 commit that this session does not measure" in project.start("true", 0).stderr


def test_without_a_scope_the_benchmark_behind_make_is_off_limits(project):
    project.commit({"Makefile": "bench:\n\t@sh bench.sh\n"})
    project.run("new", "Less cost", "--bench", "make bench")
    for name in ("bench.sh", "Makefile"):
        assert name in project.start(f"echo >> {name}", code=1).stderr.partition("Halted")[2]


def test_an_agent_script_committed_after_new_runs_from_the_worktree(project):
    project.new().commit({"my-agent.sh": 'echo 90 > "$(dirname "$0")/value.txt"\n'})
    project.run("start", "1", "--agent-cmd", "sh ./my-agent.sh")
    assert (project.best(), (project.root / "value.txt").read_text()) == ("90", "100\n")


def test_an_uncommitted_agent_script_is_found(project):
    project.new().write({"my-agent.sh": "echo 90 > value.txt\n"})
    project.run("start", "1", "--agent-cmd", "sh ./my-agent.sh")
    assert project.best() == "90"


@pytest.mark.parametrize("line", [0, 1, 3])
def test_repair_loses_nothing_while_the_spare_copy_exists(project, line):
    project.new().start(setting(90, 80), 2)
    whole = project.files.log.read_text()
    lines = whole.splitlines(keepends=True)
    project.files.log.write_text("".join([*lines[:line], lines[line][:30] + "\n", *lines[line + 1 :]]))
    project.run("validate", "--repair")
    assert project.files.log.read_text() == whole


def test_repair_without_a_spare_copy_frees_a_glued_record_and_renews_a_lost_baseline(project):
    project.new().start(setting(90), 1)
    next((project.root / ".git/autoresearch").glob("*/autoresearch.jsonl")).unlink()
    config, baseline, _, *keep = project.files.log.read_text().splitlines(keepends=True)
    project.files.log.write_text("".join([config, baseline[:30], *keep]))
    project.run("validate", "--repair")
    project.start("true", 0)
    status = project.status()
    assert (status["runs"], status["segments"], status["baseline"]) == (2, 2, 90)


def test_a_session_deleted_under_the_loop_says_where_its_log_is(project):
    agent = by_run("echo 90 > value.txt", f"rm -r {project.files.folder}")
    said = project.new().start(agent, code=1).stderr
    assert "a copy of the log is" in said
    assert project.best() == "90"
