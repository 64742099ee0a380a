"""The change that waits for the user's answer. It is not in the log yet, only in git."""

from autoresearch_tui.analysis.commit_diff import read_commit_diff
from autoresearch_tui.analysis.session import Session
from autoresearch_tui.errors import UserError
from autoresearch_tui.system.git import Git
from autoresearch_tui.text import counted, one_line, printable
from autoresearch_tui.ui.lines import Line
from autoresearch_tui.ui.theme import Tone

_TONES = {"+": Tone.GOOD, "-": Tone.BAD}


def change_of(session: Session, run: int) -> list[Line]:
    project = session.source.files.project
    try:
        commit = Git(project).ask("rev-parse", "--verify", "--quiet", f"refs/{session.branch}/{run}")
        if not commit:
            raise UserError("Its commit was not found, so the change cannot be shown.")
        diff = read_commit_diff(project, commit)
    except UserError as error:
        return [[(one_line(error.problem), Tone.WARNING)]]
    lines: list[Line] = []
    for file in diff.files:
        counts = f"  +{file.added} -{file.removed}  {one_line(file.note)}"
        lines += [[], [(one_line(file.path), Tone.STRONG), (counts, Tone.MUTED)]]
        for line in file.lines:
            text = " ".join(printable(line.text[:2000]).splitlines()).expandtabs(4)
            shown = f"from line {line.number}" if line.sign == "@" else f"{line.sign} {text}"
            lines.append([(shown, _TONES.get(line.sign, Tone.MUTED))])
    if diff.more_files:
        lines += [[], [(f"and {counted(diff.more_files, 'more file')}", Tone.WARNING)]]
    return lines[1:]
