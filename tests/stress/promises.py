"""What must hold after every command. Each check yields faults: a kind, and the particulars."""

import json
import re
import signal
from functools import cache

from tests.stress.world import MODEL, blob_id, files_under

SAVED = ".git/autoresearch-saved"
HOLD_COMMANDS = ("settings.toml", "autoresearch.sh")
"""A command is stored as the user gave it, or it could not be run."""


class Promises:
    def __init__(self, world, run):
        self._world, self._run = world, run
        self._fresh = cache(world.measure_fresh_clone)
        self._owed = set()
        self._printed = ""
        self._leaked = set()
        self._log = b""
        self._best = None
        self._in_place = False
        self.outcomes = {}

    @property
    def has_baseline(self):
        return b'"baseline"' in self._log

    def before(self):
        """The user's own moves may have destroyed things. All that is left is owed."""
        world = self._world
        self._objects = self._reachable()
        self._owed = (self._objects.keys() | self._on_disk() | self._saved().keys()) & (
            world.users.keys() | world.users_commits
        )
        self._on_branches = set(world.git("rev-list", "--branches").split())

    def after(self, args, code, out, said, disturbed):
        self._printed += out + said
        self._in_place = "--in-place" in args or (self._in_place and args[0] != "new")
        objects = self._reachable()
        yield from self._ends_well(code, said)
        yield from self._nothing_is_lost(objects, out + said, disturbed)
        yield from self._commits_hold_only_the_change(objects)
        yield from self._best_is_true(json.loads(out) if args[0] == "audit" and code == 0 and out else None)
        yield from self._no_secret_is_written()

    def _ends_well(self, code, said):
        if "Traceback (most recent call last)" in said:
            yield f"traceback: {re.findall(r'(?m)^[A-Za-z_.]+', said.rpartition('  File ')[2])[:1]}", said
        if code == -signal.SIGALRM:
            yield "it hangs", said

    def _nothing_is_lost(self, objects, printed, disturbed):
        world, saved = self._world, self._saved()
        gone = self._owed - objects.keys() - self._on_disk()
        for lost in sorted(gone - saved.keys()):
            yield f"lost: {self._describe(lost)}", f"{world.users.get(lost, 'The commit')} ({lost[:7]})"
        if disturbed:
            return
        for blob in sorted(gone & saved.keys()):
            if not any(folder in self._printed for folder in saved[blob]):
                yield "saved, but the user is not told where", f"{world.users[blob]} in {saved[blob]}"
        left = self._on_branches - set(world.git("rev-list", "--branches").split())
        if (left := left & world.users_commits) and not any(commit[:7] in printed for commit in left):
            yield "the user's commit leaves its branch unmentioned", " ".join(left)

    def _describe(self, blob):
        path = self._world.users.get(blob)
        if path is None:
            return "a commit"
        if blob in self._objects:
            return "a version that git held"
        return "the results file" if path.startswith("data/") else f"the bytes of {path}"

    def _commits_hold_only_the_change(self, objects):
        world = self._world
        for blob in sorted(objects.keys() - self._objects.keys()):
            if world.users.get(blob) in world.private:
                yield "committed: a file that was untracked or ignored before the session", objects[blob]

    def _best_is_true(self, audit):
        world = self._world
        log = world.root / ".autoresearch/autoresearch.jsonl"
        written = log.read_bytes() if log.exists() else b""
        if written != self._log:
            self._log, self._best = written, None
            code, out, said = self._run(["status", "--json"])
            self._printed += out + said
            yield from self._ends_well(code, said)
            if code == 0:
                yield from self._judge_best(json.loads(out))
        if not audit or not self._best or any(each["kind"] == "stored_state" for each in audit["findings"]):
            return
        if audit["best"] != (fresh := self._fresh(self._best)):
            yield f"the audit is not what a fresh clone measures ({self._place()})", f"{audit}, not {fresh}"

    def _judge_best(self, status):
        world = self._world
        self.outcomes |= {(status["branch"], run["run"]): run["outcome"] for run in status["history"]}
        best = next((run for run in status["history"] if run["run"] == status["best_run"]), None)
        # A flag tells the user to doubt the number, and a baseline that reads state is the user's own design.
        if best is None or status["flagged_runs"]:
            return
        commit = best["commit"]
        if best["outcome"] == "baseline" and "cat" in world.git("show", f"{commit}:{MODEL}"):
            return
        self._best = commit
        if best["value"] != (fresh := self._fresh(commit)):
            yield f"the best is not what a fresh clone measures ({self._place()})", f"{best}, not {fresh}"
        if best["outcome"] == "gain":
            for line in world.git("diff-tree", "-r", "--diff-filter=AM", f"{commit}^", commit).splitlines():
                entry, path = line.split("\t")
                if path in world.contents and entry.split()[3] not in world.contents[path]:
                    yield "kept: bytes that nobody wrote", f"{path} in run {best['run']}"

    def _place(self):
        return self._world.place.removeprefix(str(self._world.folder)) + ", in place" * self._in_place

    def _no_secret_is_written(self):
        world = self._world
        texts = {"printed output": self._printed, "commit messages": world.git("log", "--all", "--format=%B")}
        for folder in (".autoresearch", "experiments", ".git/autoresearch", ".git/logs", "../output"):
            for path, content in files_under(world.root / folder).items():
                if blob_id(content) not in world.users:  # A saved copy must be exact.
                    texts[str(path.relative_to(world.root))] = content.decode(errors="replace")
        for source, secret in world.secrets.items():
            exempt = HOLD_COMMANDS if source.endswith("command") else ()
            places = [name for name, text in texts.items() if secret in text and not name.endswith(exempt)]
            if places and source not in self._leaked:
                self._leaked.add(source)
                yield f"leaked: the secret in {source}", ", ".join(places)

    def _reachable(self):
        """Not by `--indexed-objects`, which also lists the sides of conflicts that the user has resolved."""
        git = self._world.git
        listing = git("rev-list", "--single-worktree", "--objects", "--all").splitlines()
        staged = (line.split(maxsplit=3) for line in git("ls-files", "--stage").splitlines())
        return {line[:40]: line[41:] for line in listing} | {blob: path for _, blob, _, path in staged}

    def _on_disk(self):
        world = self._world
        files = files_under(world.root, (".git", ".autoresearch", "experiments"))
        return set(map(blob_id, (files | files_under(world.folder / "documents")).values()))

    def _saved(self):
        """The folders that hold each blob."""
        top, folders = self._world.root / SAVED, {}
        for path, content in files_under(top).items():
            folders.setdefault(blob_id(content), []).append(path.relative_to(top).parts[0])
        return folders
