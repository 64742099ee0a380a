"""What one version of the code leaves in a worktree must never reach another."""

import pytest

from tests.project import by_run

SUM = 'n=0; for f in build/*.txt; do n=$((n + $(cat $f))) || exit 1; done; echo "METRIC cost=$n"\n'
COPY = "mkdir -p build; touch build/CACHEDIR.TAG; cp src/* build/\n"  # A build cache, which is not swept.


def built(project, *options, ignored="build/\n", bench=COPY + SUM):
    project.commit({"src/a.txt": "100\n", "src/b.txt": "10\n", "bench.sh": bench, ".gitignore": ignored})
    return project.new(*options, scope="src/")


def values(project):
    return [run["value"] for run in project.status()["history"]]


@pytest.mark.slow
@pytest.mark.parametrize("ignored", ["build/\ndata\n", "data\n"])
def test_the_proof_leaves_nothing_and_spares_set_up_and_links(project, ignored):
    bench = "test -e tool -a -e data/rows || exit 1\n" + COPY + SUM
    project.commit({".gitignore": ignored})
    project.write({"data/rows": "mine\n"})
    built(project, "--setup", "touch tool", "--link", "data", ignored=ignored, bench=bench)
    project.start("rm src/b.txt", 1)
    assert (values(project), (project.folder / "data/rows").read_text()) == ([110, 100], "mine\n")


def test_what_the_proof_breaks_of_the_set_up_is_set_up_again(project):
    bench = "test -e build/tool && cat src/b.txt >> build/b.log && ! grep -q broken build/b.log || exit 1\n"
    built(project, "--setup", "mkdir -p build; touch build/tool build/b.log", bench=bench + COPY + SUM)
    project.start("echo 90 > src/a.txt", 1)
    assert values(project) == [110, 100]


@pytest.mark.slow
def test_a_kill_during_the_proof_leaves_nothing(project, tmp_path):
    pid = tmp_path / "pid"
    kill = f"if grep -q broken src/a.txt; then touch build/broken.txt; kill -9 $(cat {pid}); fi\n"
    built(project, bench=COPY + kill + "test ! -e build/broken.txt || exit 1\n" + SUM)
    with project.spawn("start", "1", "--agent-cmd", "true") as loop:
        pid.write_text(str(loop.pid))
        assert loop.wait() == -9
    project.start("echo 90 > src/a.txt", 1, "--skip-proof")
    assert values(project) == [110, 100]


def test_the_copy_of_a_discarded_file_is_not_measured_again(project):
    built(project).start(by_run("echo 50 > src/c.txt", "echo 90 > src/a.txt"), 2)
    assert values(project) == [110, 160, 100]


def test_a_build_stays_warm_while_files_are_only_edited(project, tmp_path):
    cold = tmp_path / "cold"
    built(project, bench=f"test -d build || echo $AUTORESEARCH_RUN >> {cold}\n" + COPY + SUM)
    project.start(by_run("echo 120 > src/a.txt", "echo 130 > src/a.txt"), 2)  # No keep, so no audit.
    assert values(project) == [110, 130, 140]
    assert "3" not in cold.read_text().split()


def test_what_a_discarded_change_deletes_of_the_set_up_comes_back(project):
    bench = "test -e tool || exit 1; grep -q 500 src/a.txt && rm tool\n" + COPY + SUM
    built(project, "--setup", "touch tool", bench=bench)
    project.start(by_run("echo 500 > src/a.txt", "echo 90 > src/a.txt"), 2)
    assert project.outcomes()[-1] == "gain"


@pytest.mark.slow
@pytest.mark.parametrize("litter", ["touch litter", "mkdir litter", "mkdir -p src/litter/deep"])
def test_litter_is_cleared_even_after_runs_that_left_none(project, litter):
    bench = f"test ! -e litter -a ! -e src/litter || exit 1\n! grep -q 7 src/a.txt || {litter}\n"
    project.commit(
        {"src/a.txt": "100\n", "src/b.txt": "10\n", "bench.sh": bench + SUM.replace("build", "src")}
    )
    sizes = (201, 202, 203, 207, 217, 204)
    project.new(scope="src/").start(
        by_run(*(f"echo {size} > src/a.txt" for size in sizes)), len(sizes), "--max-discards", 0
    )
    assert values(project) == [110, *(size + 10 for size in sizes)]


def test_what_the_agent_puts_in_a_resting_measuring_tree_is_cleared(project):
    project.commit({"bench.sh": 'test ! -e planted && echo "METRIC cost=$(cat value.txt)"\n'})
    plant = "test $AUTORESEARCH_RUN != 5 || touch ../stage/planted; echo 20$AUTORESEARCH_RUN > value.txt"
    project.new().start(plant, 4)
    assert values(project) == [100, 202, 203, 204, 205]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("step", "outcome"),
    [
        ("echo 50 > value.txt", "gain"),
        ("echo 50 > value.txt; git commit -qam mine", "gain"),
        (
            "echo 50 > value.txt; cp -p other.txt ../was; echo mind > other.txt; touch -r ../was other.txt",
            "out_of_scope",
        ),
        ("echo 50 > value.txt; chmod +x other.txt", "out_of_scope"),
        ("echo 50 > value.txt; touch new.txt", "out_of_scope"),
        ("echo 50 > value.txt; rm other.txt", "out_of_scope"),
    ],
)
def test_every_change_is_seen_after_turns_that_only_edited(project, step, outcome):
    project.new().start(by_run("echo 201 > value.txt", "echo 202 > value.txt", step), 3)
    assert project.outcomes()[1:] == ["worse", "worse", outcome]


def test_each_turn_starts_from_the_best_whatever_the_commit_hook_wrote(project):
    project.write({".git/hooks/pre-commit": "#!/bin/sh\necho tidied > other.txt\n"})
    (project.root / ".git/hooks/pre-commit").chmod(0o755)
    project.new()
    project.files.settings.write_text("commit_hooks = true\n" + project.files.settings.read_text())
    project.start("grep -q 100 value.txt && echo 20$AUTORESEARCH_RUN > value.txt", 4)
    assert project.outcomes()[1:] == ["worse"] * 4
