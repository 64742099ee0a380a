import os
import random
import shlex
import signal
import subprocess
import sys
import time
import tracemalloc

import psutil
import pytest

from autoresearch_tui.system import process, process_family
from autoresearch_tui.system.process import run
from autoresearch_tui.system.process_family import end_orphans
from autoresearch_tui.system.process_output import LONGEST_LINE, STDOUT_TAIL, Excerpt, Stream

PYTHON = f"{shlex.quote(sys.executable)} -S"
NEW_SESSION = f"{PYTHON} -c 'import os, sys; os.setsid(); os.execvp(sys.argv[1], sys.argv[1:])'"
SLEEPER = "/bin/sh -c 'echo $$ > pid; exec sleep 600'"
ONCE_STARTED = "while [ ! -s pid ]; do sleep 0.01; done"


@pytest.fixture(autouse=True)
def short_grace(monkeypatch):
    monkeypatch.setattr(process_family, "GRACE_SECONDS", 0.1)


def is_alive(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def has_started(folder):
    return (folder / "pid").exists() and bool((folder / "pid").read_text())


def test_streams_exit_code_input_and_environment(tmp_path):
    lines = []
    finished = run(
        'cat; echo "$A $PWD"; printf oops >&2; exit 3',
        cwd=tmp_path,
        env={"A": "1"},
        stdin="é\n",
        on_line=lambda *line: lines.append(line),
    )
    assert (finished.exit_code, finished.ok, finished.stdout) == (3, False, f"é\n1 {tmp_path}\n")
    assert lines == [("é", False), (f"1 {tmp_path}", False), ("oops", True)]
    assert "oops" in finished.output


def test_a_list_is_not_read_by_a_shell_and_unread_input_does_not_block(tmp_path):
    assert run(["echo", "$A; b"], cwd=tmp_path, stdin="x" * 1_000_000).stdout == "$A; b\n"


def test_what_cannot_start_is_a_result(tmp_path):
    (tmp_path / "plain").touch()
    for command, cwd, code, cause in (
        (["./missing"], tmp_path, 127, "Cannot start ./missing"),
        ("true", tmp_path / "gone", 127, "Cannot enter the folder"),
        ("echo \0", tmp_path, 127, "null"),
        (["./plain"], tmp_path, 126, "Permission denied"),
    ):
        finished = run(command, cwd=cwd)
        assert finished.exit_code == code
        assert cause in finished.output


def test_a_timeout_is_a_failure_even_if_the_command_then_exits_cleanly(tmp_path, monkeypatch):
    monkeypatch.setattr(process_family, "GRACE_SECONDS", 30)
    finished = run("trap 'echo bye; exit 0' TERM; sleep 600 & wait", cwd=tmp_path, timeout=0.5)
    assert (finished.timed_out, finished.ok, finished.exit_code, finished.stdout) == (True, False, 0, "bye\n")


def test_endless_output_does_not_hold_off_the_timeout(tmp_path):
    assert run("yes", cwd=tmp_path, timeout=0.1, on_line=lambda *line: None).timed_out


ESCAPES = {
    "holds the pipes": SLEEPER,
    "lets go of the pipes": f"{SLEEPER} >/dev/null 2>&1",
    "ignores SIGTERM": f"trap '' TERM; {SLEEPER}",
    "leaves the session": f"{NEW_SESSION} {SLEEPER} >/dev/null 2>&1",
    "clears its environment": f"env -i {SLEEPER} >/dev/null 2>&1",
}


@pytest.mark.parametrize("child", ESCAPES.values(), ids=ESCAPES)
def test_no_child_outlives_a_clean_exit(tmp_path, child):
    assert run(f"{child} & {ONCE_STARTED}", cwd=tmp_path, timeout=60).ok
    assert not is_alive((tmp_path / "pid").read_text())


@pytest.mark.parametrize("child", [*ESCAPES.values(), f"trap '' TERM; {NEW_SESSION} env -i {SLEEPER}"])
def test_no_child_outlives_cancellation(tmp_path, child):
    finished = run(f"({child}) & wait", cwd=tmp_path, cancelled=lambda: has_started(tmp_path))
    assert (finished.cancelled, finished.timed_out, finished.ok) == (True, False, False)
    assert not is_alive((tmp_path / "pid").read_text())


def test_no_child_outlives_a_failing_listener(tmp_path):
    def interrupt(line, from_stderr):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(f"{SLEEPER} & {ONCE_STARTED}; echo; wait", cwd=tmp_path, on_line=interrupt)
    assert not is_alive((tmp_path / "pid").read_text())


def test_a_run_leaves_alone_what_others_start_meanwhile(tmp_path):
    def run_another(line, from_stderr):
        run("sleep 600 >/dev/null 2>&1 &", cwd=tmp_path, owner="same")
        bystanders.append(subprocess.Popen(["sleep", "600"]))
        (tmp_path / "pid").write_text("done")

    bystanders = []
    assert run(f"echo; {ONCE_STARTED}", cwd=tmp_path, owner="same", on_line=run_another).ok
    with bystanders[0] as bystander:
        survived = bystander.poll() is None
        bystander.kill()
    assert survived


def test_output_that_a_filter_passes_on_after_the_exit_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(process, "_LINGER_SECONDS", 30)
    assert run(["bash", "-c", "exec > >(sleep 0.05; cat); echo late"], cwd=tmp_path).stdout == "late\n"


def test_it_works_where_the_system_does_not_signal_exits(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "pidfd_open", raising=False)
    assert run("sleep 600 & echo hi", cwd=tmp_path).stdout == "hi\n"


def test_no_descriptors_leak(tmp_path):
    before = psutil.Process().num_fds()
    for command in ("cat", ["./missing"]):
        run(command, cwd=tmp_path, stdin="x")
    assert psutil.Process().num_fds() == before


def test_one_endless_line_takes_bounded_memory_and_the_next_line_arrives(tmp_path):
    lengths = []
    tracemalloc.start()
    finished = run(
        "echo first; head -c 100000000 /dev/zero; echo; echo last",
        cwd=tmp_path,
        on_line=lambda line, from_stderr: lengths.append(len(line)),
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * LONGEST_LINE
    assert lengths == [5, LONGEST_LINE, 4]
    assert (finished.output[:6], finished.output[-5:], len(finished.stdout)) == (
        "first\n",
        "last\n",
        STDOUT_TAIL,
    )
    assert "characters left out" in finished.output


def test_lines_and_excerpts_do_not_depend_on_how_the_bytes_arrive():
    rng = random.Random(6)
    for _ in range(300):
        data = b"".join(rng.choices([b"a", "é😀".encode(), b"\n", b"\r", b"\r\n", b"\xff"], k=30))
        lines, excerpt = [], Excerpt(0, 10)
        stream = Stream(
            [excerpt], [lambda text, _, lines=lines: lines.extend(text.split("\n"))], is_stderr=False
        )
        cuts = sorted(rng.sample(range(len(data)), 8))
        for start, end in zip([0, *cuts], [*cuts, None], strict=True):
            stream.feed(data[start:end])
        stream.feed(b"", final=True)
        assert lines == data.decode(errors="replace").splitlines()
        assert str(excerpt) == data.decode(errors="replace")[-10:]


def test_orphans_of_a_killed_loop_are_ended_and_no_others(tmp_path):
    code = f"import sys, {process.__name__} as p; p.run(sys.argv[1], cwd='.', owner=sys.argv[2])"
    folders = [tmp_path / "loop", tmp_path / "loop2"]
    for folder in folders:
        folder.mkdir()
        command = f"trap '' TERM; {NEW_SESSION} {SLEEPER} & wait"
        with subprocess.Popen([sys.executable, "-c", code, command, folder], cwd=folder) as loop:
            while not has_started(folder) and loop.poll() is None:
                time.sleep(0.01)
            loop.send_signal(signal.SIGKILL)
    ours, theirs = ((folder / "pid").read_text() for folder in folders)
    try:
        assert end_orphans("") == 0
        assert end_orphans(str(folders[0])) == 2
        assert (is_alive(ours), is_alive(theirs)) == (False, True)
    finally:
        end_orphans(str(folders[1]))


def test_ending_orphans_spares_the_caller_and_its_ancestors(tmp_path):
    code = f"import sys, {process.__name__} as p; print(p.end_orphans(sys.argv[1]))"
    command = shlex.join([sys.executable, "-c", code, str(tmp_path)]) + "; echo alive"
    assert run(command, cwd=tmp_path, owner=str(tmp_path)).stdout == "0\nalive\n"
