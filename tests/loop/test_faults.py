import resource
import signal

import psutil
import pytest

from benchmarks.loop_kills import kill_repeatedly
from tests.project import by_run, setting, wait_until


def is_gone(pid):
    return not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


@pytest.fixture
def hang(tmp_path):
    """Shell text that hangs the first time it runs, and a way to wait for that and get its process id."""
    marker = tmp_path / "hanging"
    text = f"if ! test -e {marker}; then echo $$ > {marker}.new; mv {marker}.new {marker}; exec sleep 300; fi"
    return text, lambda: int(wait_until(lambda: marker.exists() and marker.read_text(), "the hang"))


@pytest.mark.slow
@pytest.mark.parametrize("how", ["SIGINT", "SIGTERM", "quit"])
def test_an_interrupt_saves_work_in_progress(project, hang, how):
    agent = project.new().script(f"echo 90 > value.txt; {hang[0]}")
    with project.spawn("start", "--agent-cmd", agent) as loop:
        pid = hang[1]()
        project.run("quit") if how == "quit" else loop.send_signal(getattr(signal, how))
        said = loop.communicate()[1]
    (ref,) = project.unverified()
    assert (loop.returncode, project.stop()["rule"], project.git("show", f"{ref}:value.txt")) == (
        0,
        "quit",
        "90",
    )
    assert ref in said
    assert is_gone(pid)


@pytest.mark.slow
@pytest.mark.parametrize("options", [(), ("--in-place",)])
@pytest.mark.parametrize("during", ["agent", "benchmark"])
def test_the_next_start_recovers_from_a_kill(project, hang, during, options):
    in_agent, in_benchmark = (hang[0], "true") if during == "agent" else ("true", hang[0])
    project.new(bench=f"if grep -q 90 value.txt; then {in_benchmark}; fi; sh bench.sh")
    before = project.users_view()
    with project.spawn(
        "start", *options, "--agent-cmd", project.script(f"echo 90 > value.txt; {in_agent}")
    ) as loop:
        pid = hang[1]()
        loop.kill()
    assert "killed" in project.status()["stop_reason"]
    project.start(setting(95), 1, *options)
    assert is_gone(pid)
    assert [result["value"] for result in project.records("result")] == [100, 95]
    assert [project.git("show", f"{ref}:value.txt") for ref in project.unverified()] == ["90"]
    assert project.users_view() == before


def cut_log(project, content):
    """The spare copy is written after the log, so a crash leaves no more in it."""
    for log in (project.files.log, *project.root.glob(".git/autoresearch/*/autoresearch.jsonl")):
        log.write_bytes(content)


def test_a_torn_keep_is_restored_from_git(project):
    agent = setting(80, 90)
    project.new().start(agent, 1)
    cut_log(project, project.files.log.read_bytes()[:-40])
    assert "torn" in project.start(agent, 1).stderr
    assert project.outcomes() == ["baseline", "gain", "worse"]
    assert (project.status()["best"], project.best()) == (80, "80")
    assert (project.files.folder / "autoresearch.jsonl.torn").read_text().startswith('{"type": "decision"')


def test_a_keep_that_the_log_lost_whole_is_not_rolled_back(project):
    project.new().start(setting(80), 1)
    cut_log(project, b"".join(project.files.log.read_bytes().splitlines(keepends=True)[:3]))
    project.start("true", 0)
    assert (project.status()["best"], project.best()) == (80, "80")


def test_a_branch_that_lags_the_log_catches_up(project):
    project.new().start(setting(80), 1)
    project.git("branch", "-f", "autoresearch/less-cost", "main")
    assert "reconciles" in project.run("validate", code=1).stderr
    project.start("true", 0)
    assert (project.best(), project.status()["segments"]) == ("80", 1)


@pytest.mark.slow
def test_a_log_that_cannot_grow_halts_and_stays_whole(project):
    agent = project.new().script("echo $((100 - AUTORESEARCH_RUN)) > value.txt")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000))

    done = project.run("start", "50", "--agent-cmd", agent, code=1, preexec_fn=limit_file_size)
    assert "Raise the limit on the size of files" in done.stderr
    kept = project.status()["kept"]
    assert (project.status()["problems"], kept > 1) == ([], True)
    project.run("start", "1", "--agent-cmd", agent)
    assert (project.status()["kept"], project.best()) == (kept + 1, str(99 - kept))


@pytest.mark.slow
def test_a_hung_benchmark_is_a_crash_and_its_children_end(project, tmp_path):
    child = tmp_path / "child"
    stubborn = f"sh -c 'trap \"\" TERM; echo $$ > {child}; sleep 300' & wait"
    project.new("--timeout", "2", bench=f"if grep -q 90 value.txt; then {stubborn}; fi; sh bench.sh")
    project.start(setting(90, 80), 2)
    assert project.outcomes() == ["baseline", "timeout", "gain"]
    assert is_gone(int(child.read_text()))


@pytest.mark.slow
def test_a_second_loop_is_refused_by_naming_the_first(project, hang):
    with project.new().spawn("start", "--agent-cmd", project.script(hang[0])) as loop:
        hang[1]()
        said = project.start("true", code=1).stderr
        loop.terminate()
        loop.communicate()
    assert f"process {loop.pid}" in said


def test_a_failed_agents_edits_are_not_charged_to_the_next(project):
    project.new().start(by_run("echo 1 > value.txt; exit 1", "true"), 2)
    assert project.outcomes() == ["baseline", "agent_failed", "empty"]
    assert project.git("show", "refs/autoresearch/less-cost/2:value.txt") == "1"


@pytest.mark.slow
def test_kills_at_random_moments(project):
    phases, faults = kill_repeatedly(project, kills=4, seed=7)
    assert (phases.total(), faults) == (4, [])
