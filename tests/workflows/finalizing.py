"""A project whose cost is the sum of the numbers in src/, and ways to look at what finalize made of it."""

import json

from tests.project import by_run

SUM = """find src -type f -exec cat {} + | awk '{ sum += $1 } END { print "METRIC cost=" sum }'\n"""


def optimised(project, *steps, bench=SUM, options=()):
    """Each step is an experiment, and must be kept."""
    project.commit(
        {"src/a": "100\n", "src/b": "100\n", "src/c": "100\n", "src/d": "100\n", "bench.sh": bench}
    )
    project.new(*options, scope="src/**").start(by_run(*steps), len(steps), "--skip-proof")
    assert project.outcomes() == ["baseline"] + ["gain"] * len(steps)
    return project


def finalize(project, *options):
    return json.loads(project.run("finalize", "--json", *options).stdout)


def refs(project, pattern="refs"):
    return set(project.git("for-each-ref", "--format=%(refname) %(objectname)", pattern).splitlines())


def review_branches(project):
    return project.git("branch", "--list", "--format=%(refname:short)", "autoresearch-review*").split()


def worktrees(project):
    return project.git("worktree", "list", "--porcelain").count("worktree ")


def assert_merging_gives_the_final_tree(project, branches):
    project.git("switch", "-q", "--detach", "main")
    for branch in branches:
        project.git("merge", "-q", "--no-edit", branch)
    assert project.git("rev-parse", "HEAD^{tree}") == project.git(
        "rev-parse", "autoresearch/less-cost^{tree}"
    )
    project.git("switch", "-q", "main")
