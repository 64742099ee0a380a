"""A session that moves between clones through a bare repository."""

import copy
import shutil
import subprocess

import pytest

from autoresearch_tui.contract.settings import save_setting
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.jobs.notifier import Hook
from tests.project import PROGRAM, by_run, setting
from tests.terminal import Terminal

REF = "refs/autoresearch-sync/session"
KEY = "ghp_" + "a1B2c3D4e5" * 4


def publish(project):
    remote = project.root.parent / "remote.git"
    project.git("init", "-q", "--bare", str(remote))
    project.git("remote", "add", "origin", remote.as_uri())
    project.git("push", "-q", "origin", "main")
    return remote


def clone(project, name):
    other = copy.copy(project)
    other.root = other.folder = project.root.parent / name
    other.files = SessionFiles(other.folder)
    project.git("clone", "-q", "--depth=1", project.git("remote", "get-url", "origin"), str(other.root))
    return other


def all_objects(repository):
    command = ["git", "-C", repository, "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.run(command, capture_output=True, check=True).stdout.decode(errors="replace")


@pytest.mark.slow
def test_a_shallow_clone_goes_on_and_neither_side_loses_work(project, tmp_path):
    ran = tmp_path / "ran"
    project.new("--holdout", f"touch {ran}; echo hidden $((6 * 7)); sh bench.sh")
    project.write({".autoresearch/lib/data.bin": "x\r\n\n"})
    remote = publish(project)
    project.start(setting(90, 95), 2)
    project.commit({"other.txt": "main has moved\n"})
    project.git("push", "-q", "origin", "main")
    assert "Sent the session to origin. It has 3 runs." in project.run("sync").stdout
    assert "the same here and on origin" in project.run("sync").stdout
    assert "hidden 42" in (project.files.runs / "2/holdout.log").read_text()
    assert "hidden 42" not in all_objects(remote)

    ran.unlink()
    night = clone(project, "night")
    view = night.users_view()
    assert night.run("sync").stdout == "Took the session from origin. It has 3 runs.\n"
    assert (night.users_view(), ran.exists()) == (view, False)
    assert night.git("show", "refs/autoresearch/less-cost/3:value.txt") == "95"
    assert night.git("merge-base", "main", "autoresearch/less-cost") == project.git("rev-parse", "main^")
    assert "echo hidden" not in all_objects(night.root), "an agent can read the repository's objects"
    night.git("fsck", "--strict")
    said = night.start("echo 80 > value.txt; echo IDEA: of the night", 1).stderr
    assert "came from origin" in said
    assert "echo hidden $((6 * 7))" in said
    assert "helpers: lib/data.bin" in said
    assert night.outcomes() == ["baseline", "gain", "worse", "gain"]
    night.run("sync")

    project.run("idea", "of the day")
    project.files.settings.write_text(project.files.settings.read_text() + "max_runs = 7\n")
    assert "Took the session from origin. Sent the session" in project.run("sync").stdout
    assert project.best() == "80"
    assert project.files.ideas.read_text() == "- of the night\n- of the day\n"
    night.run("sync")
    assert night.files.settings.read_text().endswith("max_runs = 7\n")

    assert "came from" not in project.start("echo 70 > value.txt", 1).stderr
    assert "came from origin" in night.start("echo 60 > value.txt", 1).stderr
    night.run("sync")
    before = project.files.log.read_bytes(), project.git("ls-remote", "origin")
    refusal = project.run("sync", code=1).stderr
    assert "Both this clone and origin have changed the log" in refusal
    assert (project.files.log.read_bytes(), project.git("ls-remote", "origin")) == before

    subprocess.run(refusal.splitlines()[-1], shell=True, cwd=project.root, check=True)
    project.run("sync")
    assert "changed the log" in night.run("sync", code=1).stderr
    mine = night.git("rev-parse", "autoresearch/less-cost")
    night.run("finalize", "--archive", "--no-measure")
    night.run("sync")
    assert (night.best(), night.files.log.read_bytes()) == ("70", before[0])
    assert mine in night.git("rev-parse", *night.unverified())
    night.run("validate")


@pytest.mark.slow
def test_no_secret_is_sent(project):
    project.new("--check", "API_TOKEN=s3cr3t-value-91 true", scope="*.txt")
    remote = publish(project)
    assert "settings.toml holds a secret" in project.run("sync", code=1).stderr
    settings = project.files.settings
    settings.write_text(settings.read_text().replace("check = ", "# check = "))
    assert "settings.toml holds a secret" in project.run("sync", code=1, timeout=90).stderr
    settings.write_text(settings.read_text().replace("s3cr3t-value-91", "$TOKEN"))

    project.start(by_run(f"echo 200 > value.txt; echo {KEY} > other.txt"), 1)
    project.files.ideas.write_text(f"- Sign in with {KEY}\n")
    assert "Not sent, for holding a secret: refs/autoresearch/less-cost/2" in project.run("sync").stderr
    assert KEY in project.files.ideas.read_text()

    project.git("switch", "-q", "autoresearch/less-cost")
    project.commit({"other.txt": KEY})
    leak = project.git("rev-parse", "--short=7", "HEAD")
    project.commit({"other.txt": "gone again"})
    assert f"Commit {leak} on autoresearch/less-cost holds a secret" in project.run("sync", code=1).stderr
    sent = all_objects(remote)
    assert "Sign in with [redacted]" in sent
    assert KEY not in sent
    assert "s3cr3t" not in sent
    project.git("push", "-q", "origin", "HEAD")
    project.run("sync")


def test_only_a_sessions_own_files_and_refs_are_taken(project, tmp_path):
    remote = publish(project.new())
    project.run("sync")
    other = clone(project, "other")

    def git(*args, stdin=None):
        command = ["git", "-C", remote, *args]
        return subprocess.run(command, input=stdin, text=True, capture_output=True, check=True).stdout.strip()

    def with_entry(tree, parts, mode, target):
        rows = dict(row.split("\t")[::-1] for row in git("ls-tree", tree).splitlines()) if tree else {}
        if parts[1:]:
            inner = rows[parts[0]].split()[2] if parts[0] in rows else ""
            mode, target = "040000 tree", with_entry(inner, parts[1:], mode, target)
        rows[parts[0]] = f"{mode} {target}"
        return git("mktree", stdin="".join(f"{about}\t{name}\n" for name, about in rows.items()))

    good, blob, main = git("rev-parse", REF, "main:other.txt", "main").split()
    for path, mode, target in (
        ("files/../value.txt", "100644 blob", blob),
        ("files/link", "120000 blob", blob),
        ("files/Inbox/request.json", "100644 blob", blob),
        ("refs/heads/main", "160000 commit", main),
    ):
        tree = with_entry(good, path.split("/"), mode, target)
        git("update-ref", REF, git("commit-tree", "-p", good, "-m", "odd", tree))
        assert f"is no session: it holds {path}" in other.run("sync", code=1).stderr
        assert not other.files.contract.exists()

    git("update-ref", REF, good)
    (private := tmp_path / "private").write_text("not for the remote")
    (other.files.folder / "helper").symlink_to(private)
    assert "helper is reached by a link" in other.run("sync", code=1).stderr


def test_a_hook_whose_helper_came_from_a_remote_is_no_longer_trusted(project):
    publish(project.new())
    hook = Hook("sh .autoresearch/hook.sh", project.folder)
    save_setting(project.files, "after_hook", hook.command)
    hook.trust()
    project.run("sync")
    other = clone(project, "other")
    other.run("sync")
    other.write({".autoresearch/hook.sh": "echo new\n"})
    other.run("sync")
    assert hook.is_trusted
    project.run("sync")
    assert not hook.is_trusted


def test_refusals_name_their_cure(project):
    assert "git remote add origin" in project.run("sync", code=1).stderr
    publish(project)
    assert "no session" in project.run("sync", code=1).stderr
    assert not project.files.folder.exists()


@pytest.mark.slow
def test_a_start_that_lacks_the_best_commit_says_so_and_sync_brings_it(project):
    publish(project.new())
    project.start(setting(90), 1)
    other = clone(project, "other")
    shutil.copytree(project.files.folder, other.files.folder)
    best = project.git("rev-parse", "--short=7", "autoresearch/less-cost")
    assert f"lacks the best commit, {best} of run 2" in other.start("true", 0).stderr

    project.run("sync")
    third = clone(project, "third")
    shutil.copytree(project.files.folder, third.files.folder)
    third.run("sync")
    assert third.best() == "90"


@pytest.mark.slow
def test_the_dashboard_asks_before_it_runs_what_came_from_a_remote(project, tmp_path):
    ran = tmp_path / "ran"
    publish(project.new(bench=f"touch {ran}; sh bench.sh"))
    project.run("sync")
    other = clone(project, "other")
    other.run("sync")
    with Terminal([*PROGRAM, "start", "0", "--agent-cmd", "true"], cwd=other.root) as terminal:
        terminal.wait_for("Run these commands from origin?")
        terminal.wait_for("bench.sh")
        terminal.press("n")
        terminal.wait_until_gone("Run these commands")
        terminal.press("q")
        terminal.wait_for_exit()
    assert not ran.exists()
