"""What the wizard's pages have in common."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol, TypeVar, cast

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Input, OptionList, Static
from textual.widgets.option_list import Option

from autoresearch_tui.loop.optimise import Optimise
from autoresearch_tui.text import printable
from autoresearch_tui.workflows.plan.dry_run import Watcher
from autoresearch_tui.workflows.plan.planner import Planner, WizardPhase

_T = TypeVar("_T")
MUTED = "$foreground 65%"


@dataclass(frozen=True)
class Planned:
    """The session is saved."""

    branch: str
    notices: list[str]
    launch: Optimise | None
    """The loop to run now, unless the user chose only to save."""


class Wizard(Protocol):
    """What a page can ask of the screen that shows it."""

    @property
    def watcher(self) -> Watcher: ...
    async def go_to(self, page: "Page") -> None: ...
    async def back_to(self, name: str) -> None: ...
    async def work(self, job: Callable[[], _T], doing: str = "") -> _T: ...
    def finish(self, planned: Planned) -> None: ...
    def show_frame(self) -> None: ...


class Page(Vertical):
    """A page stays mounted while later ones show, so that going back finds it as it was left."""

    PHASE: ClassVar[WizardPhase]
    NAME: ClassVar[str] = ""
    """For a failed dry run to lead back to."""
    HEADING = ""
    KEYS: ClassVar[Mapping[str, str]] = {}
    """Beside enter and esc."""
    enter_does = "next"

    def __init__(self, planner: Planner) -> None:
        super().__init__()
        self.planner = planner

    @property
    def wizard(self) -> Wizard:
        return cast("Wizard", self.screen)

    def compose(self) -> ComposeResult:
        yield Static(Content(self.HEADING), classes="heading")
        yield from self.body()

    def body(self) -> ComposeResult:
        raise NotImplementedError

    async def begin(self) -> None:
        """Once it shows. Like `submit`, it may raise UserError, which is shown beneath the page."""

    def refill(self) -> None:
        """Whenever it shows."""

    async def submit(self) -> None:
        raise NotImplementedError


class Menu(OptionList):
    BINDINGS: ClassVar = [("enter", "screen.submit")]

    def __init__(
        self, choices: Sequence[str | Content] = (), highlighted: int | None = 0, classes: str = ""
    ) -> None:
        super().__init__(compact=True, classes=classes)
        self.offer(choices, highlighted)

    def offer(self, choices: Sequence[str | Content], highlighted: int | None = 0) -> None:
        self.set_options([Option(plain(each) if isinstance(each, str) else each) for each in choices])
        self.highlighted = highlighted if choices else None
        self.display = bool(choices)

    @property
    def chosen(self) -> int:
        return self.highlighted or 0


class LabelledInput(Horizontal):
    def __init__(self, label: str, value: str = "", example: str = "") -> None:
        super().__init__()
        self._label = label
        self.input = Input(printable(value), example, compact=True, select_on_focus=False)
        self.input.cursor_blink = False

    def compose(self) -> ComposeResult:
        if self._label:
            yield Static(Content(self._label), classes="label")
        yield self.input

    @property
    def value(self) -> str:
        return self.input.value.strip()


class FactList(Vertical):
    def __init__(self, rows: Mapping[str, str] | None = None) -> None:
        super().__init__()
        self._rows = rows or {}
        self.display = bool(rows)

    def compose(self) -> ComposeResult:
        for label, text in self._rows.items():
            yield Horizontal(Static(Content(label), classes="label"), Static(plain(text), classes="value"))

    async def show(self, rows: Mapping[str, str]) -> None:
        self._rows, self.display = rows, True
        await self.recompose()


class Note(Static):
    """Takes no room while it is empty."""

    def __init__(self, text: str = "", classes: str = "") -> None:
        super().__init__(classes=classes)
        self.say(text)

    def say(self, *lines: str) -> None:
        text = "\n".join(filter(None, lines))
        self.update(plain(text))
        self.display = bool(text)


def plain(text: str) -> Content:
    return Content(printable(text))


def described(title: str, about: str, width: int = 0) -> Content:
    return Content.assemble(plain(title.ljust(width)), "  ", plain(about).stylize(MUTED))
