"""Pushes the review branches, and opens or updates their drafts through `gh`."""

import re
import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from shutil import which

from pydantic import BaseModel, TypeAdapter, ValidationError

from autoresearch_tui.errors import UserError
from autoresearch_tui.redaction import redact
from autoresearch_tui.system import process
from autoresearch_tui.system.git import git_program
from autoresearch_tui.text import counted, listed, numbered, one_line, tail
from autoresearch_tui.workflows.finalize.groups import Group
from autoresearch_tui.workflows.finalize.outcome import Branch, PullRequest
from autoresearch_tui.workflows.finalize.plan import BranchPlan
from autoresearch_tui.workspace.repository import Repository, digest

_SECONDS = 600
_UNATTENDED = {"GIT_TERMINAL_PROMPT": "0", "GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1"}
_ADDRESS = re.compile(r"(?:\w+://)?(?:[^/]*@)?([\w.-]+)(?::\d+)?[:/]([\w.-]+)/([\w.-]+?)(?:\.git)?/?")


class _Listed(BaseModel):
    number: int
    url: str = ""
    state: str = "OPEN"
    title: str = ""
    body: str = ""
    headRefName: str = ""
    isCrossRepository: bool = False


@dataclass(frozen=True, slots=True)
class _Earlier:
    """A pull request of this session. Its body ends in a mark, so that a fresh clone knows it too."""

    listed: _Listed
    runs: set[int]
    pushed: str
    text: str
    is_edited: bool
    """Whether someone has changed the title, or the text above the mark."""
    added: str
    """What someone wrote below the mark."""


class Publisher:
    def __init__(
        self,
        repository: Repository,
        plan: BranchPlan,
        session: tuple[str, float | None],
        cancelled: Callable[[], bool],
    ) -> None:
        """`session` is its branch and when it began."""
        self._repository, self._git, self._plan, self._cancelled = repository, repository.git, plan, cancelled
        self._session, self._receipts = digest(*session), f"refs/{session[0]}/pushed/"
        self._remote, self._base = self._target()
        self._fork = self._git.ask("config", "remote.pushDefault") or self._remote
        if self._fork == "upstream" and self._git.ask("remote", "get-url", "origin"):
            self._fork = "origin"
        self._gh = which("gh")
        self._earlier: list[_Earlier] = []
        self._taken: set[str] = set()

    def preview(self) -> str:
        pushed = f"Each that is not flagged for dropping is pushed to {self._fork}."
        if not self._gh:
            return f"{pushed} `gh` is not installed, so the commands that open the drafts are printed."
        draft = f"{pushed} It gets a draft pull request into {self._remote}/{self._base}."
        return "\n".join([draft, *self.closed(self._plan.groups).values()])

    def closed(self, groups: Iterable[Group]) -> dict[Group, str]:
        """Asks the forge which of them will not be pushed, and gives a notice for each."""
        self._earlier = self._list()
        return {
            group: f'"{group.subject}" is not offered again, since {one_line(closed.url)} was closed. '
            "Reopen that to have it updated."
            for group in groups
            if (closed := self._declined(group))
        }

    def _declined(self, group: Group) -> _Listed | None:
        """A merged request declines nothing: what the base still lacks of it is offered again."""
        runs = {step.run for step in group.steps}
        if any(each.listed.state == "OPEN" and each.runs & runs for each in self._earlier):
            return None
        return next((e.listed for e in self._earlier if e.listed.state == "CLOSED" and e.runs >= runs), None)

    def destination(self) -> dict[str, str]:
        address = redact(self._git.run("remote", "get-url", "--push", "--", self._fork))
        how = "as drafts" if self._gh else "by a command that is shown afterwards, since `gh` is missing"
        return {"Remote": f"{self._fork} ({address})", "Into": f"{self._remote}/{self._base}, {how}"}

    def _target(self) -> tuple[str, str]:
        remotes = self._git.run("remote").split()
        if not remotes:
            raise UserError(
                "This repository has no remote to push to.", "Add one: `git remote add origin URL`."
            )
        ref = self._git.ask("rev-parse", "--symbolic-full-name", self._plan.base_name) or ""
        for remote in remotes:
            if ref.startswith(prefix := f"refs/remotes/{remote}/"):
                return remote, ref.removeprefix(prefix)
        if not ref.startswith("refs/heads/"):
            raise UserError(
                f"A pull request needs a branch to go into, and {one_line(self._plan.base_name)} is none.",
                "Name one with `--onto`.",
            )
        name = ref.removeprefix("refs/heads/")
        known = [self._git.ask("config", f"branch.{name}.remote"), "origin", remotes[0]]
        return next(remote for remote in known if remote and remote in remotes), name

    def look(self) -> None:
        """Before the measuring, which takes long: refuses what would make a wrong pull request, or none."""
        repository, base, there = self._repository, self._plan.base, f"{self._remote}/{self._base}"
        self._run(
            git_program(), "fetch", "-q", "--", self._remote, f"+refs/heads/{self._base}:refs/remotes/{there}"
        )
        tip = f"refs/remotes/{there}"
        if own := int(self._git.run("rev-list", "--count", f"{tip}..{base.commit}")):
            raise UserError(
                f"{self._plan.base_name} has {counted(own, 'commit')} that {there} lacks, "
                "which the pull requests would publish.",
                f"Push that first, or give `--onto {there}`.",
            )
        newer = repository.git.paths("diff-tree", "-r", "-z", "--name-only", base.commit, tip)
        if shared := sorted(
            {path for group in self._plan.groups for path in group.paths}.intersection(newer)
        ):
            raise UserError(
                f"{there} has newer changes to {listed(shared)}.",
                f"Pull them first, or give `--onto {there}`.",
            )
        self._earlier = self._list()

    def _list(self) -> list[_Earlier]:
        if not self._gh:
            return []
        fields = ",".join(_Listed.model_fields)
        answer = self._run(*self._command("list", "--state", "all", "--limit", "300", "--json", fields))
        try:
            found = TypeAdapter(list[_Listed]).validate_json(answer.strip() or "[]")
        except ValidationError as error:
            raise UserError(f"`gh pr list` gave no list: {one_line(answer, 200)}", "Update `gh`.") from error
        pattern = re.compile(
            rf"<!-- autoresearch {self._session} (\d+(?:,\d+)*) (\w+) (\w+) -->(.*)", re.DOTALL
        )
        return [
            _Earlier(
                each,
                {*map(int, mark[1].split(","))},
                mark[2],
                text := each.body[: mark.start()].rstrip(),
                _text_digest(each.title, text) != mark[3],
                mark[4],
            )
            for each in found
            # Anyone can copy a mark, so it never leads to another kind of branch.
            if each.headRefName.startswith("autoresearch-review")
            and each.isCrossRepository == (self._fork != self._remote)
            and (mark := pattern.search(each.body))
        ]

    def publish(self, branch: Branch, request: PullRequest, body_file: Path) -> None:
        """Fills in what became of the request."""
        runs = [step.run for step in branch.finding.group.steps]
        related = [each for each in self._earlier if each.runs.intersection(runs)]
        drafts = [each for each in related if each.listed.state == "OPEN"]
        draft = next((each for each in drafts if each.listed.headRefName not in self._taken), None)
        if closed := self._declined(branch.finding.group):
            request.url = closed.url
            request.result = "Not pushed, since an earlier pull request offered it and was closed"
            return
        busy = self._taken | {each.listed.headRefName for each in self._earlier}
        name = draft.listed.headRefName if draft else next(n for n in numbered(branch.name) if n not in busy)
        self._taken.add(name)
        request.url = draft.listed.url if draft else ""
        if not self._push(branch, name):
            request.result = (
                f"Not pushed: {self._fork}/{name} has a commit from someone else, and stays as it is"
            )
            return
        request.pushed = True
        title, body = (
            (draft.listed.title, draft.text) if draft and draft.is_edited else (request.title, request.body)
        )
        ours = _text_digest(request.title, request.body)
        mark = f"<!-- autoresearch {self._session} {','.join(map(str, runs))} {branch.commit} {ours} -->"
        body_file.write_bytes(f"{body}\n\n{mark}{draft.added if draft else ''}".encode())
        text = "--title", title, "--body-file", str(body_file), "--base", self._base
        owner = f"{found[2]}:" if self._fork != self._remote and (found := self._address(self._fork)) else ""
        create = self._command("create", "--draft", "--head", owner + name, *text)
        if draft:
            self._run(*self._command("edit", str(draft.listed.number), *text))
            request.result = "Updated"
            if draft.is_edited:
                request.result = "Pushed, but its text was edited, and so keeps its earlier figures"
        elif self._gh:
            request.url, request.result = one_line(self._run(*create)), "Opened as a draft"
        else:
            request.result, request.command = f"Pushed to {self._fork}. To open the draft", shlex.join(create)

    def outdated(self) -> list[str]:
        left = (each.listed for each in self._earlier if each.listed.headRefName not in self._taken)
        return [
            f"{one_line(each.url)} is an earlier pull request of this session, and was not updated."
            for each in left
            if each.state == "OPEN"
        ]

    def _push(self, branch: Branch, name: str) -> bool:
        """Replaces only what this session pushed, and git refuses if that has changed meanwhile."""
        ref, git = f"refs/heads/{name}", git_program()
        there = self._run(git, "ls-remote", "--", self._fork, ref).partition("\t")[0].strip()
        ours = [each.pushed for each in self._earlier if each.listed.headRefName == name]
        if there not in (
            "",
            branch.commit,
            self._git.ask("rev-parse", "--verify", "-q", self._receipts + name),
            *ours,
        ):
            return False
        lease = f"--force-with-lease={ref}:{there}"
        self._run(git, "push", "-q", "--no-follow-tags", lease, "--", self._fork, f"{branch.commit}:{ref}")
        self._git.run("update-ref", self._receipts + name, branch.commit)
        return True

    def _address(self, remote: str) -> re.Match[str] | None:
        return _ADDRESS.fullmatch(self._git.ask("config", f"remote.{remote}.url") or "")

    def _command(self, *args: str) -> list[str]:
        """Among several remotes, `gh` would choose by itself."""
        address = self._address(self._remote) if "\n" in self._git.run("remote") else None
        return ["gh", "pr", *args, *(["--repo", "/".join(address.groups())] if address else [])]

    def _run(self, *command: str) -> str:
        done = process.run(
            command, cwd=self._repository.root, env=_UNATTENDED, timeout=_SECONDS, cancelled=self._cancelled
        )
        what = " ".join(command[:3]) if command[0] == "gh" else f"git {command[1]}"
        if done.cancelled:
            raise UserError(f"Interrupted during `{what}`.", "Run it again: it goes on from what is there.")
        if not done.ok:
            why = "It did not end in time." if done.timed_out else tail(done.output, 6)
            raise UserError(f"`{what}` failed. {why}\n", "Mend that, then run `finalize --pr` again.")
        return done.stdout


def _text_digest(title: str, body: str) -> str:
    return digest(title.split(), body.split())  # GitHub's editor changes the line ends.
