import pytest

from autoresearch_tui.ui.tournament.app import TournamentApp


@pytest.mark.parametrize(
    ("variable", "value", "theme"),
    [("AUTORESEARCH_THEME", "light", "autoresearch-light"), ("NO_COLOR", "1", "ansi-dark")],
)
def test_the_tournament_follows_the_environment_like_the_dashboard(monkeypatch, variable, value, theme):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv(variable, value)
    assert TournamentApp(engine=None).theme == theme
