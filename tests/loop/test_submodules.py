"""Each commit is measured with the submodules that it records."""

import pytest

from autoresearch_tui.loop.audit_job import AuditJob
from autoresearch_tui.loop.preflight import read_spec
from autoresearch_tui.loop.session import open_session
from autoresearch_tui.referee.sampling import Side
from tests.project import Project, by_run, setting

BENCH = 'n=0; for v in $(find * -name value.txt); do n=$((n + $(cat $v))) || exit 1; done; echo "METRIC cost=$n"\n'
BRANCH = "autoresearch/less-cost"
ways = pytest.mark.parametrize(
    "way",
    [("--setup", "git submodule update --init --recursive"), ("--in-place",)],
    ids=["private", "in place"],
)


@pytest.fixture
def library(project, tmp_path, private_home):
    with (private_home / ".gitconfig").open("a") as config:
        config.write('[protocol "file"]\nallow = always\n')
    library = Project(tmp_path / "library")
    library.git("submodule", "add", "-q", str(Project(tmp_path / "inner").root), "inner")
    library.commit({})
    project.git("submodule", "add", "-q", str(library.root), "library")
    project.git("submodule", "update", "--init", "--recursive")
    project.commit({"bench.sh": BENCH})
    return library


def values(project):
    return [run["value"] for run in project.status()["history"]]


@pytest.mark.slow
@ways
def test_a_bump_of_a_nested_submodule_is_measured(project, library, way):
    project.new(*way, scope="/value.txt").start(setting(90), 1)
    library.write({"inner/value.txt": "1000\n"})
    library.git("-C", "inner", "commit", "-qam", "more")
    library.git("-C", "inner", "push", "-q", "origin", "HEAD:refs/heads/more")
    library.commit({})
    project.git("switch", "-q", BRANCH)
    project.git("update-index", "--cacheinfo", f"160000,{library.git('rev-parse', 'HEAD')},library")
    project.git("commit", "-qm", "bump")
    project.git("switch", "-q", "main")
    before = project.users_view()
    project.start("echo 80 > value.txt", 1)
    assert values(project)[-2:] == [1190, 1180]
    assert (project.users_view(), project.git("-C", "library", "branch", "--show-current")) == (
        before,
        "main",
    )


@pytest.mark.slow
@ways
def test_an_added_and_a_removed_submodule(project, library, tmp_path, way):
    project.new(*way, scope="/value.txt").start(setting(90), 1)
    project.git("worktree", "add", "-q", "../side", BRANCH)
    project.git("-C", "../side", "rm", "-q", "library")
    project.git("-C", "../side", "submodule", "add", "-q", str(tmp_path / "inner"), "added")
    project.git("-C", "../side", "commit", "-qm", "swap")
    project.git("-C", "../side", "switch", "-q", "--detach")
    before = project.users_view()
    project.start("echo 80 > value.txt", 1)
    assert (values(project)[-2:], project.users_view()) == ([190, 180], before)


@pytest.mark.slow
@ways
def test_an_edit_inside_a_submodule_costs_one_run(project, library, way):
    edit = "echo 1 > library/inner/value.txt; touch library/new"
    project.new(*way, scope="/value.txt").start(by_run(edit, "echo 90 > value.txt"), 2)
    assert (project.outcomes(), values(project)[-1]) == (["baseline", "out_of_scope", "gain"], 290)


@pytest.mark.slow
@ways
def test_each_side_of_a_comparison_has_its_own_submodules(project, library, way):
    library.commit({"value.txt": "1000\n"})
    project.git("-C", "library", "pull", "-q")
    project.commit({})
    spec = read_spec(project.new(*way, scope="/value.txt").files, {})
    old, new = spec.repository.find("main~"), spec.repository.head()
    with open_session(spec, AuditJob(spec.files, {}), agents=0) as session:
        session.workspace.open(new, session.benchmark.set_up)
        session.workspace.assign(Side.BEST, old)
        for _ in range(2):
            assert [session.benchmark.take(side, 1).value for side in (Side.BEST, Side.CANDIDATE)] == [
                300,
                1200,
            ]
            session.workspace.exchange()


@pytest.mark.slow
@pytest.mark.parametrize("way", [(), ("--in-place",)])
def test_what_set_up_builds_in_a_submodule_is_not_the_agents_work(project, library, way):
    project.new(*way, "--setup", "git submodule update --init && touch library/built", scope="/value.txt")
    project.start("touch library/cached.pyc; test -e library/built && echo 90 > value.txt", 1)
    assert project.outcomes() == ["baseline", "gain"]
    assert (project.folder / "library/built").exists() == bool(way)
