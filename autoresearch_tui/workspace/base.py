"""What the loop needs from the place where it edits and measures code."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from enum import IntEnum, auto
from pathlib import Path

from autoresearch_tui.callbacks import Say
from autoresearch_tui.contract.paths import PathGuard
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.referee.sampling import Side
from autoresearch_tui.text import listed
from autoresearch_tui.workspace.capture import EditCapture
from autoresearch_tui.workspace.checkout import Checkout
from autoresearch_tui.workspace.leftovers import ByProducts
from autoresearch_tui.workspace.our_files import is_our_file
from autoresearch_tui.workspace.refs import SessionRefs
from autoresearch_tui.workspace.repository import Repository, Revision
from autoresearch_tui.workspace.tree import Tree, is_among

LENT_MARKER = "autoresearch-lent"


class Step(IntEnum):
    """What may leave files for the commands that follow it."""

    SET_UP = auto()
    CHECK = auto()
    BENCHMARK = auto()


class Workspace(ABC):
    has_fresh_trees = True
    """Whether each side has a tree of its own, made from its commit and apart from the agent's."""
    where = "a fresh checkout"
    """Where it measures, as the user is told."""

    def __init__(self, repository: Repository, refs: SessionRefs, say: Say) -> None:
        self.repository = repository
        self.refs = refs
        self.say = say
        repository.private_folder.mkdir(parents=True, exist_ok=True)
        self.by_products = ByProducts(repository.private_folder / "by-products.json")
        self._usual_damage = ByProducts(repository.private_folder / "usual-locks.json")
        """What set-up and the unchanged code lock or delete."""
        self._sides: dict[Side, Revision] = {}

    @classmethod  # noqa: B027
    def check_settings(cls, settings: Settings) -> None:
        """Refuses the ways to run that this kind cannot serve."""

    @classmethod
    @abstractmethod
    def check_files(cls, settings: Settings, modes: Mapping[str, str]) -> None:
        """Refuses a project, given by the modes of its committed files, that this kind cannot hold."""

    @abstractmethod
    def open(self, start: Revision, set_up: Callable[[Path], None]) -> None:
        """Readies the trees, calling `set_up` on the project folder of each that has never been set up."""

    @abstractmethod
    def lend(self, best: Revision, worker: int = 0) -> Tree:
        """A tree that holds `best`, for the agent to edit."""

    @abstractmethod
    def capture(self, guard: PathGuard) -> EditCapture:
        """Follows one agent's turns in the tree that it is lent."""

    def checkout(self, guard: PathGuard) -> Checkout:
        """The user's checkout, for judging the change that it holds."""
        return Checkout(self.repository, self.refs, guard, self.say)

    @abstractmethod
    def take_back(self, tree: Tree, changed: list[str]) -> None:
        """The agent's work in the lent tree is safe in a commit, and may be cleared away."""

    @abstractmethod
    def mend(self, tree: Tree) -> str:
        """Makes the lent tree fit for git again after a turn, and says what the agent did to it, if anything."""

    @abstractmethod
    def mend_after_measuring(self) -> str:
        """The same for what the check and the benchmark did since the candidate was assigned."""

    def assign(self, side: Side, revision: Revision) -> None:
        self._sides[side] = revision

    @contextmanager
    def trying(self, best: Revision, change: Revision) -> Iterator[None]:
        """Makes an agent's unfinished change the candidate, in the middle of its turn."""
        self.assign(Side.BEST, best)
        self.assign(Side.CANDIDATE, change)
        yield

    def fresh_trees(self) -> Iterator[Tree]:
        """Stages each measuring tree in turn, unless it is the user's own."""
        return map(self.stage, Side if self.has_fresh_trees else ())

    @abstractmethod
    def stage(self, side: Side) -> Tree:
        """The tree that holds this side's code, at the path where all measuring is done."""

    def note(self, side: Side, step: Step) -> None:  # noqa: B027
        """Saves this side's tree as that step has just left it."""

    def sweep(self, side: Side, step: Step) -> bool:
        """Puts it back to that, unless it is the user's own. False if the step must run again for it."""
        return True

    @property
    def runs_leave_files(self) -> bool:
        """Whether the best has been seen to leave any that are swept."""
        return False

    @abstractmethod
    def exchange(self) -> None:
        """Swaps which tree holds which side."""

    @abstractmethod
    def written_while_measuring(self) -> list[str]:
        """Tracked files that no longer match the commit that they came from."""

    @abstractmethod
    def learn_by_products(self) -> None:
        """To be called when only trusted code has run."""

    def after_first_run(self) -> None:
        """So that the next run finds no tracked file as the unchanged code's first one left it."""
        self.learn_by_products()

    @abstractmethod
    def close(self) -> None: ...

    def unexplained(self, modified: list[str]) -> list[str]:
        """Those of these tracked files that neither the unchanged code nor the session writes."""
        own = (path for path in modified if not self.by_products.was_seen(path))
        return [path for path in own if not is_our_file(self.repository.in_project(path))]

    def save_unfinished_turn(self, tree: Tree) -> None:
        """For a private worktree that a killed loop had lent to the agent."""
        if (tree.git_folder / LENT_MARKER).exists():
            tree.clear_stale_locks()
            status, in_project = tree.status(), self.repository.in_project
            new = [p for p in status.untracked if not (p.endswith("/") or self.by_products.covers(p))]
            self.rescue(tree, [p for p in (*status.modified, *new) if not is_our_file(in_project(p))])
            (tree.git_folder / LENT_MARKER).unlink()

    def rescue(self, tree: Tree, paths: list[str]) -> None:
        """Saves unjudged work in a tree to a ref, before anything clears it away."""
        head = tree.git.run("rev-parse", "HEAD")
        content = tree.snapshot(paths)
        if not self.repository.git.run("for-each-ref", "--count=1", "--contains", head) or (
            content != tree.git.run("rev-parse", "HEAD^{tree}")
        ):
            saved = self.repository.commit(content, head, "unverified: work in progress")
            files = f" It holds {listed(map(self.repository.in_project, paths))}." if paths else ""
            self.say(saved_notice(self.refs.hold_unverified(saved)) + files)

    def _blamable(self, tree: Tree, unlocked: list[str]) -> list[str]:
        """The paths that someone may be blamed for, which ignored files and caches are not."""
        ignored = set(tree.status().ignored if unlocked else ())
        return [path for path in unlocked if not (is_among(path, ignored) or self.by_products.covers(path))]

    def _damage(self, unlocked: list[str]) -> str:
        unusual = sorted(set(unlocked).difference(self._usual_damage.paths))
        return f"left {listed(unusual)} unreadable or read-only" if unusual else ""


def saved_notice(ref: str) -> str:
    return f"Unfinished work is saved, unverified. See it with `git show {ref}`."
