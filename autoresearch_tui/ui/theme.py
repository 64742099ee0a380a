"""Every colour on screen, named by what it means, and where the style sheets are."""

import os
from collections.abc import Collection, Iterable, Mapping
from enum import StrEnum
from pathlib import Path

from rich.style import Style
from rich.text import Text
from textual.color import Color
from textual.theme import Theme

from autoresearch_tui.ui.preferences import remembered

_PACKAGE = Path(__file__).resolve().parents[1]
STYLES = _PACKAGE / "styles" if (_PACKAGE / "styles").is_dir() else _PACKAGE.parent / "styles"


class Tone(StrEnum):
    PLAIN = "plain"
    STRONG = "strong"
    MUTED = "muted"
    FAINT = "faint"
    ACCENT = "accent"
    KEY = "key"
    GOOD = "good"
    HEADLINE = "headline"
    WARNING = "warning"
    BAD = "bad"


def _theme(name: str, *, dark: bool, **colours: str) -> Theme:
    accent = colours["accent"]
    return Theme(
        name=name,
        dark=dark,
        primary=accent,
        accent=accent,
        success=colours["good"],
        warning=colours["warning"],
        error=colours["bad"],
        foreground=colours["text"],
        background=colours["background"],
        surface=colours["raised"],
        panel=colours["raised"],
    )


THEMES = (
    _theme(
        "autoresearch-dark",
        dark=True,
        accent="#7fb0f5",
        good="#7fd1a0",
        warning="#e8c07a",
        bad="#f0838c",
        text="#d3dae6",
        background="#11151c",
        raised="#1a202b",
    ),
    _theme(
        "autoresearch-light",
        dark=False,
        accent="#1f5fbf",
        good="#17753f",
        warning="#8f5f00",
        bad="#be2a3a",
        text="#1c2330",
        background="#fbfbf9",
        raised="#eceef1",
    ),
)


def wants_no_colour() -> bool:
    return bool(os.environ.get("NO_COLOR"))


def first_theme(available: Collection[str]) -> str:
    if wants_no_colour():
        return "ansi-dark"  # It leaves the background to the terminal, and dims instead of blending.
    wanted = os.environ.get("AUTORESEARCH_THEME") or str(remembered("theme"))
    return next((name for name in (f"autoresearch-{wanted}", wanted) if name in available), THEMES[0].name)


class Palette:
    """The style of each tone under a theme, Textual's own themes included."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        text, background, accent, good, warning, bad = (
            Color.parse(variables[name])
            for name in ("foreground", "background", "primary", "success", "warning", "error")
        )
        # The terminal's own colours are unknown to us, so they cannot be blended.
        blends = text.ansi is None and background.ansi is None

        def faded(amount: float) -> Style:
            return Style(color=text.blend(background, amount).rich_color) if blends else Style(dim=True)

        self.tones = {
            Tone.PLAIN: Style(color=text.rich_color),
            Tone.STRONG: Style(color=text.rich_color, bold=True),
            Tone.MUTED: faded(0.36),
            Tone.FAINT: faded(0.74),
            Tone.ACCENT: Style(color=accent.rich_color),
            Tone.KEY: Style(color=accent.rich_color, bold=True),
            Tone.GOOD: Style(color=good.rich_color),
            Tone.HEADLINE: Style(color=good.rich_color, bold=True),
            Tone.WARNING: Style(color=warning.rich_color),
            Tone.BAD: Style(color=bad.rich_color),
        }
        self.selection = Style(bgcolor=background.blend(accent, 0.2).rich_color) if blends else Style()

    def text(self, line: Iterable[tuple[str, Tone]]) -> Text:
        """For a border or a table, where a plain string would be read as markup."""
        return Text.assemble(*((text, Style(bold=False) + self.tones[tone]) for text, tone in line))
