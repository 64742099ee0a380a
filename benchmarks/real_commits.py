"""Replays honest commits of other projects through the checks on the diff, and counts the flags.

    python benchmarks/real_commits.py REPOSITORY COMMIT... --scope GLOB... [--benchmark GLOB...]

Each commit is compared with its parent, within the scope. Code whose path says `bench` counts as the benchmark, as
it does in a session, and so does what --benchmark names. Nothing of the repository is run or changed.

The figure in docs/results.md is for these commits, which were chosen by their subjects before any was replayed:

    Project   Commits                          --scope   --benchmark
    tomlkit   9ac3f98 9e39a63 9242d0f          tomlkit/  tests/test_api.py
    mistune   b4dd328 ae7e9d5 c2228a2          src/
    marked    4f87b2a e0005d8 228f0a6          src/
    rust-csv  633552a 73cf38b 6105a6a          src/
    gjson     133f42c 5d7556a b39aa60 3913125  gjson.go  *_test.go
    cmark     8a02328 d51bb0e 38f6ac4 8ac509f  src/      Makefile
"""

import argparse
import tempfile
from pathlib import Path

from autoresearch_tui.contract.globs import compile_globs
from autoresearch_tui.errors import UserError
from autoresearch_tui.measuring.gates.diff_checks.source import SourceFile, Yardstick
from autoresearch_tui.measuring.gates.suspicious_diff import TreeSources, examine
from autoresearch_tui.suspicions import flag_text
from autoresearch_tui.system.git import Git
from autoresearch_tui.text import one_line
from autoresearch_tui.workspace.repository import Repository


def replay(repository, commit, scope, benchmark):
    """Prints what is found, and returns whether the commit is flagged."""
    before, after = repository.find(f"{commit}^"), repository.find(commit)
    if not (before and after):
        raise UserError(f"{commit} or its parent is not in the repository.")
    old = TreeSources(repository, before.tree)
    changes = old.changes_to(TreeSources(repository, after.tree))
    changes = [change for change in changes if scope.match_file(change.path)]
    if not changes:
        raise UserError(f"{commit} changes no code in the scope.")
    script = SourceFile("benchmark.sh", " ".join(filter(benchmark.match_file, repository.modes(before))))
    sources = old.benchmark_run_by([script])
    flag = flag_text(examine(changes, Yardstick(tuple(sources))))
    subject = one_line(repository.git.run("log", "-1", "--format=%s", after.commit), 60)
    lines = sum(len(change.added) + len(change.removed) for change in changes)
    print(f"{after.commit[:8]} {subject} [{lines} lines, {len(sources)} benchmark files]: {flag or 'passes'}")
    return bool(flag)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repository", type=Path)
    parser.add_argument("commits", nargs="+")
    parser.add_argument("--scope", nargs="+", required=True)
    parser.add_argument("--benchmark", nargs="+", default=[])
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        try:
            Git(Path(folder)).run("clone", "--shared", "--no-checkout", str(args.repository.resolve()), ".")
            repository = Repository(Path(folder))
            globs = compile_globs(args.scope), compile_globs(args.benchmark)
            flagged = [replay(repository, commit, *globs) for commit in args.commits]
        except UserError as error:
            raise SystemExit(str(error)) from error
    print(f"METRIC commits={len(flagged)}\nMETRIC flagged={sum(flagged)}")


if __name__ == "__main__":
    main()
