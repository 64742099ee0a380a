"""What comes before a tournament: its arguments checked, its constraints settled, its cost agreed to."""

from argparse import Namespace
from pathlib import Path

from autoresearch_tui.agents.choice import choose_text_agent
from autoresearch_tui.cli.output import has_terminal, say
from autoresearch_tui.contract.settings import Settings, load_settings
from autoresearch_tui.errors import UserError
from autoresearch_tui.files import SessionFiles
from autoresearch_tui.redaction import redact
from autoresearch_tui.text import counted, one_line
from autoresearch_tui.workflows.autoreason.documents import looks_like_code, read_source
from autoresearch_tui.workflows.autoreason.entry import Entry, read_entered
from autoresearch_tui.workflows.autoreason.records import Terms, Tournament
from autoresearch_tui.workflows.autoreason.scoring import STREAK_TO_STOP
from autoresearch_tui.workflows.autoreason.terms import is_vague, unstated, with_stated_limits

_QUESTIONS = {
    "kind": "What kind of document is it, and for whom?",
    "boundaries": "What may it draw on, and what must it leave out?",
    "shape": "What length or shape, such as `at most 400 words`?",
    "criteria": "What must a good result do? Part criteria with `;`.",
}
_VAGUE = (
    "warning: The task is vague. Judges with nothing to measure against reward length, and rarely converge. "
    "Say what the document is for with --task, --criterion and --max-words."
)


def read_entry(args: Namespace, files: SessionFiles) -> Entry:
    path, source_paths = Path(args.file), [Path(name) for name in args.source or ()]
    text, terms = read_entered(path, args.draft), _typed_terms(args)
    sources = [read_source(source) for source in source_paths]
    _check_destinations(args, [path, *source_paths])
    if looks_like_code(path, text) and not args.allow_code:
        problem = f"{path} looks like source code, and judges run no test on it."
        if args.yes or not has_terminal() or not _agrees(f"{problem} Refine it all the same?"):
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
    )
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


def agreed_terms(entry: Entry, resumed: Tournament | None, may_ask: bool) -> Terms:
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
    say(_plan(entry, terms, resumed))
    if may_ask and not _agrees("Go ahead?"):
        raise UserError("Not started: no call was made.")
    return terms


def _plan(entry: Entry, terms: Terms, resumed: Tournament | None) -> str:
    limits = [
        counted(most, unit)
        for most, unit in ((terms.max_words, "word"), (terms.max_chars, "character"))
        if most
    ]
    writer, judge = (one_line(redact(name), 200) for name in (entry.writer_name, entry.judge_name))
    done = len(resumed.winners) if resumed else 0
    most = entry.most_calls(max(entry.max_passes - done, 0))
    least = entry.most_calls(min(entry.max_passes, STREAK_TO_STOP)) - entry.final_judges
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
    ]
    return "\n".join(lines)


def _agrees(question: str) -> bool:
    return _ask(f"{question} [y/N] ").lower() in ("y", "yes")


def _ask(question: str) -> str:
    try:
        return input(question).strip()
    except EOFError:
        raise UserError("Not started: no call was made.") from None
