"""Controls a loop from any process, through the small files that it reads."""

from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.journal import inbox
from autoresearch_tui.journal.live import read_live


def pause(files: SessionFiles) -> str:
    files.folder.mkdir(exist_ok=True)
    files.pause_sentinel.touch()
    if read_live(files.live):
        return "Paused. The loop finishes its present experiment, then waits for `resume`."
    return "Paused. No loop starts here until `resume`."


def resume(files: SessionFiles) -> str:
    if not files.pause_sentinel.exists():
        return "Not paused."
    files.pause_sentinel.unlink(missing_ok=True)
    return "Resumed." if read_live(files.live) else "No longer paused. `start` runs the loop."


def request_quit(files: SessionFiles) -> str:
    live = read_live(files.live)
    if live is None:
        return "No loop is running here."
    inbox.send(files.inbox, "quit")
    return f"Asked the loop (process {live.pid}) to save its work and stop."


def steer(files: SessionFiles, text: str) -> str:
    require_session(files)
    if not text.strip():
        raise UserError("The note is empty.", 'Say what the agent should do: steer "try caching the parser".')
    inbox.send(files.inbox, "steer", text.strip())
    return "Noted for the next experiment."


def require_session(files: SessionFiles) -> None:
    if not files.folder.is_dir():
        raise UserError(
            f"There is no session in {files.project}: the contract .autoresearch/autoresearch.md is missing.",
            'Make one with `autoresearch-tui new "your goal"`, or point to the project with `-C DIR`.',
        )
