import re
from pathlib import Path

import pytest
import textual

from autoresearch_tui import ui
from autoresearch_tui.ui.theme import STYLES
from autoresearch_tui.ui.tournament.screen import TournamentApp


@pytest.mark.parametrize(
    ("variable", "value", "theme"),
    [("AUTORESEARCH_THEME", "light", "autoresearch-light"), ("NO_COLOR", "1", "ansi-dark")],
)
def test_the_tournament_follows_the_environment_like_the_dashboard(monkeypatch, variable, value, theme):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv(variable, value)
    assert TournamentApp(engine=None).theme == theme


def test_every_widget_that_a_style_sheet_names_exists():
    """Textual ignores a rule for a class that has been renamed."""
    sources = (path for package in (ui, textual) for path in Path(package.__file__).parent.rglob("*.py"))
    classes = {
        name for path in sources for name in re.findall(r"^class (\w+)", path.read_text("utf-8"), re.M)
    }
    for sheet in STYLES.glob("*.tcss"):
        rules = re.sub(r"/\*.*?\*/", "", sheet.read_text("utf-8"), flags=re.S)
        assert set(re.findall(r"\b[A-Z]\w+", rules)) - classes == set(), sheet.name
