"""Remembers, inside .git where no clone inherits it, what the user has agreed to."""

from autoresearch_tui.errors import UserError
from autoresearch_tui.loop.brief import Brief
from autoresearch_tui.workspace.repository import digest


def is_trusted(brief: Brief) -> bool:
    marker = brief.repository.private_folder / "trusted"
    return marker.is_file() and marker.read_text() == _claim(brief)


def trust(brief: Brief) -> None:
    brief.repository.private_folder.mkdir(parents=True, exist_ok=True)
    (brief.repository.private_folder / "trusted").write_text(_claim(brief))


def settle_terms(brief: Brief) -> None:
    (brief.repository.private_folder / "terms").write_text(brief.terms)


def terms_have_changed(brief: Brief) -> bool:
    settled = brief.repository.private_folder / "terms"
    return settled.is_file() and settled.read_text() not in ("", brief.terms)


def check_terms(brief: Brief, logged_seal: str) -> None:
    """An agent in the user's checkout can reach the session's files, but must not move its own goalposts."""
    if logged_seal != brief.seal or terms_have_changed(brief):
        raise UserError(
            "A sealed file has changed: the benchmark, or a rule in the contract or settings.",
            "Put it back. If the user means the change, they accept it with `autoresearch-tui start 0`.",
        )


def _claim(brief: Brief) -> str:
    return digest(brief.commands(), brief.seal, brief.settings.agent, brief.settings.agent_shell)
