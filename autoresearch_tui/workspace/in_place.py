"""The user's own checkout as the only tree, for projects that can be measured nowhere else."""

import json
import os
import shlex
import stat
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from autoresearch_tui.callbacks import Say
from autoresearch_tui.contract.paths import Access, PathGuard
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SESSION_FOLDER, write_atomically
from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.text import listed
from autoresearch_tui.workspace.base import Workspace
from autoresearch_tui.workspace.capture import Edit, EditCapture
from autoresearch_tui.workspace.checkout import BorrowedCheckout, Checkout
from autoresearch_tui.workspace.leftovers import ByProducts
from autoresearch_tui.workspace.our_files import is_our_file
from autoresearch_tui.workspace.refs import SessionRefs
from autoresearch_tui.workspace.repository import Repository, Revision
from autoresearch_tui.workspace.scan import Scan, Signature, signature, signatures, unlock
from autoresearch_tui.workspace.submodules import checkout_with_submodules
from autoresearch_tui.workspace.tree import Tree
from autoresearch_tui.workspace.users_tree import UsersTree

_LARGEST_FILE = 4 << 20
_MOST_BYTES = 128 << 20
_MOST_IN_A_COMMAND = 4


def _way_back(repository: Repository) -> Path:
    return repository.private_folder / "checkout-was-on"


def was_left_in_place(repository: Repository) -> bool:
    """Whether a killed loop still has the user's checkout on one of its commits."""
    return _way_back(repository).exists() and repository.current_branch() is None


class InPlace(Workspace):
    """Detaches the checkout while the loop runs, and puts it back afterwards.

    A tracked file is saved to a ref before it is overwritten, and no untracked file is ever cleaned.
    """

    has_fresh_trees = False
    where = "your checkout, which is put back"

    def __init__(self, repository: Repository, refs: SessionRefs, say: Say) -> None:
        super().__init__(repository, refs, say)
        self._tree = UsersTree(repository, say)
        self._saved = ""
        """The git tree of what was last saved here, until the next switch."""
        self._written: list[str] = []
        self._users_locks = repository.private_folder / "users-locks.json"
        self._unlocked: list[str] = []
        self._head_as_left: str | None = None
        self._root_mode = repository.root.stat().st_mode

    @classmethod
    def check_settings(cls, settings: Settings) -> None:
        if settings.parallel > 1 or settings.ray:
            other = "--ray" if settings.ray else "--parallel"
            raise UserError(
                f"`--in-place` has only your checkout, and `{other}` needs worktrees.",
                "Leave out one of the two.",
            )

    @classmethod
    def check_files(cls, settings: Settings, modes: Mapping[str, str]) -> None:
        if any(path.startswith(f"{SESSION_FOLDER}/") for path in modes):
            raise UserError(
                f"{SESSION_FOLDER}/ is committed, so working in place would roll its log back.",
                f"Run `git rm -r --cached {SESSION_FOLDER}` and commit, or leave out `--in-place`.",
            )

    def open(self, start: Revision, set_up: Callable[[Path], None]) -> None:
        place = self.repository.current_branch() or self.repository.head().commit
        self._note_users_locks()
        self._tree.save_hidden_work()
        self._tree.is_by_product = self.by_products.was_seen  # Until now, the user may have written those.
        write_atomically(_way_back(self.repository), os.fsencode(place))
        self._switch(start)
        set_up(self._tree.project)
        self._note_users_locks()
        self._sides = dict.fromkeys(Side, start)

    def lend(self, best: Revision, worker: int = 0) -> Tree:
        self._switch(best)
        self._unlocked.clear()
        return self._tree

    def capture(self, guard: PathGuard) -> EditCapture:
        return _InPlaceCapture(self.repository, self.refs, self.by_products, guard)

    def checkout(self, guard: PathGuard) -> Checkout:
        return BorrowedCheckout(self.repository, self.refs, guard, self.say)

    def take_back(self, tree: Tree, changed: list[str]) -> None:
        self._note_as_saved()
        tree.held = None

    def mend(self, tree: Tree) -> str:
        self._unlock()
        unlocked, self._unlocked = self._unlocked, []
        return self._damage(unlocked)

    def mend_after_measuring(self) -> str:
        return self.mend(self._tree)

    def assign(self, side: Side, revision: Revision) -> None:
        super().assign(side, revision)
        self._written.clear()
        self._unlocked.clear()

    @contextmanager
    def trying(self, best: Revision, change: Revision) -> Iterator[None]:
        """The change lies on top of the best, in the only tree, and a switch would take it from the agent."""
        try:
            with super().trying(best, best):
                yield
        finally:
            self.stage(Side.CANDIDATE).built = ""

    def stage(self, side: Side) -> Tree:
        held = self._tree.held
        if held is None or held.tree != self._sides[side].tree:
            self._switch(self._sides[side])
        return self._tree

    def exchange(self) -> None:
        """One tree has no rival to differ from."""

    def written_while_measuring(self) -> list[str]:
        return [*self._written, *self.unexplained(self._modified())]

    def learn_by_products(self) -> None:
        self._unlock()
        self._usual_damage.learn(self._unlocked)
        self.by_products.learn(self._tree.status().modified)

    def after_first_run(self) -> None:
        """Nothing is swept from the user's checkout."""

    def close(self) -> None:
        way_back = _way_back(self.repository)
        if was_left_in_place(self.repository):
            self._save_changes()
            if self._head_as_left is None:  # After a kill, the user may have committed here.
                self.rescue(self._tree, [])
            place = way_back.read_text()
            if target := self.repository.find(place):
                self._switch(target)
                self._tree.git.run("checkout", "-q", place, "--")
        way_back.unlink(missing_ok=True)

    def _note_users_locks(self) -> None:
        """What is ignored or locked before any code runs is left so. The note outlasts a kill."""
        ignored = self._tree.status().ignored
        locked = Scan(self._tree.root, set(ignored), unlocks=False).locked
        write_atomically(self._users_locks, json.dumps([ignored, locked]).encode())

    def _unlock(self) -> None:
        root = self._tree.root
        # The note of the user's locks lies below the root.
        if self._root_mode & ~root.stat().st_mode & stat.S_IRWXU:
            root.chmod(self._root_mode)
            self._unlocked.append("./")
        with suppress(FileNotFoundError):  # Without the note, any lock may be the user's.
            ignored, locked = json.loads(self._users_locks.read_bytes())
            self._unlocked += self._blamable(self._tree, unlock(root, set(ignored), set(locked)))

    def _modified(self) -> list[str]:
        modified = self._tree.status(whole_folders=True).modified
        return [path for path in modified if not is_our_file(self.repository.in_project(path))]

    def _head(self) -> str:
        return self._tree.git.run("rev-parse", "HEAD")

    def _note_as_saved(self) -> None:
        self._saved, self._head_as_left = self._tree.snapshot([]), self._head()

    def _save_changes(self) -> None:
        self._unlock()
        if self._saved:
            modified = self.unexplained(sorted({*self._tree.staged(self._saved), *self._tree.unstaged()}))
        else:
            modified = self._modified()
            self._written += self.unexplained(modified)
        if modified or self._head_as_left not in (None, self._head()):  # Or someone has committed here.
            self._tree.save_staged(self._tree.unstaged(), "HEAD", self._saved or "HEAD")
            self.rescue(self._tree, modified)
            self._note_as_saved()

    def _switch(self, revision: Revision) -> None:
        self._save_changes()
        checkout_with_submodules(self._tree, revision, self.say)
        self._saved, self._head_as_left = "", self._head()


class _InPlaceCapture(EditCapture):
    """Copies small text files outside ignored folders, such as notes, which git could not bring back."""

    def __init__(
        self, repository: Repository, refs: SessionRefs, by_products: ByProducts, guard: PathGuard
    ) -> None:
        super().__init__(by_products, guard)
        self._repository, self._refs = repository, refs
        self._copies: dict[str, tuple[Signature, bytes]] = {}

    def before_turn(self, tree: Tree, run: int) -> None:
        status, room = self._look(tree), _MOST_BYTES
        copies: dict[str, tuple[Signature, bytes]] = {}
        for path in (*status.untracked, *status.ignored):
            now = signature(tree.root / path)
            if now is None or now[1] > min(room, _LARGEST_FILE) or not (tree.root / path).is_file():
                continue
            if self._by_products.covers(path) or is_our_file(tree.repository.in_project(path)):
                continue
            earlier = self._copies.get(path)
            content = earlier[1] if earlier and earlier[0] == now else (tree.root / path).read_bytes()
            if b"\0" not in content or path in status.untracked:
                copies[path], room = (now, content), room - len(content)
        self._copies = copies

    @contextmanager
    def so_far(self, tree: Tree, best: Revision) -> Iterator[Edit]:
        """The try runs in the agent's own tree, and the untracked files that it writes are no part of the edit."""
        with super().so_far(tree, best) as edit:
            before = _untracked_signatures(tree)
            try:
                yield edit
            finally:
                now, edited = _untracked_signatures(tree), {change.path for change in edit.changes}
                for path in {*before, *now} - edited:
                    if before.get(path) != now.get(path):
                        self._before[path] = now.get(path)
                        self._copies.pop(path, None)

    def save_overwritten(self, tree: Tree, folder: Path) -> list[str]:
        """A deleted file is put back as well."""
        changed = []
        for path, (before, content) in self._copies.items():
            place = tree.root / path
            if signature(place) != before and not (place.is_file() and place.read_bytes() == content):
                changed.append(path)
                for target in (folder / path, *(() if place.exists() or place.is_symlink() else (place,))):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    target.touch(0o600)
                    target.write_bytes(content)
        return changed

    def notices(self, edit: Edit, run: int) -> list[str]:
        """Names the files of the attempt that are the likeliest to be the user's."""
        changes = {self._repository.in_project(change.path): change for change in edit.changes}
        paths = [
            path
            for path, change in changes.items()
            if change.blob.strip("0") and (change.is_new or self._guard.judge(path) is not Access.ALLOWED)
        ]
        fits = len(paths) <= _MOST_IN_A_COMMAND and all(path.isprintable() for path in paths)
        # The tree, because an interrupted attempt moves to another ref.
        command = f"git restore --source={edit.tree[:12]} -- {shlex.join(paths) if fits else 'FILE'}"
        notice = (
            f"Written during the turn, so taken out of your checkout with the attempt: {listed(paths)}. "
            f"It is saved in {self._refs.attempt_ref(run)}. "
            f"If it is yours, `{command}` brings it back once the loop has ended."
        )
        return [notice] if paths else []


def _untracked_signatures(tree: Tree) -> dict[str, Signature]:
    status = tree.status()
    return signatures(tree.root, [*status.untracked, *status.ignored])
