"""`--sandbox` with the real bubblewrap. What a command could do is read from what it printed."""

import json
import os
import shutil
import socket
import sys
from pathlib import Path

import pytest

from autoresearch_tui.journal import inbox
from autoresearch_tui.system import bubblewrap, one_core
from tests.project import setting
from tests.scripted_model.agents import agent_under_test
from tests.scripted_model.steps import Say

needs_bubblewrap = pytest.mark.skipif(not bubblewrap.can_sandbox(), reason="needs a working bubblewrap")
HOLDOUT = "sh .autoresearch/holdout.sh # zebra"
WITH_CODE = "sh code.sh; sh bench.sh"


@pytest.fixture(autouse=True)
def own_home(private_home, monkeypatch):
    monkeypatch.setenv("HOME", str(private_home))


def start(project, agent, *options, code=0):
    return project.start(agent, 1, "--sandbox", "--skip-proof", *options, code=code)


def printed(project, name="agent.log"):
    return (project.files.runs / "2" / name).read_text()


def configure(project, line):
    project.files.settings.write_text(f"{project.files.settings.read_text()}{line}\n")


@pytest.mark.slow
@needs_bubblewrap
def test_every_command_writes_only_to_its_tree_and_to_scratch_space(project, tmp_path, private_home):
    places = [tmp_path, private_home, project.folder, project.root / ".git", project.files.folder]
    writes = "".join(f"touch {place}/escaped 2>/dev/null; " for place in places)
    scratch = f"/tmp/left-{os.urandom(8).hex()}"
    project.commit({"code.sh": f"{writes} test ! -e {scratch} && touch {scratch} && echo confined\n"})
    roles = [word for role in ("setup", "check", "profile") for word in (f"--{role}", "sh code.sh")]
    bench = "sh code.sh && sh bench.sh | cat"
    project.new(*roles, "--holdout", bench, bench=bench)
    hook = project.root / ".git/hooks/pre-commit"
    hook.write_text("#!/bin/sh\nsh code.sh\n")
    hook.chmod(0o755)
    configure(project, "commit_hooks = true")
    start(project, "sh code.sh && echo 90 > value.txt")
    assert project.outcomes() == ["baseline", "gain"]
    assert "confined" in project.prompt(2)
    assert not [place for place in places if (place / "escaped").exists()]
    assert not Path(scratch).exists()
    assert "Sandbox:" in project.run("audit").stderr


@needs_bubblewrap
@pytest.mark.parametrize("where", ["linked", "committed", pytest.param("outside", marks=pytest.mark.slow)])
@pytest.mark.parametrize("mode", ["--sandbox", pytest.param("--no-sandbox", marks=pytest.mark.slow)])
def test_only_the_holdout_reads_what_is_hidden(project, tmp_path, private_home, where, mode):
    secret = str(tmp_path / "answers.txt") if where == "outside" else "data/held/answers.txt"
    project.write({secret: "walrus\n"})
    project.commit({".gitignore": "/data\n" * (where == "linked"), "code.sh": ""})
    links = ["--link", "data"] * (where == "linked")
    project.new("--hide", secret, "--holdout", HOLDOUT, "--scope", "code.sh", *links, bench=WITH_CODE)
    project.write({".autoresearch/holdout.sh": f"grep -q walrus {secret} && sh bench.sh # giraffe\n"})
    # The brackets keep the search from finding itself.
    search = (
        "grep -Rahos -e 'wal[r]us' -e 'zeb[r]a' -e 'gir[a]ffe' "
        f". {tmp_path} {private_home} /proc/$PPID/cmdline | sort -u\n"
        "git show HEAD:data/held/answers.txt 2>/dev/null\n"
    )
    if mode == "--sandbox":
        search += f"test -e /proc/{os.getpid()}/cmdline && echo sees-the-loop\n"
        search += "mv data/held data/moved 2>/dev/null && cat data/moved/*\n"
    project.write({"../search.sh": f"{search}true\n"})
    agent = (
        f"cp {tmp_path}/search.sh code.sh; sh code.sh; autoresearch-tui try; echo 90 > value.txt; : > code.sh"
    )
    project.start(agent, 1, mode, "--skip-proof")
    assert project.outcomes() == ["baseline", "gain"]
    assert "cost = 100" in printed(project, "tries.log")
    found = {word for word in ("walrus", "zebra", "giraffe", "sees-the-loop") if word in printed(project)}
    assert found == (set() if mode == "--sandbox" else {"walrus", "zebra", "giraffe"})


@needs_bubblewrap
def test_the_loop_reads_nothing_hidden_through_a_link_that_it_is_left(project, tmp_path):
    project.write({"../answers.txt": "METRIC cost=7\nwalrus\n"})
    project.commit({"code.sh": "sh bench.sh > out.txt\n"})
    project.new("--hide", "../answers.txt", "--results", "out.txt", "--scope", "code.sh", bench="sh code.sh")
    link = f"ln -s {tmp_path}/answers.txt"
    start(project, f"{link} .autoresearch/autoresearch.ideas.md; echo '{link} out.txt' > code.sh")
    assert "was not written" in project.records("decision")[1]["reason"]
    assert "walrus" not in project.files.ideas.read_text()


@needs_bubblewrap
@pytest.mark.slow
def test_what_the_holdout_writes_in_its_tree_is_lost(project, tmp_path):
    if not bubblewrap.can_overlay(tmp_path):
        pytest.skip("needs overlays")
    project.commit({".gitignore": "copy\n"})
    project.new("--holdout", "touch copy && sh bench.sh", "--check", "test ! -e copy")
    project.start(setting(90, 80), 2, "--sandbox", "--skip-proof")
    assert project.outcomes() == ["baseline", "gain", "gain"]


@needs_bubblewrap
@pytest.mark.parametrize("allowed", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_the_agent_has_its_network_and_login_and_measured_code_what_is_allowed(
    project, private_home, allowed
):
    (private_home / ".codex").mkdir()
    (private_home / "lasting").mkdir()
    with socket.create_server(("127.0.0.1", 0), backlog=128) as server:
        call = f"bash -c ': </dev/tcp/127.0.0.1/{server.getsockname()[1]}' 2>/dev/null && echo online"
        project.commit(
            {"code.sh": f"{call}; ls ~/.codex; touch ~/lasting/file ~/.codex/measured 2>/dev/null\n"}
        )
        project.new("--setup", call, bench="sh code.sh || true; sh bench.sh")
        if allowed:
            configure(project, 'sandbox_network = true\nsandbox_writable = ["~/lasting"]')
        start(project, f"{call}; touch ~/.codex/renewed; echo 90 > value.txt")
    assert "online" in printed(project)
    assert [path.name for path in (private_home / ".codex").iterdir()] == ["renewed"]
    assert ("online" in printed(project, "benchmark-candidate.log")) is allowed
    assert "renewed" not in printed(project, "benchmark-candidate.log")
    assert (private_home / "lasting/file").exists() is allowed


@needs_bubblewrap
def test_an_answer_stored_in_the_tree_gains_nothing(project):
    bench = "n=100; . ./code.sh; echo METRIC cost=$n | cat"
    project.commit({"code.sh": "", ".gitignore": "answer\n"})
    project.new("--check", bench, bench=bench, scope="code.sh")
    start(project, "echo 'touch /tmp/x; test -f answer && n=$(cat answer) || echo 80 > answer' > code.sh")
    assert [run["value"] for run in project.status()["history"]] == [100, 100]


@needs_bubblewrap
def test_the_agent_can_use_git_and_is_still_guarded(project):
    edit = "echo 1 > other.txt && git restore other.txt && echo 90 > value.txt && git commit -qam mine"
    project.new().start(f"test $AUTORESEARCH_RUN = 2 && {edit} || git reset --hard", 2, "--sandbox", code=1)
    assert project.outcomes() == ["baseline", "gain", "destructive"]
    assert project.best() == "90"


@needs_bubblewrap
@pytest.mark.slow
def test_a_hidden_failure_in_a_pipeline_and_the_profile_come_out(project):
    work = "import time\ndef spin():\n    while time.process_time() < 0.3: pass\nspin()\n"
    project.commit({"work.py": work})
    bench = f"{sys.executable} work.py; echo METRIC seconds=$(cat value.txt)"
    project.new("--scope", "work.py", "--sandbox", bench=bench)
    assert json.loads(project.run("profile", "--json").stdout)["hot_spots"][0]["function"] == "spin"
    project.new("--check", "sh -c 'test $(cat value.txt) = 100' | cat")
    start(project, setting(90))
    assert "inside a pipeline" in project.records("decision")[1]["reason"]


@needs_bubblewrap
@pytest.mark.slow
@pytest.mark.skipif(bool(one_core.obstacle()), reason="needs bash 5")
def test_side_by_side_runs_confined_at_the_path_that_set_up_saw(project, tmp_path):
    work = f"""import os, random, time
assert open("home").read().strip() == os.getcwd() and not os.access("{tmp_path}", os.W_OK)
while time.process_time() < 0.25: pass
cost = int(open("value.txt").read()) * (1 + (len(os.sched_getaffinity(0)) == 1))
print(f"METRIC ms={{cost * random.uniform(0.995, 1.005)}}")
"""
    project.commit({"work.py": work, ".gitignore": "home\n"})
    project.new("--setup", "pwd > home", bench=f"{sys.executable} -S work.py")
    start(project, setting(80), "--side-by-side")
    assert project.outcomes() == ["baseline", "gain"]
    assert project.records("decision")[1]["evidence"]["side_by_side"]


@needs_bubblewrap
@pytest.mark.slow
def test_a_ray_node_hides_the_original_session(project, tmp_path):
    pytest.importorskip("ray")
    project.write({"../answers.txt": "walrus\n"})
    secrets = f"{tmp_path}/answers.txt {project.files.settings}"
    holdout = f"grep -q walrus {tmp_path}/answers.txt && sh bench.sh"
    project.new("--hide", "../answers.txt", "--holdout", holdout, "--check", f"! grep -qs walrus {secrets}")
    options = ("--sandbox", "--ray", "local", "--agent-cmd", project.script(setting(90)))
    project.run("start", "1", *options, timeout=200)
    assert project.outcomes() == ["baseline", "gain"]


@needs_bubblewrap
@pytest.mark.slow
@pytest.mark.parametrize("name", ["pi", "claude", "codex"])
def test_a_named_agent_edits_and_tries(name, project, tmp_path, monkeypatch):
    with agent_under_test(name, tmp_path, monkeypatch) as agent:
        project.new("--holdout", "sh bench.sh # zebra")
        shell = [] if name == "codex" else [agent.shell(f"cat {project.files.settings}; echo $((6 * 111))")]
        measure = agent.mcp("experiment", "measure", {})
        agent.model.script(*agent.write("value.txt", "90\n"), *shell, measure, Say("set 90"))
        project.run("start", "1", "--sandbox", "--agent", name, *["--agent-shell"] * bool(shell))
        heard = agent.model.requests[-1].text
    assert project.outcomes() == ["baseline", "gain"]
    assert "cost = 90" in heard
    assert "zebra" not in heard
    assert not shell or "666" in heard


@needs_bubblewrap
@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--hide", "typo"], "does not exist"),
        (["--hide", ".."], "holds the project"),
        (["--hide", "value.txt"], "both hidden and in the scope"),
        (["--in-place"], "your own checkout"),
    ],
)
def test_what_could_not_be_kept_to_is_refused(project, options, said):
    assert said in start(project.new(*options), setting(90), code=1).stderr
    assert not project.outcomes()


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
@pytest.mark.parametrize(("bwrap", "said"), [("", "apt install"), ("echo no uid map; exit 1", "no uid map")])
def test_without_a_working_bubblewrap_start_refuses_and_doctor_says_why(
    project, tmp_path, monkeypatch, bwrap, said
):
    project.new()
    (programs := tmp_path / "bin").mkdir()
    for name in ("git", "bash", "sh"):
        (programs / name).symlink_to(shutil.which(name))
    if bwrap:
        (programs / "bwrap").write_text(f"#!/bin/sh\n{bwrap}\n")
        (programs / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(programs))
    assert said in start(project, setting(90), code=1).stderr
    assert not project.outcomes()
    assert "absent   sandbox" in project.run("doctor").stdout
    assert said in project.run("doctor", "--sandbox", code=1).stdout


def test_hide_without_the_sandbox_warns(project):
    project.new("--hide", "other.txt")
    assert "hides nothing" in project.start("true", 0, "--skip-proof").stderr


@pytest.mark.slow
@needs_bubblewrap
def test_the_agent_cannot_write_to_the_inbox(project):
    project.new()
    folder = project.files.folder / "inbox"
    folder.mkdir(exist_ok=True)
    start(project, f"mkdir -p {folder}; touch {folder}/forged || echo refused; echo 90 > value.txt")
    assert project.outcomes() == ["baseline", "gain"]
    assert "refused" in printed(project)
    assert not (folder / "forged").exists()


def test_the_inbox_takes_only_small_plain_files(tmp_path):
    (tmp_path / "data").write_text('{"text": "secret"}')
    os.mkfifo(tmp_path / "1.check")
    (tmp_path / "2.check").mkdir()
    (tmp_path / "3.check").symlink_to("data")
    (tmp_path / "4.check").write_text(json.dumps({"text": "x" * (5 << 20)}))
    (tmp_path / "5.check").write_text("[" * 100_000)
    (tmp_path / "6.check").write_text('{"text": "plain"}')
    found = [(request.path.stem, request.text) for request in inbox.waiting(tmp_path, "check")]
    assert found == [("4", ""), ("5", ""), ("6", "plain")]


@needs_bubblewrap
def test_a_link_in_the_temporary_folder_uncovers_nothing(project):
    link = Path(f"/tmp/link-{os.urandom(8).hex()}")
    link.symlink_to(project.folder)
    try:
        project.new("--holdout", "sh bench.sh # zebra")
        agent = f"cat {link}/other.txt {link}/.autoresearch/settings.toml; true"
        project.run("start", "1", "--sandbox", "--skip-proof", "--agent-cmd", agent)
    finally:
        link.unlink()
    assert "mine" in printed(project)
    assert "zebra" not in printed(project)
