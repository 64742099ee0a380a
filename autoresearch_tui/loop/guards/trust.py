"""Remembers, inside .git where no clone inherits it, what the user has agreed to."""

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import write_atomically
from autoresearch_tui.loop.spec import SessionSpec
from autoresearch_tui.workspace.repository import Repository, digest

_FROM_REMOTE = "from-remote"


def is_trusted(spec: SessionSpec) -> bool:
    marker = spec.repository.private_folder / "trusted"
    return marker.is_file() and marker.read_text() == _claim(spec) and not came_from(spec)


def came_from(spec: SessionSpec) -> str:
    """The remote that has changed the session's inputs since the user last agreed to them, if any."""
    marker = spec.repository.private_folder / _FROM_REMOTE
    return marker.read_text() if marker.is_file() else ""


def distrust(repository: Repository, remote: str) -> None:
    write_atomically(repository.private_folder / _FROM_REMOTE, remote)


def trust(spec: SessionSpec) -> None:
    spec.repository.private_folder.mkdir(parents=True, exist_ok=True)
    (spec.repository.private_folder / "trusted").write_text(_claim(spec))
    (spec.repository.private_folder / _FROM_REMOTE).unlink(missing_ok=True)


def settle_terms(spec: SessionSpec) -> None:
    (spec.repository.private_folder / "terms").write_text(spec.terms)


def terms_have_changed(spec: SessionSpec) -> bool:
    settled = spec.repository.private_folder / "terms"
    return settled.is_file() and settled.read_text() not in ("", spec.terms)


def check_terms(spec: SessionSpec, logged_seal: str) -> None:
    """An agent in the user's checkout can reach the session's files, but must not move its own goalposts."""
    if logged_seal != spec.seal or terms_have_changed(spec):
        raise UserError(
            "A sealed file has changed: the benchmark, or a rule in the contract or settings.",
            "Put it back. If the user means the change, they accept it with `autoresearch-tui start 0`.",
        )


def _claim(spec: SessionSpec) -> str:
    return digest(spec.commands(), spec.seal, spec.settings.agent, spec.settings.agent_shell)
