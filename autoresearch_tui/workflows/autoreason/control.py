"""Controls tournaments from any process, through small files in their folders."""

from pathlib import Path

from autoresearch_tui.files import SessionFiles
from autoresearch_tui.workflows.autoreason.records import PAUSED, QUIT, list_tournaments

_ANSWERS = {
    "pause": "Paused. The tournament on {} finishes the calls under way, then waits for `resume`.",
    "resume": "Resumed the tournament on {}.",
    "quit": "Asked the tournament on {} to stop. The same command resumes it.",
}


def is_paused(folder: Path) -> bool:
    return (folder / PAUSED).exists()


def send(folder: Path, request: str) -> None:
    if request == "resume":
        (folder / PAUSED).unlink(missing_ok=True)
    else:
        (folder / (PAUSED if request == "pause" else QUIT)).touch()


def send_to_running(files: SessionFiles, request: str) -> list[str]:
    """`pause`, `resume` or `quit`. A message for each tournament that it reached."""
    answers = []
    for found in list_tournaments(files):
        if found.stop_reason is None and (request != "resume" or is_paused(found.folder)):
            send(found.folder, request)
            answers.append(_ANSWERS[request].format(found.name))
    return answers
