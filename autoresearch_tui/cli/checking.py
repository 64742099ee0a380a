"""Commands that check a log, a benchmark's output or a pair of numbers."""

import sys
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from autoresearch_tui.cli.output import say, show, show_json
from autoresearch_tui.files import decode_typed, session_named_by
from autoresearch_tui.metric import Direction
from autoresearch_tui.referee import metrics
from autoresearch_tui.referee.decide import decide as decide_by_threshold


def validate(args: Namespace) -> int:
    from autoresearch_tui.journal.discovery import locate
    from autoresearch_tui.workflows.restore import restore_sessions
    from autoresearch_tui.workflows.validate import needs_repair, repair, validate
    from autoresearch_tui.workspace.spare import check_nothing_lost

    path = Path(args.path)
    if files := session_named_by(path):
        if args.repair:
            restore_sessions(files, say)
        check_nothing_lost(files)
    source = locate(path)
    if args.repair and needs_repair(source):
        say(repair(source))
    checked, problems = validate(source, whole_project=path.is_dir())
    for problem in problems:
        say(problem)
    if not problems:
        show(f"OK: {checked}")
    return 1 if problems else 0


def parse_metrics(args: Namespace) -> int:
    output = sys.stdin.buffer.read() if args.file == "-" else Path(args.file).read_bytes()
    text, readings = decode_typed(output), []
    problem = f"No line of the form `METRIC {args.metric or 'name'}=number` was found."
    if args.format == "auto":
        try:
            readings = metrics.parse_any(text, args.metric)
        except metrics.MetricError as error:
            problem = str(error)
    else:
        readings = [r for r in metrics.parse_metrics(text) if args.metric in (None, r.name)]
    show_json([asdict(reading) for reading in readings])
    if not readings:
        say(problem)
    return 0 if readings else 1


def decide(args: Namespace) -> int:
    decision = decide_by_threshold(
        Direction(args.direction),
        args.candidate,
        args.best,
        args.min_effect_size_pct,
        args.noise_floor_pct,
        args.tests_failed,
        args.noisy,
    )
    show_json(decision)
    return 0 if decision["action"] in ("baseline", "keep") else 1
