"""The document tournament's command: check, agree, play, report."""

from argparse import Namespace
from difflib import unified_diff
from pathlib import Path

from autoresearch_tui.agents.choice import choose_text_agent
from autoresearch_tui.cli.headless import run_job
from autoresearch_tui.cli.output import agrees, fail, has_terminal, run_app, say, show, show_json
from autoresearch_tui.contract.settings import Settings, load_settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles, find_session
from autoresearch_tui.jobs.budget import cost_unknown
from autoresearch_tui.metric import format_money
from autoresearch_tui.text import counted, one_line, printable
from autoresearch_tui.workflows.autoreason import store
from autoresearch_tui.workflows.autoreason.documents import (
    looks_like_code,
    read_document,
    read_source,
    write_document,
)
from autoresearch_tui.workflows.autoreason.engine import Engine
from autoresearch_tui.workflows.autoreason.entry import (
    Entry,
    is_vague,
    read_entered,
    unstated,
    with_stated_limits,
)
from autoresearch_tui.workflows.autoreason.records import (
    FINAL,
    ORIGINAL,
    Terms,
    Tournament,
    pass_folder,
    read_text,
)
from autoresearch_tui.workflows.autoreason.scoring import STREAK_TO_STOP

_QUESTIONS = {
    "kind": "What kind of document is it, and for whom?",
    "boundaries": "What may it draw on, and what must it leave out?",
    "shape": "What length or shape, such as `at most 400 words`?",
    "criteria": "What must a good result do? Part criteria with `;`.",
}
_CHALLENGERS = {"B": "the revision", "AB": "a merge of the text and its revision"}
_MOST_PROBLEMS, _MOST_DIFF_LINES = 3, 60
_VAGUE = (
    "warning: The task is vague. Judges with nothing to measure against reward length, and rarely converge. "
    "Say what the document is for with --task, --criterion and --max-words."
)


def autoreason(args: Namespace) -> int:
    files = find_session(Path())
    entry = _read_entry(args, files)
    wants_result = bool(args.apply or args.output)
    resumed = None if args.fresh else store.find_resumable(files, entry, say, wants_result=wants_result)
    if resumed and store.is_over(entry, resumed[1]):
        say("This takes the result of the finished tournament, and makes no call (--fresh plays a new one).")
        return _report(args, entry, *resumed)
    terms = _agreed_terms(
        files, entry, resumed[1] if resumed else None, may_ask=has_terminal() and not args.yes
    )
    folder, record = resumed or store.create(files, entry, terms)
    with store.holding(folder, record, entry) as live_record:
        engine = Engine(entry, live_record)
        if has_terminal() and not args.headless and not args.json:
            from autoresearch_tui.ui.tournament.screen import TournamentApp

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
        show("\n".join([*_changes(folder, result), *_reasons(folder, record)]))
        show(f"{counted(len(record.winners), 'pass', 'passes')}, {counted(record.calls, 'call')}{cost}")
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
        _deliver(args, entry, folder, result, lost=bool(vote and vote.winner == "original"))
        if changed and not (args.apply or args.output):
            say(f"The same command with --apply writes the result to {entry.path}, and makes no call.")
    return 0


def _changes(folder: Path, result: str) -> list[str]:
    texts = (printable(text).splitlines() for text in (read_text(folder / ORIGINAL), result))
    lines = list(unified_diff(next(texts), next(texts), "original", "result", n=1, lineterm=""))
    if (more := len(lines) - _MOST_DIFF_LINES) > 0:
        lines[_MOST_DIFF_LINES:] = [f"({counted(more, 'more line')})"]
    return [*lines, ""] if lines else []


def _reasons(folder: Path, record: Tournament) -> list[str]:
    lines = []
    for played in (played for played in record.passes if played.winner):
        winner = _CHALLENGERS.get(str(played.winner))
        firsts = f"{played.votes.get(str(played.winner), 0)} of {counted(len(played.rankings), 'judge')}"
        outcome = f"{winner} won" if winner else "the text stayed"
        lines.append(f"Pass {played.number}: {outcome}, put first by {firsts}. {played.ruling}".strip())
        critique = read_text(pass_folder(folder, played.number) / "critique.md").splitlines()
        problems = [line for line in critique if line.lstrip("#* ")[:1].isdigit()] or list(
            filter(None, critique)
        )
        if winner:
            lines += [
                "  The critic had found:",
                *(f"    {one_line(line, 300)}" for line in problems[:_MOST_PROBLEMS]),
            ]
    return lines


def _deliver(args: Namespace, entry: Entry, folder: Path, result: str, lost: bool) -> None:
    if args.output:
        _write(Path(args.output), result, folder)
    if not args.apply or result == entry.text:
        return
    if lost and entry.text:
        say(f"{entry.path} is left as it is, since it beat the result.")
    elif (read_document(entry.path) if entry.path.exists() else "").strip() != entry.text.strip():
        raise UserError(
            f"{entry.path} was edited meanwhile, so it is not replaced.", "Merge the result into it yourself."
        )
    else:
        _write(entry.path, result, folder)


def _write(path: Path, result: str, folder: Path) -> None:
    saved = write_document(path, result, folder / "saved")
    say(f"Wrote the result to {path}." + (f" What it held is saved in {saved}." if saved else ""))


def _read_entry(args: Namespace, files: SessionFiles) -> Entry:
    path, source_paths = Path(args.file), [Path(name) for name in args.source or ()]
    text, terms = read_entered(path, args.draft), _typed_terms(args)
    sources = [read_source(source) for source in source_paths]
    _check_destinations(args, [path, *source_paths])
    if looks_like_code(path, text) and not args.allow_code:
        problem = f"{path} looks like source code, and judges run no test on it."
        if args.yes or not has_terminal() or not agrees(f"{problem} Refine it all the same?"):
            raise UserError(
                problem, "Improve code with `autoresearch-tui new`, or accept this with --allow-code."
            )
    writing = load_settings(files).overridden(agent=args.agent, agent_cmd=args.agent_cmd, model=args.model)
    # The writers' model means nothing to another agent.
    elsewhere = args.judge_agent_cmd or args.judge_agent not in (None, writing.agent)
    judging = (writing.model_copy(update={"model": None}) if elsewhere else writing).overridden(
        agent=args.judge_agent, agent_cmd=args.judge_agent_cmd, model=args.judge_model
    )
    if args.judge_model and judging.agent_cmd:
        say(
            "warning: A shell command is not told of --judge-model. Give the judges their own --judge-agent-cmd."
        )
    entry = Entry(
        path,
        text,
        sources,
        terms,
        writer=choose_text_agent(writing),
        judge=choose_text_agent(judging),
        writer_name=_name(writing),
        judge_name=_name(judging),
        judges=args.judges,
        max_passes=args.max_passes,
        final_judges=args.final_judges,
        context_tokens=args.context_tokens,
        timeout=writing.agent_timeout,
        max_cost=args.max_cost,
    )
    for agent in (entry.writer, entry.judge):
        if args.max_cost and not agent.reports_cost:
            raise cost_unknown(f"The {agent.name} agent")
    entry.check_size()
    return entry


def _typed_terms(args: Namespace) -> Terms:
    if args.mode == "source" and not args.source:
        raise UserError("Source mode needs a source to keep to.", "Give it with --source FILE.")
    if args.mode == "artifact" and args.source:
        raise UserError("--source implies source mode, but --mode says artifact.", "Leave out one of them.")
    if args.draft and not (args.task or "").strip():
        raise UserError("--draft has nothing to write from.", "Describe the document with --task.")
    return Terms(
        **{name: (getattr(args, name) or "").strip() for name in ("task", "kind", "boundaries", "shape")},
        criteria=[criterion.strip() for criterion in args.criterion or () if criterion.strip()],
        max_words=args.max_words,
        max_chars=args.max_chars,
        mode="source" if args.source else "artifact",
    )


def _check_destinations(args: Namespace, inputs: list[Path]) -> None:
    output = Path(args.output) if args.output else None
    for path in (output, inputs[0] if args.apply else None):
        if path and (path.is_dir() or not path.parent.is_dir()):
            raise UserError(
                f"The result cannot be written to {path}.", "Name a file in a folder that exists."
            )
    if output and output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise UserError(f"--output {output} is one of the inputs.", "Name another file, or use --apply.")


def _name(settings: Settings) -> str:
    return settings.agent_cmd or " ".join(filter(None, [settings.agent, settings.model]))


def _agreed_terms(files: SessionFiles, entry: Entry, resumed: Tournament | None, may_ask: bool) -> Terms:
    terms = resumed.terms if resumed else with_stated_limits(entry.terms)
    if may_ask and not resumed and (missing := unstated(terms)):
        say("Constraints make a tournament converge. Enter skips a question.")
        answers = {name: _ask(f"{_QUESTIONS[name]}\n> ") for name in missing}
        criteria = [part.strip() for part in answers.pop("criteria", "").split(";") if part.strip()]
        terms = with_stated_limits(
            Terms.model_validate(terms.model_dump() | answers | {"criteria": terms.criteria or criteria})
        )
    if is_vague(terms):
        say(_VAGUE)
    say(_plan(entry, terms, resumed, store.cost_of_a_call(files, entry)))
    if may_ask and not agrees("Go ahead?"):
        raise UserError("Not started: no call was made.")
    return terms


def _plan(entry: Entry, terms: Terms, resumed: Tournament | None, usd_a_call: float | None) -> str:
    limits = [
        counted(most, unit)
        for most, unit in ((terms.max_words, "word"), (terms.max_chars, "character"))
        if most
    ]
    writer, judge = (one_line(name, 200) for name in (entry.writer_name, entry.judge_name))
    done = len(resumed.winners) if resumed else 0
    most = entry.most_calls(max(entry.max_passes - done, 0))
    least = entry.most_calls(min(entry.max_passes, STREAK_TO_STOP)) - entry.final_judges
    tokens = entry.most_tokens(max(entry.max_passes - done, 0))
    cost = f"up to about {max(round(tokens, -3), 1000):,} tokens, plus what the agent adds to each call"
    if usd_a_call:
        cost += f"; about {format_money(most * usd_a_call)}, going by the last tournament of these agents"
    if entry.max_cost:
        cost += f"; it stops at {format_money(entry.max_cost)}"
    lines = [
        f"Resuming {entry.path} after {counted(done, 'pass', 'passes')} and {counted(resumed.calls, 'call')}"
        " (--fresh starts anew)."
        if resumed
        else f"Refining {entry.path} in {terms.mode} mode, for at most {counted(entry.max_passes, 'pass', 'passes')}.",
        f"  Writers: {writer}",
        f"  Judges:  {entry.judges} × {judge}",
        *([f"  Limit:   {' and '.join(limits)}, checked by code"] if limits else []),
        f"  Calls:   {f'up to {most} more' if resumed else most if least == most else f'{least} to {most}'}"
        ", plus one for each reply that cannot be used",
        f"  Cost:    {cost}",
    ]
    return "\n".join(lines)


def _ask(question: str) -> str:
    try:
        return input(question).strip()
    except EOFError:
        raise UserError("Not started: no call was made.") from None
