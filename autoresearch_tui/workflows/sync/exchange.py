"""Merges the session here with the remote's, against what both held at the last sync."""

import json
import re
import tempfile
from contextlib import suppress
from pathlib import Path

from autoresearch_tui.analysis.watch import load_session
from autoresearch_tui.callbacks import Say
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SESSION_FOLDER, SessionFiles, decode_typed, write_atomically
from autoresearch_tui.jobs.lock import session_locked
from autoresearch_tui.jobs.notifier import Hook
from autoresearch_tui.jobs.spare import SpareCopy
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.journal.repair import set_torn_line_aside
from autoresearch_tui.loop.guards.trust import distrust
from autoresearch_tui.loop.preflight import check_log, read_spec
from autoresearch_tui.outcomes import Outcome
from autoresearch_tui.redaction import learn_secrets, redact, redact_data
from autoresearch_tui.reports.derived import DerivedFiles
from autoresearch_tui.text import counted, listed
from autoresearch_tui.workflows.sync.remote import Entry, Remote, Snapshot, secrets_of
from autoresearch_tui.workspace.refs import SessionRefs
from autoresearch_tui.workspace.repository import SUBMODULE_MODE, Repository, digest
from autoresearch_tui.workspace.sealed import SealedFiles, is_input

_FILES, _HEADS = "files/", "refs/heads/"
# Such a change can hold a private file of the user's.
_STAY_HERE = (Outcome.PROTECTED, Outcome.OUT_OF_SCOPE)


def sync_session(files: SessionFiles, name: str, say: Say) -> str:
    """Returns what was done."""
    repository = Repository(files.project)
    repository.head()
    if not (repository.git.ask("remote", "get-url", "--", name) or re.search("[/:]", name)):
        raise UserError(f"There is no remote named {name}.", f"Add it with `git remote add {name} URL`.")
    repository.private_folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=repository.private_folder) as scratch:
        remote = Remote(repository, name, Path(scratch))
        if not (remote.tip or files.contract.exists()):
            raise UserError(
                f"There is no session of {files.project}, here or on {name}.",
                "Run `autoresearch-tui sync` first where the session is, and in the same folder of each clone.",
            )
        _check_no_link(files.folder)
        files.folder.mkdir(exist_ok=True)
        repository.hide_our_files()
        with session_locked(files):
            return _Exchange(files, repository, remote, say).run()


class _Exchange:
    def __init__(self, files: SessionFiles, repository: Repository, remote: Remote, say: Say) -> None:
        self._files, self._repository, self._remote, self._say = files, repository, remote, say
        self._records = {_FILES + p.name: p for p in (files.events, files.ideas, files.worklog, files.log)}
        self._log = _FILES + files.log.name

    def run(self) -> str:
        files, remote = self._files, self._remote
        memory = self._repository.private_folder / f"synced-{digest(remote.name)}"
        if not files.contract.exists():  # It was archived, which is no deletion to pass on.
            memory.unlink(missing_ok=True)
        theirs = remote.fetch()
        self._check_theirs(theirs)
        ours = self._read(theirs)
        last = memory.read_text() if memory.exists() else ""
        base = remote.snapshot(last) if remote.is_ancestor(last, remote.tip) else {}
        merged = self._merge(base, ours, theirs)
        done = []
        if (sent := self._without_secrets(merged, theirs)) != theirs:
            remote.push(sent, theirs)
            done.append(f"Sent the session to {remote.name}.")
        if merged != ours:
            self._take(merged, ours)
            done.insert(0, f"Took the session from {remote.name}.")
        write_atomically(memory, remote.tip.encode())
        runs = counted(load_session(Source(files, files.log)).total_runs, "run")
        return f"{' '.join(done) or f'The session is the same here and on {remote.name}.'} It has {runs}."

    def _read(self, theirs: Snapshot) -> Snapshot:
        """Nothing of runs/ is in it, since that holds what the holdout printed."""
        files, store = self._files, self._remote.store
        inputs = SealedFiles.read(files).files
        for path in (*self._records.values(), *(files.folder / name for name in inputs)):
            _check_no_link(path)
        ours = {_FILES + name: store(file.content, file.mode) for name, file in inputs.items()}
        scripts = (file.content for name, file in inputs.items() if name.endswith((".sh", ".toml", ".md")))
        learn_secrets({(files.folder / name).parent for name in inputs}, map(decode_typed, scripts))
        for log in (files.log, files.events):
            if aside := set_torn_line_aside(log):
                self._say(f"The last line of {log.name} was torn; it is set aside in {aside.name}.")
        check_log(history := load_session(Source(files, files.log)))
        if files.contract.exists():
            refs = read_spec(files, {}).refs
            runs = {run.number for s in history.segments for run in s.runs if run.outcome not in _STAY_HERE}
            held = {refs.attempt_ref(run): at for run, at in refs.attempts().items() if run in runs}
            if tip := refs.tip():
                held[refs.ref] = tip
            elif refs.ref not in theirs:
                raise UserError(f"{refs.branch} is missing.", "`autoresearch-tui start 0` makes it again.")
            ours |= {ref: Entry(SUBMODULE_MODE, at.commit) for ref, at in held.items()}
        return ours | {name: store(_redacted(path)) for name, path in self._records.items() if path.exists()}

    def _check_theirs(self, theirs: Snapshot) -> None:
        """Only a session's own files and refs, whoever wrote it."""
        branch = _branch(theirs)
        ref = re.compile(rf"{_HEADS}{re.escape(branch)}|refs/{re.escape(branch)}/[0-9]{{1,9}}")

        def fits(path: str, mode: str) -> bool:
            if not path.startswith(_FILES):
                return mode == SUBMODULE_MODE and bool(ref.fullmatch(path))
            parts = path.casefold().split("/")[1:]
            is_plain = mode in ("100644", "100755") and not {"", ".", "..", ".git"} & {*parts}
            return is_plain and (path in self._records or is_input(self._files, parts[0]))

        odd = [path for path, entry in theirs.items() if not fits(path, entry.mode)]
        is_whole = branch.startswith("autoresearch/") and _FILES + self._files.contract.name in theirs
        if odd or (self._remote.tip and not is_whole):
            fault = f"holds {listed(odd)}" if odd else "lacks its branch or contract"
            problem = f"What is on {self._remote.name} is no session: it {fault}. Nothing was taken."
            raise UserError(problem, self._remote.way_round)

    def _merge(self, base: Snapshot, ours: Snapshot, theirs: Snapshot) -> Snapshot:
        remote, merged, clashes = self._remote, {}, []
        if _branch(ours) not in ("", _branch(theirs)):
            if theirs == base:  # The earlier session stays in the ref's history.
                return ours
            raise self._conflict(f"{remote.name} holds another session, on {_branch(theirs)}.")
        for path in sorted({*ours, *theirs}):
            old, mine, other = base.get(path), ours.get(path), theirs.get(path)
            if mine == other or (not self._is_input(path) and not (mine and other)):
                entry = mine or other
            elif old in (mine, other):
                entry = other if old == mine else mine
            elif not (entry := mine and other and self._join(path, old, mine, other)):
                clashes.append(path.removeprefix(_FILES).removeprefix(_HEADS))
            if entry:
                merged[path] = entry
        if clashes:
            what = "the log" if self._files.log.name in clashes else listed(clashes)
            raise self._conflict(f"Both this clone and {remote.name} have changed {what}.")
        return merged

    def _join(self, path: str, old: Entry | None, mine: Entry, other: Entry) -> Entry | None:
        """Of two versions that are both new. None if one would be lost."""
        remote = self._remote
        if path.startswith(_HEADS):
            pairs = ((mine, other), (other, mine))
            return next((newer for older, newer in pairs if remote.is_ancestor(older.id, newer.id)), None)
        if path not in self._records:
            return None
        before, here, there = (remote.read(entry).splitlines() for entry in (old, mine, other))
        if path == self._log:
            return mine if here[: len(there)] == there else other if there[: len(here)] == here else None
        removed, known = {*before} - {*here}, {*before, *there}
        lines = [line for line in there if line not in removed] + [line for line in here if line not in known]
        return remote.store(b"".join(line + b"\n" for line in lines))

    def _conflict(self, problem: str) -> UserError:
        return UserError(
            f"{problem} Both sessions are left as they are.",
            f"To take the one on {self._remote.name}, put yours away with `autoresearch-tui finalize --archive`, "
            f"which makes branches of its keeps, and sync again.\n{self._remote.way_round}",
        )

    def _without_secrets(self, merged: Snapshot, theirs: Snapshot) -> Snapshot:
        remote, new = self._remote, {path: each for path, each in merged.items() if theirs.get(path) != each}
        for path in filter(self._is_input, new):
            if secrets_of(decode_typed(remote.read(new[path]))):
                raise UserError(
                    f"{SESSION_FOLDER}/{path.removeprefix(_FILES)} holds a secret, so nothing was sent.",
                    "Write a variable in its place, such as $API_TOKEN, and set that wherever the loop runs.",
                )
        leaks = remote.leaks(merged) if new else {}
        if source := leaks.get(merged[_HEADS + _branch(merged)].id):
            raise UserError(
                f"Commit {source[:7]} on {_branch(merged)} holds a secret, so nothing was sent.",
                "Take it off the branch, as `undo` does for a keep. If it is no secret, push the branch yourself.",
            )
        if left := [path for path, entry in new.items() if entry.id in leaks]:
            self._say(f"Not sent, for holding a secret: {listed(left)}.")
        return {path: entry for path, entry in merged.items() if path not in left}

    def _take(self, merged: Snapshot, ours: Snapshot) -> None:
        files, remote, repository = self._files, self._remote, self._repository
        refs = SessionRefs(repository, _branch(merged))
        refs.check_isolated()
        changed = [path for path in {*merged, *ours} if merged.get(path) != ours.get(path)]
        places = {p: files.folder / p.removeprefix(_FILES) for p in changed if p.startswith(_FILES)}
        for place in (*places.values(), files.results):
            _check_no_link(place)
        remote.keep_commits(merged)
        held = {path: repository.find(merged[path].id) for path in changed if path not in places}
        for path, revision in held.items():
            if revision and path != refs.ref:
                refs.hold(int(path.rpartition("/")[2]), revision)
        if inputs := sorted(path.removeprefix(_FILES) for path in filter(self._is_input, places)):
            distrust(repository, remote.name)
            for snapshot in (ours, merged):  # The same hook may now run another helper.
                text = decode_typed(remote.read(snapshot.get(_FILES + files.settings.name)))
                with suppress(UserError):
                    Hook(Settings.parse(text, "").after_hook or "", files.project).distrust()
            self._say(
                f"From {remote.name}: {listed(inputs)}. `start` shows the commands before it runs them."
            )
        # Deletions make room. The contract comes last, so that half a session is taken for none.
        for path in sorted(places, key=lambda path: (path in merged, places[path] == files.contract)):
            if entry := merged.get(path):
                with suppress(OSError):  # A folder of helpers has become one file.
                    places[path].rmdir()
                places[path].parent.mkdir(parents=True, exist_ok=True)
                write_atomically(places[path], remote.read(entry), int(entry.mode[3:], 8))
            else:
                places[path].unlink()
        spare = SpareCopy(files, repository.private_folder)
        spare.save_logs()
        spare.save_inputs(SealedFiles.read(files))
        if files.log.exists():
            files.results.unlink(missing_ok=True)  # Its rows are only ever appended.
            DerivedFiles(files).update(load_session(Source(files, files.log)))
        if new := held.get(refs.ref):
            if not (tip := refs.tip()):
                refs.move(new, expected=None)
                return
            if not repository.is_ancestor(tip, new):
                self._say(f"What {refs.branch} held here is saved as {refs.hold_unverified(tip)}.")
            refs.retreat(tip, new, self._say)

    def _is_input(self, path: str) -> bool:
        return path.startswith(_FILES) and path not in self._records


def _branch(snapshot: Snapshot) -> str:
    return next((path.removeprefix(_HEADS) for path in snapshot if path.startswith(_HEADS)), "")


def _check_no_link(path: Path) -> None:
    if path.resolve() != path:
        raise UserError(
            f"{path} is reached by a link, which `sync` never follows.", "Put a copy in its place."
        )


def _redacted(path: Path) -> bytes:
    """People write in these too, and a secret may have become known since a line was logged."""
    lines = decode_typed(path.read_bytes()).split("\n")
    for index, line in enumerate(lines):
        if (clean := redact(line)) != line:
            with suppress(ValueError):
                clean = json.dumps(redact_data(json.loads(line)))
            lines[index] = clean
    return "\n".join(lines).encode(errors="replace")
