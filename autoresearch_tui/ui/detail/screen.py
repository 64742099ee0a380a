"""One run in full. A wide terminal has the summary beside the tabs; a narrow one has it as the first tab."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.screen import Screen

from autoresearch_tui.analysis.run_story import RunStory, read_story
from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.journal.run_record import RunRecord
from autoresearch_tui.text import one_line
from autoresearch_tui.ui import phrases
from autoresearch_tui.ui.detail import frame
from autoresearch_tui.ui.detail.diff_rows import DiffRow
from autoresearch_tui.ui.detail.facts import RunFacts
from autoresearch_tui.ui.detail.frame import Box, Button, Buttons
from autoresearch_tui.ui.detail.pages import DIFF, SUMMARY, TABS, diff_page, has_text, text_page
from autoresearch_tui.ui.detail.reader import SCROLL_KEYS, Pager
from autoresearch_tui.ui.detail.scrubber import Scrubber, nearest_keep
from autoresearch_tui.ui.keys import PALETTE, THEME, Action
from autoresearch_tui.ui.line_view import Drawn
from autoresearch_tui.ui.lines import Line, Span, fit, joined, space, spread
from autoresearch_tui.ui.styles import STYLES
from autoresearch_tui.ui.theme import Tone

SIDE_BY_SIDE = 130
SUMMARY_WIDTH = 62
NAMED_TABS = 68
TALL = 40
EXPLANATION = {
    "Effect": "The gain against the best run of its time. A likely range that holds 0 may be noise.",
    "Pairs": "This run and the best, measured back to back. ▲ is a pair that this run won, ▽ one that it lost.",
    "Strength": "Strong: a change that does nothing gets this far at most once in 100 times. Weak: too few "
    "runs fitted the measuring budget for that. Exact: the metric has no noise.",
    "Samples": "A dot for each measurement. A digit is a pile of that many; ◀ ▶ mark any far off the axis.",
    "Metrics": "Secondary metrics beside those logged for the best run of the time.",
    "1-7": "Show that tab. ↑ ↓, Page Up, Page Down and the wheel scroll it.",
}
_KEYS = (
    Action("step(-1)", "left,h", "previous", "Show the previous run"),
    Action("step(1)", "right,l", "next", "Show the next run"),
    Action("turn(1)", "tab", "next tab", "Show the next tab"),
    Action("turn(-1)", "shift+tab", "", "Show the previous tab"),
    Action("explain", "?", "explain", "Explain the figures and the keys"),
    Action("to_keep(-1)", "[", "earlier keep", "Show the previous kept run"),
    Action("to_keep(1)", "]", "later keep", "Show the next kept run"),
    Action("jump(1)", "n", "next file", "Scroll to the next file"),
    Action("jump(-1)", "N", "", "Scroll to the previous file"),
    Action("copy_commit", "y", "copy commit", "Copy the commit's hash"),
    THEME,
    PALETTE,
    Action("close", "escape,q", "back", "Close this run"),
)
_TAB_KEYS = {
    tab: Action(f"tab('{tab}')", str(number), "", f"{tab}: {about[0].lower()}{about[1:]}")
    for number, (tab, about) in enumerate(TABS.items(), 1)
}


class Boxes(VerticalScroll):
    BINDINGS: ClassVar = [*SCROLL_KEYS]


class RunScreen(Screen[int]):
    """Is dismissed with the index of the run that it showed last."""

    KEYS: ClassVar = (*_TAB_KEYS.values(), *_KEYS)
    BINDINGS: ClassVar = frame.bindings_of(KEYS)
    COMMANDS: ClassVar = {frame.KeyCommands}
    CSS_PATH = STYLES / "detail.tcss"
    AUTO_FOCUS = ""

    def __init__(self, session: Session, index: int, segment: Segment | None = None) -> None:
        """`index` counts in the runs of `segment`, which is the session's last unless given."""
        super().__init__(classes="review")
        self._session, self._segment = session, segment or session.segment
        self.index = index % len(self._segment.runs)
        self._facts = RunFacts(self._segment, self.index, RunStory(RunRecord(), None, {}))
        self._status = self._facts.run.status
        self._pages: dict[str, list[DiffRow]] = {}
        self._tab = DIFF if self.app.size.width >= SIDE_BY_SIDE else SUMMARY
        self._page = DIFF
        """What the reader holds. A wide terminal shows it even while the summary has the focus."""
        self._wanted = asyncio.Event()
        self._reader = Pager()
        self._scrubber = Scrubber(self._segment.runs, self.index, self._go_to)
        self._boxes: dict[str, Callable[[int], list[Line]]] = {
            "Verdict": lambda width: self._facts.verdict(width),
            "Evidence": lambda width: self._facts.evidence(width),
            "Samples": lambda width: self._facts.samples(width, 4 if self.app.size.height >= TALL else 1),
            "Metrics": lambda width: self._facts.metrics(width),
            "Record": lambda width: self._facts.record(width),
        }

    def compose(self) -> ComposeResult:
        yield Drawn(self._heading, id="heading")
        yield self._scrubber
        yield Buttons(self._tab_buttons, id="tabs")
        boxes = (Box(title, lines, id=title.lower()) for title, lines in self._boxes.items())
        yield Horizontal(Boxes(*boxes, id="facts"), self._reader, id="run")
        yield Buttons(partial(frame.footer, self.KEYS), id="keys")

    def on_mount(self) -> None:
        self._wanted.set()
        self.run_worker(self._keep_loading())
        self.set_interval(1, self._keep_up)

    def _keep_up(self) -> None:
        """A running loop adds runs, and may give the one on show its verdict."""
        self._scrubber.redraw()
        if self._facts.run.status is not self._status:
            self._wanted.set()

    def on_resize(self, event: events.Resize) -> None:
        self.set_class(event.size.width >= SIDE_BY_SIDE, "wide")
        self._show_tab()

    async def _keep_loading(self) -> None:
        """One run at a time, so that a held key skips the runs that it passes."""
        while await self._wanted.wait():
            self._wanted.clear()
            place = self._session.source, self._segment, self.index
            self._status = self._segment.runs[self.index].status
            story = await asyncio.to_thread(read_story, *place)
            self._facts, self._pages = RunFacts(self._segment, place[-1], story), {}
            self._show_facts()
            self._show_tab()
            if not self._wanted.is_set():
                self._pages[DIFF] = await asyncio.to_thread(diff_page, *place, story)
                self._show_tab()

    def _heading(self, width: int) -> list[Line]:
        run: Line = [(f"Run {self._facts.run.number}", Tone.KEY)]
        name: Line = [(phrases.session_name(self._session), Tone.STRONG)]
        metric = phrases.metric_name(self._segment, width // 3) if self._segment.metric else []
        measured = joined([metric, phrases.direction(self._segment)], space(1))
        return [spread(joined([run, name], space(3)), measured if width >= 70 else [], width)]

    def _tab_buttons(self, width: int) -> list[Button]:
        buttons: list[Button] = []
        for tab, key in _TAB_KEYS.items():
            name: Span = (f" {tab}", Tone.MUTED if has_text(tab, self._facts.story) else Tone.FAINT)
            line: Line = [(f" {key.key_label}", Tone.ACCENT), name if width >= NAMED_TABS else space(0)]
            if tab == self._tab:
                line = [(f"▌{key.key_label}", Tone.KEY), (name[0], Tone.STRONG)]
            wide = tab == SUMMARY and self.has_class("wide")
            buttons.append((fit(line, SUMMARY_WIDTH - frame.GAP) if wide else line, key.name))
        return buttons

    def _show_facts(self) -> None:
        for box in self.query(Box):
            box.display = bool(box.draw(SUMMARY_WIDTH, 0))
            box.redraw()
            box.refresh(layout=True)
        self.query_one("#heading", Drawn).redraw()

    def _show_tab(self) -> None:
        self.set_class(self._tab == SUMMARY, "summary")
        page = self._page
        if page not in (DIFF, *self._pages):
            self._pages[page] = text_page(page, self._facts.story, ours=self._segment.config.ours)
        self._reader.show(self._pages.get(page, ()))
        self._reader.border_title = TABS[page]
        self.query_one("#tabs", Buttons).redraw()
        self.set_focus(self.query_one(Boxes) if self._tab == SUMMARY else self._reader, scroll_visible=False)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        """A click on either side chooses it."""
        if event.widget is self.focused and (self._tab == SUMMARY) is (event.widget is self._reader):
            self.action_tab(self._page if event.widget is self._reader else SUMMARY)

    def _go_to(self, index: int) -> None:
        index = max(0, min(index, len(self._segment.runs) - 1))
        if index != self.index:
            self.index = index
            self._scrubber.point_at(index)
            self._wanted.set()

    def action_step(self, step: int) -> None:
        self._go_to(self.index + step)

    def action_to_keep(self, step: int) -> None:
        self._go_to(nearest_keep(self._segment.runs, self.index, step))

    def action_tab(self, tab: str) -> None:
        self._tab, self._page = tab, self._page if tab == SUMMARY else tab
        self._show_tab()

    def action_turn(self, step: int) -> None:
        tabs = list(TABS)
        self.action_tab(tabs[(tabs.index(self._tab) + step) % len(tabs)])

    def action_jump(self, step: int) -> None:
        if self._tab == SUMMARY:
            self.action_tab(DIFF)
        else:
            self._reader.jump(step)

    def action_copy_commit(self) -> None:
        if commit := one_line(self._facts.run.commit, 80):
            self.app.copy_to_clipboard(commit)
        said = f"Sent {commit[:12]} to the terminal's clipboard." if commit else "This run has no commit."
        self.notify(said, markup=False)

    def action_explain(self) -> None:
        frame.explain(self, "A run", EXPLANATION, _KEYS)

    def action_close(self) -> None:
        if self.is_active:
            self.dismiss(self.index)
