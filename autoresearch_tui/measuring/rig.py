"""What measuring is given: a project with its commands and limits, and a listener."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from autoresearch_tui.callbacks import ignore
from autoresearch_tui.contract.contract import Contract
from autoresearch_tui.contract.paths import Access, PathGuard
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.metric import Direction
from autoresearch_tui.phases import Phase
from autoresearch_tui.redaction import learn_secrets
from autoresearch_tui.referee.sampling import Progress
from autoresearch_tui.referee.verdict import Rules
from autoresearch_tui.workspace.base import Workspace
from autoresearch_tui.workspace.in_place import InPlace
from autoresearch_tui.workspace.private import PrivateTrees
from autoresearch_tui.workspace.repository import Repository, Revision, digest
from autoresearch_tui.workspace.sealed import SealedFile, SealedFiles


@dataclass(frozen=True, slots=True)
class MetricSpec:
    """What is measured. The first run of the benchmark may have to say."""

    name: str | None = None
    direction: Direction | None = None
    unit: str = ""


@dataclass(frozen=True, slots=True)
class Rig:
    """Its memory and its trees are the repository's private ones."""

    files: SessionFiles
    """Only for their names: none of them need exist."""
    contract: Contract
    settings: Settings
    guard: PathGuard
    sealed: SealedFiles
    repository: Repository

    @staticmethod
    def of(repository: Repository, benchmark: str, settings: Settings, scope: Sequence[str]) -> "Rig":
        """For a project that has no session."""
        files, contract = SessionFiles(repository.project), Contract("", scope=tuple(scope))
        sealed = SealedFiles({files.benchmark.name: SealedFile(benchmark.encode(), 0o755)})
        return Rig(files, contract, settings, PathGuard(contract), sealed, repository)

    @property
    def script(self) -> str:
        return self.sealed.files[self.files.benchmark.name].content.decode(errors="surrogateescape")

    @property
    def has_fresh_trees(self) -> bool:
        """As its workspace will, once that is open."""
        return workspace_kind(self.settings).has_fresh_trees

    def rules(self, direction: Direction) -> Rules:
        given = self.settings
        return Rules(direction, given.min_effect, given.measuring_budget, given.guardrails, given.noise_floor)

    @property
    def owner(self) -> str:
        """Marks this session's processes, so that a later start can end those that a kill left."""
        return digest(str(self.repository.private_folder))

    @property
    def seal(self) -> str:
        """Changes whenever new measurements could not be compared with the old."""
        described = (self.files.contract.name, self.files.settings.name)
        programs = {name: file.content for name, file in self.sealed.files.items() if name not in described}
        results = filter(None, [self.settings.results])  # Without one, stored seals still hold.
        return digest(programs, self.settings.regex, self.settings.wall_time, *results)

    @property
    def terms(self) -> str:
        """Changes whenever a change could be judged differently."""
        contract, settings = self.contract, self.settings
        rules = (
            settings.check,
            settings.holdout,
            settings.guardrails,
            settings.min_effect,
            settings.max_changed_lines,
            *settings.allow,
            *filter(None, [settings.answers]),
        )
        return digest(
            self.seal, contract.metric, contract.direction, contract.scope, contract.off_limits, rules
        )

    @property
    def sealed_for_agent(self) -> SealedFiles:
        return self.sealed.for_trees(self.files, without_those_in=self.settings.holdout or "")

    def files_in_scope(self, revision: Revision) -> list[str]:
        return [path for path in self.repository.modes(revision) if self.guard.judge(path) is Access.ALLOWED]

    def learn_secrets(self) -> None:
        project = self.files.project
        places = [project, *(project / link for link in self.settings.link)]
        learn_secrets(places, (command for _, command in self.commands()))

    def commands(self) -> list[tuple[str, str]]:
        """All that the session's files would have us run, by label."""
        script = self.sealed.files[self.files.benchmark.name].content.decode(errors="replace")
        lines = (line for line in script.splitlines() if line.strip() and not line.lstrip().startswith("#"))
        named = {
            "set-up": self.settings.setup,
            "agent": self.settings.agent_cmd,
            "check": self.settings.check,
            "benchmark": "\n".join(lines),
            "answers": self.settings.answers,
            "holdout": self.settings.holdout,
            "profiler": self.settings.profile,
            "before hook": self.settings.before_hook,
            "after hook": self.settings.after_hook,
            **{f"MCP server {name}": command for name, command in self.settings.mcp_servers.items()},
        }
        return [(label, command) for label, command in named.items() if command]


def workspace_kind(settings: Settings) -> type[Workspace]:
    return InPlace if settings.in_place else PrivateTrees


class Listener:
    """Is told how measuring goes, and may end it. This one does neither."""

    @property
    def run(self) -> int:
        """The number that commands find in AUTORESEARCH_RUN."""
        return 0

    @property
    def is_out_of_time(self) -> bool:
        return False

    def cancelled(self) -> bool:
        return False

    def raise_if_cancelled(self) -> None: ...

    def enter(self, phase: Phase, detail: str | None = None) -> None: ...

    def progress(self, progress: Progress) -> None: ...

    def pair(self, gain_pct: float) -> None: ...

    def curves(self, as_json: str) -> None:
        """Empty once they are over."""

    def lines_of(self, label: str) -> Callable[[str], object]:
        """Takes one command's output, on any thread."""
        return ignore

    def say(self, text: str) -> None: ...

    def warn(self, text: str) -> None: ...
