"""One run in full. A wide terminal has the summary beside the tabs; a narrow one has it as the first tab."""

import asyncio
from collections.abc import Callable
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.widgets import Tab, Tabs

from autoresearch_tui.analysis.run_story import RunStory, read_story
from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.journal.run_record import RunRecord
from autoresearch_tui.text import one_line
from autoresearch_tui.ui import phrases
from autoresearch_tui.ui.action_screen import ActionScreen
from autoresearch_tui.ui.bars import measure_label
from autoresearch_tui.ui.detail.diff_rows import DiffRow
from autoresearch_tui.ui.detail.facts import RunFacts
from autoresearch_tui.ui.detail.reader import (
    DIFF,
    SCROLL_KEYS,
    SUMMARY,
    TABS,
    Pager,
    diff_page,
    has_text,
    text_page,
)
from autoresearch_tui.ui.detail.scrubber import Scrubber
from autoresearch_tui.ui.keys import PALETTE, THEME, Action, bindings
from autoresearch_tui.ui.line_view import Box
from autoresearch_tui.ui.lines import Line, space, spread
from autoresearch_tui.ui.theme import STYLES, Tone

SIDE_BY_SIDE = 130
SUMMARY_WIDTH = 62
TALL = 40
EXPLANATION = {
    "Effect": "The gain against the best run of its time. A likely range that holds 0 may be noise.",
    "Pairs": "This run and the best, measured back to back. ▲ is a pair that this run won, ▽ one that it lost.",
    "Strength": "Strong: a change that does nothing gets this far at most once in 100 times. Weak: too few "
    "runs fitted the measuring budget for that. Exact: the metric has no noise.",
    "Samples": "A dot for each measurement. A digit is a pile of that many; ◀ ▶ mark any far off the axis.",
    "Curve": "The metric at each step of this run's last measurement, over the best's.",
    "Metrics": "Secondary metrics beside those logged for the best run of the time.",
    "↑ ↓": "Scroll the tab, as do Page Up, Page Down and the wheel.",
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


class SummaryColumn(VerticalScroll):
    BINDINGS: ClassVar = [*SCROLL_KEYS]


class RunScreen(ActionScreen[int]):
    """Is dismissed with the index of the run that it showed last."""

    TITLE = "A run"
    EXPLANATION = EXPLANATION
    ACTIONS = (*_TAB_KEYS.values(), *_KEYS)
    BINDINGS: ClassVar = bindings(ACTIONS, priority=True)
    CSS_PATH = STYLES / "detail.tcss"
    AUTO_FOCUS = ""

    def __init__(self, session: Session, index: int, segment: Segment | None = None) -> None:
        """`index` counts in the runs of `segment`, which is the session's last unless given."""
        super().__init__()
        self._session, self._segment = session, segment or session.segment
        self._wanted = asyncio.Event()
        self._scrubber = Scrubber(self._segment.runs, index % len(self._segment.runs), self._on_move)
        self._facts = RunFacts(self._segment, self.index, RunStory(RunRecord(), None, {}))
        self._loaded, self._status = self.index, self._facts.run.status
        self._pages: dict[str, list[DiffRow]] = {}
        self._tab = DIFF if self.app.size.width >= SIDE_BY_SIDE else SUMMARY
        self._page = DIFF
        """What the reader holds. A wide terminal shows it even while the summary has the focus."""
        labels = {tab: Content.assemble((key.keys, "bold"), " ", tab) for tab, key in _TAB_KEYS.items()}
        self._tabs = Tabs(*(Tab(label, id=tab) for tab, label in labels.items()), active=self._tab)
        self._tabs.can_focus = False
        self._reader = Pager()
        self._boxes: dict[str, Callable[[int], list[Line]]] = {
            "Verdict": lambda width: self._facts.verdict(width),
            "Evidence": lambda width: self._facts.evidence(width),
            "Notes": lambda width: self._facts.notes(width),
            "Samples": lambda width: self._facts.samples(width, 4 if self.app.size.height >= TALL else 1),
            "Curve": lambda width: self._facts.curve(width, 8 if self.app.size.height >= TALL else 5),
            "Metrics": lambda width: self._facts.metrics(width),
            "Record": lambda width: self._facts.record(width),
        }

    @property
    def index(self) -> int:
        return self._scrubber.position

    def compose(self) -> ComposeResult:
        boxes = (Box(title, lines, id=title.lower()) for title, lines in self._boxes.items())
        yield from (self.top_bar, self._scrubber, self._tabs, self.key_bar)
        yield Horizontal(SummaryColumn(*boxes, id="facts"), self._reader, id="run")

    def on_mount(self) -> None:
        self._wanted.set()
        self.run_worker(self._keep_loading())
        self.set_interval(1, self._keep_up)

    def _on_move(self) -> None:
        if self.index != self._loaded:
            self._wanted.set()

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
            self._loaded, self._status = self.index, self._segment.runs[self.index].status
            story = await asyncio.to_thread(read_story, *place)
            self._facts, self._pages = RunFacts(self._segment, place[-1], story), {}
            self._show_facts()
            self._show_tab()
            if not self._wanted.is_set():
                self._pages[DIFF] = await asyncio.to_thread(diff_page, *place, story)
                self._show_tab()

    def heading(self, width: int) -> Line:
        run: Line = [(f"Run {self._facts.run.number}", Tone.KEY), space(3)]
        measured = measure_label(self._segment, width // 3) if width >= 70 else []
        return spread([*run, (phrases.session_name(self._session), Tone.STRONG)], measured, width)

    def _show_facts(self) -> None:
        for box in self.query(Box):
            box.display = bool(box.draw(SUMMARY_WIDTH, 0))
            box.redraw()
            box.refresh(layout=True)
        self.top_bar.redraw()

    def _show_tab(self) -> None:
        if not (self.query(f"Tab#{self._tab}") and self.query(SummaryColumn)):
            return  # A page may finish loading while the screen is being taken down.
        self.set_class(self._tab == SUMMARY, "summary")
        page = self._page
        if page not in (DIFF, *self._pages):
            self._pages[page] = text_page(page, self._facts.story, ours=self._segment.config.ours)
        self._reader.show(self._pages.get(page, ()))
        self._reader.border_title = TABS[page]
        for tab in self.query(Tab):
            tab.set_class(not has_text(str(tab.id), self._facts.story), "empty")
        self._tabs.active = self._tab
        self.set_focus(
            self.query_one(SummaryColumn) if self._tab == SUMMARY else self._reader, scroll_visible=False
        )

    def on_tabs_tab_activated(self) -> None:
        if self._tabs.active != self._tab:
            self.action_tab(self._tabs.active)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        """A click on either side chooses it."""
        if event.widget is self.focused and (self._tab == SUMMARY) is (event.widget is self._reader):
            self.action_tab(self._page if event.widget is self._reader else SUMMARY)

    def action_step(self, step: int) -> None:
        self._scrubber.go_to(self.index + step)

    def action_to_keep(self, step: int) -> None:
        self._scrubber.go_to_keep(step)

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

    def action_close(self) -> None:
        if self.is_active:
            self.dismiss(self.index)
