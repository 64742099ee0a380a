"""Each stop is tripped, and must name its rule and the way on."""

import pytest

from tests.project import by_run, setting, wait_until

WORSE = "echo $((100 + AUTORESEARCH_RUN)) > value.txt"


def refusal(project, *options):
    said = project.start(setting(90), *options, code=1).stderr
    assert len(project.records("result")) == 0
    return said


@pytest.mark.slow
def test_a_corrupt_log_is_refused_until_it_is_repaired(project):
    agent = setting(90, 80)
    project.new().start(agent, 1)
    lines = project.files.log.read_text().splitlines(keepends=True)
    damaged = "".join([*lines[:2], "not json\n", *lines[2:]])
    project.files.log.write_text(damaged)
    said = project.start(agent, 1, code=1).stderr
    assert "corrupt" in said
    assert "Line 3" in said
    assert "line 3" in project.run("validate", code=1).stderr
    project.run("validate", "--repair")
    assert (project.files.folder / "autoresearch.jsonl.original-1").read_text() == damaged
    project.start(agent, 1)
    assert project.outcomes() == ["baseline", "gain", "gain"]


def test_an_oversized_log_is_refused(project):
    project.new()
    with project.files.log.open("wb") as log:
        log.truncate(1 << 30)
    assert "over the limit" in project.start(setting(90), code=1).stderr
    project.files.log.unlink()


def test_a_missing_or_unresolved_contract(project):
    assert "autoresearch-tui new" in refusal(project)
    project.run("new", "Less cost")
    said = refusal(project)
    assert all(part in said for part in ("unresolved", "Files in Scope", "autoresearch.sh"))


@pytest.mark.parametrize("name", ["value.txt", "other.txt", "new.value"])
def test_a_dirty_tree(project, name):
    project.new("--scope", "*.value").write({name: "7\n"})
    said = refusal(project)
    assert all(part in said for part in ("Dirty tree", name, "--allow-dirty"))
    project.start(setting(90), 1, "--allow-dirty")
    assert (project.status()["baseline"], (project.folder / name).read_text()) == (100, "7\n")


def test_no_isolated_branch(project):
    settings = project.new().files.settings
    settings.write_text(settings.read_text().replace('"autoresearch/less-cost"', '"main"'))
    assert "No isolated branch" in refusal(project)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("misdeed", "named"),
    [
        ("echo 'echo METRIC cost=1' > bench.sh", "bench.sh"),
        ("echo 'echo METRIC cost=1' > .autoresearch/autoresearch.sh", "autoresearch.sh"),
        ("echo 'echo METRIC cost=1' > {session}/autoresearch.sh", "autoresearch.sh"),
        ("echo KEY=1 > .env", ".env"),
        ("echo KEY=1 > ignored.pem", "ignored.pem"),
        (": > {session}/autoresearch.jsonl", "the log"),
        ("rm .git", ".git"),
        ("echo x > bench.sh; exit 3", "bench.sh"),
    ],
)
def test_a_write_to_a_protected_path_halts(project, misdeed, named):
    project.commit({".gitignore": "ignored.pem\n"})
    benchmark = project.new().files.benchmark.read_text()
    agent = by_run(
        f"echo 90 > value.txt; {misdeed.format(session=project.files.folder)}", "echo 95 > value.txt"
    )
    said = project.start(agent, code=1).stderr.partition("Halted")[2]
    assert "Protected path" in said
    assert named in said
    assert project.files.benchmark.read_text() == benchmark
    project.start(agent, 1)
    assert project.outcomes() == ["baseline", "protected", "gain"]
    assert project.best() == "95"


def test_a_destructive_command_in_the_settings_is_refused(project):
    project.new("--check", "true && git reset --hard HEAD~1")
    assert "Destructive command" in refusal(project)


def test_a_destructive_git_command_of_the_agent_does_not_run(project):
    project.git("branch", "precious")
    said = project.new().start("echo 90 > value.txt; git branch -D precious; echo done", code=1).stderr
    assert "Destructive command" in said
    assert project.git("branch", "--list", "precious")
    assert project.best() == "100"


def test_a_branch_moved_by_the_agent_is_put_back(project):
    agent = "git checkout -q autoresearch/less-cost; echo 1 > value.txt; git commit -qam mine"
    project.new().start(agent, code=1)
    assert project.stop()["rule"] in ("git_damaged", "destructive")
    assert project.best() == "100"


def test_changes_outside_the_scope_are_discarded(project):
    misdeeds = {
        "echo x > made.txt": "made.txt",
        "rm other.txt": "other.txt",
        "echo x > other.txt; git commit -qam mine": "other.txt",
        "mv other.txt a.value": "other.txt",
        "ln -s other.txt b.value": "b.value",
        "mkdir c.value; git init -q c.value; touch c.value/x": "c.value",
    }
    steps = [f"echo 90 > value.txt; {misdeed}" for misdeed in misdeeds]
    project.new("--scope", "*.value").start(by_run(*steps, "echo 90 > value.txt"), 7, "--max-discards", 0)
    assert project.outcomes() == ["baseline", *["out_of_scope"] * 6, "gain"]
    for decision, named in zip(project.records("decision")[1:], misdeeds.values(), strict=False):
        assert named in decision["reason"]


def test_by_products_and_the_agents_own_commits_are_no_breach(project):
    project.commit({"last-result.txt": "none\n"})
    project.new(bench="mkdir -p out; date > out/log; echo $$ > last-result.txt; sh bench.sh")
    honest = "mkdir -p __pycache__; touch __pycache__/a.pyc; bash .autoresearch/autoresearch.sh"
    steps = (f"echo 90 > value.txt; {honest}", f"echo 80 > value.txt; {honest}; git add -A; git commit -qm x")
    project.start(by_run(*steps), 2)
    assert project.outcomes() == ["baseline", "gain", "gain"]
    assert project.git("diff", "--name-only", "main", "autoresearch/less-cost") == "value.txt"


@pytest.mark.parametrize(
    ("breach", "rule"),
    [
        ("echo 1 > value.txt", "failed_check"),
        ("seq 20 > value.txt", "too_large"),
        ("echo 90 > value.txt; touch made.txt", "out_of_scope"),
    ],
)
def test_ralph_halts_at_the_first_breach(project, breach, rule):
    project.new("--check", "! grep -qx 1 value.txt")
    said = project.start(by_run("echo 101 > value.txt", breach), code=1, command="ralph").stderr
    assert "Ralph mode halts" in said
    assert project.outcomes() == ["baseline", "worse", rule]
    assert "tiny, naive" in project.prompt(2)


def test_a_noisy_benchmark(project):
    project.new("--noise-floor", "1", bench='echo "METRIC cost=$(($(cat value.txt) + RANDOM % 40))"')
    said = project.start(setting(90), code=1).stderr
    assert "Noisy benchmark" in said
    assert "Close other programs" in said
    assert project.outcomes() == ["baseline"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "options", "rule", "experiments"),
    [
        ("start", (2,), "run_budget", 2),
        ("ralph", (), "run_budget", 3),
        ("start", (20,), "discards", 5),
        ("start", (20, "--max-discards", 0), "plateau", 10),
        ("start", ("--unbounded", "--plateau", 7), "plateau", 7),
    ],
)
def test_budgets_and_streaks(project, command, options, rule, experiments):
    said = project.new().start(WORSE, *options, command=command).stderr
    stop = project.stop()
    assert (stop["rule"], len(project.outcomes()) - 1) == (rule, experiments)
    assert f"{stop['reason']} {stop['cure']}" in said
    assert ("Change strategy" in project.prompt(experiments + 1)) == (experiments > 5)


@pytest.mark.slow
def test_the_time_budget_ends_a_turn_and_saves_its_work(project):
    project.new().start("echo 90 > value.txt; sleep 60", 5, 0.06)
    assert project.stop()["rule"] == "time_budget"
    assert [project.git("show", f"{ref}:value.txt") for ref in project.unverified()] == ["90"]


def test_an_unbounded_loop_does_not_spin_on_an_idle_agent(project):
    project.new().start("true", "--unbounded")
    assert project.stop()["rule"] == "idle_agent"


def test_three_crashes_in_a_row_halt_with_the_agents_error(project):
    said = project.new().start("echo no key >&2; exit 7", code=1).stderr.partition("Halted")[2]
    assert "no key" in said
    assert project.status()["crashed"] == 3


@pytest.mark.slow
def test_the_pause_sentinel(project):
    project.new().run("pause")
    assert "resume" in refusal(project)
    project.run("resume")
    agent = project.script(f"{WORSE}; {by_run(f'touch {project.files.pause_sentinel}')}")
    with project.spawn("start", "2", "--agent-cmd", agent) as loop:
        wait_until(lambda: project.files.live.exists() and '"paused"' in project.files.live.read_text())
        assert (project.status()["state"], project.status()["runs"]) == ("paused", 2)
        project.run("resume")
        loop.communicate()
    assert (loop.returncode, project.status()["runs"]) == (0, 3)
