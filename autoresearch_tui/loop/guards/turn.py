"""Guards what lies outside the diff during an agent's turn: sealed files, the log and git itself."""

import shutil
from pathlib import Path

from autoresearch_tui.contract.paths import Access
from autoresearch_tui.files import SESSION_FOLDER
from autoresearch_tui.jobs.stop_rules import StopRule, Violation
from autoresearch_tui.loop.guards.diff import breach_of_protection
from autoresearch_tui.loop.guards.git_commands import GitGuard
from autoresearch_tui.loop.guards.refs import RefGuard
from autoresearch_tui.loop.record.recorder import set_aside
from autoresearch_tui.loop.record.result import Result
from autoresearch_tui.loop.session import OpenSession
from autoresearch_tui.outcomes import Outcome, Rejected
from autoresearch_tui.system.git import git_program
from autoresearch_tui.text import listed, one_line
from autoresearch_tui.workspace.capture import EditCapture
from autoresearch_tui.workspace.repository import Revision
from autoresearch_tui.workspace.scan import Signature, signature, signatures_under
from autoresearch_tui.workspace.tree import Tree


class TurnGuard:
    def __init__(self, session: OpenSession, worker: int, capture: EditCapture) -> None:
        self._spec = spec = session.spec
        self._files = spec.files
        self._sealed_for_agent = spec.sealed_for_agent
        self._recorder = session.recorder
        own_folder = spec.repository.private_folder / f"lane-{worker + 1}"
        self.git_guard = GitGuard(own_folder, git_program(), spec.repository.common_folder)
        self._refs = RefGuard(session, own_folder)
        self._capture = capture
        self._linked: dict[str, Signature] = {}
        self._before: dict[Path, Signature] = {}
        self._git_link: bytes | None = None

    @property
    def env(self) -> dict[str, str]:
        """What the guards need in the agent's environment for this turn."""
        return self.git_guard.env | self._refs.trail.env

    def before_turn(self, tree: Tree, best: Revision) -> None:
        self._refs.before_turn(best)
        link = tree.root / ".git"
        self._git_link = link.read_bytes() if link.is_file() else None
        self._before, self._linked = self._signatures(tree), self._linked_signatures()

    def after_turn(self, tree: Tree, best: Revision, result: Result) -> Rejected | None:
        """Undoes the damage to what is ours, and returns the gravest that it finds."""
        run = result.run
        self._files.folder.stat()  # A session that was deleted whole ends the loop, and is not put back.
        now = self._signatures(tree)
        touched = {path for path in {*now, *self._before} if now.get(path) != self._before.get(path)}
        findings = [
            self._destructive_command(),
            self._damaged_git(tree, touched),
            self._refs.after_turn(tree, best, result.notices),
            self._altered_log(run),
            self._altered_originals(touched, run),
            self._altered_copies(tree, touched),
            self._altered_links(),
            self._altered_untracked(tree, run),
        ]
        found = [finding for finding in findings if finding]
        result.notices += [
            f"{other.reason} {other.halt.cure}" for other in found[1:] if isinstance(other, Violation)
        ]
        return found[0] if found else None

    def _signatures(self, tree: Tree) -> dict[Path, Signature]:
        names = [*self._spec.sealed.files, self._files.log.name, self._files.settings.name]
        paths = [
            folder / name for folder in {self._files.folder, tree.project / SESSION_FOLDER} for name in names
        ]
        paths += (self._spec.repository.common_folder / "hooks").glob("*")
        return {path: signature(path) for path in paths}

    def _destructive_command(self) -> Rejected | None:
        if refusal := self.git_guard.take_refusal():
            reason = f"Destructive command refused: {one_line(refusal)}"
            cure = "It did not run. Tell the agent with `steer` to leave git to the loop, then start again."
            return Violation(Outcome.DESTRUCTIVE, StopRule.DESTRUCTIVE, reason, cure)
        return None

    def _damaged_git(self, tree: Tree, touched: set[Path]) -> Rejected | None:
        link = tree.root / ".git"
        if self._git_link is not None and not (link.is_file() and link.read_bytes() == self._git_link):
            shutil.rmtree(link, ignore_errors=True)
            link.write_bytes(self._git_link)
            return breach_of_protection("its worktree's .git")
        if hooks := [str(path) for path in touched if path.parent.name == "hooks"]:
            return breach_of_protection(
                f"the git hook {listed(hooks)}", "Look at that file, then start again."
            )
        return None

    def _altered_log(self, run: int) -> Rejected | None:
        if folder := self._recorder.take_tampering(run):
            cure = f"It has been put back, and the changed one is in {folder}. Start again."
            return breach_of_protection(f"the log, {SESSION_FOLDER}/{self._files.log.name}", cure)
        return None

    def _altered_originals(self, touched: set[Path], run: int) -> Rejected | None:
        folder, sealed = self._files.folder, self._spec.sealed
        names = (
            [name for name in sealed.altered_in(self._files.project) if folder / name in touched]
            if touched
            else []
        )
        for name in names:
            set_aside(self._files, folder / name, run)
            sealed.files[name].put(folder / name)
        if not names:
            return None
        return breach_of_protection(
            f"the sealed file {listed(f'{SESSION_FOLDER}/{name}' for name in names)}",
            f"It has been put back. If the edit was yours, take it from {SESSION_FOLDER}/runs/{run}/altered/ "
            "and start again.",
        )

    def _altered_copies(self, tree: Tree, touched: set[Path]) -> Rejected | None:
        folder = tree.project / SESSION_FOLDER
        if folder == self._files.folder:
            return None
        copies = self._sealed_for_agent.files
        names = [path.relative_to(folder).as_posix() for path in touched if path.is_relative_to(folder)]
        altered = sorted(name for name in names if not (name in copies and copies[name].is_at(folder / name)))
        if not altered:
            return None
        return breach_of_protection(
            f"the sealed file {listed(f'{SESSION_FOLDER}/{name}' for name in altered)}"
        )

    def _linked_signatures(self) -> dict[str, Signature]:
        spec = self._spec
        forbidden = (Access.OFF_LIMITS, Access.PROTECTED)
        links = [
            link
            for link in spec.settings.link
            if {spec.guard.judge(link + end) for end in ("", "/", "/file")} & set(forbidden)
        ]
        return signatures_under(self._files.project, links)

    def _altered_links(self) -> Rejected | None:
        now = self._linked_signatures()
        if changed := sorted(
            path for path in {*now, *self._linked} if now.get(path) != self._linked.get(path)
        ):
            cure = "A link leads to your own files, so that change stands. Look at them, then start again."
            return breach_of_protection(f"{listed(changed)}, which is linked and off limits", cure)
        return None

    def _altered_untracked(self, tree: Tree, run: int) -> Rejected | None:
        folder = self._files.runs / str(run) / "before"
        if changed := self._capture.save_overwritten(tree, folder):
            cure = f"What it held before is in {folder}. Put it back if need be, then start again."
            reason = f"Protected path: {listed(changed)}, which git does not track, changed during the turn."
            return Violation(Outcome.PROTECTED, StopRule.PROTECTED, reason, cure)
        return None
