"""What the review screen does with a choice. Nothing runs, and nothing is pushed, before a dialog has shown it."""

import asyncio
import shlex
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from textual.app import App
from textual.binding import Binding

from autoresearch_tui.errors import UserError
from autoresearch_tui.jobs.job import Job, JobEvent, Listener
from autoresearch_tui.jobs.stop_rules import Stopped
from autoresearch_tui.journal.live import read_live
from autoresearch_tui.loop.audit_job import AuditJob
from autoresearch_tui.measuring.audit import Audited
from autoresearch_tui.measuring.rig import MetricSpec
from autoresearch_tui.metric import format_duration, format_pct
from autoresearch_tui.reports.export import write_report
from autoresearch_tui.text import counted, one_line, visible
from autoresearch_tui.ui.dialogs import CANCEL, Body, Choice, Dialog, DialogBody
from autoresearch_tui.ui.lines import Line, fields, markdown, wrap
from autoresearch_tui.ui.preferences import remember, remembered
from autoresearch_tui.ui.prompts import FormDialog
from autoresearch_tui.ui.review.panes import measured
from autoresearch_tui.ui.theme import Tone
from autoresearch_tui.workflows.audit.job import Options as AuditOptions
from autoresearch_tui.workflows.audit.job import RangeAudit
from autoresearch_tui.workflows.finalize.job import Finalize, Options
from autoresearch_tui.workflows.finalize.outcome import outcome_text, request_line
from autoresearch_tui.workflows.finalize.plan import make_plan
from autoresearch_tui.workflows.review import Night, Selection
from autoresearch_tui.workspace.repository import Repository, digest

Answer = TypeVar("Answer")
RUN = Choice(("y", "enter"), "run")
PUSH = Choice(("y",), "push")
"""Not on enter, which the question before this one takes."""
_MEASURING = ("set-up", "check", "benchmark", "answers", "holdout")
_MOST_REMEMBERED = 100
_SCRIPTS = {
    "Benchmark": ("autoresearch.sh", "measure.sh", "benchmark.sh", "bench.sh"),
    "Check": ("autoresearch.checks.sh", "checks.sh"),
}


class Progress(Dialog):
    """Stays until its job has ended, cancelled or not."""

    BINDINGS: ClassVar = [Binding("ctrl+c", "choose(0)")]

    def __init__(self, title: str, job: Job[Any], pairs: Callable[[], int]) -> None:
        super().__init__(title, self._lines, (Choice(("escape",), "cancel"),))
        self._job, self._pairs, self._seconds, self._state = job, pairs, 0, "Working"
        self._is_over = False
        self.said: list[JobEvent] = []

    def _lines(self, width: int) -> list[Line]:
        pairs = f" · {counted(count, 'pair')}" if (count := self._pairs()) else ""
        past = (line for event in self.said[-8:] for line in wrap(event.text, width, most=2))
        return [*past, [(f"{self._state}… {format_duration(self._seconds)}{pairs}", Tone.ACCENT)]]

    def on_mount(self) -> None:
        self.set_interval(1, self._tick)

    def _tick(self) -> None:
        self._seconds += 1
        for body in self.query(DialogBody):
            body.redraw()
            body.refresh(layout=True)

    def close(self) -> None:
        """If another dialog lies over it, then once that is gone."""
        self._is_over = True
        if self.is_active and self.app.is_running and self.app.screen is self:
            self.dismiss()

    def on_screen_resume(self) -> None:
        if self._is_over:
            self.close()

    def action_choose(self, index: int) -> None:
        self._state = "Cancelling"
        self._job.interrupt("asked for in the dashboard")


class Steps:
    def __init__(self, app: App[Any], read: Callable[[str | None], Awaitable[None]]) -> None:
        """`read` shows the session anew, on that base."""
        self._app, self._read = app, read
        self._onto: str | None = None
        self._measured = _remembered_gains()
        self._finalized: dict[str, Finalize] = {}
        self._typed: dict[str, str] = {}

    def measured(self, selection: Selection) -> str:
        return self._measured.get(_key(selection), "")

    async def take(self, name: str, selection: Selection | None) -> None:
        try:
            if selection is None or name == "reload":
                await self._read(self._onto)
            elif name in ("export", "choose_base") or selection.taken:
                await getattr(self, name)(selection)
            elif not any(keep.after for keep in selection.night.keeps):
                raise UserError("No keep can be taken.", " ".join(selection.night.notices))
            else:
                raise UserError("No keep is taken.", "Press space on the last one that you want.")
        except (UserError, Stopped, OSError) as error:
            await self._tell("Not done", str(error))

    async def export(self, selection: Selection) -> None:
        session = selection.night.session
        about = "The suffix picks the format: html, md, csv, tsv or json. The report is of the whole session."
        if name := (await self._form("Export", about, {"File": "report.html"})).get("File"):
            path = session.source.files.project / Path(name).expanduser()
            replace = Choice(("y",), "replace")
            if not path.exists() or await self._ask("Replace it?", partial(wrap, f"{path} exists."), replace):
                await asyncio.to_thread(write_report, session, path)
                self._app.notify(one_line(f"Wrote {path}."), markup=False)

    async def choose_base(self, selection: Selection) -> None:
        about = "The branch that the keeps go onto, such as origin/main. Empty for the one they began on."
        _require_current(selection.night)
        if typed := await self._form("Base", about, {"Base": selection.night.base_name}):
            await self._read(typed["Base"] or None)
            self._onto = typed["Base"] or None

    async def audit(self, selection: Selection) -> None:
        night, head, options = selection.night, selection.taken[-1].after, AuditOptions()
        files, segment, choice = night.files, night.segment, selection.choice(self._onto)
        if night.plan:
            plan = await asyncio.to_thread(
                lambda: make_plan(night.session, Repository(files.project), choice)
            )
            if plan is None or plan.base.commit != night.base:
                await self._read(self._onto)
                raise UserError("The base or the session has moved, and is read anew.", "Look again first.")
            head = plan.final.commit
        if asks := not (segment.config.ours and files.benchmark.exists()):
            if not (asked := await self._benchmark(night)):
                return
            options = asked
        ranged = await asyncio.to_thread(RangeAudit, files, f"{night.base}..{head}", options)
        job: Job[Audited] = ranged
        if not asks and night.can_finalize and selection.is_whole:
            job = await asyncio.to_thread(AuditJob, files, {})  # Its result is logged, and reports quote it.
        commands = {
            name.capitalize(): visible(text) for name, text in ranged.rig.commands() if name in _MEASURING
        }
        question = "Audit with these commands?", partial(fields, commands), RUN
        # A session beside the other tool's log adds commands that the form did not show.
        if not ((asks and not files.contract.exists()) or await self._ask(*question)):
            return
        pairs = _live_pairs(night) if job is not ranged else lambda: ranged.watch.reached.pairs
        result = await self._run("Auditing", job, job.run, pairs)
        text = "Failed. " * result.is_refuted + measured(result.gain, result.metric.name, result.metric.unit)
        flags = f" ⚑ {counted(len(result.findings), 'finding')}" if result.findings else ""
        self._measured[_key(selection)] = text + flags
        if asks:  # Nothing is written beside another tool's log.
            gains = [*_remembered_gains().items(), (_key(selection), text + flags)]
            remember("measured", dict(gains[-_MOST_REMEMBERED:]))
        _, claimed = selection.totals[selection.taken[-1]]
        rows = {
            "Measured": text,
            "The log": f"{format_pct(claimed)} in {one_line(segment.metric or 'the metric')}",
            "Answers": result.gain.answers,
            "Findings": "\n".join(map(str, result.findings)),
            "Notes": "\n".join(result.notes),
        }
        await self._app.push_screen_wait(Dialog("Audit", partial(fields, rows)))

    async def _benchmark(self, night: Night) -> AuditOptions | None:
        """Other tools keep their scripts beside the log."""
        segment, project = night.segment, night.files.project
        found = {}
        for label, names in _SCRIPTS.items():
            paths = (folder / name for folder in (night.session.source.log.parent, project) for name in names)
            path = next((path for path in paths if path.is_file() and path.is_relative_to(project)), None)
            found[label] = shlex.join(["bash", str(path.relative_to(project))]) if path else ""
        about = (
            "These run in private checkouts of both commits. Without a metric, the benchmark's time is taken."
        )
        first = found | {"Set-up": "", "Metric": one_line(segment.metric or "")}
        if not (typed := await self._form("Audit with these commands?", about, self._typed or first)):
            return None
        self._typed, name = typed, typed["Metric"]
        if not typed["Benchmark"]:
            raise UserError("There is no benchmark to run.", "Type its command, such as `python bench.py`.")
        metric = (
            MetricSpec(name, segment.direction, segment.unit)
            if name == segment.metric
            else MetricSpec(name or None)
        )
        given = {
            "check": typed["Check"] or None,
            "setup": typed["Set-up"] or None,
            "wall_time": not name or None,
        }
        return AuditOptions(typed["Benchmark"], metric, (), dict(given))

    async def finalize(self, selection: Selection) -> None:
        if job := await self._branches(selection, publishing=False):
            await self._tell("Finalized", _told(job).replace("`finalize --pr`", "The key p"))

    async def _branches(self, selection: Selection, *, publishing: bool) -> Finalize | None:
        night = selection.night
        _require_current(night)
        job = await asyncio.to_thread(Finalize, night.files, Options(selection.choice(self._onto)))
        if publishing:
            await asyncio.to_thread(job.find_remote)
        preview = visible(await asyncio.to_thread(job.preview))
        if publishing:
            preview += "\n\nNothing is pushed until you have seen the pull requests."
        if not await self._ask("Make and measure these branches?", partial(wrap, preview), RUN):
            return None
        self._finalized.clear()  # It may move or remove the branches of an earlier one.
        await self._run("Finalizing", job, job.run, _live_pairs(night))
        self._finalized[_key(selection)] = job
        is_part = job.choice.failing or any(each.finding.drop for each in job.outcome.branches)
        if (total := job.outcome.total) and not is_part:
            self._measured.setdefault(
                _key(selection), measured(total, night.segment.metric, night.segment.unit)
            )
        return job

    async def pull_request(self, selection: Selection) -> None:
        job = self._finalized.get(_key(selection)) or await self._branches(selection, publishing=True)
        if job is None:
            return
        if not job.outcome.pull_requests:
            raise UserError(f"No branch is worth a pull request.\n\n{_told(job)}")
        groups = {each.name: each.finding.group for each in job.outcome.branches if not each.finding.drop}
        publisher = await asyncio.to_thread(job.find_remote)
        where = await asyncio.to_thread(publisher.destination)
        closed = await asyncio.to_thread(publisher.closed, groups.values())
        notes = "\n".join([*closed.values(), *job.outcome.notices])
        if not (
            requests := [each for each in job.outcome.pull_requests if groups[each.branch] not in closed]
        ):
            raise UserError(f"There is nothing to push.\n\n{notes}")

        def body(width: int) -> list[Line]:
            names = "\n".join(request.branch for request in requests)
            lines = fields(where | {"Branches": names, "Notes": notes}, width, 10)
            for request in requests:
                lines += [[], [("─" * width, Tone.FAINT)], *wrap(request.title, width, Tone.STRONG), []]
                lines += markdown(request.body, width)
            return lines

        if await self._ask(f"Push, and open {counted(len(requests), 'pull request')}?", body, PUSH):
            known = len(job.outcome.notices)
            await self._run("Pushing", job, job.publish, int)
            await self._tell(
                "Pull requests", "\n".join([*map(request_line, requests), *job.outcome.notices[known:]])
            )

    async def _run(
        self,
        title: str,
        job: Job[Any],
        work: Callable[[Listener], Answer],
        pairs: Callable[[], int],
    ) -> Answer:
        progress = Progress(title, job, pairs)
        await self._app.push_screen(progress)
        try:
            return await asyncio.to_thread(work, progress.said.append)
        except asyncio.CancelledError:  # The app is closing, and waits for the thread to tidy up.
            job.interrupt("the dashboard was closed")
            raise
        finally:
            progress.close()

    async def _ask(self, title: str, body: Body, yes: Choice) -> bool:
        return await self._app.push_screen_wait(Dialog(title, body, (yes, CANCEL))) is yes

    async def _tell(self, title: str, text: str) -> None:
        await self._app.push_screen_wait(Dialog(title, partial(wrap, text)))

    async def _form(self, title: str, about: str, first: dict[str, str]) -> dict[str, str]:
        """Empty if it is cancelled."""
        typed: dict[str, str] = {}
        form = FormDialog(
            title, about, first, lambda *texts: typed.update(zip(first, map(str.strip, texts), strict=True))
        )
        await self._app.push_screen_wait(form.add_class("roomy"))
        return typed


def _told(job: Finalize) -> str:
    return "\n".join([outcome_text(job.outcome), *job.outcome.notices]).strip()


def _key(selection: Selection) -> str:
    night = selection.night
    return digest(
        night.session.source.log, night.segment.metric, night.base, *(k.after for k in selection.taken)
    )


def _remembered_gains() -> dict[str, str]:
    saved = remembered("measured")
    return {key: str(text) for key, text in saved.items()} if isinstance(saved, dict) else {}


def _live_pairs(night: Night) -> Callable[[], int]:
    return lambda: live.pairs if (live := read_live(night.files.live)) else 0


def _require_current(night: Night) -> None:
    if not night.can_finalize:
        raise UserError(
            "Branches are made only of the present session of autoresearch-tui.",
            "You can read, audit and export this one.",
        )
