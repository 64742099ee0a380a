"""The texts of a run, one to a tab."""

import re

from autoresearch_tui.analysis.run_story import OUTPUTS, RunStory, read_change
from autoresearch_tui.analysis.segment import Segment
from autoresearch_tui.journal.discovery import Source
from autoresearch_tui.ui.detail.diff_rows import DiffRow, diff_rows
from autoresearch_tui.ui.detail.reader import text_rows
from autoresearch_tui.ui.theme import Tone

SUMMARY, DIFF, LOG = "Summary", "Diff", "Log"
TABS = {
    SUMMARY: "The verdict and its evidence",
    DIFF: "The change",
    "Prompt": "What the agent was told",
    "Agent": "What the agent printed",
    "Check": "What the check printed",
    "Benchmark": "What the benchmark last printed",
    LOG: "The run as it was logged",
}
_JSON_MEMBER = re.compile(r'(\s*"[^"]*":)(.*)')


def has_text(tab: str, story: RunStory) -> bool:
    return tab not in OUTPUTS or any(name in story.outputs for name in OUTPUTS[tab])


def diff_page(source: Source, segment: Segment, index: int, story: RunStory) -> list[DiffRow]:
    """Runs git, so call it off the screen's thread. Without a diff, it shows what the log has instead."""
    change = read_change(source, segment, index)
    if not isinstance(change, str):
        return diff_rows(change)
    logged = [DiffRow([]), DiffRow([(TABS[LOG], Tone.STRONG)]), *_logged(story)] if story.record.text else []
    return [*text_rows(change, Tone.MUTED), *logged]


def text_page(tab: str, story: RunStory, *, ours: bool) -> list[DiffRow]:
    if tab == LOG:
        return _logged(story) or text_rows("The log no longer holds this run.", Tone.MUTED)
    rows: list[DiffRow] = []
    for name, heading in OUTPUTS[tab].items():
        if name in story.outputs:
            rows += [DiffRow([])] if rows else []
            rows += [DiffRow([(heading, Tone.STRONG)], heading=True)] if heading else []
            rows += text_rows(story.outputs[name])
    why = "Nothing was saved for this run." if ours else "Only autoresearch-tui's own loop saves this."
    return rows or text_rows(why, Tone.MUTED)


def _logged(story: RunStory) -> list[DiffRow]:
    rows = []
    for row in text_rows(story.record.text):
        member = _JSON_MEMBER.fullmatch(row.text[0][0])
        rows.append(DiffRow([(member[1], Tone.ACCENT), (member[2], Tone.PLAIN)]) if member else row)
    return rows
