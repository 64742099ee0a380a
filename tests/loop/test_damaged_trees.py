"""A worktree that was locked or deleted costs one run. Root may do anything, so these give up that right."""

import errno
import os
import shutil
import subprocess

import pytest

from autoresearch_tui.jobs.stop_rules import halt_for
from tests.project import BENCH, PROGRAM, by_run

RIGHTS = "-dac_override,-dac_read_search,-fowner"
AS_A_USER = ("setpriv", f"--bounding-set={RIGHTS}", f"--inh-caps={RIGHTS}") if os.geteuid() == 0 else ()
DAMAGE = {
    "mkdir ro; touch ro/junk; chmod 555 ro": "ro/",
    "chmod 000 value.txt": "value.txt",
    'rm -rf "$PWD"': "deleted",
}
ways = pytest.mark.parametrize(
    "way", [("--setup", "touch tool"), ("--in-place",)], ids=["private", "in place"]
)


def start(project, agent, runs):
    if AS_A_USER and not shutil.which("setpriv"):
        pytest.skip("root needs setpriv to give up its rights")
    command = [*AS_A_USER, *PROGRAM, "start", str(runs), "--agent-cmd", project.script(agent)]
    done = subprocess.run(command, cwd=project.folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def each_costs_one_run(project, way, step):
    damage = {how: cause for how, cause in DAMAGE.items() if "--setup" in way or cause != "deleted"}
    needs = "test -e tool && " if "--setup" in way else ""
    project.commit({"run.sh": "", "bench.sh": f"{needs}{BENCH.strip()} && . ./run.sh\n"})
    project.new(*way, scope=".")
    start(project, by_run(*map(step, damage), f"{needs}echo 90 > value.txt"), len(damage) + 1)
    assert project.outcomes() == ["baseline", *["damaged"] * len(damage), "gain"]
    for decision, cause in zip(project.records("decision")[1:], damage.values(), strict=False):
        assert cause in decision["reason"]
    assert project.git("diff", "--name-only", "main", "autoresearch/less-cost") == "value.txt"


@pytest.mark.slow
@ways
def test_damage_by_the_agent(project, way):
    project.commit({"mine/kept": "so\n"})
    (project.folder / "mine").chmod(0o555)
    each_costs_one_run(project, way, lambda how: f"echo 50 > value.txt; {how}")
    assert (project.folder / "mine").stat().st_mode & 0o777 == 0o555
    assert project.git("status", "--porcelain") == ""


@pytest.mark.slow
@ways
def test_damage_by_the_code_that_is_measured(project, way):
    each_costs_one_run(project, way, lambda how: f"echo '{how}' > run.sh")


@pytest.mark.slow
def test_what_the_unchanged_code_locks_is_nobodys_fault(project):
    project.commit({"data/rows": "1\n", "bench.sh": "chmod 555 data\n" + BENCH})
    start(project.new(), "sh bench.sh; echo 90 > value.txt", 1)
    assert project.outcomes() == ["baseline", "gain"]


@pytest.mark.slow
def test_trees_that_an_earlier_version_left_damaged(project, private_home):
    project.new(scope=".").start("echo 90 > value.txt", 1)
    for record in project.root.glob(".git/worktrees/*/autoresearch-set-up"):
        record.unlink()
    (project.root / ".git/worktrees/agent/autoresearch-lent").touch()
    for tree in private_home.glob("cache/autoresearch-tui/*/*"):
        subprocess.run("mkdir ro; touch ro/junk; chmod 555 ro; chmod 000 value.txt .", shell=True, cwd=tree)
    start(project, "echo 80 > value.txt", 1)
    assert (project.best(), "ro" in project.git("ls-tree", "--name-only", "autoresearch/less-cost")) == (
        "80",
        False,
    )


def test_a_pipe_in_place_of_a_file_costs_one_run(project):
    project.new().start(by_run("rm other.txt; mkfifo other.txt", "echo 90 > value.txt"), 2)
    assert project.outcomes() == ["baseline", "out_of_scope", "gain"]


@pytest.mark.parametrize("number", [errno.ENOSPC, errno.EDQUOT, errno.ENOENT, errno.EACCES, errno.EIO])
def test_only_a_full_disk_is_blamed_on_space(number):
    stop = halt_for(OSError(number, os.strerror(number), "file"))
    assert ("space" in stop.cure) == (number in (errno.ENOSPC, errno.EDQUOT))


@pytest.mark.slow
@pytest.mark.parametrize("step", ["{}", "echo '{}' > run.sh"], ids=["agent", "benchmark"])
def test_locking_the_whole_checkout_in_place_costs_one_run(project, step):
    project.commit({"run.sh": "", "bench.sh": f"{BENCH.strip()} && . ./run.sh\n"})
    mode = project.root.stat().st_mode
    lock = step.format("chmod 000 .; echo IDEA: more; sleep 0.6")
    start(project.new("--in-place", scope="."), by_run(lock, "echo 90 > value.txt"), 2)
    assert (project.outcomes(), project.root.stat().st_mode) == (["baseline", "damaged", "gain"], mode)
