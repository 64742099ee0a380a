"""A real Ray head and two workers on loopback, each with a working folder of its own."""

import json
import os
import secrets
import subprocess
import sys
import tempfile
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest

from autoresearch_tui.loop import preflight
from autoresearch_tui.measuring.cluster.connection import quiet_environment
from autoresearch_tui.workspace.repository import cache_folder
from tests.loop.test_parallel import SUM, parts  # noqa: F401
from tests.project import setting, wait_until

needs_ray = pytest.mark.skipif(not find_spec("ray"), reason="needs the extra `ray`")


def kill_with_children(pid):
    with suppress(psutil.NoSuchProcess):
        for process in [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """The head's address, and each worker's process id by the name of its folder."""
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    monkeypatch.setenv("RAY_AUTH_MODE", "token")
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))
    monkeypatch.setenv("RAY_health_check_period_ms", "500")
    # Short, because the path of a socket is limited.
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as sockets:
        monkeypatch.setenv("RAY_TMPDIR", sockets)
        command = [sys.executable, Path(__file__).with_name("ray_cluster.py"), tmp_path]
        env = {**os.environ, **quiet_environment(tmp_path)}
        with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as nodes:
            try:
                yield json.loads(next(line for line in nodes.stdout if line.startswith(b'["')))
            finally:
                kill_with_children(nodes.pid)


@needs_ray
@pytest.mark.slow
def test_a_worker_killed_in_mid_measurement_is_a_retry(parts, cluster, tmp_path):  # noqa: F811
    address, workers = cluster
    trace, victim = tmp_path / "trace", tmp_path / "victim"
    bench = (
        f'echo "$AUTORESEARCH_RUN $AUTORESEARCH_SEED $PWD" >> {trace}; '
        f'if grep -qx 90 parts/4 && mkdir {victim}.once 2>/dev/null; then echo "$PWD" > {victim}; sleep 300; fi; {SUM}'
    )
    agent = parts.script("echo 90 > parts/$AUTORESEARCH_RUN")
    parts.new("--check", "test -e parts/2", bench=bench, scope="parts/")
    with parts.spawn("start", "4", "--parallel", "2", "--ray", address, "--agent-cmd", agent) as loop:
        place = wait_until(
            lambda: (
                (victim.exists() and victim.read_text()) or (loop.poll() is not None and loop.stderr.read())
            )
        )
        (lost,) = (name for name in workers if name in place)
        kill_with_children(workers[lost])
        said = loop.communicate()[1]
    assert loop.returncode == 0, said
    assert sorted(result["run"] for result in parts.records("result")) == [1, 2, 3, 4, 5]
    assert parts.outcomes() == ["baseline", *["gain"] * 4]
    assert parts.status()["audit"]["improvement_pct"] == 5
    places = [line.split()[2] for line in trace.read_text().splitlines()]
    assert {Path(place).relative_to(tmp_path).parts[0] for place in places} == set(workers)
    (survivor,) = set(workers) - {lost}
    assert [path.name for path in (tmp_path / survivor / "autoresearch-tui").rglob("*")] == ["ray"]


@needs_ray
@pytest.mark.slow
def test_local_starts_a_cluster_of_its_own(project, private_home, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(private_home))
    project.new(bench=f'test "$HOME" = {private_home} && sh bench.sh')
    done = project.run(
        "start",
        "2",
        "--ray",
        "local",
        "--agent-cmd",
        project.script(setting(90, "oops") + f"; autoresearch-tui try >> {tmp_path}/tries || true"),
        stdin=subprocess.DEVNULL,
    )
    assert project.outcomes() == ["baseline", "gain", "benchmark_failed"]
    assert ".cc:" not in done.stdout + done.stderr  # Ray's own log lines name their source file.
    said = (tmp_path / "tries").read_text()
    assert "cost = 90" in said
    assert "The benchmark failed" in said
    assert not list(cache_folder().glob("ray/*"))


def test_without_the_extra_the_flag_says_what_to_install(project, monkeypatch):
    monkeypatch.setattr(preflight, "find_spec", lambda name: None)
    assert "'ray>=" in project.new().start("true", "--ray", "local", code=1).stderr
