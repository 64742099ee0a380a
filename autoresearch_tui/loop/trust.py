"""Remembers, inside .git where no clone inherits it, which commands the user has agreed to run."""

from autoresearch_tui.loop.brief import Brief
from autoresearch_tui.workspace.repository import digest


def is_trusted(brief: Brief) -> bool:
    marker = brief.repository.private_folder / "trusted"
    return marker.is_file() and marker.read_text() == _claim(brief)


def trust(brief: Brief) -> None:
    brief.repository.private_folder.mkdir(parents=True, exist_ok=True)
    (brief.repository.private_folder / "trusted").write_text(_claim(brief))


def _claim(brief: Brief) -> str:
    return digest(brief.commands(), brief.seal, brief.settings.agent)
