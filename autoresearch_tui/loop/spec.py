"""Everything that is settled before a loop starts, and fixed while it runs."""

from dataclasses import dataclass

from autoresearch_tui.contract.contract import Contract
from autoresearch_tui.contract.paths import Access, PathGuard
from autoresearch_tui.contract.settings import Settings
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.jobs.budget import Limits
from autoresearch_tui.journal.live import Mode
from autoresearch_tui.workspace.refs import SessionRefs
from autoresearch_tui.workspace.repository import Repository, Revision, digest
from autoresearch_tui.workspace.sealed import SealedFiles


@dataclass(frozen=True, slots=True)
class SessionSpec:
    files: SessionFiles
    contract: Contract
    settings: Settings
    guard: PathGuard
    sealed: SealedFiles
    repository: Repository
    refs: SessionRefs
    mode: Mode
    limits: Limits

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
        )
        return digest(
            self.seal, contract.metric, contract.direction, contract.scope, contract.off_limits, rules
        )

    @property
    def sealed_for_agent(self) -> SealedFiles:
        return self.sealed.for_trees(self.files, without_those_in=self.settings.holdout or "")

    def files_in_scope(self, revision: Revision) -> list[str]:
        return [path for path in self.repository.modes(revision) if self.guard.judge(path) is Access.ALLOWED]

    def commands(self) -> list[tuple[str, str]]:
        """All that the session's files would have us run, by label."""
        script = self.sealed.files[self.files.benchmark.name].content.decode(errors="replace")
        lines = (line for line in script.splitlines() if line.strip() and not line.lstrip().startswith("#"))
        named = {
            "set-up": self.settings.setup,
            "agent": self.settings.agent_cmd,
            "check": self.settings.check,
            "benchmark": "\n".join(lines),
            "holdout": self.settings.holdout,
            "profiler": self.settings.profile,
            "before hook": self.settings.before_hook,
            "after hook": self.settings.after_hook,
            **{f"MCP server {name}": command for name, command in self.settings.mcp_servers.items()},
        }
        return [(label, command) for label, command in named.items() if command]
