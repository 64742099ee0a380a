"""What to do next, shown in place of the chart until there is a run."""

import os

from autoresearch_tui.text import counted, one_line
from autoresearch_tui.ui import phrases
from autoresearch_tui.ui.lines import Line, field, space, width_of, wrap
from autoresearch_tui.ui.theme import Tone
from autoresearch_tui.ui.view import View
from autoresearch_tui.workflows.security.files import SecurityFiles


def welcome(view: View, width: int, height: int) -> list[Line]:
    session, scan = view.session, SecurityFiles(view.session.source.files.project)
    if session.log_exists or session.live or not os.path.lexists(scan.ledger) or _is_planned(view):
        lines = _advice(view, min(width, 76))
    else:
        from autoresearch_tui.ui.security import scan_lines

        lines = scan_lines(scan, width, height)
    left = max(0, (width - max(map(width_of, lines))) // 2)
    return [[] for _ in range((height - len(lines)) // 2)] + [[space(left), *line] for line in lines]


def _is_planned(view: View) -> bool:
    return os.path.isfile(view.session.source.files.contract)  # noqa: PTH113 - unlike Path.is_file, never raises


def _advice(view: View, width: int) -> list[Line]:
    session = view.session
    if view.progress < 1:
        return [[("Reading the log…", Tone.STRONG)]]
    if session.live:
        detail = wrap(one_line(session.live.detail, 200), width, Tone.MUTED)
        return [[("Waiting for the baseline", Tone.STRONG)], [], phrases.phase(session.live), *detail]
    if session.problems:
        first = session.problems[0]
        return [
            [(f"No runs, and {counted(session.problem_count, 'problem')} in the log", Tone.WARNING)],
            *wrap(f"{phrases.place(first)}: {one_line(first.message, 300)}", width),
            [],
            [("autoresearch-tui validate", Tone.KEY), (" lists every problem.", Tone.MUTED)],
        ]
    if _is_planned(view):
        return [
            [("No runs yet", Tone.STRONG)],
            [],
            [
                ("Press ", Tone.PLAIN),
                ("s", Tone.KEY),
                (" to measure the baseline and start the loop.", Tone.PLAIN),
            ],
        ]
    past: Line = [("Press ", Tone.PLAIN), ("e", Tone.KEY), (" for the archived sessions.", Tone.PLAIN)]
    return [
        [("No runs yet" if session.log_exists else "No log here yet", Tone.STRONG)],
        [],
        [("Press ", Tone.PLAIN), ("s", Tone.KEY), (" to plan a session, step by step.", Tone.PLAIN)],
        *([past] if os.path.lexists(session.source.files.archive) else []),
        [],
        field("See it work", ("autoresearch-tui demo", Tone.KEY), label_width=18),
        field("Set up by hand", ('autoresearch-tui new "GOAL" --bench "COMMAND"', Tone.KEY), label_width=18),
        [],
        [("Another tool's log shows here as soon as it appears.", Tone.MUTED)],
    ]
