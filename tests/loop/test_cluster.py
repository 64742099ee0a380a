"""A real Ray head and two workers on loopback, each with a working folder of its own."""

import os
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest

from autoresearch_tui.loop import gates
from tests.loop.test_parallel import SUM, parts  # noqa: F401
from tests.project import setting, wait_until

RAY = Path(sys.executable).with_name("ray")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def kill_with_children(pid):
    with suppress(psutil.NoSuchProcess):
        for process in [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """The head's address, and each worker's process id by the name of its folder."""
    pytest.importorskip("ray")
    from autoresearch_tui.loop.cluster.connection import quiet_environment

    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # Ray's switch for keeping to loopback.
    monkeypatch.setenv("RAY_health_check_period_ms", "500")
    with ExitStack() as stack:
        # Short, because the path of a socket is limited.
        sockets = stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True))

        def start(name, *options):
            folder = tmp_path / name
            folder.mkdir()
            env = {**os.environ, **quiet_environment(folder), "XDG_CACHE_HOME": str(folder)}
            common = [
                "--block",
                "--node-ip-address=127.0.0.1",
                "--disable-usage-stats",
                "--object-store-memory=80000000",
            ]
            ports = ["--dashboard-agent-listen-port=0", "--min-worker-port=0", "--max-worker-port=0"]
            with (folder / "ray.log").open("w") as log:
                command = [RAY, "start", *common, *ports, *options]
                node = stack.enter_context(
                    subprocess.Popen(command, cwd=folder, env=env, stdout=log, stderr=log)
                )
            stack.callback(kill_with_children, node.pid)
            wait_until(
                lambda: "Ray runtime started" in (folder / "ray.log").read_text() or node.poll() is not None
            )
            assert node.poll() is None, (folder / "ray.log").read_text()
            return node.pid

        monkeypatch.setenv("PYTHONUNBUFFERED", "1")
        address = f"127.0.0.1:{(port := free_port())}"
        start(
            "head",
            "--head",
            f"--port={port}",
            "--num-cpus=0",
            "--include-dashboard=false",
            f"--temp-dir={sockets}",
        )
        yield (
            address,
            {name: start(name, f"--address={address}", "--num-cpus=1") for name in ("node-a", "node-b")},
        )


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


def test_local_starts_a_cluster_of_its_own(project, private_home, monkeypatch):
    pytest.importorskip("ray")
    monkeypatch.setenv("HOME", str(private_home))
    project.new(bench=f'test "$HOME" = {private_home} && sh bench.sh')
    project.run(
        "start",
        "2",
        "--ray",
        "local",
        "--agent-cmd",
        project.script(setting(90, "oops")),
        stdin=subprocess.DEVNULL,
    )
    assert project.outcomes() == ["baseline", "gain", "benchmark_failed"]


def test_without_the_extra_the_flag_says_what_to_install(project, monkeypatch):
    monkeypatch.setattr(gates, "find_spec", lambda name: None)
    assert "autoresearch-tui[ray]" in project.new().start("true", "--ray", "local", code=1).stderr
