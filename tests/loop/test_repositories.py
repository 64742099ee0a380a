import shutil

import pytest

from autoresearch_tui.contract.settings import save_setting
from autoresearch_tui.files import SessionFiles
from tests.project import Project, by_run, setting


def gains(project, *options):
    project.start(setting(90, 95), 2, *options)
    return project.outcomes() == ["baseline", "gain", "worse"] and project.best() == "90"


def failing_hooks(project):
    for name in ("pre-commit", "post-checkout", "commit-msg", "reference-transaction"):
        project.write({f".git/hooks/{name}": "#!/bin/sh\necho lint says no\nexit 1\n"})
        (project.folder / ".git/hooks" / name).chmod(0o755)


def test_a_monorepo_subfolder_with_spaces_and_accents(tmp_path):
    project = Project(tmp_path / "my répo", "libs/café 模型")
    project.commit({"../../outside.txt": "theirs\n"})
    project.new().write({"../../outside.txt": "being edited\n"})
    before = project.users_view()
    project.start(by_run("echo 90 > value.txt", "echo 80 > value.txt; echo x > ../../outside.txt"), 2)
    assert project.outcomes() == ["baseline", "gain", "out_of_scope"]
    assert project.git("diff", "--name-only", "--relative", "main", "autoresearch/less-cost") == "value.txt"
    assert project.users_view() == before


@pytest.mark.slow
def test_a_linked_worktree(project, tmp_path):
    project.git("worktree", "add", "-q", "-b", "side", str(tmp_path / "linked"))
    project.root = project.folder = tmp_path / "linked"
    project.files = SessionFiles(project.folder)
    assert gains(project.new())
    assert project.git("status", "--porcelain") == ""


@pytest.mark.slow
def test_failing_hooks_and_signing_do_not_stop_the_loop(project):
    project.git("config", "commit.gpgSign", "true")
    project.git("config", "gpg.program", "false")
    failing_hooks(project)
    assert gains(project.new())


def test_a_hook_can_be_made_binding(project):
    failing_hooks(project)
    with project.new().files.settings.open("a") as settings:
        settings.write("commit_hooks = true\n")
    project.start(setting(90, 80), 2)
    assert project.outcomes() == ["baseline", "hook_failed", "hook_failed"]
    assert "lint says no" in project.prompt(3)


@pytest.mark.slow
def test_a_detached_head_without_an_identity(project, private_home):
    project.git("checkout", "-q", "--detach")
    (private_home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    assert gains(project.new())


def test_no_commits_and_no_repository_are_refused_with_the_cure(project):
    shutil.rmtree(project.root / ".git")
    assert "git init" in project.run("new", "goal", code=1).stderr
    project.git("init", "-q")
    assert "no commits yet" in project.run("new", "goal", code=1).stderr
    assert not project.files.folder.exists()


@pytest.mark.slow
def test_a_submodule_is_refused_with_a_cure_that_works(project, tmp_path, private_home):
    with (private_home / ".gitconfig").open("a") as config:
        config.write('[protocol "file"]\nallow = always\n')
    project.git("submodule", "add", "-q", str(Project(tmp_path / "library").root), "library")
    project.commit({})
    project.new(bench="test -e library/value.txt && sh bench.sh", scope="/value.txt")
    cure = "git submodule update --init --recursive"
    assert cure in project.start("true", code=1).stderr
    assert gains(project, "--setup", cure)


def test_a_nested_repository_in_scope_is_refused(project):
    Project(project.folder / "vendor")
    assert "nested repository" in project.new(scope=".").start("true", code=1).stderr


def test_a_checked_out_session_branch_follows_the_keeps(project):
    project.new().git("switch", "-q", "autoresearch/less-cost")
    assert gains(project)
    assert ((project.folder / "value.txt").read_text(), project.git("status", "--porcelain")) == ("90\n", "")


def test_commits_made_before_the_first_start_are_in_the_baseline(project):
    project.new().commit({"value.txt": "97\n"})
    assert gains(project)
    assert project.status()["baseline"] == 97


@pytest.mark.slow
def test_set_up_runs_once_a_tree_and_links_share_ignored_data(project, tmp_path):
    project.commit({".gitignore": "data/\n"})
    project.write({"data/big": "rows\n"})
    counter = tmp_path / "set-ups"
    setup = f"echo >> {counter}; mkdir built; touch built/tool"
    project.new("--setup", setup, "--link", "data", bench="test -e built/tool -a -e data/big && sh bench.sh")
    save_setting(project.files, "audit", False)  # It sets up a tree of its own.
    assert gains(project)
    project.start("echo 80 > value.txt", 1)
    assert (project.best(), counter.read_text()) == ("80", "\n" * 3)
    assert (project.folder / "data/big").read_text() == "rows\n"


@pytest.mark.slow
def test_deleted_worktrees_are_made_again(project, private_home):
    assert gains(project.new())
    shutil.rmtree(private_home / "cache")
    project.start("echo 80 > value.txt", 1)
    assert project.best() == "80"


@pytest.mark.slow
def test_in_place_puts_the_checkout_back_and_never_touches_untracked_files(project):
    project.new().write({"notes.txt": "mine\n"})
    before = project.users_view()
    steps = ("echo 90 > value.txt; git add -A; git commit -qm all", "echo 80 > value.txt; touch made.txt")
    project.start(by_run(*steps), 2, "--in-place")
    assert project.outcomes() == ["baseline", "gain", "out_of_scope"]
    assert project.users_view() == before


@pytest.mark.parametrize("options", [("--in-place",), ("--in-place", "--allow-dirty")])
def test_in_place_never_starts_over_uncommitted_work(project, options):
    project.new().write({"other.txt": "unsaved\n"})
    assert "Dirty tree" in project.start("true", *options, code=1).stderr


def test_a_session_of_pi_autoresearch_goes_on_without_settings(project):
    project.git("switch", "-qc", "autoresearch/less-cost")
    contract = (
        "# Autoresearch: less cost\n\n## Objective\nLess.\n\n## Metrics\n- **Primary**: cost (s, lower is better)\n\n"
        "## Files in Scope\n- `value.txt`\n\n## Off Limits\nnone\n"
    )
    log = (
        '{"type":"config","schema_version":1,"name":"less-cost","metric":"cost","direction":"lower","created_at":"x"}\n'
        '{"type":"result","run":1,"metric":"cost","value":7,"timestamp":"x"}\n'
    )
    names = ("autoresearch.md", "autoresearch.sh", "autoresearch.jsonl")
    project.write(
        {f".autoresearch/{n}": text for n, text in zip(names, (contract, "sh bench.sh\n", log), strict=True)}
    )
    project.start("echo 90 > value.txt", 1)
    assert project.files.log.read_text().startswith(log)
    assert [run["value"] for run in project.status()["history"]] == [100, 90]
