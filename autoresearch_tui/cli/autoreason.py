"""The document tournament's command: check, agree, play, report."""

from argparse import Namespace
from pathlib import Path

from autoresearch_tui.cli.autoreason_entry import agreed_terms, read_entry
from autoresearch_tui.cli.headless import run_job
from autoresearch_tui.cli.output import fail, has_terminal, run_app, say, show, show_json
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import find_session
from autoresearch_tui.metric import format_money
from autoresearch_tui.text import counted
from autoresearch_tui.workflows.autoreason import store
from autoresearch_tui.workflows.autoreason.documents import read_document, write_document
from autoresearch_tui.workflows.autoreason.engine import Engine
from autoresearch_tui.workflows.autoreason.entry import Entry
from autoresearch_tui.workflows.autoreason.records import FINAL, ORIGINAL, Tournament, read_text


def autoreason(args: Namespace) -> int:
    files = find_session(Path())
    entry = read_entry(args, files)
    resumed = None if args.fresh else store.find_resumable(files, entry, say)
    terms = agreed_terms(entry, resumed[1] if resumed else None, may_ask=has_terminal() and not args.yes)
    folder, record = resumed or store.create(files, entry, terms)
    with store.holding(folder, record, entry) as live_record:
        engine = Engine(entry, live_record)
        if has_terminal() and not args.headless and not args.json:
            from autoresearch_tui.ui.tournament.app import TournamentApp

            run_app(TournamentApp(engine), "screen", "The same command with --headless resumes.")
        else:
            run_job(engine)
    return _report(args, entry, folder, record)


def _report(args: Namespace, entry: Entry, folder: Path, record: Tournament) -> int:
    stop, vote, final = record.stop, record.comparison, folder / FINAL
    assert stop
    result = read_text(final)
    changed = result != read_text(folder / ORIGINAL)
    if args.json:
        show_json(
            {
                "passes": len(record.winners),
                "winners": record.winners,
                "stop_reason": stop.reason,
                "final_path": str(final) if result else None,
                "message": stop.message,
                "changed": changed,
                "folder": str(folder),
                "comparison": {"winner": vote.winner, **vote.votes} if vote and vote.winner else None,
                **record.model_dump(include={"calls", "cost_usd", "warnings"}),
            }
        )
    elif result:
        cost = "" if record.cost_usd is None else f", {format_money(record.cost_usd)}"
        show(f"Winners: {', '.join(record.winners) or 'none'} ({counted(record.calls, 'call')}{cost})")
        if vote and vote.winner:
            show(
                f"Final judges: {vote.votes['result']} for the result, {vote.votes['original']} for the original"
            )
        show(f"{'Result' if stop.finished else 'Best so far'}{'' if changed else ', unchanged'}: {final}")
    for warning in record.warnings:
        say(f"warning about the result: {warning}")
    if stop.halted:
        return fail(f"Halted. {stop.message}", stop.cure)
    say(f"{stop.message} {stop.cure}".strip())
    if stop.finished:
        _deliver(args, entry, result, lost=bool(vote and vote.winner == "original"))
    return 0


def _deliver(args: Namespace, entry: Entry, result: str, lost: bool) -> None:
    if args.output:
        write_document(Path(args.output), result)
        say(f"Wrote {args.output}.")
    if not args.apply or result == entry.text:
        return
    if lost and entry.text:
        say(f"{entry.path} is left as it is, since it beat the result.")
    elif (read_document(entry.path) if entry.path.exists() else "").strip() != entry.text.strip():
        raise UserError(
            f"{entry.path} was edited meanwhile, so it is not replaced.", "Merge the result into it yourself."
        )
    else:
        write_document(entry.path, result)
        say(f"Wrote the result to {entry.path}. The first version stays in the tournament's {ORIGINAL}.")
